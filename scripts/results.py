"""Reads doc/results.json, from which the manual takes its measured times.

The file's "runs" maps a name to a run. A run's "source" says what its "output" is:

- "skelter-bench": what that program's --json wrote, less any rows that the manual does not use.
- "pet_torch.py": what that script's --json wrote, which has the same shape.
- "skelter-osem": what that program's --report wrote.
- "transcribed": figures of which only the printed, rounded form was kept. The output is shaped like
  skelter-bench's, but a side has its "time" as text, and its "spread" and "ratio" only if known.

A run may also have a "setting", which tells it from the other runs of a table; a "note", which is
printed under the table; and the "commit" that was measured. A run of skelter-osem may have the
"wall_seconds" of the whole job, and the "peak_host_bytes" of its largest process.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DOC = Path(__file__).resolve().parent.parent / "doc"
RUNS: dict[str, Any] = json.loads((DOC / "results.json").read_text(encoding="utf-8"))["runs"]

UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6}
NO_SPREAD = "†"

# The manual's words for the cases and the peers. Any other keeps the name that it has in the file.
CASES = {
    "dot": "dot product",
    "scan-uint": "scan of uint",
    "scan-float": "scan of float",
    "gather-nearby": "gather, nearby",
    "gather-random": "gather, random",
    "scatter-nearby": "scatter, nearby",
    "scatter-random": "scatter, random",
    "pattern": "make the pattern, then scatter, random",
    "csr-27": "sparse product, 27 points",
    "csr-power": "sparse product, power law",
    "runs-1": "runs of 1",
    "runs-10": "runs of 10",
    "runs-100": "runs of 100",
    "runs-1e3": "runs of 10^3",
    "runs-1e4": "runs of 10^4",
    "runs-1e5": "runs of 10^5",
    "runs-1e6": "runs of 10^6",
    "runs-mixed": "runs of 1 to 10^6",
    "keys-dense": "reduce by key, dense",
    "keys-spread": "reduce by key, spread",
    "stencil": "7-point stencil",
    "grid-odd": "7-point stencil, odd side",
    "grid-fields": "7-point stencil, three inputs and three outputs",
    "grid-restrict": "restriction to half the side, by 27 points",
    "grid-interpolate": "trilinear interpolation back",
    "mandelbrot": "Mandelbrot",
    "launch": "queue a small map",
    "build": "create a function and run it once, from the cache",
    "download-wrapped": "download, wrapped array",
    "upload-wrapped": "upload, wrapped array",
    "merge": "merge, then copy",
    "allreduce": "both in one call",
    "osem-joseph": "reference pass",
    "osem-joseph+load": "reference pass, with loading",
    "osem-tof": "reference pass, with time of flight",
    "osem-tof+load": "reference pass, with time of flight and loading",
    "osem-clinical": "clinical update",
    "osem-clinical+load": "clinical update, with loading",
    "scaling-osem": "reference pass",
    "torch": "forward and back",
    "queue-python": "from Python 3.11",
    "queue-c": "from C",
}
PEERS = {
    "boost": "Boost.Compute",
    "cub": "CUB",
    "cuda": "plain CUDA",
    "cusparse": "cuSPARSE",
    "mpi": "MPI_Allreduce",
    "opencl": "plain OpenCL",
    "opencl-pageable": "pageable memory",
    "opencl-pinned": "pinned memory",
    "parallelproj": "libparallelproj",
    "thrust": "Thrust",
    "uncached": "without the cache",
}


@dataclass
class Measurement:
    """Skelter's time for one case at one size, beside one peer's if there is any."""

    row: Any
    ours: Any
    peer: Any

    @property
    def label(self) -> str:
        name: str = self.row["case"]
        return CASES.get(name, name)

    @property
    def peer_label(self) -> str:
        name: str = self.peer["name"]
        return PEERS.get(name, name)

    @property
    def ratio(self) -> float:
        """Skelter's time over the peer's. A recorded ratio was taken before any rounding."""
        return float(self.peer.get("ratio") or seconds(self.ours) / seconds(self.peer))


def output(run: str) -> Any:
    return RUNS[run]["output"]


def measurements(run: str) -> list[Measurement]:
    found = []
    for row in output(run)["rows"]:
        ours, *peers = row["sides"]
        found += [Measurement(row, ours, peer) for peer in peers or [None]]
    return found


def seconds(side: Any) -> float:
    if "median" in side:
        return float(side["median"])
    number, unit = side["time"].split()
    return float(number) * UNITS[unit]


def spread(side: Any) -> str | None:
    """The distance between the quartiles, as a percentage of the median."""
    if "median" in side:
        return f"{(side['upper_quartile'] - side['lower_quartile']) / side['median']:.1%}"
    return str(side["spread"]) if "spread" in side else None


def update_seconds(run: str) -> float:
    """What a run of skelter-osem spent on all of its updates."""
    steps = output(run)["seconds"]
    return float(steps["project"] + steps["update"])


def one_update(run: str) -> float:
    """The mean seconds of an update in a run of skelter-osem."""
    report = output(run)
    return float(update_seconds(run) / report["subsets"] / report["iterations"])
