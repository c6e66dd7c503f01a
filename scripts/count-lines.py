#!/usr/bin/env python3
"""Prints the size of the Mandelbrot program in Skelter, OpenCL and CUDA, as a Markdown table.

Blank lines, comments and preprocessor lines are not counted. Nor are option parsing and PNG
writing, which for Skelter includes putting its tiles into rows.
"""

import re
from pathlib import Path

APPS = Path(__file__).resolve().parent.parent / "apps"


def code(path: str) -> str:
    return re.sub(r"/\*.*?\*/", "", (APPS / path).read_text(), flags=re.DOTALL)


def count(*texts: str) -> int:
    lines = [line.strip() for text in texts for line in text.splitlines()]
    return sum(1 for line in lines if line and not line.startswith("#"))


def sizes() -> dict[str, tuple[int, int]]:
    """The lines of kernel and of host code in each version."""
    shade = code("mandelbrot/shade.cl")
    calls_in_main = re.findall(r".*\bskl_\w+\(.*", code("mandelbrot/main.c"))
    cuda = code("bench/cuda_mandelbrot.cu")
    (cuda_kernel,) = re.findall(r"^static __global__.*?^}", cuda, flags=re.DOTALL | re.MULTILINE)
    return {
        "Skelter": (
            count(shade, code("mandelbrot/pixel.cl"), code("mandelbrot/tiles.cl")),
            count(code("mandelbrot/render.c"), *calls_in_main),
        ),
        "OpenCL": (
            count(shade, code("bench/opencl_mandelbrot.cl")),
            count(code("bench/opencl_mandelbrot.c")),
        ),
        "CUDA": (count(shade, cuda_kernel), count(cuda) - count(cuda_kernel)),
    }


def main() -> None:
    print("| Mandelbrot in | kernel | host | total | runs on |")
    print("| --- | ---: | ---: | ---: | --- |")
    for name, (kernel, host) in sizes().items():
        reach = "every device of every rank" if name == "Skelter" else "one device"
        print(f"| {name} | {kernel} | {host} | {kernel + host} | {reach} |")


if __name__ == "__main__":
    main()
