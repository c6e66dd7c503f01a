"""Ordinary mistakes get one warning that names the cause and the cure. Right input gets none."""

from pathlib import Path

import nibabel
import numpy as np
import pytest
from formats import MMR_PROMPT, MMR_TIME, write_castor, write_hscan, write_mmr
from programs import load, mistakes, osem, report, run
from scenes import cylinder, emit, ring, write_mu

GRID = " --size 28x28x16 --voxel 8"
RING = " --scanner ring.npy --sensitivity-pairs 20000" + GRID
NONE = " --sensitivity none" + GRID
TIMED = "aside.npy --tof-fwhm 300" + RING + " --tof "
GIVEN = " --scanner ring.npy" + GRID + " --sensitivity "
COUNT = 20_000


def wide_apart(pairs, degrees):
    """What a scanner with this smallest angle records. Its crystals are 1.125 degrees apart."""
    steps = (pairs[:, 0] - pairs[:, 1]) % 320
    return pairs[np.minimum(steps, 320 - steps) * 1.125 >= degrees]


def absorbed_in_water(radius):
    """Exact ends from a wide cylinder, whose edge attenuation makes look sharp."""
    random = np.random.default_rng(3)
    offset = random.uniform(-radius, radius, 2 * COUNT)
    depth = 0.0192 * np.sqrt(radius**2 - offset**2)
    offset = offset[random.random(len(offset)) < depth * np.exp(1 - depth)]
    angles = random.uniform(0, 2 * np.pi, (len(offset), 1)) + np.outer(
        np.arccos(offset / 200), [-1, 1]
    )
    z = random.uniform(-62, 62, angles.shape)
    return np.stack([200 * np.cos(angles), 200 * np.sin(angles), z], 2)


def write_events():
    crystals = ring()
    pairs, _ = emit(cylinder(), COUNT)
    ends = crystals[pairs].reshape(-1, 6)
    aside, times = emit(cylinder(40, 40, (50, 30, 20)), COUNT)
    depths = 1 + np.random.default_rng(1).uniform(0, 0.075, (COUNT, 2, 1)) * [1, 1, 0]
    arrays = {
        "ring": crystals,
        "ring-cm": crystals / 10,
        "ring-m": crystals / 1000,
        "ring-y": crystals[:, [0, 2, 1]],
        "ring-wide": crystals * [1.15, 1.15, 1],
        "ring-from-0": crystals + [0, 0, 62],
        "ring-corner": crystals + [200, 200, 0],
        "ring-long": crystals * [1, 1, 3],
        "ring-by-detector": crystals.reshape(32, 320, 3).swapaxes(0, 1).reshape(-1, 3),
        "ring-added": np.vstack([crystals, crystals[-3200:] + [0, 0, 40]]),
        "two-heads": pairs[(pairs % 160 < 100).all(1)],
        "pairs": pairs,
        "ends": ends,
        "padded": np.vstack([ends, np.zeros_like(ends)]),
        "few": ends[:30],
        "hundreds": ends[:400],
        "deep": crystals[pairs] * depths,
        "ends-cm": ends / 10,
        "ends-m": ends / 1000,
        "interleaved": ends[:, [0, 3, 1, 4, 2, 5]],
        "limited": emit(cylinder(), COUNT, 10)[0],
        "less-limited": emit(cylinder(), COUNT, 22)[0],
        "point": emit(cylinder(0, 0), COUNT)[0],
        "point-t": emit(cylinder(0, 0), COUNT)[1],
        "point-at-end": emit(cylinder(0, 0, (20, 0, 50)), COUNT)[0],
        "point-at-side": emit(cylinder(0, 0, (0, 105, 15)), COUNT)[0],
        "narrow": wide_apart(pairs, 140),
        "narrow-point": wide_apart(emit(cylinder(0, 0, (0, 105, 0)), COUNT)[0], 135),
        "absorbed": absorbed_in_water(150),
        "aside": aside,
        "t": times,
        "t-binned": 21.4 * np.round(times / 21.4),
        "t-negated": -times,
        "t-ps": times / 0.1499,
        "t-cm": times / 10,
        "t-ns": times / 149.9,
        "t-from-end": times + 200,
        "ones": np.ones(COUNT),
        "tiny": np.full(COUNT, 5e-8),
        "mask": np.arange(COUNT) % 4 // 3,
    }
    for name, array in arrays.items():
        np.save(name, array)
    np.savetxt("titled.csv", ends[:99], delimiter=",", header="a,b,c,d,e,f", comments="")
    np.savetxt("short.txt", ends[:99], header="t x1 y1 z1 x2 y2 z2")
    np.savetxt("damaged.txt", ends[:99], header="x1 y1 z1 x2 y2 z2\n1 2 n/a 4 5 6", comments="")
    np.savetxt("prose.txt", ends[:99], header="Events from the second test scan")
    write_hscan("RING", crystals)
    write_castor("scan", pairs, times=np.arange(COUNT) // 2)
    write_castor("minutes", pairs, {"Duration (s)": 1}, times=np.arange(COUNT) * 3)
    words = MMR_PROMPT | np.random.default_rng(2).integers(4084 * 252, size=2000) * 344 + 172
    words[::10] = MMR_TIME | 100_000 + np.arange(200)
    write_mmr("late.l", words)


def write_images():
    values, affine = write_mu("mu.nii")
    nibabel.save(nibabel.Nifti1Image(np.where(values > 0, values, np.nan), affine), "mu-nan.nii")
    write_mu("mu-far.nii", center=(0, 0, 1200))
    write_mu("mu-shifted.nii", center=(40, 0, 0))
    write_mu("mu-short.nii", size=(40, 40, 7))
    write_mu("mu-small.nii", radius=9, voxel=0.6)
    write_mu("mu-large.nii", radius=900, voxel=60)
    write_mu("mu-per-mm.nii", 0.0096)
    write_mu("mu-mask.nii", 1)
    write_mu("mu-zero.nii", 0)
    write_mu("mu-aside.nii", radius=42, center=(50, 30, 20), size=(20, 20, 11), voxel=4)
    write_mu("bed.nii", 0.03, center=(0, -110, 0), size=(30, 2, 40), voxel=5)
    for name, options in {
        "s": "--scanner ring.npy",
        "s-mu": "--scanner ring.npy --mu-map mu.nii",
        "s-long": "--scanner ring-long.npy",
        "s-limited": "--scanner ring.npy --max-axial-difference 40",
    }.items():
        save = f"--sensitivity-pairs 400000 --iterations 1 -o i.nii --save-sensitivity {name}.nii"
        osem("pairs.npy", GRID, options, save)
    s = load("s.nii")
    nibabel.save(nibabel.Nifti1Image(s.get_fdata() * 5e-8, s.affine), "s-tiny.nii")
    half = s.get_fdata() * (np.arange(16) < 8)
    nibabel.save(nibabel.Nifti1Image(half, s.affine), "s-half.nii")


def write_simulations():
    simulate = f"skelter-simulate --events {COUNT} -o"
    run(simulate, "randoms.npy --randoms 0.6 --additive b.npy --save-scanner demo-ring.npy")
    run(simulate, "demo.npy --randoms 0.2 --additive demo-b.npy --mu-map demo-mu.nii", TOF_OPTIONS)
    np.save("b-large.npy", 20 * np.load("b.npy"))
    np.save("demo-b-per-pair.npy", 400 * np.load("demo-b.npy"))
    a, b = np.load("demo.npy")[:, :2], np.load("demo.npy")[:, 3:5]
    offset = (a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0]) / np.maximum(np.hypot(*(a - b).T), 1)
    transmission = np.exp(-0.0192 * np.sqrt(np.maximum(90**2 - offset**2, 0)))
    np.save("transmission.npy", transmission)
    np.save("corrections.npy", 1 / transmission)


TOF_OPTIONS = " --tof demo-t.npy --tof-fwhm 400"
DEMO = "demo.npy --additive demo-b.npy" + TOF_OPTIONS


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_events()
        write_images()
        write_simulations()
    return folder


def warnings_of(folder, command, **job):
    for path in folder.iterdir():
        if not Path(path.name).exists():
            Path(path.name).symlink_to(path)
    done = osem(command, "--iterations 1 -o image.nii --report report.json", **job)
    prefix = "skelter-osem: warning: "
    printed = [e.removeprefix(prefix) for e in done.stderr.splitlines() if e.startswith(prefix)]
    assert report()["warnings"] == printed
    return mistakes()


RIGHT = [
    "ends.npy --mu-map mu.nii --mu-map bed.nii" + RING,
    "few.npy --mu-map mu.nii" + RING,
    "hundreds.npy --mu-map mu.nii" + RING,
    "deep.npy" + RING,
    "padded.npy" + RING,
    "absorbed.npy" + RING.replace("28x28", "48x48"),
    "narrow-point.npy --min-angle 135" + RING,
    "ends.npy" + NONE,
    "prose.txt" + NONE,
    "limited.npy --max-axial-difference 40 --min-angle 100" + RING,
    (
        "point.npy --tof point-t.npy --tof-fwhm 300 --scanner ring.npy --size 5x5x5 --voxel 2 "
        "--sensitivity none"
    ),
    "point-at-end.npy" + RING,
    "point-at-side.npy" + RING,
    TIMED + "t.npy --mu-map mu-aside.nii",
    TIMED + "t-negated.npy --tof-flip",
    TIMED + "t-binned.npy",
    "randoms.npy" + RING,
    "randoms.npy --additive b.npy --mu-map mu.nii" + RING,
    DEMO + " --mu-map demo-mu.nii" + RING,
    DEMO + " --multiplicative transmission.npy" + GIVEN + "s-mu.nii",
    "pairs.npy --mu-map mu.nii" + GIVEN + "s-mu.nii",
    "limited.npy" + GIVEN + "s-limited.nii",
    "pairs.npy --multiplicative tiny.npy" + GIVEN + "s-tiny.nii",
    "randoms.npy --additive b.npy --multiplicative tiny.npy --initial matched"
    + GIVEN
    + "s-tiny.nii",
    "pairs.npy --scanner ring-y.npy --size 28x16x28 --voxel 8 --fov-radius 150",
    "scan.Cdh --frame 0:10" + NONE,
    "late.l --frame 0:0.2 --sensitivity none --size 9x9x9",
]

WRONG = [
    ("ends-cm.npy" + RING, "in cm"),
    ("ends-m.npy" + RING, "in m;"),
    ("ends-cm.npy" + NONE, "cm or m"),
    ("interleaved.npy" + RING, "x1 x2 y1 y2 z1 z2"),
    ("interleaved.npy" + NONE, "x1 x2 y1 y2 z1 z2"),
    ("titled.csv" + NONE, "line 1 looks like a title row"),
    ("short.txt" + NONE, "line 1 looks like a title row"),
    ("damaged.txt" + NONE, "line 2 is skipped as a title, but may be a damaged row"),
    ("ends.npy --scanner ring-wide.npy" + NONE, "do not lie on the crystals of --scanner"),
    ("ends.npy --scanner ring-from-0.npy" + NONE, "do not lie on the crystals of --scanner"),
    ("pairs.npy --scanner ring-cm.npy" + NONE, "unit were cm"),
    ("pairs.npy --scanner ring-m.npy" + NONE, "unit were m"),
    ("pairs.npy" + RING.replace("ring", "ring-y").replace("28x28x16", "27x27x27"), "is y, not z"),
    ("pairs.npy" + RING.replace("ring", "ring-corner"), "off the z axis"),
    ("pairs.npy --scanner ring-by-detector.npy --sensitivity none", "numbers its crystals alike"),
    ("pairs.npy" + RING.replace("ring", "ring-added"), "counts crystals from -62 to 102 mm"),
    ("two-heads.npy" + RING, "no event ends in the sectors"),
    ("limited.npy" + RING, "give --max-axial-difference 40,"),
    ("less-limited.npy" + RING, "give --max-axial-difference 88,"),
    ("pairs.npy --max-axial-difference 40" + RING, "give --max-axial-difference 124"),
    ("narrow.npy" + RING, "give --min-angle 140.6"),
    ("narrow-point.npy" + RING, "give --min-angle 134.9"),
    ("pairs.npy --min-angle 160" + RING, "give --min-angle 12"),
    ("ends.npy --sensitivity none --size 16x16x16 --voxel 8", "the grid cuts off"),
    ("ends.npy --sensitivity none --size 28x28x6 --voxel 8", "the grid cuts off"),
    ("ends.npy --fov-radius 60" + RING, "within 60 mm of the z axis"),
    ("few.npy --center 0,0,300" + NONE, "100% of the events miss the grid"),
    ("ends.npy --mu-map mu-far.nii" + RING, "mu-far.nii is not where the events are"),
    ("ends.npy --mu-map mu.nii --mu-map mu-far.nii" + RING, "mu-far.nii is not where"),
    ("ends.npy --mu-map mu-shifted.nii" + RING, "has only air"),
    ("ends.npy --mu-map mu-short.nii" + RING, "has only air"),
    ("ends.npy --mu-map mu-small.nii" + RING, "--mu-map mu-small.nii"),
    ("ends.npy --mu-map mu-large.nii" + RING, "matter where the crystals are"),
    ("ends.npy --mu-map mu-per-mm.nii" + RING, "1/mm"),
    ("ends.npy --mu-map mu-mask.nii" + RING, "like a mask"),
    ("ends.npy --mu-map mu-zero.nii" + RING, "0 everywhere"),
    ("ends.npy --mu-map mu-nan.nii" + RING, "NaN counts as 0"),
    ("ends.npy --mu-map mu.nii --mu-map mu.nii" + RING, "counts twice"),
    ("ends.npy --mu-map mu.nii" + NONE, "--sensitivity none leaves the image attenuated"),
    ("pairs.npy --mu-map mu.nii" + GIVEN + "s.nii", "lacks the attenuation"),
    ("pairs.npy" + GIVEN + "s-long.nii", "is not this scan's"),
    ("limited.npy" + GIVEN + "s.nii", "--max-axial-difference"),
    ("ends.npy --sensitivity s-half.nii" + GRID, "is 0 where"),
    ("ends.npy" + RING.replace("20000", "1000"), "--sensitivity-pairs 1000"),
    (TIMED + "t-negated.npy", "give --tof-flip"),
    (TIMED + "t.npy --tof-flip", "leave out --tof-flip"),
    (TIMED + "t-ps.npy", "as if in ps"),
    (TIMED + "t-cm.npy", "as if in cm"),
    (TIMED + "t-ns.npy", "as if in ns"),
    (TIMED + "t-from-end.npy", "from one end"),
    (TIMED.replace("300", "0.3") + "t.npy", "--tof-fwhm is in ps"),
    (TIMED.replace("300", "45") + "t.npy", "in mm, not ps"),
    ("randoms.npy --additive b-large.npy" + RING, "times the events that there are"),
    (DEMO.replace("demo-b", "demo-b-per-pair") + RING, "per mm"),
    ("ends.npy --multiplicative mask.npy" + NONE, "is 0 for 75%"),
    (DEMO + " --multiplicative corrections.npy" + GIVEN + "s-mu.nii", "reciprocals"),
    (DEMO + " --multiplicative transmission.npy --mu-map mu.nii" + GIVEN + "s-mu.nii", "again"),
    ("randoms.npy --additive b.npy --multiplicative tiny.npy" + GIVEN + "s.nii", "wrong weight"),
    (
        "randoms.npy --additive b.npy --multiplicative tiny.npy" + GIVEN + "s-tiny.nii",
        "give --initial matched",
    ),
    ("scan.Cdh --frame 0:5000" + NONE, "in seconds, not ms"),
    ("minutes.Cdh --frame 0:1" + NONE, 'correct "Start time (s)"'),
    ("late.l --frame 0.1:0.3 --sensitivity none --size 9x9x9", "runs from 0 to 0.199 s"),
    ("late.l --frame 100:100.1 --sensitivity none --size 9x9x9", "first time tag"),
    ("ends.npy --voxel 4" + NONE, "--voxel is given more than once"),
]


@pytest.mark.parametrize("command", RIGHT)
def test_right_input_gets_no_warning(inputs, command):
    assert warnings_of(inputs, command) == []


@pytest.mark.parametrize("command, cause", WRONG, ids=[command for command, _ in WRONG])
def test_a_mistake_gets_one_warning(inputs, command, cause):
    found = [text for text in warnings_of(inputs, command) if "image is 0 everywhere" not in text]
    assert len(found) == 1 and cause in found[0], found


def test_the_warnings_are_the_same_on_any_number_of_ranks(inputs):
    command = "limited.npy --mu-map mu-shifted.nii --fov-radius 60" + RING
    alone = warnings_of(inputs, command)
    assert len(alone) == 3 and warnings_of(inputs, command, ranks=3) == alone
