"""trace=FILE gives one timeline of all ranks in Chrome's trace format, and nothing when off."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

RANKS = 3
DEVICES = 2
PROGRAM = Path(os.environ["SKELTER_BUILD"]) / "tests/library/standalone"


def run(folder, *settings):
    launch = ["launch", "-n", str(RANKS), "-d", str(DEVICES), "SKL_DEVICE_TYPE=cpu"]
    command = [*launch, *settings, str(PROGRAM)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def check_rank(events):
    names = {(e["name"], e["tid"]): e["args"].get("name") for e in events if e["ph"] == "M"}
    assert names["process_name", 0] == f"rank {events[0]['pid']}"
    spans = [e for e in events if e["ph"] == "X"]
    assert all(e["ts"] >= 0 and e["dur"] >= 0 and names["thread_name", e["tid"]] for e in spans)

    def of(category):
        return [e for e in spans if e["cat"] == category]

    kernels = [e for e in of("kernel") if "add" in e["name"]]
    assert len({e["tid"] for e in kernels}) == DEVICES
    assert any("add" in e["name"] for e in of("build"))
    assert any(e.get("args", {}).get("bytes", 0) > 0 for e in of("transfer"))
    assert any(e["name"].startswith("MPI_") for e in of("mpi"))

    # The devices' clocks are set by the host's: no kernel runs before the program asks for one.
    calls = {e["name"]: e for e in of("call")}
    start = calls["skl_vector_create"]["ts"]
    end = calls["skl_reduce"]["ts"] + calls["skl_reduce"]["dur"]
    mapped = [e for e in kernels if e["ts"] >= start]
    assert len(mapped) >= 2 * DEVICES and all(e["ts"] + e["dur"] <= end + 50_000 for e in mapped)


def main():
    with tempfile.TemporaryDirectory() as folder:
        assert run(folder).returncode == 0
        assert not os.listdir(folder)

        refused = run(folder, "SKL_TRACE=absent/trace.json")
        assert refused.returncode != 0 and "absent/trace.json" in refused.stderr

        assert run(folder, "SKL_TRACE=trace.json").returncode == 0
        assert os.listdir(folder) == ["trace.json"]
        events = json.loads((Path(folder) / "trace.json").read_text())["traceEvents"]
    assert {e["pid"] for e in events} == set(range(RANKS))
    for rank in range(RANKS):
        check_rank([e for e in events if e["pid"] == rank])


main()
