"""The binary event formats, frames, and the terms that come in files of their own."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from formats import (
    MMR_PROMPT,
    MMR_TIME,
    as_events,
    mmr_ends,
    safir_event,
    safir_time,
    small_ends,
    small_pairs,
    small_ring,
    write_mmr,
    write_safir,
)
from numpy.testing import assert_allclose, assert_array_equal
from programs import dump, dump_refusal

ENDS = small_ends(100)
LAST_OFFSET = 344 * 252 * 4084 - 1


@pytest.mark.parametrize("shape", [(6,), (2, 3)], ids=["6", "2x3"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["<f4", ">f4", "<f8", ">f8"])
def test_end_points_in_any_layout_across_chunks(kind, order, shape):
    ends = small_ends(50_000)
    np.save("scan.npy", np.array(ends.reshape(-1, *shape), kind, order=order))
    assert_array_equal(dump("events", "scan.npy"), as_events(ends))
    assert_array_equal(dump("events", "scan.npy --event-memory 1"), as_events(ends))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_npy_is_recognised_by_content(version):
    with open("scan.l", "wb") as file:
        np.lib.format.write_array(file, ENDS, (version, 0))
    assert_array_equal(dump("events", "scan.l"), as_events(ENDS))


@pytest.mark.parametrize("kind", ["<i2", ">u2", "<i4", "<u4", ">i8", "<u8"])
def test_crystal_pairs_are_rows_of_the_table(kind):
    np.save("ring.npy", np.asfortranarray(small_ring().astype(">f8")))
    np.save("scan.npy", small_pairs(100).astype(kind))
    assert_array_equal(dump("events", "scan.npy --scanner ring.npy"), as_events(ENDS))


@pytest.mark.parametrize(
    "array, cause",
    [
        (np.zeros((0, 6)), "no events"),
        (np.zeros((6, 5)), "6 x 5 float64"),
        (np.zeros((4, 3, 2)), "4 x 3 x 2 float64"),
        (np.zeros((4, 2), np.float32), "4 x 2 float32"),
        (np.zeros((4, 6), np.float16), "<f2"),
        (np.zeros(4, [("x", "f4")]), "named fields"),
        (np.array([[0] * 6, [0, np.nan, 0, 0, 0, 0]]), "prompt 1 (from 0): a coordinate is not"),
        (np.full((1, 6), 1e300), "not finite"),
        (np.array([[0] * 6, [0] * 5 + [-np.inf]], "f4"), "prompt 1 (from 0): a coordinate is not"),
        (np.array([[0, 1], [2, 384]]), "prompt 1 (from 0): unknown crystal 384"),
        (np.array([[-1, 1]]), "unknown crystal -1"),
    ],
)
def test_wrong_arrays_are_refused(array, cause):
    np.save("ring.npy", small_ring())
    np.save("scan.npy", array)
    message = dump_refusal("events scan.npy --scanner ring.npy")
    assert "scan.npy" in message and cause in message


@pytest.mark.parametrize("size", [7, 60, 128, 128 + 24 * 99, 128 + 24 * 100 - 1])
def test_a_cut_array_is_refused(size):
    np.save("scan.npy", ENDS)
    os.truncate("scan.npy", size)
    assert "scan.npy is cut short" in dump_refusal("events scan.npy")


def test_what_is_no_event_file_is_named():
    Path("empty.l").touch()
    Path("scan.l.gz").write_bytes(gzip.compress(bytes(400)))
    Path("scan.bin").write_bytes(bytes(400))
    os.mkfifo("pipe.l")
    assert "no events" in dump_refusal("events empty.l")
    assert "unpack" in dump_refusal("events scan.l.gz")
    assert "--format" in dump_refusal("events scan.bin")
    assert "pipe" in dump_refusal("events pipe.l")
    assert "folder" in dump_refusal("events .")
    assert "absent.l: No such file" in dump_refusal("events absent.l")


def test_indices_past_32_bits_find_their_events():
    count = 2**32 + 5
    np.save("ring.npy", small_ring())
    pairs = np.lib.format.open_memmap("scan.npy", "w+", np.uint8, (count, 2))
    additive = np.lib.format.open_memmap("b.npy", "w+", np.int8, (count,))
    pairs[-1], additive[-1] = (3, 200), 7
    last = dump("last-chunk", "scan.npy --scanner ring.npy --additive b.npy")[-1:]
    assert_array_equal(last, as_events(small_ring()[[3, 200]].reshape(1, 6), additive=7))
    additive[-1] = -7
    message = dump_refusal("last-chunk scan.npy --scanner ring.npy --additive b.npy")
    assert f"b.npy, prompt {count - 1} (from 0)" in message


def test_a_file_past_the_limit_is_refused_at_once():
    Path("scan.l").touch()
    try:
        os.truncate("scan.l", 2**42 + 4)
    except OSError:
        pytest.skip("the file system has no files of 4 TiB")
    assert "4 TiB" in dump_refusal("events scan.l")


def test_mmr_offsets_become_their_crystals():
    offsets = [
        0,
        171,
        172,
        343,
        LAST_OFFSET,
        *np.random.default_rng(1).integers(0, LAST_OFFSET, 9999),
    ]
    write_mmr("scan.l", np.array(offsets) | MMR_PROMPT)
    assert_allclose(dump("events", "scan.l")[:, :6], mmr_ends(offsets), atol=1e-4)


@pytest.mark.parametrize(
    "frame, kept",
    [("0.1:0.2", [2]), ("0.05:0.15", [1]), ("0:0.05", [0]), ("0.15:0.3", [2]), ("0.3:9", [3])],
)
@pytest.mark.parametrize("clock", [0, 100_000])
def test_a_frame_counts_from_the_first_tag_and_leaves_out_its_end(frame, kept, clock):
    other_tag = 0xA0000000 | 9999
    write_mmr(
        "scan.l",
        [
            MMR_PROMPT,
            MMR_TIME | clock,
            MMR_TIME | clock + 50,
            MMR_PROMPT | 1,
            MMR_TIME | clock + 150,
            77,
            other_tag,
            MMR_PROMPT | 2,
            MMR_TIME | clock + 300,
            MMR_PROMPT | 3,
        ],
    )
    assert_allclose(dump("events", "scan.l --frame", frame)[:, :6], mmr_ends(kept), atol=1e-4)


@pytest.mark.parametrize("what", ["events", "replayed"])
def test_times_and_terms_carry_across_chunks(what):
    random = np.random.default_rng(2)
    words = random.integers(0, LAST_OFFSET, 1_500_000)
    prompts = random.random(len(words)) < 0.01
    words[prompts] |= MMR_PROMPT
    times = np.zeros(len(words))
    for place, time in [(100_000, 0), (300_000, 10), (1_048_576, 20), (1_400_000, 30)]:
        words[place], prompts[place], times[place:] = MMR_TIME | time, False, time
    write_mmr("scan.l", words)
    terms = random.random((3, prompts.sum()))
    np.save("t.npy", terms[0] - 0.5)
    np.save("m.npy", terms[1].astype(">f4"))
    np.save("b.npy", terms[2].reshape(-1, 1))

    wanted = as_events(mmr_ends(words[prompts] - MMR_PROMPT), terms[0] - 0.5, *terms[1:])
    wanted = wanted[(times[prompts] >= 10) & (times[prompts] < 30)]
    options = "--tof t.npy --multiplicative m.npy --additive b.npy"
    assert_allclose(dump(what, "scan.l --frame 0.01:0.03", options), wanted, atol=1e-4)


def test_wrong_mmr_files_are_refused():
    write_mmr("far.l", [MMR_PROMPT, MMR_PROMPT | LAST_OFFSET + 1])
    write_mmr("delayed.l", [MMR_TIME, 5, 6])
    Path("cut.l").write_bytes(bytes(7))
    np.save("scan.npy", ENDS)
    assert "far.l, prompt 1 (from 0): unknown crystal" in dump_refusal("events far.l")
    assert "no events within --frame" in dump_refusal("events far.l --frame 1:2")
    assert "no prompts, and 2 delayed" in dump_refusal("events delayed.l")
    assert "cut.l is cut short" in dump_refusal("events cut.l")
    assert "--frame needs the events' times" in dump_refusal("events scan.npy --frame 0:1")


MMR_HEADER = """!INTERFILE:=
!originating system:=2008
name of data file := scan.l
%study date (yyyy:mm:dd):=2017:03:27
%comment:=one
%comment:=another
;%axial compression:=11
%LM event and tag words format (bits):=32
%axial compression:=1
%maximum ring difference:=60
%number of views:=252
!data offset in bytes:=4
"""


@pytest.mark.parametrize("header", ["scan.l.hdr", "scan.hdr"])
def test_an_mmr_header_is_found_or_given_and_followed(header):
    write_mmr("scan.l", [MMR_PROMPT | 5, MMR_PROMPT | 7])
    Path(header).write_text(MMR_HEADER)
    for name in "scan.l", header:
        assert_allclose(dump("events", name)[:, :6], mmr_ends([7]), atol=1e-4)


@pytest.mark.parametrize(
    "right, wrong",
    [
        ("ion:=1\n", "ion:=11\n"),
        ("=32", "=64"),
        ("=2008", "=1104"),
        ("=252", "=168"),
        ("=60", "=63"),
    ],
)
def test_an_mmr_header_that_cannot_be_followed_is_refused(right, wrong):
    write_mmr("scan.l", [MMR_PROMPT] * 2)
    Path("scan.l.hdr").write_text(MMR_HEADER.replace(right, wrong))
    message = dump_refusal("events scan.l")
    assert "scan.l.hdr" in message and f"is {wrong.split('=')[1].strip()}," in message


@pytest.mark.parametrize("kind", ["<f4", ">f8"])
@pytest.mark.parametrize("name, per_mm", [("globalPos{}{}", 1), ("{}{}_cm", 0.1)])
def test_a_structured_array_s_named_fields_are_read(name, per_mm, kind):
    ends = small_ends(30_000)
    names = [name.format(axis, end) for end in "12" for axis in "XYZ"]
    others = [("sourcePosX1", "f4"), ("shape", "S7"), ("volume", "U3"), ("v", "i2", (2, 3))]
    fields = [(field, kind) for field in sorted(names)]
    records = np.zeros(len(ends), np.dtype(others[:2] + fields + others[2:], align=True))
    for field, column in zip(names, ends.T):
        records[field] = np.float64(column) * per_mm
    np.save("scan.npy", records)
    assert_allclose(dump("events", "scan.npy"), as_events(ends), rtol=2e-7)


@pytest.mark.parametrize(
    "option, values, cause",
    [
        ("--additive", np.ones(99), "wrong length"),
        ("--tof", np.ones((100, 2)), "wrong length"),
        ("--additive", np.r_[np.ones(99), -1], "prompt 99 (from 0): its additive term, -1, is neg"),
        ("--multiplicative", np.full(100, -2), "negative"),
        ("--multiplicative", np.full(100, np.inf), "not finite"),
        ("--tof", np.full(100, np.nan), "not finite"),
    ],
)
def test_wrong_terms_are_refused(option, values, cause):
    np.save("scan.npy", ENDS)
    np.save("terms.npy", values)
    message = dump_refusal("events scan.npy", option, "terms.npy")
    assert "terms.npy" in message and cause in message


@pytest.mark.parametrize("name", [b"SAFIR", b"MUPET"])
def test_safir_events_go_through_the_crystal_map(name):
    Path("map.txt").write_text(
        "#ring det layer x y z\n200 40000 9 1 2 3\n0 7 0 4 5 6\n0 7 1 7 8 9\n"
    )
    far, near, deep = (200, 40000, 9), (0, 7, 0), (0, 7, 1)
    records = [safir_event(near, far), safir_time(2**40), safir_event(near, deep, delayed=True)]
    write_safir("scan", [*records, safir_event(far, deep)], name)
    ends = [[4, 5, 6, 1, 2, 3], [1, 2, 3, 7, 8, 9]]
    assert_array_equal(dump("events", "scan --scanner map.txt"), as_events(ends))
    assert_array_equal(
        dump("events", "scan --scanner map.txt --frame 1e9:2e9"), as_events(ends[1:])
    )


def test_wrong_safir_files_are_refused():
    Path("map.txt").write_text("0 0 1 2 3\n0 1 4 5 6\n")
    write_safir("scan.safir", [safir_event((0, 0, 0), (0, 1, 1))])
    assert "needs --scanner with its crystal map" in dump_refusal("events scan.safir")
    assert "ring 0, detector 1, layer 1" in dump_refusal("events scan.safir --scanner map.txt")
    for size in (39, 24):
        os.truncate("scan.safir", size)
        assert "cut short" in dump_refusal("events scan.safir --scanner map.txt")


def test_lmdat_has_a_time_and_two_crystals():
    np.save("ring.npy", small_ring())
    np.column_stack([np.arange(100), small_pairs(100)]).astype("<u4").tofile("scan.lmDat")
    events = dump("events", "scan.lmDat --scanner ring.npy --frame 0.01:0.05")
    assert_array_equal(events, as_events(ENDS[10:50]))
    assert "needs --scanner" in dump_refusal("events scan.lmDat --scanner mmr")
