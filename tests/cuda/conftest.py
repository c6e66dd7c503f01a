"""One context for a job, and each test once with PyTorch and once with CuPy."""

import os
import sys
from types import SimpleNamespace

import pytest
import skelter
import stand_ins

if os.environ.get("SKELTER_TEST_STAND_INS"):
    sys.modules.update(torch=stand_ins.TORCH, cupy=stand_ins.CUPY)


@pytest.fixture(scope="session")
def context():
    with skelter.Context() as shared:
        yield shared


@pytest.fixture(params=["torch", "cupy"])
def gpu(request, context):
    """The few calls in which the two libraries differ. Arrays are on the rank's first device."""
    library = pytest.importorskip(request.param)
    device = context.cuda_devices()[0]
    if request.param == "torch":
        if not library.cuda.is_available():
            pytest.skip("this PyTorch is built without CUDA")
        return SimpleNamespace(
            upload=lambda array: library.as_tensor(array, device=f"cuda:{device}"),
            download=lambda array: array.cpu().numpy(),
            from_dlpack=library.from_dlpack,
            reverse_axes=lambda array: array.permute(2, 1, 0),
            on_device=library.cuda.device,
            on_new_stream=lambda: library.cuda.stream(library.cuda.Stream()),
        )
    library.cuda.Device(device).use()
    return SimpleNamespace(
        upload=library.asarray,
        download=lambda array: array.get(),
        from_dlpack=library.from_dlpack,
        reverse_axes=lambda array: array.transpose(2, 1, 0),
        on_device=library.cuda.Device,
        on_new_stream=lambda: library.cuda.Stream(non_blocking=True),
    )


def pytest_runtest_logreport(report):
    """A rank whose test fails ends the job, since the others would wait for it."""
    ranks = int(os.environ.get("OMPI_COMM_WORLD_SIZE", os.environ.get("PMI_SIZE", "1")))
    if report.failed and ranks > 1:
        print(report.longreprtext, file=sys.__stderr__, flush=True)
        os._exit(1)
