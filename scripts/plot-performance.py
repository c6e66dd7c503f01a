#!/usr/bin/env python3
"""Prints an SVG plot of Skelter's speed over its peers', from the tables of doc/performance.md."""

import math
import re
from html import escape
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "doc" / "performance.md"
WIDTH, LEFT, RIGHT, TOP, ROW = 860, 390, 790, 48, 22
FASTER, SLOWER = "#2166ac", "#d6822b"
SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1.0}

# | case | Skelter's time | peer | its time | ...
TIME = r"([\d.]+) (µs|ms|s)"
COMPARISON = re.compile(rf"^\| ([^|]+) \| {TIME} \| ([^|\d][^|]*) \| {TIME} \|", re.MULTILINE)


def speeds(page: str) -> dict[str, float]:
    return {
        f"{case}, against {peer}": float(theirs) * SECONDS[their_unit] / float(ours) / SECONDS[unit]
        for case, ours, unit, peer, theirs, their_unit in COMPARISON.findall(page)
    }


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def plot(bars: dict[str, float]) -> str:
    least = min(-1, math.floor(math.log2(min(bars.values()))))
    most = max(1, math.ceil(math.log2(max(bars.values()))))
    bottom = TOP + ROW * len(bars)

    def place(speed: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(speed) - least) / (most - least)

    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}"'
            ' font-family="sans-serif" font-size="13">'
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 26, "Skelter's speed over its peer's. Right of 1 is faster.", "middle"),
    ]
    for power in range(least, most + 1):
        x = place(2.0**power)
        tick = f"1/{2**-power}" if power < 0 else f"{2**power}"
        parts.append(line(x, TOP - 4, x, bottom + 4, "#ddd" if power else "black"))
        parts.append(text(x, bottom + 20, tick, "middle"))
    for row, (label, speed) in enumerate(bars.items()):
        y = TOP + ROW * (row + 0.5)
        start, end = sorted((place(1), place(speed)))
        parts += [
            text(LEFT - 10, y + 4, label, "end"),
            (
                f'<rect x="{start:.1f}" y="{y - 7:.1f}" width="{max(end - start, 1):.1f}" height="14"'
                f' fill="{FASTER if speed >= 1 else SLOWER}"/>'
            ),
            text(WIDTH - 12, y + 4, f"{speed:.2f}", "end"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(plot(speeds(PAGE.read_text(encoding="utf-8"))))
