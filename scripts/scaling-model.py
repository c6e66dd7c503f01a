#!/usr/bin/env python3
"""Prints the tables of "When another GPU pays" in doc/cluster.md, from doc/results.json.

That section defines the model and its terms S(P), D and F.
"""

from dataclasses import dataclass

import results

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


def medians(run: str) -> list[float]:
    return [results.seconds(measured.ours) for measured in results.measurements(run)]


def on_device(work: Workload) -> float:
    """The model's D. Converting the sums to 32 bits moves 16 bytes a voxel at the device's copy
    rate. Packing and combining cost the difference between a large merge and a small one. That is
    halved, because the two ranks that were timed shared a GPU and did this work in turn."""
    small, _, large = medians("merge-2")
    per_voxel = (large - small) / 2 / results.output("merge-2")["rows"][2]["size"]
    copy_rate = results.output("arrays-h200")["copy_bytes_per_second"]
    return float(work.voxels * (16 / copy_rate + per_voxel))


def modelled(work: Workload, devices: int, fixed: float, rates: tuple[float, float]) -> float:
    """The model's T(P). Within a node, and again between nodes, each sender passes on 4 bytes a
    voxel for the merge and 4 for the new image, except for the part that it keeps itself."""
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
    shared = [seconds / SUBSETS for seconds in medians("scaling-h200")]
    parts = [seconds / SUBSETS for seconds in medians("reference-shares")]
    clinical = {count: results.one_update(f"clinical-share-{count}") for count in DEVICES}
    small = Workload("reference", 150 * 150 * 280, dict(zip(DEVICES, [shared[0], *parts])))
    large = Workload("clinical", 344 * 344 * 127, clinical)
    fixed = shared[1] / 2 - small.shares[2] - on_device(small)

    for work in small, large:
        shares = (f"{1e3 * work.shares[devices]:.2f}" for devices in DEVICES)
        print_row(f"S(P), {work.name}", *shares)
        print_row(f"D, {work.name}", "", *[f"{1e3 * on_device(work):.2f}"] * 6)
    print_row("F, either", "", *[f"{1e3 * fixed:.2f}"] * 6)
    in_turns = 4 * (large.shares[4] + on_device(large) + fixed)
    measured = results.one_update("clinical-4-undealt")
    print_row(large.name, f"{1e3 * in_turns:.1f}", f"{1e3 * measured:.1f}")
    for work in large, small:
        for name, rates in LINKS.items():
            print_row(work.name, name, *(gain(work, count, fixed, rates) for count in DEVICES[1:]))


if __name__ == "__main__":
    main()
