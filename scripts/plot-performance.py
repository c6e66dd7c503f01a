#!/usr/bin/env python3
"""Prints an SVG plot of Skelter's speed over its peers', from doc/results.json."""

import math
from html import escape

import results

RUNS = ("arrays-h200", "sparse-h200", "mandelbrot-h200", "overheads-h200", "pet-h200")
TITLE = "Skelter's speed over its peer's, on one H200. Right of 1, Skelter is faster."
WIDTH, LEFT, RIGHT, TOP, ROW = 950, 480, 880, 48, 22
FASTER, SLOWER = "#2166ac", "#d6822b"


def speeds() -> dict[str, float]:
    bars = {}
    for measured in (each for run in RUNS for each in results.measurements(run) if each.peer):
        mark = "" if results.spread(measured.ours) else results.NO_SPREAD
        bars[f"{measured.label}, against {measured.peer_label}{mark}"] = 1 / measured.ratio
    return bars


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def plot(bars: dict[str, float]) -> str:
    min_power = min(-1, math.floor(math.log2(min(bars.values()))))
    max_power = max(1, math.ceil(math.log2(max(bars.values()))))
    bottom = TOP + ROW * len(bars)

    def place(speed: float) -> float:
        share = (math.log2(speed) - min_power) / (max_power - min_power)
        return LEFT + (RIGHT - LEFT) * share

    parts = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 32}"'
            ' font-family="sans-serif" font-size="13">'
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 26, TITLE, "middle"),
    ]
    for power in range(min_power, max_power + 1):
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
                f'<rect x="{start:.1f}" y="{y - 7:.1f}" width="{max(end - start, 1):.1f}"'
                f' height="14" fill="{FASTER if speed >= 1 else SLOWER}"/>'
            ),
            text(WIDTH - 12, y + 4, f"{speed:.{2 if speed < 10 else 0}f}", "end"),
        ]
    return "\n".join([*parts, "</svg>"])


if __name__ == "__main__":
    print(plot(speeds()))
