"""One context for all tests of a job."""

import os
import sys

import pytest
import skelter


@pytest.fixture(scope="session")
def context():
    with skelter.Context() as shared:
        yield shared


def pytest_runtest_logreport(report):
    if (
        report.failed
        and int(os.environ.get("OMPI_COMM_WORLD_SIZE", os.environ.get("PMI_SIZE", "1"))) > 1
    ):
        print(report.longreprtext, file=sys.__stderr__, flush=True)
        os._exit(1)
