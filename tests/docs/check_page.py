"""Checks one page of the manual: check_page.py PAGE. It runs in an empty folder.

- A c block with a main is compiled and run on two ranks; a text block right after it is its output.
- A python block is run in the same way, if the package is built.
- Any other block of code is an excerpt of a source file. A line of "..." skips some of it.
- A console block is run, and prints at least the lines that it shows.
- An option that an sh block gives to one of our programs is in that program's --help.
- A relative link leads to a file.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

SOURCE = Path(os.environ["SKELTER_SOURCE"])
BUILD = Path(os.environ["SKELTER_BUILD"])
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
SUFFIXES = {".c", ".h", ".cl", ".cpp", ".cu", ".f90", ".F90", ".txt", ".cmake"}


class Fault(Exception):
    pass


def run(command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **settings)
    if done.returncode != 0:
        raise Fault(f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def squeeze(code):
    return re.sub(r"\s+", "", code)


@functools.cache
def sources():
    paths = [path for top in ("apps", "lib", "kernels", "tests") for path in (SOURCE / top).rglob("*")]
    return [squeeze(path.read_text()) for path in paths if path.suffix in SUFFIXES]


def check_program(code, output):
    Path("page.c").write_text(code)
    compiler, flags = shlex.split(os.environ["CC"]), shlex.split(os.environ["PAGE_FLAGS"])
    run([*compiler, "-Wall", "-Wextra", "-Werror", "page.c", "-o", "page", *flags])
    printed = run(["launch", "-n", "2", "./page"])
    if output is not None and printed != output:
        raise Fault(f"the program printed:\n{printed}")


def check_script(code, output):
    if (BUILD / "python/built").exists():
        printed = run(["launch", "-n", "2", sys.executable, "-c", code])
        if printed != (output or ""):
            raise Fault(f"the program printed:\n{printed}")


def check_excerpt(code):
    pieces = re.split(r"^\s*\.\.\.\s*$", code, flags=re.MULTILINE)
    pattern = re.compile(".*?".join(re.escape(squeeze(piece)) for piece in pieces))
    if not any(pattern.search(source) for source in sources()):
        raise Fault("this is neither a whole program nor an excerpt of a source file")


def check_session(session):
    lines = session.replace("\\\n", "").splitlines()
    script = [re.sub(r"\bmpi(run|exec)\b", "launch", line[2:]) for line in lines if line[:2] == "$ "]
    printed = run(["bash", "-e", "-c", "\n".join(script)], stdin=subprocess.DEVNULL)
    for line in lines:
        if line[:2] != "$ " and line != "..." and squeeze(line) not in squeeze(printed):
            raise Fault(f"{line!r} is not in the output:\n{printed}")


@functools.cache
def known_options(program):
    return set(re.findall(r"--[\w-]+", run([program, "--help"])))


def check_options(script):
    for program, rest in re.findall(r"\b(skelter-[a-z]+) ([^|&;#\n]*)", script.replace("\\\n", "")):
        # A program is not built where its libraries are missing.
        if shutil.which(program):
            for option in set(re.findall(r"--[\w-]+", rest)) - known_options(program):
                raise Fault(f"{program} has no option {option}")


def check_block(language, code, output):
    if language == "c" and re.search(r"\bint main\(", code) and "...\n" not in code:
        check_program(code, output)
    elif language in ("c", "cpp", "fortran", "cmake"):
        check_excerpt(code)
    elif language == "python":
        check_script(code, output)
    elif language == "console":
        check_session(code)
    elif language in ("sh", "bash", ""):
        check_options(code)


def faults(page):
    text = page.read_text()
    for block in BLOCK.finditer(text):
        try:
            check_block(*block.groups())
        except Fault as fault:
            yield f"line {text.count(chr(10), 0, block.start()) + 1}: {fault}"
    for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", BLOCK.sub("", text)):
        if not (page.parent / target).exists():
            yield f"the link to {target} leads nowhere"


if __name__ == "__main__":
    sys.exit("\n".join(f"{sys.argv[1]}: {fault}" for fault in faults(Path(sys.argv[1]))) or 0)
