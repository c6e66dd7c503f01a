"""The patient's axes, in the files that are written and in those that are read."""

from pathlib import Path

import nibabel
import numpy as np
import PIL.Image
import pytest
from formats import MMR_PROMPT, small_pairs, small_ring, write_mmr
from numpy.testing import assert_allclose, assert_array_equal
from programs import load, osem, reconstruct, report, voxels

POSITIONS = ["HFS", "HFP", "FFS", "FFP", "HFDR", "HFDL", "FFDR", "FFDL"]
RING = "scan.npy --scanner ring.npy --size 9x8x5 --voxel 9,10,7 --center 3,-4,1 --iterations 1"
MMR = "--size 5x5x3 --voxel 60 --sensitivity-pairs 2000 --iterations 1"


def to_patient(position):
    """From DICOM's definitions, in a right-handed room whose axes point to the right, up, and out
    of the gantry, as seen from the foot of the bed."""
    right, up, out = np.eye(3)
    head = -out if position.startswith("HF") else out
    if position[2] == "D":
        right_hand = -up if position[3] == "R" else up
        face = np.cross(head, right_hand)
    else:
        face = up if position[2] == "S" else -up
        right_hand = np.cross(face, head)
    matrix = np.eye(4)
    matrix[:3, :3] = np.array([right_hand, face, head]) @ np.array([right, -up, out]).T
    return matrix


@pytest.fixture(autouse=True)
def scans():
    np.save("ring.npy", small_ring())
    np.save("scan.npy", small_pairs(300))
    write_mmr("scan.l", [MMR_PROMPT | 172 + 344 * (view + 252 * 30) for view in range(252)])
    Path("scan.l.hdr").write_text(
        "name of data file:=scan.l\n%axial compression:=1\n%patient orientation:=FFS\n"
    )


def write_mu_maps(position):
    """One lump off every axis, in the scanner's axes and in the patient's."""
    mu = np.zeros((4, 3, 2))
    mu[3, 0, 1] = 0.15
    affine = nibabel.affines.from_matvec(np.diag([15.0, 20, 10]), [-20, -25, -2])
    nibabel.Nifti1Image(mu, affine).to_filename("scanner-mu.nii")
    nibabel.Nifti1Image(mu, to_patient(position) @ affine).to_filename("patient-mu.nii")


def test_each_position_changes_the_affines_and_no_voxel():
    write_mu_maps("HFS")
    plain = reconstruct(RING, "--mu-map scanner-mu.nii")
    affine = load("image.nii").affine
    assert report()["orientation"] == "scanner"
    for position in POSITIONS:
        write_mu_maps(position)
        options = f"--orientation {position} --mu-map patient-mu.nii --save-sensitivity s.nii"
        assert_array_equal(reconstruct(RING, options), plain)
        assert report()["orientation"] == position
        for header in load("image.nii").header, load("s.nii").header:
            assert_allclose(header.get_sform(), to_patient(position) @ affine)
            assert_allclose(header.get_qform(), to_patient(position) @ affine, atol=1e-5)


def test_the_header_decides_only_as_the_input():
    line = osem("scan.l -o bare.nii", MMR).stdout
    assert "the scanner's; for the patient's, give --orientation FFS" in line
    osem("scan.l.hdr -o kept.nii --orientation scanner", MMR)
    assert Path("kept.nii").read_bytes() == Path("bare.nii").read_bytes()
    assert nibabel.aff2axcodes(load("bare.nii").affine) == tuple("RAS")

    assert_array_equal(reconstruct("scan.l.hdr", MMR, ranks=2), voxels("bare.nii"))
    assert nibabel.aff2axcodes(load("image.nii").affine) == tuple("RPS")
    write_mu_maps("FFS")
    line = osem("scan.l.hdr -o a.nii --mu-map patient-mu.nii", MMR).stdout
    assert "patient-mu.nii is read in the patient's axes" in line
    assert (
        "says that the patient lay FFS" in osem("scan.l.hdr -o a.nii --orientation HFS", MMR).stderr
    )


def test_a_sensitivity_is_placed_rightly_whichever_axes_it_was_saved_in():
    write_mu_maps("HFS")
    reconstruct(RING, "--mu-map scanner-mu.nii --save-sensitivity scanner.nii")
    reconstruct(RING, "--mu-map patient-mu.nii --save-sensitivity patient.nii --orientation HFS")
    patient = load("patient.nii")
    nibabel.as_closest_canonical(patient).to_filename("reordered.nii")
    nibabel.Nifti1Image(patient.get_fdata(), patient.affine).to_filename("nameless.nii")
    for name, position in [
        ("scanner", "HFS"),
        ("patient", "scanner"),
        ("reordered", "FFDL"),
        ("nameless", "HFS"),
    ]:
        options = f"--sensitivity {name}.nii --orientation {position} --save-sensitivity used.nii"
        reconstruct(RING, options)
        assert_array_equal(voxels("used.nii"), voxels("scanner.nii"))


def read_label(picture, row, column):
    """The letter whose box has this upper left corner, by the ink in three of its rows."""
    ink = picture[row + 2 : row + 16 : 2, column + 2 : column + 12 : 2] == 128
    letters = {"115": "L", "442": "R", "441": "P", "352": "A", "313": "I", "434": "S"}
    return letters["".join(map(str, ink.sum(1)[::3]))]


@pytest.mark.parametrize("position", ["HFS", "FFDR"])
def test_the_views_show_and_name_the_patient_s_sides(position):
    point = (np.linalg.inv(to_patient(position)) @ [10, 20, -30, 1])[:3]
    rays = np.random.default_rng(1).normal(size=(300, 3)) * 200
    np.save("scan.npy", np.hstack([point - rays, point + rays]))
    options = "scan.npy --sensitivity none --size 11x11x11 --voxel 10 --png views.png"
    reconstruct(options, "--orientation", position)

    # Views of 407 pixels, 37 to a voxel, with margins of 8.
    picture = np.array(PIL.Image.open("views.png"))
    for view, (sides, across, down) in enumerate(
        [("RLAP", -1, -2), ("RLSI", -1, 3), ("APSI", -2, 3)]
    ):
        square = picture[8:415, 8 + 415 * view :][:, :407]
        corners = [(194, 0), (194, 393), (0, 196), (389, 196)]
        assert "".join(read_label(square, *corner) for corner in corners) == sides
        assert_allclose(np.argwhere(square > 200).mean(0), 203 + 37 * np.array([down, across]))
