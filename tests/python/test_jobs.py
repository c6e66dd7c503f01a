"""Whole programs: how they end, and mpi4py."""

import importlib.util
import subprocess
import sys

import pytest

START = """
import sys, numpy as np, skelter
def total(context):
    add = context.operator("int add(int x, int y) { return x + y; }", "0")
    return skelter.reduce(add, context.wrap(np.full(1, 10 + context.rank, "i4")))
"""


def job(code):
    command = ["launch", "-n", "3", "-t", "60", sys.executable, "-c", START + code]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "code, status, message",
    [
        ("with skelter.Context() as c:\n 1 / (c.rank - 1)\n total(c)", 1, "ZeroDivisionError"),
        ("c = skelter.Context()\n1 / (c.rank - 1)\ntotal(c)", 1, "ZeroDivisionError"),
        ("with skelter.Context() as c:\n c.rank == 2 and sys.exit(7)\n total(c)", 7, ""),
    ],
)
def test_one_ranks_uncaught_exception_ends_the_job(code, status, message):
    done = job(code)
    assert done.returncode == status and message in done.stderr


def test_a_job_ends_well_after_a_caught_exception_and_with_an_open_context():
    done = job("""
try:
    with skelter.Context() as first:
        first.function("nonsense")
except skelter.Error:
    second = skelter.Context()
    kept = second.zeros(5)
    print(first.closed, total(second))
""")
    assert (done.returncode, done.stdout.count("True"), done.stdout.count("33")) == (0, 3, 3)


@pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="mpi4py is not installed")
def test_a_communicator_of_mpi4py_makes_a_context_of_its_ranks():
    done = job("""
from mpi4py import MPI
world = MPI.COMM_WORLD
context = skelter.Context(comm=world.Split(world.rank % 2))
totals = world.gather(int(total(context)))
if world.rank == 0:
    print(totals)
""")
    assert (done.returncode, done.stdout) == (0, "[21, 10, 21]\n"), done.stderr
