"""Checks the cost model of doc/cluster.md against skelter-osem on one rank and on two.

Run it on an idle machine, with tests/harness/environment sourced from the build folder. It fits the
model's constants to the smallest and largest runs on one rank and the smallest on two, and prints
predicted and measured milliseconds for a subset. Being timed, it is not part of the test suite.
"""

import json
import subprocess
import tempfile
from pathlib import Path

EVENTS = [1_000, 10_000, 40_000, 160_000]
UPDATES = 6
REPEATS = 3
GRID = "--size 150x150x280 --voxel 2 --sensitivity none"


def run(command, folder):
    subprocess.run(command.split(), cwd=folder, check=True, stdout=subprocess.DEVNULL)


def subset_milliseconds(ranks, folder):
    options = f"{GRID} --subsets 1 --iterations {UPDATES} -o image.nii --report report.json"
    run(f"launch -n {ranks} skelter-osem scan.npy {options}", folder)
    seconds = json.loads((Path(folder) / "report.json").read_text())["seconds"]
    return 1e3 * (seconds["project"] + seconds["update"]) / UPDATES


def main():
    measured = {}
    with tempfile.TemporaryDirectory() as folder:
        for events in EVENTS:
            run(f"skelter-simulate --phantom reference --events {events} -o scan.npy", folder)
            for ranks in (1, 2):
                measured[ranks, events] = min(
                    subset_milliseconds(ranks, folder) for _ in range(REPEATS)
                )

    few, many = EVENTS[0], EVENTS[-1]
    per_event = (measured[1, many] - measured[1, few]) / (many - few)
    fixed = {ranks: measured[ranks, few] - few * per_event / ranks for ranks in (1, 2)}
    print(f"t = {1e3 * per_event:.2f} us, F(1) = {fixed[1]:.1f} ms, F(2) = {fixed[2]:.1f} ms")
    print(f"a second rank pays above {2 * (fixed[2] - fixed[1]) / per_event:.0f} events")
    print("ranks  events  model  measured")
    for (ranks, events), found in sorted(measured.items()):
        predicted = fixed[ranks] + events * per_event / ranks
        print(f"{ranks:5} {events:7} {predicted:6.1f} {found:9.1f}")


main()
