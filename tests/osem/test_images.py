"""NIfTI images that NiBabel writes."""

import gzip
from pathlib import Path

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_allclose
from programs import dump, dump_refusal, voxels

VALUES = np.random.default_rng(1).uniform(0, 0.2, (5, 4, 3))
AFFINE = np.array([[0, -2, 0, 10], [3, 0, 0, -20], [0, 0, -4, 30], [0, 0, 0, 1.0]])


def assert_reads(path, affine=AFFINE):
    read = dump("volume", path)[:, 0]
    assert_allclose(read[:12].reshape(3, 4), affine[:3], atol=1e-5)
    assert_allclose(read[12:], voxels(path).T.ravel(), atol=1e-7)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"])
def test_every_type_is_read_and_scaled(kind, order):
    header = nibabel.Nifti1Header(endianness=order)
    header.set_data_dtype(kind)
    stored = (VALUES * 500 - (0 if kind[0] == "u" else 50)).astype(kind)
    image = nibabel.Nifti1Image(stored, AFFINE, header)
    image.header.set_slope_inter(0.001, 0.05)
    image.to_filename("mu.nii")
    assert_reads("mu.nii")
    assert_allclose(voxels("mu.nii"), VALUES / 2 + (0.05 if kind[0] == "u" else 0), atol=1e-3)


@pytest.mark.parametrize("name", ["mu.nii", "mu.nii.gz"])
@pytest.mark.parametrize("version", [nibabel.Nifti1Image, nibabel.Nifti2Image])
def test_versions_extensions_and_gzip(version, name):
    image = version(VALUES[..., None], AFFINE)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"a note"))
    image.to_filename(name)
    assert_reads(name)


def test_the_qform_serves_without_an_sform_and_metres_become_mm():
    image = nibabel.Nifti1Image(VALUES, None)
    image.set_qform(np.diag([1e-3, 1e-3, 1e-3, 1]) @ AFFINE, 1)
    image.header.set_xyzt_units("meter")
    image.to_filename("mu.nii")
    assert_reads("mu.nii")


@pytest.mark.parametrize("name", ["mu.hdr", "mu.img", "mu.hdr.gz", "mu.img.gz", "MU.HDR"])
@pytest.mark.parametrize("version", [nibabel.Nifti1Pair, nibabel.Nifti2Pair])
def test_a_pair_is_read_by_either_name(version, name):
    version(VALUES, AFFINE).to_filename(name)
    read = dump("volume", name)[:, 0]
    assert_allclose(read, np.r_[AFFINE[:3].ravel(), VALUES.T.ravel()], atol=1e-7)


def test_a_pair_without_its_values_or_its_place_is_refused():
    nibabel.Nifti1Pair(VALUES, AFFINE).to_filename("mu.hdr")
    Path("mu.img").unlink()
    assert "mu.img: No such file" in dump_refusal("volume mu.hdr")
    nibabel.AnalyzeImage(VALUES, AFFINE).to_filename("old.hdr")
    assert "Analyze" in dump_refusal("volume old.img")


def test_what_is_not_a_number_counts_as_0():
    Path("mu.nii").write_bytes(as_bytes(np.where(VALUES > 0.1, VALUES, np.nan)))
    assert_allclose(dump("volume", "mu.nii")[12:, 0], (VALUES * (VALUES > 0.1)).T.ravel())


def as_bytes(values=VALUES, affine=AFFINE):
    return nibabel.Nifti1Image(values, affine).to_bytes()


@pytest.mark.parametrize(
    "content, cause",
    [
        (as_bytes()[:-1], "cut short"),
        (as_bytes()[:100], "cut short"),
        (gzip.compress(as_bytes())[:-40], "cut short"),
        (gzip.compress(as_bytes())[:-8] + bytes(8), "damaged"),
        (as_bytes()[:42] + b"\xe8\x03" * 3 + as_bytes()[48:], "cut short"),
        (b"not an image" * 40, "not a NIfTI image"),
        (as_bytes(np.ones((2, 2, 2, 2))), "several volumes"),
        (as_bytes(VALUES.astype(np.complex64)), "COMPLEX64"),
        (as_bytes(VALUES * np.inf), "not finite"),
        (as_bytes(affine=None), "neither an sform nor a qform"),
    ],
    ids=range(10),
)
def test_wrong_images_are_refused(content, cause):
    Path("mu.nii").write_bytes(content)
    message = dump_refusal("volume mu.nii")
    assert "mu.nii" in message and cause in message
