"""Frames, rates, decay, the first image, and checkpoints that span frames."""

import json
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from formats import (
    as_events,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import load, osem, reconstruct, refusal, report, voxels, words
from reference import Grid, assert_agrees, expected
from timed import SCAN, write_scan

PLAIN = "--sensitivity none"


def counts_image(ends, **settings):
    return expected(as_events(ends), Grid(), **settings)[1]


def sidecar():
    return json.loads(Path("image.json").read_text())


def test_frames_are_rates_corrected_for_decay_since_the_scans_start():
    prompts, _ = write_scan(milliseconds=3000, first_time=500)
    options = "--frames 0:1,1:2.5,2:9 --isotope 82rb --calibration 40 --subsets 2 --png views.png"
    image = reconstruct(SCAN, PLAIN, options, ranks=2)
    times = [(0.5, 1), (1, 2.5), (2, 3.5)]
    for k, (start, end) in enumerate(times):
        moments = np.linspace(start, end, 1001)
        decays = 0.955 * np.mean(0.5 ** ((moments - 0.5) / 76.38)) * (end - start)
        counts = counts_image(prompts.ends()[prompts.within(start, end)], subsets=2)
        assert_agrees(image[..., k], 40 * counts / decays)
    made = sidecar()
    assert made["FrameTimesStart"] == [0, 0.5, 1.5] and made["FrameDuration"] == [0.5, 1.5, 1.5]
    assert made["Units"] == "Bq/mL" and made["TracerRadionuclide"] == "Rb82"
    assert made["Corrections"] == ["decay", "branching", "calibration"]
    assert_allclose(
        made["DecayCorrectionFactor"], 2 ** (np.array([0.25, 1.25, 2.25]) / 76.38), 1e-5
    )
    assert report()["initial"] == "matched"


def test_one_frame_is_four_dimensional_and_an_isotope_alone_is_not():
    write_scan()
    frames = reconstruct(SCAN, PLAIN, "--frames 0:3")
    assert frames.shape == (*Grid().size, 1) and sidecar()["Units"] == "1/s"
    assert load("image.nii").header.get_zooms()[3] == 3
    whole = reconstruct(SCAN, PLAIN, "--isotope Zr-89")
    assert_allclose(0.227 * whole, frames[..., 0], 1e-5)


def test_frames_of_castor_have_their_own_randoms_and_may_be_out_of_order_or_empty():
    times = np.random.default_rng(1).integers(7000, size=3000)
    write_hscan("RING", small_ring())
    keys = {"Calibration factor": 3, "Isotope": "F18"}
    write_castor("scan", small_pairs(3000), keys, times, randoms=0.7)
    options = f"scan.Cdh {Grid().options()} {PLAIN} --initial one --frames 2:7,0:2,8:20"
    image = reconstruct(options, "--save-additive b.npy")
    assert_allclose(np.load("b.npy"), np.where(times < 2000, 1.4, 3.5))
    for k, (chosen, seconds) in enumerate([(times >= 2000, 5), (times < 2000, 2)]):
        events = as_events(small_ends(3000)[chosen], additive=0.7 * seconds)
        assert_agrees(image[..., k], 3 * expected(events, Grid())[1] / seconds)
    assert not image[..., 2].any() and sidecar()["FrameDuration"] == [5, 2, 2]
    warnings = "\n".join(report()["warnings"])
    assert "frame 3 has no prompts" in warnings and "give --isotope F18" in warnings
    reconstruct(options, "--isotope C-11")
    assert "header names F18" in "\n".join(report()["warnings"])


def test_a_run_goes_on_from_an_image_in_the_units_of_its_output():
    write_scan()
    options = [SCAN, "--isotope O-15 --calibration 1e5 --estimate-randoms"]
    osem(*options, "--iterations 1 -o first.nii")
    longer = reconstruct(*options, "--iterations 3")
    assert_agrees(reconstruct(*options, "--iterations 2 --initial first.nii", ranks=2), longer)
    assert report()["initial"] == "file"


def bytes_read(*arguments):
    """By a run and the shell that waits for it."""
    command = ["sh", "-c", 'skelter-osem "$@" >&2 && cat /proc/$$/io', "sh", *words(arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return int(done.stdout.split()[1])


def test_the_file_is_read_once_for_all_frames_and_estimates():
    write_scan()
    records = Path("scan.safir").read_bytes()
    options = [SCAN, "--frames 0:1,1:2,2:3 --estimate-randoms -o image.nii"]
    osem(*options)
    short = bytes_read(*options)
    filler = 1 << 20
    tag = records[32:40]
    Path("scan.safir").write_bytes(records[:32] + tag * filler + records[32:])
    osem(*options)
    assert_allclose(bytes_read(*options) - short, 8 * filler, rtol=0.2)


def test_a_checkpoint_holds_the_finished_frames():
    write_scan()
    options = f"{SCAN} --frames 0:1,1:2,2:3 --estimate-randoms --iterations 150"
    osem(options, "-o unbroken.nii --save-additive unbroken.npy")
    options += " --checkpoint state"
    command = words(["skelter-osem", options, "-o image.nii"])
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout
        next(line for line in job.stdout if line.startswith("frame 2 of 3"))
        job.send_signal(signal.SIGUSR1)
        assert job.wait() == 1
    version, *_, steps, finished = struct.unpack_from("<6Q", Path("state").read_bytes(), 8)
    assert version == 2 and finished in (1, 2) and steps >= 150

    for other in ["--frames 0:1,1:2.1,2:3", "--isotope F-18", "--solid-angle", "--frames 0:3"]:
        assert "the checkpoint state was made" in refusal(options, other, "-o image.nii")
    reconstruct(options, "--save-additive b.npy", ranks=2)
    assert report()["resumed_after"] == steps
    assert_array_equal(voxels("image.nii"), voxels("unbroken.nii"))
    assert Path("b.npy").read_bytes() == Path("unbroken.npy").read_bytes()


@pytest.mark.parametrize(
    "options, status, message",
    [
        ("--frames 0:1,2", 2, "is not a list of START:END"),
        ("--frames 0-1", 2, "is not a list of START:END"),
        ("--frames 0:1:2", 2, "is not a list of START:END"),
        ("--frames 0:1,2:2", 2, "2:2 does not end after it starts"),
        ("--frames 0:1 --frame 0:1", 2, "exclude each other"),
        ("--frames 0:2,1:3 --save-additive b.npy", 2, "1:3 overlaps an earlier frame"),
        ("--frames 0:1,60:120", 1, "the frame from 60 to 120 s has no part in scan.safir"),
        ("--isotope F-19", 2, "--isotope F-19 is not one of F-18, C-11,"),
        ("--calibration 0", 2, "--calibration"),
        ("--initial two", 2, "--initial two is not one, matched or"),
    ],
)
def test_bad_frames_are_refused(options, status, message):
    write_scan(300)
    assert message in refusal(SCAN, options, "-o image.nii", status=status)


def test_rates_need_times():
    np.save("ends.npy", small_ends(9))
    message = refusal("ends.npy", PLAIN, Grid().options(), "--isotope F-18 -o image.nii")
    assert "--isotope needs the events' times" in message
