"""Scans and scanners that others recorded and described."""

from pathlib import Path

import numpy as np
import pytest
from formats import mmr_positions
from numpy.testing import assert_allclose
from programs import (
    brightest,
    dump,
    dump_refusal,
    load,
    mistakes,
    positions,
    real_data,
    reconstruct,
    report,
    voxels,
)

MMR = "mmr/small_listmode_file.l"


def test_the_mmr_scan_starts_with_its_known_event():
    first = dump("events", real_data(MMR))[0, :6]
    assert_allclose(first, mmr_positions([29, 15], [33, 327]).ravel(), atol=1e-4)


def test_the_mmr_scan_has_the_same_frame_on_a_later_clock_and_with_its_header():
    words = np.fromfile(real_data(MMR), "<u4")
    words[words >> 29 == 4] += 100_000
    words.tofile("scan.l")
    Path("scan.l.hdr").symlink_to(real_data("mmr/PET_ACQ_small.l.hdr.STIR"))
    assert len(dump("events", "scan.l --frame 0:0.3")) == 107_206


def test_the_mmr_scan_shows_a_brain():
    options = (
        "--size 43x43x32 --voxel 8 --sensitivity-pairs 1000000 --iterations 6 --post-filter 12"
    )
    image = reconstruct(real_data(MMR), options, ranks=2)
    assert report()["events"]["used"] == 218_881 and mistakes() == []
    assert report()["events"]["skipped"]["delayed"] == 35_320
    place = positions("image.nii")
    middle = abs(place[..., 2]) < 40
    bright = place[middle & (image > 0.5 * np.percentile(image[middle], 98))]
    width = np.subtract(*np.percentile(bright, [99.5, 0.5], axis=0)) + 8
    assert_allclose(width[:2], [130, 175], atol=20)


def test_stir_s_two_forms_of_a_mu_map_land_in_one_place_and_in_its_axes():
    header = real_data("mmr/PET_ACQ_small.l.hdr.STIR")
    interfile = real_data("mmr_norm/mu_map.hv")
    nifti = real_data("mmr_norm/mu_map_written_by_stir.nii.gz")
    options = "--size 19x19x9 --voxel 28 --sensitivity-pairs 50000 --frame 0:0.02 --iterations 1"
    reconstruct(header, options, "--save-sensitivity interfile.nii --mu-map", interfile)
    reconstruct(header, options, "--save-sensitivity nifti.nii --mu-map", nifti)
    assert_allclose(voxels("nifti.nii"), voxels("interfile.nii"), rtol=1e-4)
    assert (np.sign(load("image.nii").affine[:3, :3]) == np.sign(load(nifti).affine[:3, :3])).all()

    reconstruct(real_data(MMR), options, "--mu-map", nifti)
    assert any("give --orientation HFS" in warning for warning in report()["warnings"])


def test_castor_s_geom_has_the_crystals_of_its_table():
    """The table was made with 1.75 mm between the modules, as its rings' spacing shows."""
    text = real_data("castor/PET_GE_GATE.geom").read_text()
    Path("GE.geom").write_text(text.replace(": 1.5 #", ": 1.75 #"))
    table = dump("crystals", real_data("castor/PET_GE_GATE.hscan"))
    assert_allclose(dump("crystals", "GE.geom"), table, atol=1e-3)


def test_castor_s_turned_and_mirrored_orientations_are_not_taken_for_normals():
    for name in "GE_GATE", "SIEMENS_MMR":
        assert "no normals" in dump_refusal("normals", real_data(f"castor/PET_{name}.hscan"))


@pytest.mark.parametrize(
    "scan, crystals, prompts, delayed, source",
    [
        ("safir_point/point_5.clm.safir", "safir_point/crystal_map_front.txt", 35_844, 43, 4.59),
        (
            "safir_dualring/coincidencesLM.clm.safir",
            "safir_dualring/DualRingPrototype_crystal_map.txt",
            1408,
            0,
            0,
        ),
    ],
    ids=["point", "dualring"],
)
def test_a_safir_point_source_is_in_its_voxel(scan, crystals, prompts, delayed, source):
    options = "--size 25x25x15 --voxel 1.1 --sensitivity-pairs 2000000 --scanner"
    reconstruct(real_data(scan), options, real_data(crystals))
    assert report()["events"]["used"] == prompts and mistakes() == []
    assert report()["events"]["skipped"]["delayed"] == delayed
    assert_allclose(brightest("image.nii"), [source, 0, 0], atol=0.55)


def test_castor_s_mmr_has_the_sensitivity_of_the_built_in_one():
    scanner = real_data("castor/PET_SIEMENS_MMR.hscan")
    assert dump("crystals", scanner).shape == (28_672, 3)
    options = (
        "--size 9x9x5 --voxel 30 --sensitivity-pairs 1000000 --iterations 1 --save-sensitivity"
    )
    np.save("scan.npy", np.array([[0, 28_448]]))
    reconstruct("scan.npy", options, "castor.nii --scanner", scanner)
    reconstruct("scan.npy", options, "built-in.nii --scanner mmr")
    assert_allclose(voxels("castor.nii"), voxels("built-in.nii"), rtol=0.06)
