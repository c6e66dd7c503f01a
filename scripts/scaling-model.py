#!/usr/bin/env python3
"""Prints the tables of "When another GPU pays" in doc/cluster.md, from doc/results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).resolve().parent.parent / "doc" / "results"
DEVICES = (1, 2, 4, 8, 16, 32, 64)
NODE = 8  # devices
SUBSETS = 10  # of a pass in skelter-bench

# Bytes a second, each way, at their nominal rates. Through the host they cross PCIe 5 twice.
NVLINK, THROUGH_HOST = 450e9, 64e9 / 2
LINKS = {
    "NVLink, and 400 Gbit/s": (NVLINK, 50e9),
    "NVLink, and 100 Gbit/s": (NVLINK, 12.5e9),
    "the host, and 10 Gbit/s": (THROUGH_HOST, 1.25e9),
}


@dataclass
class Workload:
    name: str
    voxels: int
    shares: dict[int, float]  # seconds of an update on one device, with 1 / P of the events


def load(name: str) -> Any:
    return json.loads((RESULTS / name).read_text())


def medians(name: str, case: str) -> list[float]:
    return [row["sides"][0]["median"] for row in load(name)["rows"] if row["case"] == case]


def update_seconds(report: Any) -> float:
    seconds = report["seconds"]["project"] + report["seconds"]["update"]
    return float(seconds / report["subsets"] / report["iterations"])


def on_device(work: Workload) -> float:
    """Narrowing the sums moves 16 bytes a voxel. Packing and folding cost what a large merge does
    beyond a small one, which the two ranks that were timed each did in turn."""
    small, _, large = medians("merge-2.json", "merge")
    per_voxel = (large - small) / 2 / load("merge-2.json")["rows"][2]["size"]
    copy_rate = load("scaling-undealt.json")["copy_bytes_per_second"]
    return float(work.voxels * (16 / copy_rate + per_voxel))


def modelled(work: Workload, devices: int, fixed: float, rates: tuple[float, float]) -> float:
    """Each level merges 4 bytes a voxel and spreads them again, but for the sender's own part."""
    if devices == 1:
        return work.shares[1]
    in_node, nodes = min(devices, NODE), max(devices // NODE, 1)
    seconds = work.shares[devices] + on_device(work) + fixed
    seconds += 8 * work.voxels * (1 - 1 / in_node) / rates[0]
    if nodes > 1:
        crossing = 8 * work.voxels * (1 - 1 / nodes)
        seconds += fixed + crossing / rates[1] + crossing / in_node / THROUGH_HOST
    return seconds


def gain(work: Workload, devices: int, fixed: float, rates: tuple[float, float]) -> str:
    """The speed-up with all of the fixed cost, and with none."""
    ends = (f"{work.shares[1] / modelled(work, devices, cost, rates):.1f}" for cost in (fixed, 0))
    return " to ".join(dict.fromkeys(ends))


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def main() -> None:
    shared = [seconds / SUBSETS for seconds in medians("scaling-undealt.json", "scaling-osem")]
    parts = [seconds / SUBSETS for seconds in medians("reference-shares.json", "scaling-osem")]
    reports = map(json.loads, (RESULTS / "clinical-shares.jsonl").read_text().splitlines())
    small = Workload("reference", 150 * 150 * 280, dict(zip(DEVICES, [shared[0], *parts])))
    large = Workload("clinical", 344 * 344 * 127, dict(zip(DEVICES, map(update_seconds, reports))))
    fixed = shared[1] / 2 - small.shares[2] - on_device(small)

    for work in small, large:
        shares = (f"{1e3 * work.shares[devices]:.2f}" for devices in DEVICES)
        print_row(f"S(P), {work.name}", *shares)
        print_row(f"D, {work.name}", "", *[f"{1e3 * on_device(work):.2f}"] * 6)
    print_row("F, either", "", *[f"{1e3 * fixed:.2f}"] * 6)
    for work, measured in (
        (small, shared[2]),
        (large, update_seconds(load("clinical-4-undealt.json"))),
    ):
        in_turns = 4 * (work.shares[4] + on_device(work) + fixed)
        print_row(work.name, f"{1e3 * in_turns:.1f}", f"{1e3 * measured:.1f}")
    for work in large, small:
        for name, rates in LINKS.items():
            print_row(work.name, name, *(gain(work, count, fixed, rates) for count in DEVICES[1:]))


if __name__ == "__main__":
    main()
