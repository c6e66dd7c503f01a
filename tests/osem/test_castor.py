"""CASToR's events and scanners."""

import os
from pathlib import Path

import numpy as np
import pytest
from formats import (
    MM_PER_PS,
    as_events,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import dump, dump_refusal

PAIRS = small_pairs(20)
ENDS = small_ends(20)
NAMES = ["attenuation", "kind", "scatter", "randoms", "normalisation", "tof"]
VALUES = dict(zip(NAMES, np.random.default_rng(1).uniform(1, 4, (6, 20))))


@pytest.fixture(autouse=True)
def scanner(empty_folder):
    write_hscan("RING", small_ring())


@pytest.mark.parametrize("names", [[], *([n] for n in NAMES), NAMES[:5], NAMES], ids="+".join)
def test_flags_select_the_fields(names):
    fields = {name: VALUES[name] for name in names}
    write_castor("scan", PAIRS, **fields)
    window = 800 * MM_PER_PS if "tof" in names else 1
    wanted = as_events(
        ENDS,
        MM_PER_PS * fields.get("tof", 0),
        1 / (fields.get("attenuation", 1) * fields.get("normalisation", 1)),
        10 * (fields.get("scatter", 0) + fields.get("randoms", 0) / window),
    )
    assert_allclose(dump("events", "scan.Cdh"), wanted, rtol=1e-6)


def test_an_event_s_lines_are_averaged():
    write_castor("scan", PAIRS[:6].reshape(2, 3, 2), lines=[3, 2])
    wanted = [ENDS[:3].mean(0), ENDS[3:5].mean(0)]
    assert_allclose(dump("events", "scan.Cdh")[:, :6], wanted, atol=1e-5)


def test_a_frame_shortens_the_duration():
    write_castor("scan", PAIRS, {"Start time (s)": 100}, 100_000 + 500 * np.arange(20), scatter=1)
    assert_array_equal(dump("events", "scan.Cdh --frame 106:900"), as_events(ENDS[12:], additive=4))
    assert "runs from 100 to 110 s" in dump_refusal("events scan.Cdh --frame 0:10")


def test_other_files_are_found_beside_the_header():
    os.mkdir("folder")
    write_hscan("folder/RING", 2 * small_ring())
    write_castor("folder/scan", PAIRS)
    assert_array_equal(dump("events", "folder/scan.Cdh"), as_events(2 * ENDS))
    assert_array_equal(dump("events", "folder/scan.Cdh --scanner RING.hscan"), as_events(ENDS))
    assert ".Cdh header" in dump_refusal("events folder/scan.Cdf")


def rewrite_keys(change):
    return lambda text: "".join(
        change(line.split(":")[0]) + ":" + line.split(":")[1] for line in text.splitlines(True)
    )


EDITS = {
    "CRLF and a mark": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "upper case": rewrite_keys(str.upper),
    "spacing": rewrite_keys(lambda key: " " + key.replace(" ", "  ").replace("  (", "(") + "\t"),
    "underscores": rewrite_keys(lambda key: key.replace(" ", "_")),
    "decimal comma": lambda text: text.replace("2.5", "2,5"),
    "comments": lambda text: "My scan\n# Duration (s): 1\n" + text.replace("\n", " # note\n\n"),
    "words for flags": lambda text: text.replace("flag: 1", "flag: True") + "POI flag: 0\n",
}


@pytest.mark.parametrize("edit", EDITS)
def test_headers_as_people_type_them(edit):
    write_castor("scan", PAIRS, {"Duration (s)": 2.5}, scatter=2)
    for header in Path("scan.Cdh"), Path("RING.hscan"):
        header.write_bytes(EDITS[edit](header.read_text()).encode())
    os.rename("scan.Cdh", "scan")
    assert_array_equal(dump("events", "scan"), as_events(ENDS, additive=5))


@pytest.mark.parametrize(
    "keys, fields, cause",
    [
        ({"POI correction flag": 1}, {}, '"POI correction flag" is set'),
        ({"TOF information flag": 2}, {}, "neither 0 nor 1"),
        ({"Data mode": "histogram"}, {}, "only list-mode"),
        ({"Data type": "SPECT"}, {}, "only PET"),
        ({"Number of events": 21}, {}, "scan.Cdf is cut short"),
        ({"Number of events": 19}, {}, "scan.Cdf is too long"),
        ({"Data filename": "absent.Cdf"}, {}, "absent.Cdf: No such file"),
        ({"Duration (s)": None}, {}, 'no "Duration (s)"'),
        ({"Duration (s)": "1,200"}, {}, "decimals or thousands"),
        ({"Duration (s)": "ten"}, {}, "not a number"),
        ({"duration(s)": 11}, {}, "but was 10 before"),
        ({"Scanner name": "OTHER"}, {}, "needs --scanner"),
        ({"List TOF measurement range (ps)": None}, {"tof": 0, "randoms": 1}, "measurement range"),
        ({}, {"randoms": -1}, "negative"),
        ({}, {"normalisation": 0}, "must be above 0"),
    ],
)
def test_wrong_scans_are_refused(keys, fields, cause):
    write_castor("scan", PAIRS, keys, **fields)
    message = dump_refusal("events scan.Cdh")
    assert "scan.Cd" in message and cause in message


@pytest.mark.parametrize("lines", [0, 3])
def test_a_wrong_number_of_lines_is_refused(lines):
    write_castor("scan", PAIRS.reshape(10, 2, 2), lines=lines)
    assert f"it has {lines} lines" in dump_refusal("events scan.Cdh")


@pytest.mark.parametrize(
    "keys, shifts",
    [
        ({"crystals size depth": 20}, [0, 0]),
        ({"crystals size depth": 20, "mean depth of interaction": -1}, [0, 0]),
        ({"crystals size depth": 20, "mean depth of interaction": "7,5"}, [-2.5, -2.5]),
        (
            {
                "crystals size depth": "20,10",
                "mean depth of interaction": "0,8",
                "number of layers": 2,
                "number of crystals in layer": "1,1",
            },
            [-10, 3],
        ),
    ],
)
def test_end_points_lie_at_the_depth_of_interaction(keys, shifts):
    write_hscan("RING", np.array([[100, 0, 5], [0, -100, 6]]), keys=keys)
    wanted = [[100 + shifts[0], 0, 5], [0, -100 - shifts[1], 6]]
    assert_array_equal(dump("crystals", "RING.hscan"), wanted)


def test_a_wrong_or_missing_lut_is_refused():
    os.truncate("RING.lut", 240)
    assert "RING.lut has 240 bytes" in dump_refusal("crystals RING.hscan")
    os.remove("RING.lut")
    assert "RING.lut: No such file" in dump_refusal("crystals RING.hscan")
