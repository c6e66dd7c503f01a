"""The simulator's photons obey geometry, Klein and Nishina's law, and the law of decay."""

import hashlib
from pathlib import Path

import numpy as np
import pytest
from programs import dump, run
from simulated import RING_LENGTH, RING_RADIUS, simulate

RADIUS, LENGTH = 90, 96  # of the plain cylinder, which is in a ring of length 128
MILLILITRES = np.pi * RADIUS**2 * LENGTH / 1000


def pairs_per_decay(printed, duration=60):
    return (printed["trues"] + printed["scattered"]) / (printed["activity"] * MILLILITRES * duration)


def turned(ways, cosines, random):
    first = np.cross(ways, [0.6, 0, 0.8])
    first /= np.linalg.norm(first, axis=1)[:, None]
    around = random.uniform(0, 2 * np.pi, (len(ways), 1))
    across = np.cos(around) * first + np.sin(around) * np.cross(ways, first)
    return cosines[:, None] * ways + np.sqrt(1 - cosines**2)[:, None] * across


def klein_nishina(energy, cosine):
    kept = 1 / (1 + energy / 511 * (1 - cosine))
    return kept**2 * (kept + 1 / kept - 1 + cosine**2)


def follow(places, ways, mu, window, random):
    """The chance that each photon is counted, and how often it scattered. Unlike the simulator,
    this draws angles evenly and weights them, and gets mu from the cross section."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    places, ways = places.copy(), ways.copy()
    energy, chance, turns = (np.full(len(places), start) for start in (511.0, 1.0, 0))
    inside = np.arange(len(places) if mu else 0)
    while len(inside):
        total = klein_nishina(energy[inside, None], nodes) @ weights
        free_path = klein_nishina(511, nodes) @ weights / (mu * total)
        ends = places[inside] + random.exponential(free_path)[:, None] * ways[inside]
        stays = (np.hypot(ends[:, 0], ends[:, 1]) < RADIUS) & (abs(ends[:, 2]) < LENGTH / 2)
        inside, cosines = inside[stays], random.uniform(-1, 1, stays.sum())
        places[inside], ways[inside] = ends[stays], turned(ways[inside], cosines, random)
        chance[inside] *= 2 * klein_nishina(energy[inside], cosines) / total[stays]
        energy[inside] /= 1 + energy[inside] / 511 * (1 - cosines)
        turns[inside] += 1
        inside = inside[energy[inside] > 200]

    flat = np.hypot(ways[:, 0], ways[:, 1])
    along = (places[:, :2] * ways[:, :2]).sum(1) / flat
    reach = np.sqrt(along**2 + 200**2 - (places[:, :2] ** 2).sum(1)) - along
    measured = random.normal(energy, 0.145 / 2.3548 * np.sqrt(511 * energy))
    counted = (window[0] < measured) & (measured < window[1])
    return chance * counted * (abs(places[:, 2] + reach * ways[:, 2] / flat) < 64), turns


@pytest.mark.parametrize(
    "options, mu, window",
    [("", 0, (430, 610)), ("--mu-map mu.nii --scatter --energy-window 350:540", 0.0096, (350, 540))],
    ids=["air", "water"],
)
def test_the_pairs_of_each_order_are_those_of_another_monte_carlo(options, mu, window):
    count, random = 1_500_000, np.random.default_rng(1)
    disc = RADIUS * np.sqrt(random.random(count)) * np.exp(2j * np.pi * random.random(count))
    places = np.stack([disc.real, disc.imag, LENGTH * (random.random(count) - 0.5)], 1)
    ways = random.normal(size=(count, 3))
    ways /= np.linalg.norm(ways, axis=1)[:, None]
    (one, turns), (other, more) = (follow(places, w, mu, window, random) for w in (ways, -ways))

    printed = simulate("-o scan.npy --phantom cylinder --events 200000 --kinds kinds.npy", options)
    kinds = np.minimum(np.load("kinds.npy"), 2)
    assert (kinds > 0).sum() == printed["scattered"]
    assert (kinds > 1).sum() == printed["scattered more than once"]
    for order in range(3):
        expected = one * other * (np.minimum(turns + more, 2) == order)
        found, each = (kinds == order).sum(), pairs_per_decay(printed) / len(kinds)
        noise = np.sqrt(expected.var() / count + found * each**2)
        assert abs(found * each - expected.mean()) <= 3.5 * noise


def read_safir(path):
    """Each event's time in s, whether it is delayed, and its crystals among the insert's 3072."""
    words = np.fromfile(path, "<u8", offset=32)
    is_time = words >> 63 == 1
    tags = (words[is_time] & 2**48 - 1).astype(int)
    assert tags[0] == 0 and (np.diff(tags) > 0).all()
    events = words[~is_time].astype(int)
    crystals = [(events >> 8 * end & 255) * 128 + (events >> 16 + 16 * end & 65535) for end in (0, 1)]
    return tags[np.cumsum(is_time)[~is_time] - 1] / 1000, events >> 62 == 1, np.stack(crystals, 1)


def test_pairs_fade_with_the_half_life_and_randoms_twice_as_fast():
    scan = "--phantom insert --events 200000 --randoms 0.5 --kinds kinds.npy -o scan.safir"
    steady = simulate(scan, "--duration 20")
    fading = simulate(scan, "--duration 20 --half-life 10 --branching 0.5")
    times, delayed, _ = read_safir("scan.safir")
    random = np.load("kinds.npy") < 0
    assert random.sum() == fading["randoms"] == 100_000
    assert delayed.sum() == fading["delayed"] == pytest.approx(100_000, abs=1100)

    # A share of 100,000 events has a standard deviation of 0.0015 at most.
    assert (times[~delayed][~random] < 10).mean() == pytest.approx(2 / 3, abs=0.005)
    assert (times[~delayed][random] < 10).mean() == pytest.approx(4 / 5, abs=0.005)
    assert (times[delayed] < 10).mean() == pytest.approx(4 / 5, abs=0.005)

    # Over two half lives the mean is 3 / (4 ln 4) of the start; each activity has 0.3% of noise.
    ratio = fading["activity"] / steady["activity"]
    assert ratio == pytest.approx(2 * 4 * np.log(4) / 3, rel=0.014)


def test_crystals_count_singles_in_proportion_to_their_efficiencies():
    scan = "--phantom insert --events 300000 --randoms 0.99 -o scan.safir"
    simulate("--phantom insert --events 1 -o other.npy --seed 5 --efficiencies same.npy")
    simulate(scan, "--efficiencies efficiencies.npy")
    assert Path("same.npy").read_bytes() == Path("efficiencies.npy").read_bytes()
    uneven = np.bincount(read_safir("scan.safir")[2].ravel())
    simulate(scan, "--seed 2")
    even = np.bincount(read_safir("scan.safir")[2].ravel())
    efficiencies = np.load("efficiencies.npy")
    assert efficiencies.std() > 0.1

    # Both counts are Poisson. Chi-squared over 3072 crystals has a deviation of 0.026.
    factor = efficiencies * uneven.sum() / (efficiencies * even).sum()
    squares = (uneven - factor * even) ** 2 / (factor * (uneven + even))
    assert squares.mean() == pytest.approx(1, abs=0.08)


def test_both_formats_hold_the_same_prompts_and_flight_times_point_into_the_phantom():
    scan = "--phantom insert --events 20000 --randoms 0.2 --kinds kinds.npy --tof t.npy"
    simulate(scan, "--tof-fwhm 1 -o scan.npy")
    run("launch -n 2 skelter-simulate --photons", scan, "--tof-fwhm 1 -o scan.safir",
        "--save-crystal-map ring.txt")
    ends = np.load("scan.npy")
    assert np.array_equal(dump("events", "scan.safir --scanner ring.txt")[:, :6], ends)
    assert np.allclose(np.hypot(ends[:, 0], ends[:, 1]), RING_RADIUS)
    assert abs(ends[:, 2]).max() == RING_LENGTH / 2 - 5

    # A hit is at most 7 mm from its crystal's centre.
    step = ends[:, 3:] - ends[:, :3]
    points = ends[:, :3] + step * (0.5 + np.load("t.npy") / np.linalg.norm(step, axis=1))[:, None]
    points = points[np.load("kinds.npy") == 0]
    assert np.hypot(points[:, 0], points[:, 1]).max() == pytest.approx(110, abs=7)
    assert np.linalg.norm(points - [45, 0, 0], axis=1).min() == pytest.approx(40, abs=7)


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--half-life 10", 2, "need --photons"),
        ("--photons --scatter", 2, "--scatter needs the water of --mu-map"),
        ("--photons --additive b.npy", 2, "--estimate-randoms"),
        ("--photons --energy-window 610:430", 2, "does not hold 511 keV"),
        ("--photons --kinds scan.safir", 2, "is named for two outputs"),
        ("--photons --energy-window 510.999:511.001", 1, "widen --energy-window"),
    ],
)
def test_a_scan_that_cannot_be_simulated_is_refused_and_leaves_no_file(options, status, cause):
    assert cause in run("skelter-simulate -o scan.safir", options, status=status).stderr
    assert not list(Path().iterdir())


def test_without_photons_the_events_are_those_of_release_0_1():
    run("skelter-simulate -o scan.npy --events 2000 --mu-map mu.nii --randoms 0.2")
    millimetres = np.floor(np.load("scan.npy") + 0.25).astype("<i2")
    assert hashlib.sha256(millimetres.tobytes()).hexdigest().startswith("8eec304c1bd16582")
