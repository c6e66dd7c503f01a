"""Checkpoints of earlier releases, for commands that are now read otherwise.

Each stored file was written by such a release from the input and command here, and was stopped by
SIGUSR1 after a few updates.
"""

import shutil
import struct
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
from formats import MMR_PROMPT, MMR_TIME, write_castor, write_hscan, write_mmr
from programs import osem, reconstruct, refusal, report, voxels, words

SMALL = " --size 4x4x2 --voxel 2 --iterations 60"
MMR = " --size 3x3x3 --voxel 80 --sensitivity-pairs 20000 --iterations 60"
COMMANDS = {
    "mu-maps": "scan.Cdh --mu-map body.nii --mu-map bed.nii" + SMALL,
    "tof-bins": "binned.Cdh" + SMALL,
    "mmr-header": "limited.l" + MMR,
    "mmr-axes": "named.l.hdr --mu-map lump.nii" + MMR,
    "mmr-clock": "late.l --frame 100:100.1" + MMR,
    "mmr-frame": "late.l --frame 0:100.1" + MMR,
}


def write_inputs():
    """From whole numbers, which no library or rounding can change."""
    square = [(8, y) for y in (-6, -2, 2, 6)]
    square += [(-y, x) for x, y in square]
    square += [(-x, -y) for x, y in square]
    crystals = np.array([(x, y, z) for z in (-1, 1) for x, y in square], np.float32)
    write_hscan("RING", crystals, np.zeros_like(crystals))
    pairs = np.array([(i % 32, (i + 5 + i // 32) % 32) for i in range(224)])
    write_castor("scan", pairs)
    keys = {"TOF resolution (ps)": 20, "List TOF quantization bin size (ps)": 30}
    write_castor("binned", pairs, keys, tof=30 * (np.arange(224) % 3 - 1))
    affine = np.array([[4, 0, 0, -2], [0, 4, 0, -2], [0, 0, 4, 0], [0, 0, 0, 1]])
    for name, mu in ("body", 0.5), ("bed", 0.125):
        nibabel.save(nibabel.Nifti1Image(np.full((2, 2, 1), mu, np.float32), affine), f"{name}.nii")

    k = np.arange(2000)
    records = MMR_PROMPT | (k * 7919 % (1284 * 252)) * 344 + 162 + k % 21
    records[::10] = MMR_TIME | 100_000 + np.arange(200)
    write_mmr("late.l", records)
    write_mmr("limited.l", records)
    Path("limited.l.hdr").write_text("%maximum ring difference:=10\n")
    Path("named.l.hdr").write_text(
        "name of data file:=late.l\n%axial compression:=1\n%patient orientation:=HFS\n"
    )
    lump = nibabel.Nifti1Image(np.full((2, 2, 2), 0.125, np.float32), np.diag([60, 60, 60, 1]))
    nibabel.save(lump, "lump.nii")


def restore(name):
    """Returns the command, and the updates that its checkpoint holds."""
    write_inputs()
    shutil.copyfile(Path(__file__).with_name(f"checkpoint-1-{name}.bin"), "state")
    return COMMANDS[name], struct.unpack_from("<Q", Path("state").read_bytes(), 40)[0]


def checkpoint_warnings():
    return [text for text in report()["warnings"] if "--checkpoint" in text]


@pytest.mark.parametrize(
    "name, cause, ranks",
    [
        ("mu-maps", "all but the last --mu-map", 2),
        ("tof-bins", "the bins of the time of flight", 1),
        ("mmr-header", "maximum ring difference", 1),
        ("mmr-axes", "--orientation scanner", 1),
        ("mmr-clock", None, 1),
    ],
)
def test_it_resumes_with_the_right_model_and_warns_of_wrong_updates(name, cause, ranks):
    command, steps = restore(name)
    reconstruct(command, "--save-sensitivity right.nii")
    model = report()["tof_fwhm"], report()["events"]
    reconstruct(command, "--save-sensitivity used.nii --checkpoint state", ranks=ranks)
    assert report()["resumed_after"] == steps > 0
    assert (report()["tof_fwhm"], report()["events"]) == model
    np.testing.assert_allclose(voxels("used.nii"), voxels("right.nii"), rtol=1e-4)
    assert [cause in text for text in checkpoint_warnings()] == ([True] if cause else [])


def test_the_scanner_s_axes_continue_a_checkpoint_as_it_was_begun():
    command, steps = restore("mmr-axes")
    unbroken = reconstruct(command, "--orientation scanner")
    resumed = reconstruct(command, "--orientation scanner --checkpoint state")
    assert report()["resumed_after"] == steps and checkpoint_warnings() == []
    np.testing.assert_allclose(resumed, unbroken, rtol=1e-4)


def test_a_frame_that_now_takes_other_events_is_refused():
    command, _ = restore("mmr-frame")
    assert "on the scanner's clock" in refusal(command, "--checkpoint state -o image.nii")


def test_a_corrected_checkpoint_keeps_its_warning_and_fits_no_other_command():
    command, steps = restore("mu-maps")
    saving = "--checkpoint state -o image.nii"
    # A signal that is blocked and pending from the start stops the run at its first chance.
    pending = (
        "import os, signal, sys; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1]);"
        "os.kill(os.getpid(), signal.SIGUSR1); os.execvp(sys.argv[1], sys.argv[1:])"
    )
    stopped = subprocess.run(
        [sys.executable, "-c", pending, *words(["skelter-osem", command, saving])],
        capture_output=True,
        text=True,
        check=False,
    )
    assert f"stopped after {steps} of" in stopped.stderr
    assert "other input" in refusal(command.replace("--mu-map body.nii", ""), saving)
    assert "sensitivity: 100%" not in osem(command, saving, "--report report.json").stdout
    assert len(checkpoint_warnings()) == 1
