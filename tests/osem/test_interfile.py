"""Interfile images, as STIR, Siemens and CASToR write them."""

from pathlib import Path

import numpy as np
import pytest
from formats import SIEMENS_KEYS, small_pairs, small_ring, write_interfile
from numpy.testing import assert_allclose, assert_array_equal
from programs import dump, dump_refusal, reconstruct, report, voxels

VALUES = np.arange(60).reshape(5, 4, 3)
VOXEL = [2, 3, 4]
CENTRED = [-4, -4.5, -4]


def assert_reads(path, values=VALUES, first=CENTRED):
    read = dump("volume", path)[:, 0]
    assert_allclose(read[:12].reshape(3, 4), np.column_stack([np.diag(VOXEL), first]))
    assert_allclose(read[12:], values.T.ravel())


@pytest.mark.parametrize("kind", ["u1", "<i2", ">u2", ">i4", "<f4", ">f4", ">f8"])
def test_every_type_is_read_and_scaled(kind):
    write_interfile("mu.hv", VALUES.astype(kind), VOXEL, {"image scaling factor[1]": 0.25})
    assert_reads("mu.hv", VALUES / 4)


def offsets(*values):
    return {f"first pixel offset (mm) [{axis + 1}]": value for axis, value in enumerate(values)}


@pytest.mark.parametrize(
    "name, keys, first",
    [
        ("siemens.v.hdr", SIEMENS_KEYS, CENTRED),
        ("stir.hv", offsets(-4, -6, 0), [-4, -6, -4]),
        ("moved.hv", offsets(6, 14, 30), [6, 14, 26]),
        ("literal.h33", offsets(*CENTRED), CENTRED),
        ("castor.hdr", {"CASToR version": "3.1.1", **offsets(0, 1, 2)}, [-4, -5.5, -6]),
    ],
)
def test_each_writer_s_image_is_in_its_place(name, keys, first):
    write_interfile(name, np.float32(VALUES), VOXEL, keys)
    assert_reads(name, first=first)


def test_the_values_may_follow_other_bytes_and_start_as_gzip_does():
    values = VALUES.astype(np.uint8)
    values[:2, 0, 0] = 0x1F, 0x8B
    write_interfile("mu.hv", values, VOXEL)
    assert_reads("mu.hv", values)
    write_interfile("mu.hv", values, VOXEL, {"data offset in bytes[1]": 3})
    Path("mu.v").write_bytes(b"abc" + Path("mu.v").read_bytes())
    assert_reads("mu.hv", values)


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"!matrix size [1]": 6}, "mu.v is cut short"),
        ({"!matrix size [1]": 4}, "mu.v is too long"),
        ({"!matrix size [3]": None}, 'has no "matrix size [3]"'),
        ({"scaling factor (mm/pixel) [2]": 0}, "not above 0"),
        ({"name of data file": "absent.v"}, "absent.v: No such file"),
        ({"imagedata byte order": None}, 'has no "imagedata byte order"'),
        ({"!number format": "ASCII"}, "not float"),
        ({"!number of bytes per pixel": 2}, "no size of that number format"),
        ({"number of time frames": 2}, "several volumes"),
        ({"matrix axis label [1]": "tangential coordinate"}, "has x, y and z"),
        ({**SIEMENS_KEYS, "%patient orientation": "HFS"}, "not along the scanner's axes"),
        ({"$umap origin (pixels) [1]": 100.5}, "depends on the table's"),
    ],
)
def test_wrong_headers_are_refused(keys, cause):
    write_interfile("mu.hv", np.float32(VALUES), VOXEL, keys)
    message = dump_refusal("volume mu.hv")
    assert "mu.hv" in message and cause in message


def test_a_sensitivity_is_in_the_scanner_s_axes_however_the_patient_lay():
    np.save("scan.npy", small_ring()[small_pairs(50)])
    write_interfile("s.v.hdr", np.float32(VALUES + 1), [20, 20, 20], SIEMENS_KEYS)
    options = "scan.npy --size 5x4x3 --voxel 20 --sensitivity s.v.hdr --save-sensitivity used.nii"
    reconstruct(options, "--orientation HFDL", ranks=2)
    assert_array_equal(voxels("used.nii"), VALUES + 1)
    assert not any("damaged" in warning for warning in report()["warnings"])

    with Path("s.v.hdr").open("a") as header:
        header.write("first pixel ofset (mm) [1] := 3\n")
    reconstruct(options)
    assert any('a damaged "first pixel offset' in warning for warning in report()["warnings"])
