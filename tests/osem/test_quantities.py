"""Followed photons come out as their activity in Bq/ml, with every correction and not without."""

import math
import os

import numpy as np
import pytest
from programs import positions, reconstruct, voxels
from simulated import RING_LENGTH, RING_RADIUS, simulate

THOROUGH = bool(os.environ.get("SKELTER_TEST_THOROUGH"))
ALL_PAIRS = "--sensitivity-pairs all"
SIMULATE = "--phantom insert -o scan.safir --save-crystal-map ring.txt --truth truth.nii"
PHYSICS = "--mu-map mu.nii --scatter --randoms 0.2 --efficiencies crystals.npy --duration 600"
PHYSICS += " --half-life 1223"


def calibration():
    """From first principles, so that nothing is fitted. Two crystals of area A that face each other
    D apart share lines of measure A^2 / D^2, and a pair's line has one of 2 pi directions. Both
    photons must then be measured within the window."""
    area = 2 * np.pi * RING_RADIUS / 128 * RING_LENGTH / 24
    width = 0.145 * 511 / (2 * math.sqrt(math.log(2)))
    in_window = (math.erf((610 - 511) / width) - math.erf((430 - 511) / width)) / 2
    return 1000 * 2 * np.pi * (2 * RING_RADIUS / area / in_window) ** 2


SCAN = f"scan.safir --scanner ring.txt --size 28x28x24 --voxel 10 --calibration {calibration()}"


def measure(image, activity):
    """The errors of flatness and of level, and what is left in the cold sphere.

    The background keeps 10 mm or more from every edge. It is cut into shells, quadrants and slabs.
    Each slab is joined with its mirror image, as 3 million prompts leave over 1% of noise in one
    alone. The thorough run has enough to keep them apart.
    """
    x, y, z = np.meshgrid(*(10 * np.arange(n) - 5 * (n - 1) for n in (28, 28, 24)), indexing="ij")
    radius, from_insert = np.hypot(x, y), np.sqrt((x - 45) ** 2 + y**2 + z**2)
    background = (radius < 95) & (abs(z) < 90) & (from_insert > 55)
    image = image.reshape(x.shape)
    level = image[background].mean()
    cuts = [np.digitize(radius, [40, 60, 80]), 2 * (x > 0) + (y > 0)]
    cuts.append((z if THOROUGH else abs(z)) // 30)
    means = [image[background & (cut == k)].mean() for cut in cuts for k in set(cut[background])]
    flatness = abs(np.array(means) / level - 1).max()
    found = flatness, abs(level / activity - 1), image[from_insert < 28].mean() / level
    print("# flatness {:.4f}, level {:.4f}, cold {:.4f}".format(*found))
    return found


CORRECTIONS = {
    "normalisation": "--normalisation crystals.npy",
    "solid angle": "--solid-angle",
    "attenuation": "--mu-map mu.nii",
    "randoms": "--estimate-randoms",
    "scatter": "--estimate-scatter",
    "decay": "--isotope C-11",
}


def corrected(options, without=()):
    chosen = [option for name, option in CORRECTIONS.items() if name not in without]
    return reconstruct(SCAN, "--frames 0:600 --subsets 16", options, *chosen)


def test_a_cylinder_is_flat_and_true_with_every_correction_and_with_no_fewer():
    count = 20_000_000 if THOROUGH else 3_000_000
    printed = simulate(SIMULATE, PHYSICS, "--events", count)
    activity = printed["activity"]
    assert printed["scatter fraction"] == pytest.approx(0.3, abs=0.005)
    assert printed["randoms fraction"] == pytest.approx(0.2, abs=0.005)

    saving = "--save-additive both.npy --save-sensitivity s.nii"
    flatness, level, cold = measure(corrected(f"{ALL_PAIRS} --iterations 8 {saving}"), activity)
    assert flatness < 0.03 and level < 0.05 and cold < 0.05
    os.rename("image.nii", "best.nii")

    # Each omission has every advantage: it starts from that image, and keeps that run's estimates.
    # All but decay must show in the shape, where no calibration could hide them.
    def errors(options, *without):
        start = f"--initial best.nii --iterations {8 if THOROUGH else 2} "
        return measure(corrected(start + options, without), activity)

    estimates = ["randoms", "scatter"]
    for name in ["normalisation", "solid angle", "attenuation"]:
        assert errors(f"{ALL_PAIRS} --additive both.npy", name, *estimates)[0] > 0.03, name
    assert errors("--sensitivity s.nii --save-additive randoms.npy", "scatter")[0] > 0.03
    np.save("scatter.npy", np.maximum(np.load("both.npy") - np.load("randoms.npy"), 0))
    assert errors("--sensitivity s.nii --additive scatter.npy", *estimates)[0] > 0.03
    flatness, level, cold = errors("--sensitivity s.nii --additive both.npy", "decay", *estimates)
    assert flatness < 0.03 and level > 0.05 and cold < 0.05


@pytest.mark.skipif(not THOROUGH, reason="it needs SKELTER_TEST_THOROUGH")
def test_activity_past_the_ends_of_the_scanner_keeps_the_bounds():
    printed = simulate(SIMULATE.replace("insert", "long"), PHYSICS, "--events 6000000")
    flatness, level, cold = measure(corrected(ALL_PAIRS + " --iterations 8"), printed["activity"])
    assert flatness < 0.03 and level < 0.05 and cold < 0.05


def test_the_frames_of_a_fading_source_all_have_its_first_activity():
    physics = "--randoms 0.3 --duration 240 --half-life 76.38 --branching 0.955 --events"
    water = "--mu-map mu.nii --scatter" if THOROUGH else ""
    activity = simulate(SIMULATE, water, physics, 6_000_000 if THOROUGH else 600_000)["activity"]
    options = [SCAN, "--frames 0:30,30:90,90:240 --solid-angle --estimate-randoms --subsets 4"]
    options += ["--mu-map mu.nii --estimate-scatter"] if THOROUGH else []
    x, y, z = np.moveaxis(positions("truth.nii"), -1, 0)
    background = (np.hypot(x, y) < 95) & (abs(z) < 90) & (np.hypot(x - 45, y) > 55)
    assert (voxels("truth.nii")[background] == 1).all()

    # A frame has some 100,000 trues, so 0.5% of noise. With scatter, the bound is the cylinder's.
    levels = reconstruct(*options, "--isotope Rb-82", ranks=2)[background].mean(0) / activity
    print("# levels", levels)
    assert levels == pytest.approx(1, abs=0.05 if THOROUGH else 0.02)

    # Without the isotope they are the frames' mean rates of positrons.
    times = [np.linspace(*frame, 1000) for frame in [(0, 30), (30, 90), (90, 240)]]
    rates = reconstruct(*options)[background].mean(0) / activity
    assert rates / levels == pytest.approx([0.955 * np.mean(0.5 ** (t / 76.38)) for t in times], 1e-3)
