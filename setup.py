"""Builds the Python package with Autotools, against this machine's MPI, OpenCL and hwloc.

MPICC, CC, CFLAGS and configure's other variables are taken from the environment."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import SetupError

SOURCE = Path(__file__).resolve().parent
FOLDERS = ["apps", "doc", "kernels", "lib", "m4", "scripts", "tests"]
UNUSED_PARTS = [
    "check",
    "python",
    "cffi",
    "fortran",
    "clblast",
    "cxx",
    "boost-compute",
    "cuda",
    "man-pages",
]

# The programs that make and run configure, which therefore cannot report them as missing, and the
# Debian package of each.
TOOLS = {
    "autoreconf": "autoconf",
    "automake": "automake",
    "libtoolize": "libtool",
    "pkg-config": "pkg-config",
    "make": "make",
}


def check_tools() -> None:
    missing = [package for program, package in TOOLS.items() if not shutil.which(program)]
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        missing.append("python3-dev")
    if missing:
        raise SetupError(f"Skelter needs these system packages to build: {' '.join(missing)}")


def run(folder: Path, *command: str) -> None:
    """The end of the output, where configure names a missing package, becomes the message."""
    done = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if done.returncode != 0:
        last_lines = done.stdout.decode(errors="replace").splitlines()[-20:]
        raise SetupError("\n".join([f"{command[0]} failed:", *last_lines]))


def build_package(folder: Path) -> Path:
    """It works on a copy, so that it neither changes nor depends on a build in the source tree."""
    products = shutil.ignore_patterns("*.o", "*.lo", "*.la", "*.cl.h", ".libs", ".deps")
    for name in FOLDERS:
        shutil.copytree(SOURCE / name, folder / name, ignore=products)
    for name in ["configure.ac", "Makefile.am"]:
        shutil.copy(SOURCE / name, folder)
    run(folder, "autoreconf", "--install")
    without = [f"--without-{part}" for part in UNUSED_PARTS]
    run(folder, "./configure", "--with-applications", *without)
    jobs = min(len(os.sched_getaffinity(0)), 16)
    run(folder, "make", f"-j{jobs}", "python-package", f"PYTHON={sys.executable}")
    return folder / "python" / "skelter"


class BuildWithAutotools(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        check_tools()
        target = Path(self.get_ext_fullpath(extension.name)).parent
        target.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as folder:
            for library in build_package(Path(folder)).glob("*.so*"):
                shutil.copy(library, target)


def read_version() -> str:
    configure = (SOURCE / "configure.ac").read_text()
    return str(re.findall(r"AC_INIT\(\[Skelter\], \[(.*?)\]", configure)[0])


setup(
    version=read_version(),
    ext_modules=[Extension("skelter._core", sources=[], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithAutotools},
    options={"build": {"build_base": "build-python"}},
)
