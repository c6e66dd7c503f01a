"""A damaged line of a header is read as it was meant, or gets a warning that names its key."""

from pathlib import Path

import pytest
from formats import (
    MMR_PROMPT,
    small_pairs,
    small_ring,
    write_castor,
    write_hscan,
    write_mmr,
)
from programs import reconstruct, report

OPTIONS = " --sensitivity none --size 4x4x2 --iterations 1"


def header_warnings(header, text):
    write_hscan("RING", small_ring())
    write_castor("scan", small_pairs(10))
    write_mmr("scan.l", [MMR_PROMPT | 172])
    with Path(header).open("a") as file:
        file.write(text)
    reconstruct("scan.l" if header == "scan.l.hdr" else "scan.Cdh --voxel 30", OPTIONS)
    return report()["warnings"]


def test_colour_codes_are_passed_over():
    line = "\033[01;31m\033[Kmin angle\033[m\033[K difference: \033[1m40\033(B\033[0m\n"
    assert header_warnings("RING.hscan", line) == []
    assert report()["min_angle"] == pytest.approx(40)


def test_comments_and_other_keys_are_no_damage():
    lines = [
        "#min angle difference: 40",
        "description: it has no min angle difference",
        "mean depth of interaction:",
        "voxels number transaxial: 8",
        "number of rings in scanner: 8",
    ]
    assert header_warnings("RING.hscan", "\n".join(lines)) == []


@pytest.mark.parametrize(
    "header, line, key",
    [
        ("RING.hscan", "min angel difference: 40", "min angle difference"),
        ("RING.hscan", "min angle difference 40", "min angle difference"),
        ("RING.hscan", "crystals size axial: 4min angle difference: 40", "min angle difference"),
        ("scan.Cdh", "^[[32mCalibration factor: 3", "Calibration factor"),
        ("scan.l.hdr", "%axial compresion:=11", "axial compression"),
    ],
)
def test_a_damaged_key_gets_a_warning(header, line, key):
    (warning,) = header_warnings(header, line)
    number = len(Path(header).read_text().splitlines())
    assert f'{header}, line {number} is skipped, but may be a damaged "{key}"' in warning
