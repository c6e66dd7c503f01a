"""Decoding on the devices: chunks, ranks, the exact bits, the sample, and the first bad event."""

from pathlib import Path

import numpy as np
import pytest
from formats import (
    MM_PER_PS,
    MMR_PROMPT,
    MMR_TIME,
    as_events,
    mmr_ends,
    mmr_positions,
    small_ends,
    small_pairs,
    small_ring,
    write_castor,
    write_mmr,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import DumpServer, dump, dump_refusal

OFFSETS = 344 * 252 * 4084
SMALL_CHUNKS = "--event-memory 1"


@pytest.fixture(scope="module")
def cluster():
    """Four devices, on three ranks."""
    server = DumpServer("launch -n 3 -d 1,2,1")
    yield server
    server.close()


def write_timed_mmr(count):
    """Returns each word's offset, whether it is a prompt or delayed, and its time in ms."""
    random = np.random.default_rng(3)
    offsets = random.integers(0, OFFSETS, count)
    kinds = random.choice(["prompt", "delayed", "tag"], count, p=[0.8, 0.1999, 0.0001])
    times = np.maximum(np.cumsum(kinds == "tag") - 1, 0)
    words = np.where(kinds == "tag", MMR_TIME | 5000 + times, offsets)
    write_mmr("scan.l", np.where(kinds == "prompt", words | MMR_PROMPT, words))
    return offsets, kinds == "prompt", kinds == "delayed", times


@pytest.mark.parametrize("frame", ["0:1", "0:0.001", "0.003:0.009"])
@pytest.mark.parametrize("chunks", ["", SMALL_CHUNKS])
def test_any_devices_and_chunks_give_the_frame_s_events_in_order(cluster, chunks, frame):
    offsets, prompts, delayed, times = write_timed_mmr(150_000)
    start, end = (1000 * float(time) for time in frame.split(":"))
    within = (times >= round(start)) & (times < round(end))
    terms = np.arange(prompts.sum())
    np.save("b.npy", terms)
    command = f"scan.l --format mmr --additive b.npy --frame {frame} {chunks}"

    wanted = as_events(mmr_ends(offsets[prompts & within]), additive=terms[within[prompts]])
    for what in "events", "replayed":
        assert_allclose(dump(what, command, server=cluster), wanted, atol=1e-4, rtol=0)
    wanted_delayed = as_events(mmr_ends(offsets[delayed & within]))
    assert_allclose(dump("delayed", command, server=cluster), wanted_delayed, atol=1e-4)
    rows = dump("rows", command, server=cluster)
    assert_allclose(mmr_positions(*np.divmod(rows, 504)).reshape(-1, 6), wanted[:, :6], atol=1e-4)


def test_terms_follow_their_prompts_without_a_frame(cluster):
    offsets, prompts, delayed, _ = write_timed_mmr(50_000)
    terms = np.arange(prompts.sum(), dtype=np.float32)
    np.save("t.npy", terms)
    command = f"scan.l --format mmr --tof t.npy {SMALL_CHUNKS}"
    wanted = as_events(mmr_ends(offsets[prompts]), tof=terms)
    assert_allclose(dump("events", command, server=cluster), wanted, atol=1e-4, rtol=0)
    assert len(dump("delayed", command, server=cluster)) == delayed.sum()
    for length in 10_000, len(terms) + 1:
        np.save("t.npy", np.ones(length))
        assert f"each of the {len(terms)} prompts" in dump_refusal(
            "events", command, server=cluster
        )


@pytest.mark.parametrize("count", [1, 3, 20_000])
def test_text_is_shared_by_devices_at_any_byte(cluster, count):
    ends = small_ends(count)
    np.savetxt("scan.txt", ends, "%.9g", header="a title")
    assert_array_equal(dump("events", "scan.txt", SMALL_CHUNKS, server=cluster), as_events(ends))
    assert (dump("rows", "scan.txt", server=cluster) == 2**32 - 1).all()


def test_the_first_of_many_bad_events_is_named(cluster):
    pairs = small_pairs(40_000)
    pairs[21_000::50, 1] = 1000 + np.arange(380)
    np.save("scan.npy", pairs)
    np.save("ring.npy", small_ring())
    for chunks in "", SMALL_CHUNKS:
        message = dump_refusal("events scan.npy --scanner ring.npy", chunks, server=cluster)
        assert message.startswith("scan.npy, prompt 21000 (from 0): unknown crystal 1000;")


def test_a_bad_event_counts_only_within_the_frame_and_keeps_its_number():
    good, bad = MMR_PROMPT | 1, MMR_PROMPT | OFFSETS
    write_mmr("scan.l", [MMR_TIME, good, 7, MMR_TIME | 1, good, bad, MMR_TIME | 2, good, OFFSETS])
    assert len(dump("events", "scan.l --frame 0:0.001")) == 1
    assert "prompt 2 (from 0): unknown crystal" in dump_refusal("events scan.l --frame 0.001:1")
    assert "delayed event 1 (from 0)" in dump_refusal("delayed scan.l --frame 0.002:1")


def test_the_first_of_many_bad_lines_of_text_is_named(cluster):
    Path("scan.txt").write_text("1 2 3 4 5 6\n" * 100_000 + "1 2 3\n" * 300_000)
    for server in None, cluster:
        assert "line 100001:" in dump_refusal("events scan.txt", server=server)


def test_float64_is_rounded_to_the_nearest_float32_with_ties_to_even():
    random = np.random.default_rng(4)
    ends = random.normal(size=(2000, 6)) * 10.0 ** random.integers(-30, 30, (2000, 6))
    ends[0] = 0, -0.0, 1 + 2**-24, 1 + 3 * 2**-24, 2 - 2**-25, -np.finfo(np.float32).max
    np.save("scan.npy", ends)
    assert dump("events", "scan.npy").tobytes() == as_events(ends).tobytes()


def test_castor_s_terms_are_computed_in_double_and_rounded_once():
    """Checkpoints hash these bits."""
    random = np.random.default_rng(5)
    names = "attenuation", "normalisation", "scatter", "randoms", "tof"
    fields = dict(zip(names, random.uniform(0.1, 9, (5, 3000)).astype("f4").astype("f8")))
    pairs = small_pairs(9000).reshape(3000, 3, 2)
    write_castor("scan", pairs, {"Duration (s)": 7.3}, kind=1, lines=3, **fields)
    np.save("ring.npy", small_ring())
    wanted = as_events(
        small_ring().astype("f8")[pairs].sum(1).reshape(-1, 6) / 3,
        MM_PER_PS * fields["tof"],
        1 / (fields["attenuation"] * fields["normalisation"]),
        7.3 * (fields["scatter"] + fields["randoms"] / (MM_PER_PS * 800)),
    )
    assert_array_equal(dump("events", "scan.Cdh --scanner ring.npy"), wanted)


@pytest.mark.parametrize("count", [16_384, 16_385, 200_000])
def test_the_sample_is_even_and_the_same_on_any_devices(cluster, count):
    np.save("scan.npy", small_ends(count))
    np.save("index.npy", np.arange(count))
    command = "scan.npy --additive index.npy"
    sample = dump("sample", command)
    assert_array_equal(dump("sample", command, SMALL_CHUNKS, server=cluster), sample)
    indices = sample[:, 8].astype(int)
    assert_array_equal(sample[:, :6], small_ends(count)[indices])
    # See MARGIN in sampler.c: 27 terms of 1 reach past these counts.
    assert len(indices) == count if count == 16_384 else abs(len(indices) - 16_128) <= 2 * 27
    # The three lengths of step are neighbouring Fibonacci numbers.
    steps = np.diff(indices, prepend=-1, append=count)
    assert steps.min() >= 1 and steps.max() <= 2.62 * count / len(indices)


def test_the_digest_depends_on_the_events_order_but_not_on_the_devices(cluster):
    ends = small_ends(30_000)
    np.save("scan.npy", ends)
    digest = dump("digest", "scan.npy")
    assert dump("digest", "scan.npy", SMALL_CHUNKS, server=cluster) == digest
    np.save("scan.npy", np.roll(ends, 1, 0))
    assert dump("digest", "scan.npy") != digest
