"""Events and crystal maps as people and spreadsheets save them."""

from pathlib import Path

import numpy as np
import pytest
from formats import as_events, small_ends
from numpy.testing import assert_array_equal
from programs import dump, dump_refusal

CLEAN = "-1.5 2 3 4.25 5 60\n7 8.5 9 10 11 -12\n"
ENDS = [[-1.5, 2, 3, 4.25, 5, 60], [7, 8.5, 9, 10, 11, -12]]
COMMAS = CLEAN.replace(".", ",")
BY_AXIS = "-1.5,4.25,2,5,3,60\n7,10,8.5,11,9,-12\n"


def each_row(pattern, separator, text=CLEAN):
    return "".join(pattern.format(row.replace(" ", separator)) for row in text.splitlines())


SAVED = {
    "spaces": CLEAN,
    "aligned": each_row("   {}  \n", "     "),
    "commas": each_row("{}\n", ","),
    "commas and spaces": each_row("{}\n", ", "),
    "commas and tabs": each_row("{}\n", ",\t"),
    "semicolons": each_row("{}\n", ";"),
    "bars": each_row("|{}|\n", " | "),
    "decimal commas and semicolons": each_row("{}\n", ";", COMMAS),
    "decimal commas and tabs": each_row("{}\n", "\t", COMMAS),
    "quoted": each_row('"{}"\n', '","'),
    "quoted decimal commas": each_row('"{}"\n', '","', COMMAS),
    "margins": each_row(",{},,\n", ","),
    "CRLF": each_row("{}\r\n", " "),
    "CR": each_row("{}\r", " "),
    "no last ending": CLEAN[:-1],
    "titles": "Scan 7, 2024\n\n2\nx1 y1 z1 x2 y2 z2\n" + CLEAN,
    "named columns": "x_1 (mm),X2,y1,y2,z1,z2\n-1.5,4.25,2,5,3,60\n7,10,8.5,11,9,-12\n",
    "units in titles": "x1_mm,x2_mm,y1_mm,y2_mm,z1_mm,z2_mm\n" + BY_AXIS,
    "units beside titles": "# X1 [mm] X2 [mm] Y1 [mm] Y2 [mm] Z1 [mm] Z2 [mm]\n" + BY_AXIS,
    "titles in prose": "# columns: x1 x2 y1 y2 z1 z2 of each event\n" + BY_AXIS,
    "centimetres": "x1 (cm),y1_cm,z1/cm,x2,y2,z2_m\n-0.15,0.2,0.3,4.25,5,0.06\n.7,.85,.9,10,11,-.012\n",
    "a row of units": "x1;y1;z1;x2;y2;z2\nmm;mm;mm;mm;cm;mm\n-1.5;2;3;4.25;0,5;60\n7;8.5;9;10;1,1;-12\n",
    "a further column": "x1,y1,z1,x2,y2,z2,t\n" + each_row("{},7\n", ","),
    "further words": "t x1 y1 z1 x2 y2 z2 kind\n" + each_row("1 {} true\n", " "),
    "an index and a note": ",x1,y1,z1,x2,y2,z2,my note\n0,-1.5,2,3,4.25,5,60,\n1,7,8.5,9,10,11,-12,a b\n",
    "GATE's names": "globalPosX1,globalPosX2,globalPosY1,globalPosY2,globalPosZ1,globalPosZ2\n"
    + BY_AXIS,
    "empty rows": each_row("{}\n;;;;;\n\n \t \n,,,\n", ";"),
    "comments": each_row("# 1 2 3 4 5 6\n{} # a; b\n", " "),
    "typography": CLEAN.replace("-", "\u2212").replace(" ", "\u00a0"),
    "exponents": CLEAN.replace("60", "+6.0D+01").replace("10", "1E1"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", SAVED)
def test_every_form_gives_the_clean_result(form, encoding):
    Path("scan").write_bytes(SAVED[form].encode(encoding))
    assert_array_equal(dump("events", "scan"), as_events(ENDS))


@pytest.mark.parametrize(
    "text, cause",
    [
        (CLEAN + "\n1 2 3 4 5\n", "line 4: expected 6 numbers, found 5"),
        (CLEAN + "1 2 3 4 5 6 7\n", "line 3: expected 6 numbers, found 7"),
        (CLEAN.replace("\n", "\r\n") + "total 2\r\n", 'line 3: "total" is not a number'),
        (CLEAN + "1,2,,4,5,6,7\n", "line 3: a value is missing"),
        (CLEAN + "1,234.5;2;3;4;5;6\n", 'line 3: "1,234.5" is not a number'),
        ("1 2 3 nan 5 6\n" + CLEAN, "line 1: value 4 is not finite"),
        ("title\n" + COMMAS, "line 2: expected 6 numbers, found 8; with decimal commas"),
        ("x1,y1,z1,x2,y2,z2,t\n1,2,3,4,5,,7\n", "line 2: a value is missing"),
        ("x y z\n", "no row of numbers"),
        (CLEAN + "1" * 20000, "line 3: it is longer than"),
    ],
    ids=range(10),
)
def test_a_bad_row_is_named(text, cause):
    Path("scan.csv").write_bytes(text.encode())
    message = dump_refusal("events scan.csv")
    assert "scan.csv" in message and cause in message


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rows_across_blocks_are_read_once(encoding):
    ends = small_ends(40_000)
    text = "".join(";".join(map(str, row)) + "\r\n" for row in ends)
    Path("scan.txt").write_bytes(text.encode(encoding))
    assert_array_equal(dump("events", "scan.txt"), as_events(ends))
    Path("scan.txt").write_bytes((text + "end\r\n").encode(encoding))
    assert "line 40001:" in dump_refusal("events scan.txt")


@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_the_shortest_rows_meet_a_block_boundary(shift):
    row = "1 2 3 4 5 6\n"
    Path("scan.txt").write_text("\n" * (2**20 % len(row) + shift) + row * 200_000)
    assert_array_equal(
        dump("events", "scan.txt"), as_events(np.tile(np.arange(1, 7), (200_000, 1)))
    )


@pytest.mark.parametrize(
    "text",
    [
        "\n#ring\tdet\tx\ty\tz\n0\t0\t1.5\t2\t3\n0\t1\t4\t5\t-6\n",
        "\ufeffRing;Detector;Layer;X;Y;Z\r\n0;0;0;1,5;2;3\r\n;;;;;\r\n0;0;1;4;5;-6\r\n",
        "z (mm),x (mm),y (mm),Det,Ring\n3,1.5,2,0,0\n-6,4,5,1,0\n",
    ],
    ids=["plain", "spreadsheet", "named columns"],
)
def test_crystal_maps_are_read_like_events(text):
    Path("map").write_bytes(text.encode())
    assert_array_equal(dump("crystals", "map").ravel(), [1.5, 2, 3, 4, 5, -6])


@pytest.mark.parametrize(
    "text, cause",
    [
        ("0 0 1 2 3\n0 1 0 4 5 6\n", "line 2: expected 5 numbers, found 6"),
        ("0 0 1 2 3\n0 0 4 5 6\n", "ring 0, detector 0, layer 0 twice"),
        ("0 0 1 2 3\n0 1.5 4 5 6\n", "line 2: the detector, 1.5, is not a whole number"),
        ("1 2 3\n4 5 6\n", "expected 5 or 6 numbers, found 3"),
        ("0 0 1 2 3\n", "has 1 crystals"),
        ("ring detector layer x y\n0 0 0 1 2\n0 1 0 4 5\n", 'has no column "z"'),
        ("ring detector layer x y z\n0 0 0 1 2\n0 1 0 4 5\n", "expected 6 numbers, found 5"),
        ("ring,detector,layer,x,y,z\n0,0,0,1,2,\n0,1,0,4,5,\n", "fits its titles; line 2"),
        ("id,ring,det,x,y,z\n1,0,0,1,2,\n2,0,1,4,5,\n", "line 2: a value is missing"),
    ],
    ids=range(9),
)
def test_wrong_crystal_maps_are_refused(text, cause):
    Path("map.txt").write_text(text)
    message = dump_refusal("crystals map.txt")
    assert "map.txt" in message and cause in message
