"""Every skeleton and kind of argument, against NumPy."""

import time

import numpy as np
import pytest
import skelter
from numpy.testing import assert_array_equal

NUMBERS = np.random.default_rng(1).integers(-50, 50, 1001).astype("i4")


@pytest.fixture(scope="module")
def add(context):
    return context.operator("int add(int x, int y) { return x + y; }", 0)


@pytest.fixture
def x(context):
    return context.vector(NUMBERS)


def test_map_zip_reduce_and_scan(context, add, x):
    halve = context.function("float f(int x, float a) { return a * x; }")
    y = skelter.map(halve, x, 0.5)
    assert (len(y), y.dtype, y.type) == (1001, np.float32, "float")
    assert_array_equal(y, NUMBERS / 2)
    assert skelter.map(halve, x, -2, out=y) is y
    assert_array_equal(y, -2 * NUMBERS)
    assert_array_equal(skelter.zip(add, x, x), 2 * NUMBERS)
    total = skelter.reduce(add, skelter.zip_view(add, x, skelter.map_view(add, x, 1)))
    assert total == 2 * NUMBERS.sum() + 1001 and total.dtype == np.int32
    assert_array_equal(skelter.scan_inclusive(add, x), NUMBERS.cumsum())
    assert_array_equal(skelter.scan(add, x), NUMBERS.cumsum() - NUMBERS)


def test_sort_filter_and_all_pairs(context, add, x):
    size = context.function("uint f(int x) { return abs(x); }")
    assert_array_equal(skelter.sort(size, x), sorted(NUMBERS, key=abs))
    parts = np.split(NUMBERS, x.cuts[1:-1])
    assert_array_equal(
        skelter.sort_own(size, x), np.concatenate([sorted(p, key=abs) for p in parts])
    )
    above = context.function("int f(int x, int y) { return x > y; }")
    assert_array_equal(skelter.filter(above, x, 7), NUMBERS[NUMBERS > 7])
    assert_array_equal(skelter.all_pairs(above, add, x, x), (NUMBERS[:, None] > NUMBERS).sum(1))


def test_patterns_keys_and_migration(context, add, x):
    rows = abs(NUMBERS)
    indices, table = context.vector(rows), context.vector(3 * np.arange(60), "i4")
    pattern = skelter.Pattern(indices, table)
    assert_array_equal(skelter.gather(pattern, table), 3 * rows)
    assert_array_equal(skelter.gather_view(pattern, table), 3 * rows)
    last = np.zeros(60)
    for row, number in zip(rows, NUMBERS):
        last[row] = number
    assert_array_equal(skelter.scatter(pattern, x), last)
    sums = np.bincount(rows, NUMBERS, 60)
    assert_array_equal(skelter.reduce_by_index(add, pattern, x), sums)
    runs = skelter.Pattern.runs(context.vector([1, 0, 1000], "i4"), x)
    assert_array_equal(skelter.reduce_by_index(add, runs, x), [NUMBERS[0], 0, NUMBERS[1:].sum()])
    keys, totals = skelter.reduce_by_key(add, indices, x)
    assert_array_equal(keys, np.unique(rows))
    assert_array_equal(totals, sums[np.unique(rows)])
    moved = skelter.migrate(
        context.function("int f(int x, int a) { return x + a; }"), x, context.zeros(100), 50
    )
    holders = np.searchsorted(context.zeros(100).cuts, NUMBERS + 50, "right")
    assert_array_equal(moved, NUMBERS[np.argsort(holders, kind="stable")])


def test_stencil_and_resampling(context, x):
    image = NUMBERS.reshape(13, 77)
    axes = [skelter.Axis(77, 1, "periodic"), skelter.Axis(13)]
    both = context.function(
        "int f(skl_window a, skl_window(int) b) { return skl_at(a, 0, 1) - skl_at(b, -1, 0); }"
    )
    found = skelter.stencil(both, x, axes, skelter.around(x), outside="9").numpy()
    below = np.vstack([image[1:], np.full(77, 9)])
    assert_array_equal(found.reshape(13, 77), below - np.roll(image, 1, 1))
    middle = context.function("int f(skl_window w) { return skl_at(w, 0, 0); }")
    scales = [skelter.Scale(38, step=2, offset=1), skelter.Scale(26, repeat=2)]
    assert_array_equal(
        skelter.resample(middle, x, axes, scales), image[:, 1::2].repeat(2, 0).ravel()
    )


def test_every_kind_of_argument(context, add, x):
    step = context.define("stride", [("by", "i2"), ("from", "i8")])
    count = context.function(
        """void f(ulong i, __global int *twice, int number, __global const int *total,
                  __global int *bins, stride step, int2 pair, ulong big, char small) {
               *twice = 2 * number + *total + step.by * step.from + pair.y + (big >> 63) + small;
               atomic_inc(&bins[i % 3]);
           }"""
    )
    twice, bins = x.zeros_like(), context.zeros(3, "int").accumulate(add)
    further = [skelter.each(twice), skelter.each(x), skelter.whole(skelter.reduce_into(add, x))]
    further += [skelter.whole(bins), np.array([(3, 100)], step)[0], skelter.value([1, 20], "int2")]
    assert skelter.map(count, skelter.index_view_like(x), *further, 1 << 63, np.int8(-4)) is None
    assert_array_equal(twice, 2 * NUMBERS + NUMBERS.sum() + 300 + 20 + 1 - 4)
    assert bins.distribution == "reduce" and list(bins) == [334, 334, 333]


def test_whole_kernels(context):
    kernel = context.function(
        """__kernel void k(__global long *part, ulong first, ulong count, __local long *scratch) {
               scratch[get_local_id(0)] = first + get_global_id(0);
               if (get_global_id(0) < count)
                   part[get_global_id(0)] += scratch[get_local_id(0)];
           }"""
    )
    kernel.set_work_group(4)
    v = context.zeros_per_device(6, "i8")
    further = skelter.own(v), skelter.own_first(v), skelter.own_count(v), skelter.local(64)
    skelter.launch(kernel, v, *further)
    skelter.launch_range(kernel, [8], *further, group=[8])
    assert_array_equal(v, 2 * skelter.index_view(context, 6 * context.device_count).numpy())


def test_a_failure_is_an_exception_with_the_librarys_message(context, add, x):
    with pytest.raises(skelter.Error, match="undeclared|not declared|undefined") as failure:
        context.function("int f(int x) { return y; }")
    assert failure.value.status == "SKL_ERR_BUILD"
    with pytest.raises(skelter.Error, match="skl_zip.*3 elements"):
        skelter.zip(add, x, context.zeros(3, "i4"))
    with pytest.raises(TypeError, match="skelter.each"):
        skelter.map(add, x, x)
    with pytest.raises(skelter.Error, match="zero byte"):
        context.function("int f(int x) { return x; }\0 int g(int x) { return 1; }")

    # One rank's failure reaches all.
    with pytest.raises(skelter.Error, match="skl_map"):
        skelter.map(add, x, 0.5 if context.rank == context.size - 1 else 1, out=x.copy())
        context.wait()
    assert skelter.reduce(add, x) == NUMBERS.sum()


def test_a_map_spends_under_15_microseconds_in_python(context, add):
    """An empty vector launches nothing, so this bounds all that Python adds. The fastest batch is
    the one that no other process disturbed."""
    if context.option("check") == "on":
        pytest.skip("each call then communicates")
    empty = context.zeros(0, "i4")
    times = []
    for _ in range(200):
        start = time.perf_counter()
        for _ in range(20):
            skelter.map(add, empty, 2, out=empty)
        times.append((time.perf_counter() - start) / 20)
    assert min(times) < 15e-6
