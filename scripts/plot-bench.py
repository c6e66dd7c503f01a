#!/usr/bin/env python3
"""Prints an SVG plot of Skelter's speed over its peers', from files of skelter-bench --json."""

import argparse
import json
import math
import sys
from dataclasses import dataclass
from html import escape
from pathlib import Path

WIDTH, LEFT, RIGHT, TOP, ROW = 860, 370, 790, 64, 22
FASTER, SLOWER = "#2166ac", "#d6822b"


@dataclass
class Bar:
    label: str
    speed: float
    low: float  # with each side at its opposite quartile
    high: float


def size_text(size: int) -> str:
    power = size.bit_length() - 1
    return f"2^{power}" if size == 1 << power and power >= 10 else f"{size:,}"


def read(path: Path) -> tuple[str, list[Bar]]:
    report = json.loads(path.read_text())
    if (report["format"], report["version"]) != ("skelter-bench", 1):
        raise ValueError("it is not version 1 of the format")
    ranks = f", {report['ranks']} ranks" if report["ranks"] > 1 else ""
    bars = []
    for row in report["rows"]:
        for peer in row["sides"][1:]:
            ours = row["sides"][0]
            bars.append(
                Bar(
                    f"{row['case']}, {size_text(row['size'])}{ranks}, against {peer['name']}",
                    peer["median"] / ours["median"],
                    peer["lower_quartile"] / ours["upper_quartile"],
                    peer["upper_quartile"] / ours["lower_quartile"],
                )
            )
    return report["device"], bars


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def plot(device: str, bars: list[Bar]) -> str:
    least = min(-1, math.floor(math.log2(min(bar.low for bar in bars))))
    most = max(1, math.ceil(math.log2(max(bar.high for bar in bars))))
    bottom = TOP + ROW * len(bars)

    def place(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - least) / (most - least)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 24, f"Skelter's speed over its peer's on {device}", "middle"),
        text(WIDTH / 2, 44, "Right of 1 is faster. Whiskers span the quartiles.", "middle"),
    ]
    for power in range(least, most + 1):
        x = place(2.0**power)
        parts.append(line(x, TOP - 4, x, bottom + 4, "#ddd" if power else "black"))
        parts.append(text(x, bottom + 20, f"1/{2**-power}" if power < 0 else f"{2**power}", "middle"))
    for row, bar in enumerate(bars):
        y = TOP + ROW * (row + 0.5)
        start, end = sorted((place(1), place(bar.speed)))
        parts += [
            text(LEFT - 10, y + 4, bar.label, "end"),
            f'<rect x="{start:.1f}" y="{y - 7:.1f}" width="{max(end - start, 1):.1f}" height="14"'
            f' fill="{FASTER if bar.speed >= 1 else SLOWER}"/>',
            line(place(bar.low), y, place(bar.high), y, "black"),
            text(WIDTH - 12, y + 4, f"{bar.speed:.2f}", "end"),
        ]
    return "\n".join([*parts, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    devices: set[str] = set()
    bars: list[Bar] = []
    for path in parser.parse_args().files:
        try:
            device, more = read(path)
        except (OSError, ValueError, LookupError, TypeError) as error:
            sys.exit(f"cannot read {path} as a report of skelter-bench: {error}")
        devices.add(device)
        bars += more
    if not bars:
        sys.exit("no row has a peer")
    print(plot(" and ".join(sorted(devices)), bars))


if __name__ == "__main__":
    main()
