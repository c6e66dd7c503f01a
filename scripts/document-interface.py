#!/usr/bin/env python3
"""Prints doc/interface.md: the public headers, with their comments as prose."""

import re
from pathlib import Path

LIB = Path(__file__).resolve().parent.parent / "lib"
HEADERS = {"skelter.h": "Conventions", "skelter_cl.h": "OpenCL interoperation"}

# Guards, includes and the choice between C and C++ tell a user nothing.
PLUMBING = re.compile(
    r"^#ifdef __cplusplus\n.*?^#(endif|else)\n|^#(ifndef|include|endif)[^\n]*\n"
    r"|^#define (\w+_H|CL_TARGET_OPENCL_VERSION)\b[^\n]*\n",
    re.DOTALL | re.MULTILINE,
)
COMMENT = re.compile(r"^/\* (.*?) ?\*/\n", re.DOTALL | re.MULTILINE)
NAME = re.compile(r'"[^"]*"|' r"\b\w*_[\w*]+(?:\([^()]*\))?|<\w+\.h>|\bNULL\b|\b\w+\[\w+\]")


def mark_names(line: str) -> str:
    if line.startswith("    "):
        return line
    pieces = line.split("`")
    pieces[::2] = [NAME.sub(r"`\g<0>`", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def prose(comment: str) -> str:
    heading = re.fullmatch(r"-+ (.*?) -+", comment)
    if heading:
        return f"## {heading[1]}"
    return "\n".join(map(mark_names, re.sub(r"\n \* ?", "\n", comment).strip().splitlines()))


def blocks(header: str, title: str) -> list[str]:
    """Comments and declarations take turns."""
    found = [f"## {title}", f"`#include <{header}>`"]
    for place, piece in enumerate(COMMENT.split(PLUMBING.sub("", (LIB / header).read_text()))):
        if place % 2:
            found.append(prose(piece))
        elif piece.strip():
            found.append("```c\n" + re.sub(r"\n{3,}", "\n\n", piece.strip()) + "\n```")
    return found


def main() -> None:
    page = [block for header, title in HEADERS.items() for block in blocks(header, title)]
    titles = [block[3:] for block in page if block.startswith("## ")]
    contents = [f"- [{title}](#{title.lower().replace(' ', '-')})" for title in titles]
    print("# The interface\n")
    print("<!-- Made from the headers by `make update-docs`; change those, not this file. -->\n")
    print("Each paragraph describes the declarations that follow it.\n")
    print("\n\n".join(["\n".join(contents), *page]))


if __name__ == "__main__":
    main()
