"""Writers of the list-mode formats, and a small scanner with events, for the tests."""

from pathlib import Path

import numpy as np

MM_PER_PS = 0.1499
MMR_PROMPT = 1 << 30
MMR_TIME = 1 << 31

RING_SIZE = 48
RING_COUNT = 8


def small_ring():
    """Crystals at a radius of 60 mm, placed so that no LOR runs along a voxel's face."""
    ring, detector = np.divmod(np.arange(RING_SIZE * RING_COUNT), RING_SIZE)
    angle = 2 * np.pi * detector / RING_SIZE + 0.0123
    return np.float32(np.stack([60 * np.cos(angle), 60 * np.sin(angle), 5.03 * ring - 17.5], 1))


def small_pairs(count, seed=1):
    """Pairs of roughly opposite crystals of the small ring."""
    random = np.random.default_rng(seed)
    first = random.integers(RING_SIZE, size=count)
    second = (first + RING_SIZE // 2 + random.integers(-7, 8, size=count)) % RING_SIZE
    return np.stack([first, second], 1) + RING_SIZE * random.integers(RING_COUNT, size=(count, 2))


def small_ends(count, seed=1):
    return small_ring()[small_pairs(count, seed)].reshape(-1, 6)


def mmr_ends(offsets):
    planes = np.array(
        [
            (a + max(-d, 0), a + max(-d, 0) + d)
            for d in sorted(range(-60, 61), key=lambda d: (abs(d), d))
            for a in range(64 - abs(d))
        ]
    )
    offsets = np.asarray(offsets, np.int64)
    u, v = offsets % 344 - 172, offsets // 344 % 252
    detectors = np.stack([v + u // 2, v - (u + 1) // 2 + 252], 1) % 504
    return mmr_positions(planes[offsets // (344 * 252)], detectors).reshape(-1, 6)


def mmr_positions(rings, detectors):
    angle = 2 * np.pi * np.asarray(detectors) / 504
    z = 4.0625 * (np.asarray(rings) - 31.5)
    return np.stack([335 * np.sin(angle), -335 * np.cos(angle), z], -1)


def write_mmr(path, words):
    np.asarray(words, "<u4").tofile(path)


def safir_time(milliseconds):
    return 1 << 63 | milliseconds


def safir_event(first, second, delayed=False):
    """Each end is (ring, detector, layer)."""
    fields = zip([*first, *second, delayed], [0, 16, 48, 8, 32, 52, 62])
    return sum(int(value) << shift for value, shift in fields)


def write_safir(path, records, name=b"SAFIR"):
    header = (name + b" CListModeData").ljust(32, b"\0")
    Path(path).write_bytes(header + np.array(records, "<u8").tobytes())


def write_keys(path, keys):
    lines = [f"{key}: {value}\n" for key, value in keys.items() if value is not None]
    Path(path).write_text("".join(lines))


CASTOR_FIELDS = [
    ("attenuation", "<f4", "Attenuation correction flag"),
    ("kind", "u1", "Coincidence kind flag"),
    ("scatter", "<f4", "Scatter correction flag"),
    ("randoms", "<f4", "Random correction flag"),
    ("normalisation", "<f4", "Normalization correction flag"),
    ("tof", "<f4", "TOF information flag"),
    ("lines", "<u2", None),
]


def write_castor(stem, pairs, keys=None, times=0, **fields):
    """pairs is N x 2 or N x K x 2. keys adds to the header, or removes with None."""
    pairs = np.reshape(pairs, (len(pairs), -1, 2))
    present = [field for field in CASTOR_FIELDS if field[0] in fields]
    layout: list = [(name, kind) for name, kind, _ in present]
    records = np.zeros(len(pairs), [("times", "<u4"), *layout, ("pairs", "<u4", pairs.shape[1:])])
    for name, values in dict(fields, times=times, pairs=pairs).items():
        records[name] = values
    records.tofile(f"{stem}.Cdf")
    header = {
        "Scanner name": "RING",
        "Data filename": Path(f"{stem}.Cdf").name,
        "Number of events": len(pairs),
        "Data mode": "list-mode",
        "Data type": "PET",
        "Start time (s)": 0,
        "Duration (s)": 10,
        "Maximum number of lines per event": pairs.shape[1],
        "TOF resolution (ps)": 200,
        "List TOF measurement range (ps)": 800,
    }
    flags = {flag: 1 for _, _, flag in present if flag}
    write_keys(f"{stem}.Cdh", {**header, **flags, **(keys or {})})


def write_hscan(stem, centres, orientations=None, keys=None):
    if orientations is None:
        orientations = centres * [1, 1, 0] / np.hypot(centres[:, :1], centres[:, 1:2])
    np.hstack([centres, orientations]).astype("<f4").tofile(f"{stem}.lut")
    header = {
        "scanner name": Path(stem).name,
        "modality": "PET",
        "number of elements": len(centres),
    }
    write_keys(f"{stem}.hscan", {**header, **(keys or {})})


# Two layers that differ in every key, so that no two keys can be confused.
GEOM: dict = {
    "modality": "PET",
    "number of elements": 5 * (3 * 2 * 2) * (2 * 3 * 1 * 2) + 7 * (2 * 1 * 3) * (3 * 1 * 2 * 1),
    "number of layers": 2,
    "scanner radius": "60,72",
    "number of rsectors": "5,7",
    "rsectors first angle": "10,-25",
    "rsectors angular span": "360,300",
    "rsectors nbZShift": 3,
    "rsectors ZShift": "-1,0,2.5",
    "rotation direction": "CCW",
    "number of rsectors axial": "2,1",
    "rsector gap axial": "3,7",
    "number of modules transaxial": "2,3",
    "number of modules axial": "1,2",
    "module gap transaxial": "1.5,1.25",
    "module gap axial": "9,2",
    "number of submodules transaxial": "2,1",
    "number of submodules axial": "3,1",
    "submodule gap transaxial": "0.5,8",
    "submodule gap axial": "0.75,6",
    "number of crystals transaxial": "3,2",
    "number of crystals axial": "2,3",
    "crystal gap transaxial": "0.1,0.3",
    "crystal gap axial": "0.2,0.4",
    "crystals size trans": "4,5",
    "crystals size axial": "3,6",
    "crystals size depth": "12,10",
    "mean depth of interaction": "4,-1",
    "min angle difference": "72.5.",
}

YRT_SCANNER: dict = {
    "VERSION": 3.1,
    "scannerName": "RING",
    "axialFOV": 30.0,
    "crystalSize_z": 4.5,
    "crystalSize_trans": 9.0,
    "crystalDepth": 8.0,
    "scannerRadius": 50.0,
    "detsPerRing": 24,
    "numRings": 6,
    "numDOI": 2,
    "maxRingDiff": 2,
    "minAngDiff": 8,
    "detsPerBlock": 3,
}


def write_lmdat(path, times, pairs, *fields):
    columns = [np.asarray(field, "<f4").view("<u4") for field in fields]
    np.column_stack([times, pairs, *columns]).astype("<u4").tofile(path)


SIEMENS_KEYS: dict = {
    "%SMS-MI header name space": "image subheader",
    "%patient orientation": "FFS",
    "%image orientation": "{-1,0,0,0,1,0}",
    "data offset in bytes[1]": 0,
    "data offset in bytes[2]": "",
}


def write_interfile(path, values, voxel, keys=None):
    """The values are indexed by x, y and z. keys adds to the header, or removes with None."""
    data = Path(str(path).split(".", maxsplit=1)[0] + ".v")
    data.write_bytes(values.T.tobytes())
    kinds = {"f": "float", "i": "signed integer", "u": "unsigned integer"}
    header = {
        "!INTERFILE": "",
        "name of data file": data.name,
        "imagedata byte order": "BIGENDIAN" if values.dtype.str[0] == ">" else "LITTLEENDIAN",
        "!number format": kinds[values.dtype.kind],
        "!number of bytes per pixel": values.itemsize,
    }
    voxel_key = "scale factor" if str(path).endswith(".v.hdr") else "scaling factor"
    for axis in range(3):
        header[f"!matrix size [{axis + 1}]"] = values.shape[axis]
        header[f"{voxel_key} (mm/pixel) [{axis + 1}]"] = voxel[axis]
    entries = {**header, **(keys or {})}.items()
    Path(path).write_text("".join(f"{k} := {v}\n" for k, v in entries if v is not None))


def as_events(ends, tof=0, multiplicative=1, additive=0):
    """The rows that dump writes and the reference reads."""
    terms = [np.broadcast_to(term, len(ends)) for term in (tof, multiplicative, additive)]
    return np.column_stack([ends, *terms]).astype(np.float32)
