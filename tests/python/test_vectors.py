"""Vectors: their types, their contents, and their lives."""

import copy
import gc

import numpy as np
import pytest
import skelter
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "dtype, name",
    [
        ("i1", "char"),
        (">u2", "ushort"),
        ("uint8", "uchar"),
        ("?", "uchar"),
        ("f2", "half"),
        ("f8", "double"),
        ("c8", "float2"),
    ],
)
def test_an_array_comes_back_as_it_was(context, dtype, name):
    array = np.arange(24).astype(dtype).reshape(4, 6).T
    v = context.vector(array)
    assert v.type == name
    assert_array_equal(v.numpy(), array.ravel())


def test_rows_and_complex_numbers(context):
    rows = context.vector(np.arange(12).reshape(3, 4), "float4")
    assert_array_equal(
        skelter.map(context.function("float2 f(float4 x) { return x.wx; }"), rows),
        [[3, 0], [7, 4], [11, 8]],
    )
    turn = context.function("float2 f(float2 z, float2 by) { return z.yx * by; }")
    assert list(skelter.map(turn, context.vector([1 + 2j], "c8"), np.complex64(-1 + 1j))) == [
        -2 + 1j
    ]
    with pytest.raises(skelter.Error, match="the last axis has 3 values"):
        context.vector(np.ones((4, 3)), "float4")
    with pytest.raises(skelter.Error, match="cannot stand for"):
        context.vector(np.ones(2, "c8"), "f4")


def test_a_structured_dtype_is_a_struct_however_numpy_packed_it(context):
    inner = [("flag", "u1"), ("weight", ">f8")]
    people = np.zeros(5, [("age", "i2"), ("at", "f4", (2, 3)), ("more", inner), ("z", "c8")])
    people["age"], people["at"][:, 1, 2], people["more"]["weight"] = range(5), 10, 100
    people["z"] = 1000j
    v = context.vector(people)
    total = context.function(
        f"double f({v.type} p) {{ return p.age + p.at[1][2] + p.more.weight + p.z[1]; }}"
    )
    assert_array_equal(skelter.map(total, v), 1110 + np.arange(5))
    older = context.function(f"{v.type} f({v.type} p) {{ p.age++; return p; }}")
    assert_array_equal(skelter.map(older, v).numpy()["age"], 1 + np.arange(5))
    with pytest.raises(skelter.Error, match="astype"):
        context.wrap(people)


def test_ranges_files_and_distributions(context):
    v = context.zeros_cut([0] * context.device_count + [10], "i8")
    v.fill(7)
    v[2:5], v[-1] = [1, 2, 3], 9
    v.copy_from(v, 2, 2, to=6)
    expected = [7, 7, 1, 2, 3, 7, 1, 2, 7, 9]
    assert list(v) == expected and v[3] == 2 and list(v[8:]) == [7, 9]
    assert max(np.diff(v.balance().cuts)) == -(-10 // context.device_count)
    for distribution in ["copy", "single", "block"]:
        assert v.distribute(distribution).distribution == distribution and list(v) == expected
    v.save("vector.bin")
    assert list(np.fromfile("vector.bin", "i8")) == expected
    shorter = context.zeros(4, "i8")
    shorter.load("vector.bin", offset=48)
    assert list(shorter) == expected[6:]
    with pytest.raises(IndexError):
        v[10]
    with pytest.raises(skelter.Error, match="skl_vector_write"):
        v.write([1, 2], first=9)


def test_a_wrapped_array_is_each_ranks_own(context):
    mine = np.full(context.rank + 1, context.rank, "f4")
    more = context.function("float f(float x) { return x + 1; }")
    with context.wrap(mine) as v:
        ranks = np.arange(context.size)
        assert_array_equal(v, ranks.repeat(ranks + 1))
        with v.acquire() as (array, first):
            assert np.shares_memory(array, mine) and first == ranks[: context.rank + 1].sum()
            array *= 10
        skelter.map(more, v, out=v)
        assert_array_equal(v.local().array, 10 * context.rank + 1)
        skelter.map(more, v, out=v)
    assert_array_equal(mine, 10 * context.rank + 2)

    counts = [len(mine)] + [0] * (context.local_device_count - 1)
    assert np.count_nonzero(np.diff(context.wrap(mine.copy(), counts=counts).cuts)) == context.size
    mine.flags.writeable = False
    with pytest.raises(skelter.Error, match="read-only"):
        context.wrap(mine).fill(0)


def test_ranks_may_collect_their_garbage_at_different_times(context):
    """Kept for ever, the vectors would take 160 MB."""
    more = context.function("int f(int x) { return x + 1; }")
    add = context.operator("int add(int x, int y) { return x + y; }", "0")
    v = context.zeros(1 << 18, "i4")
    before = context.counter("peak_device_bytes")
    gc.disable()
    for step in range(160):
        cycle: list = [v, skelter.map_view(more, v), context.wrap(np.zeros(3))]
        cycle.append(cycle)
        v = skelter.map(more, v)
        if step % (3 + 2 * context.rank) == 0:
            gc.collect()
    gc.enable()
    assert skelter.reduce(add, v) == 160 << 18
    assert context.counter("peak_device_bytes") - before < (20 << 20) / context.size


def test_an_object_that_outlives_its_context_raises_an_error():
    mine = np.ones(2, "i4")
    with skelter.Context(cache_dir="none", check=True) as context:
        assert context.option("check") == "on"
        v, closed = context.wrap(mine), context.zeros(1)
        v.fill(5)
        closed.close()
        closed.close()
        with pytest.raises(skelter.Error, match="this Vector has been closed"):
            closed.numpy()
        with pytest.raises(TypeError):
            copy.copy(v)
    assert list(mine) == [5, 5] and repr(v) == "<skelter.Vector, closed>"
    for use in [v.numpy, v.zeros_like, lambda: len(v), context.wait, lambda: context.zeros(1)]:
        with pytest.raises(skelter.Error, match="has been closed"):
            use()


def test_bad_options_are_exceptions():
    with pytest.raises(skelter.Error, match="colour"):
        skelter.Context(colour="red")
    with pytest.raises(skelter.Error, match="in Python"):
        skelter.Context(errors="abort")
