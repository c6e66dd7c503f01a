"""Progress, checkpoints, and jobs that are stopped or killed."""

import os
import pty
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from formats import MMR_PROMPT, MMR_TIME, small_ends, small_ring, write_mmr
from programs import osem, reconstruct, refusal, report, words
from reference import Grid

STEPS = 4 * 75
COMMAND = f"scan.npy --scanner ring.npy --psf 4 --subsets 4 --iterations {STEPS // 4} -o image.nii "
COMMAND += Grid().options()
SAVING = COMMAND + " --checkpoint state --report report.json"


def write_inputs():
    np.save("scan.npy", small_ends(8000))
    np.save("ring.npy", small_ring())


def steps_saved():
    return (
        struct.unpack_from("<Q", Path("state").read_bytes(), 40)[0]
        if os.path.exists("state")
        else -1
    )


class Job:
    """A run that saves checkpoints, whose ranks can be sent signals."""

    def __init__(self, ranks):
        rank = 'echo $$ >>ranks && exec skelter-osem "$@"'
        Path("ranks").write_text("")
        command = ["launch", "-n", str(ranks), "sh", "-c", rank, "rank", *words([SAVING])]
        self.launcher = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    def ranks(self):
        return [int(line) for line in Path("ranks").read_text().split()]

    def wait_until(self, condition):
        while not condition():
            assert self.launcher.poll() is None, self.launcher.communicate()
            time.sleep(0.002)

    def end(self, rank, number):
        os.kill(self.ranks()[rank], number)
        errors = self.launcher.communicate()[1]
        assert self.launcher.returncode not in (0, 124)
        return errors


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The unbroken run's image, and the checkpoint of a run that was told to stop."""
    folder = tmp_path_factory.mktemp("prepared")
    os.chdir(folder)
    write_inputs()
    osem(COMMAND, "-o unbroken.nii")
    job = Job(3)
    job.wait_until(lambda: steps_saved() >= 0)
    time.sleep(0.1)
    errors = job.end(-1, signal.SIGTERM)
    assert errors.count(f"stopped after {steps_saved()} of {STEPS} updates") == 1
    assert job.launcher.returncode == 1 and steps_saved() > 0 and not os.path.exists("image.nii")
    return folder


@pytest.fixture
def stopped(prepared, empty_folder):
    shutil.copytree(prepared, ".", dirs_exist_ok=True)


def assert_resumes(**job):
    steps = steps_saved()
    assert "sensitivity: 100%" not in osem(SAVING, **job).stdout
    assert report()["resumed_after"] == steps
    assert Path("image.nii").read_bytes() == Path("unbroken.nii").read_bytes()
    assert sorted(os.listdir()) == [
        "image.nii",
        "ranks",
        "report.json",
        "ring.npy",
        "scan.npy",
        "unbroken.nii",
    ]


def test_a_stopped_job_resumes_on_other_ranks_to_the_same_bytes(stopped):
    assert_resumes(devices="2")


def test_sigusr1_stops_a_resumed_job_again(stopped):
    before = steps_saved()
    job = Job(1)
    job.wait_until(lambda: steps_saved() > before)
    assert "stopped after" in job.end(0, signal.SIGUSR1)
    assert_resumes(ranks=2)


def test_a_rank_killed_while_the_others_merge_fails_the_job_which_resumes(stopped):
    os.remove("state")
    job = Job(3)
    job.wait_until(lambda: steps_saved() >= 0)

    # Holding one rank lets the others run into the next exchange, and makes the next save due.
    time.sleep(0.1)
    os.kill(job.ranks()[1], signal.SIGSTOP)
    time.sleep(2.1)
    os.kill(job.ranks()[1], signal.SIGCONT)
    job.wait_until(lambda: steps_saved() > 0)
    os.kill(job.ranks()[1], signal.SIGSTOP)
    time.sleep(0.2)
    job.end(1, signal.SIGKILL)
    assert not os.path.exists("image.nii")
    assert_resumes()


@pytest.mark.parametrize("options", ["--psf 4.1", "--size 15x13x8"])
def test_a_checkpoint_from_other_options_is_refused(stopped, options):
    assert "the checkpoint state was made with other options" in refusal(SAVING, options)


def test_a_checkpoint_from_other_input_is_refused(stopped):
    ends = np.load("scan.npy")
    ends[[7000, 7001]] = ends[[7001, 7000]]
    np.save("scan.npy", ends)
    assert "the checkpoint state was made from other input" in refusal(SAVING, ranks=2)


@pytest.mark.parametrize(
    "damage, cause",
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "checksum is wrong"),
        (lambda data: data[:8] + b"\3" + data[9:], "has version 3"),
        (lambda data: b"my notes", "is not a checkpoint"),
    ],
    ids=["cut", "bit", "version", "foreign"],
)
def test_a_damaged_checkpoint_is_refused(stopped, damage, cause):
    Path("state").write_bytes(damage(Path("state").read_bytes()))
    assert cause in refusal(SAVING)


def write_whole_number_inputs():
    """The inputs of the stored checkpoints, which no library or rounding can change."""
    square = [(8, y) for y in (-6, -2, 2, 6)]
    square += [(-y, x) for x, y in square]
    square += [(-x, -y) for x, y in square]
    crystals = np.array([(x, y, z) for z in (-1, 1) for x, y in square], np.float32)
    np.save("ring.npy", crystals)
    np.save("scan.npy", np.array([(i % 32, (i + 5 + i // 32) % 32) for i in range(224)]))
    return "scan.npy --scanner ring.npy --size 4x4x2 --voxel 2 --subsets 3 --iterations 4 --psf 2"


def test_a_stored_checkpoint_of_version_1_resumes():
    command = write_whole_number_inputs()
    unbroken = reconstruct(command)
    shutil.copyfile(Path(__file__).with_name("checkpoint-1.bin"), "state")
    steps = steps_saved()
    resumed = reconstruct(command, "--checkpoint state")
    assert report()["resumed_after"] == steps > 0 and unbroken.max() > 0
    np.testing.assert_allclose(resumed, unbroken, rtol=1e-4)


def test_a_checkpoint_keeps_a_sensitivity_that_is_another_device_s_default(monkeypatch):
    def stop_at_once():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.kill(os.getpid(), signal.SIGUSR1)

    monkeypatch.setenv("SKL_DEVICE_TYPE", "cpu")  # whose default is a sample
    write_inputs()
    np.save("ring.npy", np.vstack([small_ring() + [0, 0, 0.8 * k] for k in range(6)]))
    command = "scan.npy --scanner ring.npy --size 2x2x1 --voxel 40"
    all_pairs = reconstruct(command, "--sensitivity-pairs all")
    pair_count = report()["sensitivity_pairs"]
    saving = words([command, "-o image.nii --checkpoint state"])
    stopping = ["skelter-osem", *saving, "--sensitivity-pairs", "all"]
    assert subprocess.run(stopping, preexec_fn=stop_at_once, check=False).returncode == 1

    assert "other options" in refusal(*saving, "--sensitivity-pairs 5000")
    np.testing.assert_array_equal(reconstruct(command, "--checkpoint state"), all_pairs)
    assert report()["sensitivity_pairs"] == pair_count
    assert "sampling leaves an error of about" in osem(*saving, "--report report.json").stdout
    assert report()["sensitivity_pairs"] < pair_count


def write_mmr_scan(count):
    write_mmr("scan.l", np.resize([MMR_TIME, MMR_PROMPT | 172, 172, 172], count))
    return "scan.l --format mmr --sensitivity none --size 4x4x4 --subsets 2 -o image.nii"


def test_the_file_is_read_once():
    def bytes_read(count):
        command = f"skelter-osem {write_mmr_scan(count)} --frame 0:1 --checkpoint state"
        counters = subprocess.check_output(f"{command} >log && cat /proc/$$/io", shell=True)
        return int(counters.split()[1])

    # Both scans are too long to be tried as a header, and long enough to be sorted, so they load the
    # same kernels. The first run may have to compile those.
    few = min(bytes_read(300_000), bytes_read(300_000))
    assert 0.9 < (bytes_read(1_300_000) - few) / 4e6 < 1.1


def test_a_file_that_changes_under_a_streamed_run_is_refused():
    command = ["skelter-osem", write_mmr_scan(1000), "--event-memory 1 --iterations 1000000"]
    job = subprocess.Popen(words(command), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        assert job.stdout and any(b"do not fit" in line for line in job.stdout)
        np.memmap("scan.l", "<u4")[1] = MMR_TIME
        assert b"scan.l changed while it was read" in job.communicate(timeout=300)[1]
        assert job.returncode == 1
    finally:
        job.kill()


def test_memory_does_not_grow_with_streamed_events():
    def peak_bytes(count):
        np.lib.format.open_memmap("scan.npy", "w+", np.float32, (count, 6))
        options = "--sensitivity none --subsets 2 --iterations 1 --event-memory 1e7 -o image.nii"
        job = subprocess.Popen(
            words(["skelter-osem scan.npy", options, Grid().options()]), stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(job.pid, 0)
        assert status == 0
        return 1024 * usage.ru_maxrss

    # The first run may have to compile kernels.
    few = min(peak_bytes(300_000), peak_bytes(300_000))
    assert peak_bytes(6_000_000) < few + 30e6


def test_a_log_gets_plain_lines_and_a_terminal_a_bar(monkeypatch):
    write_inputs()
    monkeypatch.setenv("TERM", "xterm")
    command = words(["launch -n 2 skelter-osem", COMMAND, "--iterations 2"])
    log = subprocess.check_output(command)
    assert log.count(b"reconstructing: 100% in ") == 1 and b"\r" not in log and b"\033" not in log

    screen, terminal = pty.openpty()
    subprocess.run(command, stdout=terminal, check=True)
    os.close(terminal)
    shown = b""
    while b"wrote image.nii" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    assert b"\r\033[Kreconstructing [" + b"#" * 30 + b"] 100% in " in shown
