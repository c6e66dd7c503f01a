"""Help, exit statuses, messages, and what a failure leaves behind."""

import os
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from formats import small_ends, small_pairs, small_ring, write_castor
from programs import osem, refusal, run, voxels
from reference import Grid

PLAIN = "scan.npy -o old.nii --sensitivity none " + Grid().options()


@pytest.fixture(autouse=True)
def inputs(empty_folder):
    np.save("scan.npy", small_ends(1000))
    np.save("ring.npy", small_ring())
    Path("old.nii").write_text("an earlier result")


@pytest.mark.parametrize("program", ["skelter-osem", "skelter-simulate"])
def test_help_and_version_are_printed_once(program):
    assert run("launch -n 2", program, "--help").stdout.count(f"Usage: {program} ") == 1
    version = f"{program} (Skelter) {os.environ['SKELTER_VERSION']}\n"
    assert run("launch -n 2", program, "--version").stdout == version


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--sise 4x4x4", "unknown option --sise"),
        ("--size 4x4", "--size 4x4: expected NXxNYxNZ"),
        ("--voxel nan", '--voxel nan: "nan" is not a number'),
        ("--subsets 0", "--subsets 0: 0 is not between 1 and"),
        ("--iterations=2.5", "not a whole number"),
        ("--projector", "--projector needs a value: joseph|siddon"),
        ("--frame 2:1", "--frame 2:1 does not end after it starts"),
        ("--tof t.npy", "--tof needs --tof-fwhm"),
        ("--tof-fwhm 400", "--tof-fwhm needs --tof"),
        ("-o image.png", "must end in .nii or .nii.gz"),
        ("--report ./scan.npy", "--report ./scan.npy would replace an input"),
        ("--png a --report a", "would replace another output"),
    ],
)
def test_a_wrong_command_line_has_status_2(options, cause):
    assert cause in refusal(PLAIN, options, status=2)


@pytest.mark.parametrize(
    "options, cause",
    [
        ("scan.npy", "-o is missing"),
        ("scan.npy -o old.nii --sensitivity none", "--size and --voxel are needed"),
        ("scan.npy -o old.nii --size 4x4x4 --voxel 1", "the sensitivity needs --scanner"),
        ("scan.npy -o old.nii --multiplicative m.npy", "--multiplicative needs --sensitivity"),
    ],
)
def test_a_missing_option_is_named_once(options, cause):
    assert cause in refusal(options, ranks=2, status=2)


@pytest.mark.parametrize(
    "field, cure", [("normalisation", "--sensitivity"), ("attenuation", "--mu-map")]
)
def test_castor_s_factors_are_refused_with_a_computed_sensitivity(field, cure):
    write_castor("scan", small_pairs(9), **{field: 2})
    message = refusal("scan.Cdh -o old.nii --scanner ring.npy", status=2)
    assert field in message and cure in message


@pytest.mark.parametrize("options", ["", "--event-memory 1"], ids=["held", "streamed"])
def test_a_bad_event_on_the_last_rank_ends_all_with_one_message(options):
    ends = small_ends(100_000)
    ends[-1, 4] = np.inf
    np.save("scan.npy", ends)
    message = refusal(PLAIN, options, "--png views.png --report report.json", ranks=3)
    assert message.endswith("scan.npy, prompt 99999 (from 0): a coordinate is not finite")


@pytest.mark.parametrize("size", ["9999x9999x9999", "5000000000x1x1"])
def test_a_grid_that_cannot_fit_is_refused(size):
    assert "--size" in refusal(PLAIN, "--size", size)


def test_an_output_that_cannot_be_written_is_found_before_the_work():
    done = osem(PLAIN, "--png absent/views.png", ranks=2, status=1)
    assert done.stderr.count("cannot write absent/views.png: No such file or directory") == 1
    assert "events:" not in done.stdout


@pytest.mark.parametrize(
    "option, value, grid, cause",
    [
        ("--sensitivity", 1, Grid(center=(0, 0, 0)), "given.nii is on another grid: along x"),
        ("--sensitivity", -1, Grid(), "given.nii: a sensitivity of -1 is negative"),
        ("--sensitivity", 0, Grid(), "the sensitivity is 0 in every voxel"),
        ("--mu-map", -1000, Grid(), "given.nii: voxel 0 is -1000, which is no attenuation in 1/cm"),
    ],
)
def test_unusable_images_are_refused(option, value, grid, cause):
    nibabel.Nifti1Image(np.full(grid.size, float(value)), grid.affine()).to_filename("given.nii")
    assert cause in refusal(PLAIN, option, "given.nii")


def test_a_sensitivity_whose_axes_nearly_coincide_is_refused():
    affine = np.array([[1e-5, 0, 1, -4], [0, 0, 1, -4], [0, 1, 0, -4], [0, 0, 0, 1]])
    nibabel.Nifti1Image(np.ones((9, 9, 9)), affine).to_filename("s.nii")
    assert "sheared" in refusal(PLAIN, "--sensitivity s.nii --size 9x9x9 --voxel 1 --center 0,0,0")


def test_a_failure_of_a_later_output_keeps_the_earlier_image():
    assert "cannot write /dev/full: No space left" in refusal(PLAIN, "--report /dev/full")


@pytest.mark.parametrize("named", [False, True], ids=["unnamed files", "named, as on NFS"])
def test_a_full_disk_keeps_the_earlier_image(named):
    os.mkdir("small")
    mount = "mount -t tmpfs -o size=16k none small"
    private = ["unshare", "--mount", "sh", "-ec"]
    if subprocess.run([*private, mount], capture_output=True, check=False).returncode != 0:
        pytest.skip("there is no right to mount a small file system")

    # A file without a name could not be given one if the process's descriptors are hidden.
    hide = "mount -t tmpfs none /proc/$$/fd;" if named else ""
    program = f"sh -ec '{hide} exec skelter-osem {PLAIN} -o small/old.nii \"$@\"' -"
    script = f"""{mount}
        cp old.nii small
        {program} --size 40x40x9 && exit 1
        cmp old.nii small/old.nii
        {program} --size 9x9x9
        ls -A small >left; cp small/old.nii new.nii"""
    done = subprocess.run([*private, script], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "cannot write small/old.nii: No space left" in done.stderr
    assert Path("left").read_text() == "old.nii\n" and voxels("new.nii").shape == (9, 9, 9)


def test_a_damaged_first_row_is_not_skipped_in_silence():
    Path("scan.npy").write_text("Scan 7\nn/a,2,3,4,5,6\n1,2,3,4,5,6\n")
    assert osem(PLAIN, ranks=2).stderr.count("scan.npy, line 2 is skipped as a title") == 1


def test_an_output_keeps_its_link_and_permissions():
    os.chmod("old.nii", 0o600)
    os.symlink("old.nii", "link.nii")
    osem(PLAIN, "-o link.nii")
    assert os.path.islink("link.nii") and os.stat("old.nii").st_mode & 0o777 == 0o600
    assert voxels("old.nii").shape == Grid().size
    assert sorted(os.listdir()) == ["link.nii", "old.nii", "ring.npy", "scan.npy"]
