"""CASToR's .geom scanners."""

import itertools

import numpy as np
import pytest
from formats import GEOM, write_castor, write_hscan, write_keys
from numpy.testing import assert_allclose, assert_array_equal
from programs import dump, dump_refusal


def lay_out(layer, way, size_key, parts):
    """The centres of a row of crystals, by laying copies of each part side by side."""

    def value(key):
        return float(GEOM[key].split(",")[layer])

    size = value(size_key)
    edges = [0.0]
    for part in parts:
        step = edges[-1] + size + value(f"{part} gap {way}")
        copies = range(int(value(f"number of {part}s {way}")))
        edges = [copy * step + edge for copy in copies for edge in edges]
    return np.array(edges) - edges[-1] / 2


def test_every_key_moves_the_crystals_as_it_says():
    write_keys("scanner.txt", GEOM)
    crystals, normals = [], []
    parts = ["crystal", "submodule", "module"]
    for layer, (radius, sectors, first, span) in enumerate([(64, 5, 10, 360), (77, 7, -25, 300)]):
        across = lay_out(layer, "transaxial", "crystals size trans", parts)
        along = lay_out(layer, "axial", "crystals size axial", [*parts, "rsector"])
        for z, sector, step in itertools.product(along, range(sectors), across):
            turn = np.exp(1j * np.radians(90 + first + span * sector / sectors))
            place = (radius + 1j * step) * turn
            crystals.append([place.real, place.imag, z + [-1, 0, 2.5][sector % 3]])
            normals.append([turn.real, turn.imag, 0])
    assert_allclose(dump("crystals", "scanner.txt"), crystals, atol=1e-4)
    assert_allclose(dump("normals", "scanner.txt"), normals, atol=1e-6)

    write_keys("mirrored.geom", {**GEOM, "rotation direction": None})
    assert_allclose(dump("crystals", "mirrored.geom") * [-1, 1, 1], crystals, atol=1e-4)


def test_it_is_found_beside_the_header_unless_a_table_is_there():
    write_keys("RING.geom", GEOM)
    write_castor("scan", [[0, 2]])
    assert_array_equal(dump("events", "scan.Cdh")[0, 3:6], dump("crystals", "RING.geom")[2])
    write_hscan("RING", np.eye(3), 2 * np.eye(3))
    assert_array_equal(dump("events", "scan.Cdh")[0, 3:6], [0, 0, 1])
    assert_array_equal(dump("normals", "RING.hscan"), np.eye(3))


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"number of elements": 973}, "the layers have 972 crystals"),
        ({"number of rsectors": None}, 'has no "number of rsectors"'),
        ({"number of rsectors": "5"}, "not 2 numbers"),
        ({"number of modules axial": "1,0"}, "not a whole number above 0"),
        ({"crystals size trans": None}, 'has no "crystals size transaxial"'),
        ({"scanner radius": "60,-1"}, "not above 0"),
        ({"rotation direction": "left"}, "neither CW nor CCW"),
        ({"rsectors nbZShift": None}, "CASToR ignores it"),
        ({"modality": "SPECT_CONVERGENT"}, "only PET"),
    ],
)
def test_wrong_descriptions_are_refused(keys, cause):
    write_keys("RING.geom", {**GEOM, **keys})
    message = dump_refusal("crystals RING.geom")
    assert "RING.geom" in message and cause in message
