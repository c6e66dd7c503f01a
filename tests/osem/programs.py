"""Running the programs, and reading what they write with other people's readers."""

import atexit
import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import pytest

HELPERS = Path(os.environ["SKELTER_BUILD"], "tests/osem")


def words(arguments):
    """Strings are split at spaces; paths and numbers are one word."""
    return [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]


def run(*arguments, status=0):
    done = subprocess.run(
        words(arguments), capture_output=True, text=True, timeout=1000, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def osem(*arguments, ranks=1, devices="1", status=0):
    """With one rank and device it runs as a user would on a laptop, without a launcher."""
    launcher = f"launch -n {ranks} -d {devices}" if (ranks, devices) != (1, "1") else ""
    return run(launcher, "skelter-osem", *arguments, status=status)


def reconstruct(*arguments, **job):
    osem(*arguments, "-o image.nii --report report.json", **job)
    return voxels("image.nii")


def refusal(*arguments, status=1, **job):
    """The one message of a run that fails and leaves the folder as it was."""
    before = {path: path.stat().st_mtime_ns for path in Path().iterdir()}
    errors = osem(*arguments, status=status, **job).stderr.splitlines()
    assert {path: path.stat().st_mtime_ns for path in Path().iterdir()} == before
    messages = [e for e in errors if e.startswith("skelter-osem: ") and ": warning: " not in e]
    assert len(messages) == 1, errors
    return messages[0]


def report():
    return json.loads(Path("report.json").read_text())


def mistakes():
    """The report's warnings, but for the one that any long scanner gets without --solid-angle."""
    return [text for text in report()["warnings"] if not text.endswith("--solid-angle")]


def load(path):
    image = nibabel.load(path)
    assert isinstance(image, nibabel.Nifti1Image)
    return image


def voxels(path):
    return load(path).get_fdata()


def positions(path):
    """The world coordinates of each voxel, by the file's affine."""
    image = load(path)
    return nibabel.affines.apply_affine(image.affine, np.moveaxis(np.indices(image.shape), 0, -1))


def brightest(path):
    return positions(path).reshape(-1, 3)[voxels(path).argmax()]


class DumpServer:
    """Requests go through a named pipe, as a launcher need not pass standard input on."""

    def __init__(self, launcher=""):
        with tempfile.TemporaryDirectory() as folder:
            pipe = Path(folder, "requests")
            os.mkfifo(pipe)
            self.requests = os.open(pipe, os.O_RDWR)
            command = words([launcher, HELPERS / "dump", pipe])
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE)
            self.ask(["crystals", "mmr"], 0)  # it has opened the pipe once it answers

    def ask(self, arguments, status):
        os.write(self.requests, "\t".join([os.getcwd(), *words(arguments)]).encode() + b"\n")
        answers = self.process.stdout
        assert answers
        outcome, size = map(int, answers.readline().split())
        answer = answers.read(size)
        assert outcome == status, answer[:1000]
        return answer

    def close(self):
        os.close(self.requests)
        self.process.communicate()
        assert self.process.returncode == 0


@functools.cache
def usual_server():
    server = DumpServer()
    atexit.register(server.close)
    return server


def dump(what, *arguments, server=None):
    kinds = {"rows": ("u4", 2), "digest": ("u8", 1), "crystals": ("f4", 3), "volume": ("f4", 1)}
    kinds["normals"] = kinds["crystals"]
    kind, columns = kinds.get(what, ("f4", 9))
    answer = (server or usual_server()).ask([what, *arguments], 0)
    return np.frombuffer(answer, kind).reshape(-1, columns)


def dump_refusal(*arguments, server=None):
    return (server or usual_server()).ask(arguments, 1).decode(errors="replace")


def real_data(name):
    path = Path(os.environ["SKELTER_TEST_DATA"], "pet", name)
    if not path.exists():
        pytest.skip(f"{name} is not under SKELTER_TEST_DATA")
    return path
