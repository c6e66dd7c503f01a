#!/usr/bin/env python3
"""Prints doc/performance.md, with its tables made anew from doc/results.json.

On the page, a table stands between "<!-- KIND: RUN RUN... -->" and "<!-- end -->". The kinds are
the keys of TABLES. With --headlines, this prints the phrases in which README.md quotes results.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import results
from results import NO_SPREAD, RUNS, UNITS, Measurement, measurements, output

BLOCK = re.compile(r"^(<!-- (\w+):(.*) -->\n)(?:.*\n)*?(?=<!-- end -->)", re.MULTILINE)
TEXT_COLUMNS = {"setting", "case", "peer", "step"}


def distinct(items: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(items))


def format_seconds(seconds: float) -> str:
    """Three significant digits, in the largest unit that gives 1 or more."""
    rounded = float(f"{seconds:.3g}")
    unit = next((unit for unit, length in UNITS.items() if rounded >= length), "µs")
    return f"{rounded / UNITS[unit]:#.3g}".rstrip(".") + " " + unit


def format_time(side: Any) -> str:
    time = format_seconds(side["median"]) if "median" in side else side["time"]
    spread = results.spread(side)
    return f"{time} ({spread})" if spread else f"{time}{NO_SPREAD}"


def format_ratio(ratio: float) -> str:
    return f"{ratio:.2f}" if ratio >= 0.1 else f"{ratio:#.2g}"


def format_size(size: int) -> str:
    for base in 2, 10:
        for power in range(2, 49):
            if base**power == size:
                return f"{base}^{power}"
    return f"{size:,}"


def markdown(rows: list[dict[str, str]]) -> str:
    """A row maps titles to cells, and may lack some. Columns that are wholly empty are left out."""
    titles = distinct(title for row in rows for title in row)
    titles = [title for title in titles if any(row.get(title) for row in rows)]
    lines = [titles, ["---" if title in TEXT_COLUMNS else "---:" for title in titles]]
    lines += [[row.get(title, "") for title in titles] for row in rows]
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def machine(run: str) -> str:
    printed = output(run)
    if RUNS[run]["source"] == "skelter-osem":
        return f"Skelter {printed['release']} on {printed['devices'][0]['name']}"
    driver = f" (driver {printed['driver']})" if "driver" in printed else ""
    return f"Skelter {printed['skelter']} on {printed['device']}{driver}"


def version(side: Any) -> str:
    """A side's version with its name. The device's driver is named with the machine instead."""
    printed: str = side.get("version", "")
    if printed[:1].isdigit():
        return f"{results.PEERS[side['name']]} {printed}"
    return "" if printed.startswith("driver ") else printed


def caption(runs: list[str], *remarks: str) -> str:
    """The machines, the versions, how many samples there were, and where the figures are kept."""
    sides = [side for run in runs for row in output(run).get("rows", []) for side in row["sides"]]
    versions = distinct(filter(None, map(version, sides)))
    samples = sorted(side["samples"] for side in sides if "samples" in side)
    sentences = ["; ".join(distinct(map(machine, runs)) + versions) + "."]
    if samples:
        counts = " to ".join(distinct([str(samples[0]), str(samples[-1])]))
        subject = "Each time" if len(samples) == len(sides) else "Each time with a spread"
        sentences.append(f"{subject} is the median of {counts} samples.")
    sentences += [*remarks, *(RUNS[run]["note"] for run in runs if "note" in RUNS[run])]
    sentences.append("Results: " + ", ".join(f"`{run}`" for run in runs) + ".")
    return "\n" + "\n".join(sentences) + "\n"


def time_row(run: str, measured: Measurement) -> dict[str, str]:
    row, peer = measured.row, measured.peer
    return {
        "setting": RUNS[run].get("setting", ""),
        "case": measured.label,
        "size": format_size(row["size"]) if "size" in row else "",
        "ranks": str(row.get("devices", "")),
        "Skelter": format_time(measured.ours),
        "peer": measured.peer_label if peer else "",
        "its time": format_time(peer) if peer else "",
        "ratio": format_ratio(measured.ratio) if peer else "",
    }


def times_table(runs: list[str]) -> str:
    rows = [time_row(run, measured) for run in runs for measured in measurements(run)]
    return markdown(rows) + caption(runs)


def bandwidth_table(runs: list[str]) -> str:
    rows = [
        {
            "case": measured.label,
            "Skelter": format_time(measured.ours),
            "share": f"{measured.row['copy_share']:.0%}",
            "of copy bandwidth": f"{output(run)['copy_bytes_per_second'] / 1e9:,.0f} GB/s",
        }
        for run in runs
        for measured in measurements(run)
    ]
    return markdown(rows) + caption(runs)


def steps(run: str) -> dict[str, str]:
    """Where the wall time of a run of skelter-osem went, and how much memory it took."""
    wall, taken = RUNS[run]["wall_seconds"], output(run)["seconds"]
    seconds = {
        "starting and ending the job": wall - taken["total"],
        "reading and decoding the events": taken["index"] + taken["read"],
        "checking the input for mistakes": taken["check"],
        "computing the sensitivity": taken["sensitivity"],
        "estimating randoms and scatter": taken["estimate"],
        "making and sorting the subsets": taken["prepare"],
        "the updates": results.update_seconds(run),
        "writing the image": taken["write"],
    }
    seconds["the rest"] = wall - sum(seconds.values())
    seconds["**from file to image**"] = wall
    cells = {step: f"{time:.2f} s" if time else "" for step, time in seconds.items()}
    return cells | {"peak of host memory": f"{RUNS[run]['peak_host_bytes'] / 1e6:.0f} MB"}


def steps_table(runs: list[str]) -> str:
    """A column for each run, and a row for each step that any of them took."""
    columns = {RUNS[run]["setting"]: steps(run) for run in runs}
    rows = [
        {"step": step} | {title: cells[step] for title, cells in columns.items()}
        for step in steps(runs[0])
        if any(cells[step] for cells in columns.values())
    ]
    return markdown(rows) + caption(runs, "Each is a single run, so it has no spread.")


def updates_table(runs: list[str]) -> str:
    rows = [
        {
            "setting": RUNS[run]["setting"],
            "making and sorting the subsets": f"{output(run)['seconds']['prepare']:.2f} s",
            "one update": format_seconds(results.one_update(run)),
        }
        for run in runs
    ]
    return markdown(rows) + caption(runs, "Each is a single run, so it has no spread.")


def lines_table(_runs: list[str]) -> str:
    counter = Path(__file__).with_name("count-lines.py")
    return subprocess.check_output([sys.executable, counter], text=True)


TABLES: dict[str, Callable[[list[str]], str]] = {
    "times": times_table,
    "bandwidth": bandwidth_table,
    "steps": steps_table,
    "updates": updates_table,
    "lines": lines_table,
}


def page() -> str:
    text = (results.DOC / "performance.md").read_text(encoding="utf-8")
    return BLOCK.sub(lambda block: f"{block[1]}\n{TABLES[block[2]](block[3].split())}\n", text)


def ratios(run: str) -> dict[str, float]:
    return {each.row["case"]: each.ratio for each in measurements(run) if each.peer}


def headlines() -> list[str]:
    arrays, sparse, pet = ratios("arrays-h200"), ratios("sparse-h200"), ratios("pet-h200")
    elementwise = max(arrays[case] for case in ("map", "saxpy", "daxpy"))
    small = [each for each in measurements("small-h200") if each.peer]
    lag = max(results.seconds(each.ours) - results.seconds(each.peer) for each in small)
    _, merge, _ = measurements("merge-2")
    megabytes = 4 * merge.row["size"] / 1e6
    return [
        f"at most {elementwise - 1:.0%} longer than Thrust",
        f"reduce {arrays['reduce'] - 1:.0%} longer than CUB",
        f"Scan takes {arrays['scan-uint']:.2f} of CUB's time, filter {arrays['filter']:.2f}",
        f"sort {arrays['sort']:.2f} ({ratios('arrays-h100')['sort']:.2f} on an H100)",
        f"slower by up to {lag * 1e6:.0f} µs",
        f"{sparse['csr-27']:.2f} of cuSPARSE's time on a 27-point matrix",
        f"and {sparse['csr-power']:.2f} on a matrix",
        f"from file to image in {RUNS['clinical-h200']['wall_seconds']:.1f} s",
        f"or in {RUNS['clinical-corrected']['wall_seconds']:.1f} s with",
        f"compiles the kernels, takes {RUNS['clinical-first']['wall_seconds']:.1f} s",
        f"{1 / pet['osem-joseph']:.1f} times as fast as libparallelproj",
        f"{1 / pet['osem-clinical']:.1f} times on the clinical",
        f"From PyTorch, it is {1 / ratios('torch-subsets')['torch']:.1f} times as fast",
        f"and {1 / ratios('torch-whole')['torch']:.1f} times on all",
        f"{megabytes:.0f} MB vector in {results.seconds(merge.ours) * 1e3:.2f} ms",
        f"uploading the sum takes {results.seconds(merge.peer) * 1e3:.0f} ms",
    ]


if __name__ == "__main__":
    print("\n".join(headlines()) if sys.argv[1:] == ["--headlines"] else page().rstrip("\n"))
