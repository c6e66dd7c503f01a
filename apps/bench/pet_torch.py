"""Times forward plus back projection from PyTorch against libparallelproj, on one GPU.

    skelter-simulate --phantom reference --events 10000000 -o reference.npy
    python pet_torch.py reference.npy --parallelproj /path/to/libparallelproj.so

Both sides take the same events in the same subsets, with all their arrays on the GPU, and a pass
projects every subset forward and back. Loading and sorting are not timed. As in skelter-bench, the
peer must be a CUDA build of version 2, and gets the events in Morton order and its best block sizes.
"""

import argparse
import ctypes
import functools
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import skelter
import torch
from skelter import pet

GRID = pet.Grid((150, 150, 280), 2)
BLOCK_SIZES = [32, 64, 128, 256, 512, 1024]
MAX_DIFFERENCE = 0.01


def morton_order(lines: torch.Tensor) -> torch.Tensor:
    """The order of pet_morton_key in pet.h: by main axis, then by the middle in cells of 2 mm."""
    start, end = lines[:, :3], lines[:, 3:]
    extent = (end - start).abs()
    cells = ((start + end) / 4 + 256).clamp(0, 511).long()
    keys = (extent[:, 1] > extent[:, 0]).long() << 27
    for axis in range(3):
        for bit in range(9):
            keys |= (cells[:, axis] >> bit & 1) << (3 * bit + 2 - axis)
    return keys.argsort(stable=True)


class Peer:
    """libparallelproj's Joseph projector for one subset, with the calls of pet.Projector."""

    def __init__(self, library: ctypes.CDLL, lines: torch.Tensor) -> None:
        self.library, self.device = library, lines.device
        self.start, self.end = lines[:, :3].contiguous(), lines[:, 3:].contiguous()
        self.origin = lines.new_tensor(GRID.affine[:3, 3].tolist())
        self.voxel = lines.new_tensor(GRID.voxel)
        self.size = lines.new_tensor(GRID.size, dtype=torch.int32)
        self.blocks = {"fwd": 64, "back": 64}

    def call(self, direction: str, image: torch.Tensor, values: torch.Tensor) -> None:
        arrays = self.start, self.end, image, self.origin, self.voxel, values
        getattr(self.library, f"joseph3d_{direction}")(
            *(ctypes.c_void_p(array.data_ptr()) for array in arrays),
            ctypes.c_size_t(len(values)),
            ctypes.c_void_p(self.size.data_ptr()),
            self.device.index,
            self.blocks[direction],
        )

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        values = image.new_zeros(len(self.start))
        self.call("fwd", image, values)
        return values

    def back(self, values: torch.Tensor) -> torch.Tensor:
        image = values.new_zeros(GRID.size)
        self.call("back", image, values)
        return image

    def choose_blocks(self, image: torch.Tensor) -> None:
        values = self.forward(image)
        for direction, target in [("fwd", image), ("back", image.clone())]:
            times = {}
            for block in BLOCK_SIZES:
                self.blocks[direction] = block
                run = functools.partial(self.call, direction, target, values)
                times[block] = min(milliseconds(run, repeats=3))
            self.blocks[direction] = min(times, key=times.__getitem__)


def milliseconds(run: Callable[[], object], repeats: int) -> list[float]:
    """The first run warms up, and is left out."""
    times = []
    for _ in range(repeats + 1):
        torch.cuda.synchronize()
        start = time.perf_counter()
        run()
        torch.cuda.synchronize()
        times.append(1000 * (time.perf_counter() - start))
    return times[1:]


def time_passes(
    name: str, subsets: list[Peer] | list[pet.Projector], image: torch.Tensor, repeats: int
) -> dict[str, Any]:
    """Prints the time of a pass, and gives it as skelter-bench's JSON gives a side."""

    def run_pass() -> None:
        for subset in subsets:
            subset.back(subset.forward(image))

    times = milliseconds(run_pass, repeats)
    lower, median, upper = map(float, np.percentile(times, [25, 50, 75]))
    print(f"{name}: {median:.2f} ms a pass (from {min(times):.2f} to {max(times):.2f})")
    return {
        "name": name,
        "median": median / 1000,
        "lower_quartile": lower / 1000,
        "upper_quartile": upper / 1000,
        "samples": repeats,
    }


def check_agreement(ours: pet.Projector, theirs: Peer, image: torch.Tensor) -> None:
    """The two end a line differently at the grid's faces, so the image's rim is left out."""
    sums = ours.forward(image)
    inside = (slice(2, -2),) * 3
    pairs = (sums, theirs.forward(image)), (ours.back(sums)[inside], theirs.back(sums)[inside])
    for direction, (found, expected) in zip(("forward", "back"), pairs):
        difference = float((found - expected).norm() / expected.norm())
        print(f"the {direction} projections differ by {difference:.1e}")
        if not difference < MAX_DIFFERENCE:
            raise SystemExit("the two sides do not compute the same")


def open_peer(path: str) -> ctypes.CDLL:
    library = ctypes.CDLL(path)
    if library.parallelproj_version_major() != 2 or not library.parallelproj_cuda_enabled():
        raise SystemExit(f"{path} is not a CUDA build of libparallelproj 2")
    return library


def time_peer(
    options: argparse.Namespace,
    subsets: list[torch.Tensor],
    first_projector: pet.Projector,
    image: torch.Tensor,
) -> dict[str, Any]:
    library = open_peer(options.parallelproj)
    peers = [Peer(library, lines) for lines in subsets]
    peers[0].choose_blocks(image)
    for peer in peers:
        peer.blocks = peers[0].blocks
    check_agreement(first_projector, peers[0], image)
    library.parallelproj_version.restype = ctypes.c_char_p
    version = f"libparallelproj {library.parallelproj_version().decode()}"
    return time_passes("parallelproj", peers, image, options.repeats) | {"version": version}


def main(context: skelter.Context, options: argparse.Namespace) -> None:
    if context.device_count != 1:
        raise SystemExit("run one rank on one GPU; SKL_DEVICES=0 chooses the first")
    torch.cuda.set_device(context.cuda_devices()[0])
    events = torch.as_tensor(np.load(options.events), dtype=torch.float32, device="cuda")
    subsets = [events[first :: options.subsets] for first in range(options.subsets)]
    subsets = [lines[morton_order(lines)] for lines in subsets]
    image = torch.zeros(GRID.size, device="cuda")
    image[2:-2, 2:-2, 2:-2].uniform_(0.5, 1.5)
    print(f"{len(events)} events in {len(subsets)} subsets on {context.device_property('name')}")

    on_host = (lines.cpu().numpy() for lines in subsets)
    projectors = [pet.Projector(context, GRID, lines[:, :3], lines[:, 3:]) for lines in on_host]
    downloaded = context.counter("bytes_to_host")
    sides = [time_passes("skelter", projectors, image, options.repeats)]
    sides[0]["version"] = f"PyTorch {torch.__version__}"
    downloaded = (context.counter("bytes_to_host") - downloaded) // (options.repeats + 1)
    print(f"Skelter reads {downloaded} bytes a pass to the host")
    if options.parallelproj:
        sides.append(time_peer(options, subsets, projectors[0], image))
        print(f"Skelter is {sides[1]['median'] / sides[0]['median']:.2f} times as fast")

    if options.json:
        row = {"case": "torch", "size": len(events), "bytes_to_host": downloaded, "sides": sides}
        results = {
            "format": "skelter-pet-torch",
            "version": 1,
            "skelter": skelter.__version__,
            "device": context.device_property("name"),
            "driver": context.device_property("driver"),
            "subsets": options.subsets,
            "rows": [row],
        }
        Path(options.json).write_text(json.dumps(results) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("events", help="the events' end points (.npy, N x 6)")
    parser.add_argument("--parallelproj", metavar="LIBRARY", help="the peer's shared library")
    parser.add_argument("--subsets", type=int, default=10, help="default 10")
    parser.add_argument("--repeats", type=int, default=11, help="timed passes (default 11)")
    parser.add_argument("--json", metavar="FILE", help="also write the results there")
    arguments = parser.parse_args()
    with skelter.Context(device_type="gpu") as job:
        main(job, arguments)
