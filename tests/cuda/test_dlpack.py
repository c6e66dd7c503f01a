"""Vectors and the projector with arrays on a GPU. It runs with real libraries and with stand-ins."""

import ctypes
import gc
import os
import threading

import numpy as np
import pytest
import skelter
import stand_ins
from numpy.testing import assert_array_equal
from skelter import pet

GRID = pet.Grid((31, 29, 23), 2)
RECORD = np.dtype([("key", "u4"), ("weight", "f4", 2)])
needs_stand_ins = pytest.mark.skipif(
    not os.environ.get("SKELTER_TEST_STAND_INS"), reason="it looks inside the stand-ins"
)


def crossed(context):
    """The bytes that have gone to the host, and those that have come from it."""
    return np.array([context.counter("bytes_to_host"), context.counter("bytes_to_device")])


def share(array, part):
    return array[part.first : part.first + len(part)]


@pytest.mark.parametrize("length", [0, 1, 1000])
@pytest.mark.parametrize("dtype", ["i1", "i4", "u1", "f4", "f8", "c8", "float4", RECORD], ids=str)
def test_a_part_becomes_an_array_of_its_type(context, gpu, dtype, length):
    x = context.zeros(length, dtype)
    count = length * x.dtype.itemsize
    raw = np.random.default_rng(1).integers(0, 100, count, "u1")
    x.write(raw.view(x.dtype.base).reshape(length, *x.dtype.shape))
    expected = raw.reshape(length, RECORD.itemsize) if dtype is RECORD else x.numpy()
    with x.acquire_cuda("r") as parts:
        assert [part.device for part in parts] == context.cuda_devices()
        for part in parts:
            with gpu.on_device(part.device):
                found = gpu.download(gpu.from_dlpack(part))
            assert found.dtype == expected.dtype
            assert_array_equal(found, share(expected, part))


def test_skeletons_and_another_stream_take_turns_without_the_host(context, gpu):
    length = 1 << 20
    step = context.function("int step(int x) { return x + 1; }")
    x = skelter.map(step, context.vector(np.arange(length, dtype="i4")))
    context.cuda_devices()
    before = crossed(context)
    for _ in range(3):
        with x.acquire_cuda() as parts:
            for part in parts:
                with gpu.on_device(part.device), gpu.on_new_stream():
                    array = gpu.from_dlpack(part)
                    array *= 2
        skelter.map(step, x, out=x)
    assert_array_equal(crossed(context), before)
    assert_array_equal(x.numpy(), 8 * np.arange(length) + 15)


def test_an_array_outlives_its_vector_and_its_context(gpu):
    with skelter.Context() as brief:
        arrays = []
        for value in (1, 2):
            with brief.vector(np.full(999, value, "f4")) as x, x.acquire_cuda("r") as parts:
                arrays.append(gpu.from_dlpack(parts[0]))
    assert [set(gpu.download(array)) for array in arrays] == [{1}, {2}]


def test_a_part_refuses_what_it_cannot_give(context):
    with context.zeros(10).acquire_cuda() as parts:
        with pytest.raises(BufferError, match="only where it is"):
            parts[0].__dlpack__(copy=True)
        with pytest.raises(BufferError, match="only where it is"):
            parts[0].__dlpack__(dl_device=(1, 0))
        with pytest.raises(TypeError, match="the stream"):
            parts[0].__dlpack__(stream="default")
    with pytest.raises(skelter.Error, match="block has ended"):
        parts[0].__dlpack__()


@needs_stand_ins
@pytest.mark.parametrize("access, flags", [("r", 1), ("rw", 0)])
def test_a_versioned_capsule_says_whether_it_is_read_only(context, access, flags):
    with context.zeros(10).acquire_cuda(access) as parts:
        capsule = stand_ins.OnHost(parts[0]).__dlpack__(max_version=(1, 3))
    address = stand_ins.capsule_pointer(capsule, b"dltensor_versioned")
    assert list((ctypes.c_uint32 * 2).from_address(address)) == [1, 0]
    assert ctypes.c_uint64.from_address(address + 24).value == flags


@needs_stand_ins
def test_the_last_array_or_unused_capsule_frees_the_memory_on_any_thread(context):
    count_mappings = ctypes.CDLL("libcuda.so.1").mock_cuda_mappings
    with context.zeros(999) as x, x.acquire_cuda() as parts:
        holders = [parts[0].__dlpack__(), parts[0].__dlpack__(max_version=(1, 0))]
        holders.append(stand_ins.view_of(parts[0]))
    gc.collect()
    mappings = count_mappings()
    while holders:
        assert count_mappings() == mappings
        thread = threading.Thread(target=holders.pop)
        thread.start()
        thread.join()
    assert count_mappings() == mappings - 1


# ---- The projector ----


@pytest.fixture(scope="module")
def projector(context):
    """The ranks have different numbers of lines, and the second has none."""
    count = 0 if context.rank == 1 else 3000 + 1001 * context.rank
    through, direction = np.random.default_rng(context.rank).uniform(-20, 20, (2, count, 3))
    return pet.Projector(context, GRID, through - 50 * direction, through + 50 * direction)


def random_image():
    return np.random.default_rng(2).normal(size=GRID.size).astype("f4")


def test_the_projector_gives_the_same_bits_without_the_host(context, gpu, projector):
    image = gpu.upload(random_image())
    expected_sums = projector.forward(random_image())
    expected_image = projector.back(expected_sums)

    before = crossed(context)
    sums = projector.forward(image)
    assert_array_equal(crossed(context), before)
    spread = projector.back(sums)
    # The back projection reads a few sums of the values, from which it chooses their scale.
    assert (crossed(context) - before < 2000).all()

    projector.back(projector.forward(gpu.upload(np.ones(GRID.size))))  # must not touch the results
    assert type(sums) is type(spread) is type(image)
    assert sums.__dlpack_device__() == spread.__dlpack_device__() == image.__dlpack_device__()
    assert_array_equal(gpu.download(sums), expected_sums)
    assert_array_equal(gpu.download(spread), expected_image)


def test_the_projector_takes_any_strides_and_real_dtype(gpu, projector):
    image = gpu.reverse_axes(gpu.upload(np.ascontiguousarray(random_image().T, "f8")))
    sums = gpu.download(projector.forward(image))
    assert sums.dtype == np.float32
    assert_array_equal(sums, projector.forward(random_image()))

    values = np.arange(2 * len(projector)) % 7
    spread = projector.back(gpu.upload(values)[::2])
    assert_array_equal(gpu.download(spread), projector.back(values[::2]))


def test_the_projector_works_in_and_out_of_inference_mode(context):
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch is built without CUDA")
    projector = pet.Projector(context, GRID, [[-50, 1, 2]], [[50, 3, 4]])
    image = torch.as_tensor(random_image(), device=f"cuda:{context.cuda_devices()[0]}")
    expected = projector.back(projector.forward(random_image()))
    for is_inferring in (True, False):
        with torch.inference_mode(is_inferring):
            assert_array_equal(projector.back(projector.forward(image)).cpu().numpy(), expected)


def test_one_ranks_wrong_array_is_an_error_on_all(context, gpu, projector):
    is_last = context.rank == context.size - 1
    with pytest.raises(skelter.Error, match="has the shape"):
        projector.back(gpu.upload(np.ones(len(projector) + is_last)))
    with pytest.raises(skelter.Error, match="must be real"):
        projector.forward(gpu.upload(np.ones(GRID.size, "c8" if is_last else "f4")))
    if context.size > 1:
        with pytest.raises(skelter.Error, match="on some ranks only"):
            projector.forward(random_image() if is_last else gpu.upload(random_image()))


@needs_stand_ins
def test_an_array_on_another_gpu_is_refused(context, projector):
    device = context.cuda_devices()[0] + (context.rank == 0)
    with pytest.raises(skelter.Error, match="must be on this rank's first"):
        projector.forward(stand_ins.Tensor(random_image(), device))
