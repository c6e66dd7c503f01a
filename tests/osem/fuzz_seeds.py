"""Writes a small input of each kind for fuzz.c into the folder that is named."""

import gzip
import json
import struct
import sys
from pathlib import Path

import formats
import nibabel
import numpy as np

pairs = np.array([[0, 1], [2, 0], [1, 2]])
ends = np.arange(12.0).reshape(2, 6)


def npy(array):
    np.save("seed.npy", array)
    return Path("seed.npy").read_bytes()


def header_and_data(header, data):
    text = Path(header).read_bytes().replace(data.encode(), b"first.lut")
    return text + b"@@@@" + Path(data).read_bytes()


formats.write_safir(
    "seed.safir", [formats.safir_time(5), formats.safir_event((0, 0, 0), (0, 1, 0))]
)
formats.write_castor(
    "seed",
    pairs[:, None].repeat(2, 1),
    lines=[1, 2, 2],
    times=[1, 2, 3],
    attenuation=2,
    kind=1,
    scatter=1,
    randoms=1,
    normalisation=1,
    tof=5,
)
formats.write_hscan(
    "seed",
    np.eye(3),
    np.eye(3),
    {
        "number of layers": 2,
        "number of crystals in layer": "2,1",
        "crystals size depth": "2,2",
        "mean depth of interaction": "1,-1",
        "min angle difference": 4,
    },
)
affine = np.array([[-1, 0, 0, 0.5], [0, 1, 0, -1], [0, 0, 1, -1.5], [0, 0, 0, 1]])
image = nibabel.Nifti1Image(np.ones((2, 3, 4), np.int16), affine).to_bytes()
text = 'x;y\r\n1,5;2;3;4;5;6 # one\n;;\n"1,5","2",3,4,5,6\n1\t2\t3\t4\t5\t6e1\n'
fields = [("name", "S3"), *((name, ">f4") for name in ("x1", "y1", "z1", "x2", "y2", "z2_cm"))]
interfile = b"name of data file:=first.lut\n%axial compression:=1\n!data offset in bytes:=4\n@@@@"
formats.write_interfile("seed.hv", np.ones((2, 3, 4), ">i2"), [1, 1, 1], formats.SIEMENS_KEYS)
formats.write_keys("seed.geom", formats.GEOM)
yrt = {**formats.YRT_SCANNER, "detsPerRing": 4, "numRings": 2, "minAngDiff": 1, "detsPerBlock": 2}

seeds = [
    b"V" + header_and_data("seed.hv", "seed.v").replace(b"/", b" "),
    b"S" + Path("seed.geom").read_bytes(),
    b"S" + json.dumps(yrt).encode(),
    b"S" + json.dumps({**yrt, "detCoord": "first.lut"}).encode() + b"@@@@" + bytes(range(96)) * 4,
    b"x" + struct.pack("<3If3If", 1, 0, 1, -50, 2, 2, 1, 9),
    b"z" + struct.pack("<3I2f3I2f", 1, 0, 1, -50, 2, 2, 2, 1, 9, 3),
    b"E" + npy(np.ones(2, [*fields, ("v", "i2", (2,))])),
    b"E,x1,x2 (cm),y1,y2,z1,z2,note\n,mm,cm,m,m,m,m,\n0,1,2,3,4,5,6,a b\n",
    b"E# columns: x1 [mm] y1 z1 x2 y2 z2 of each\n1 2 3 4 5 6\n",
    b"F" + interfile + struct.pack("<4I", 0, 1 << 31 | 5, 1 << 31 | 9, formats.MMR_PROMPT | 7),
    b"E" + npy(ends),
    b"E" + npy(np.asfortranarray(ends.reshape(2, 2, 3).astype(">f4"))),
    b"E" + npy(pairs.astype(np.int16)),
    b"E" + text.encode("utf-8-sig"),
    b"1" + text.encode("utf-16"),
    b"2" + struct.pack("<4I", formats.MMR_TIME | 5, formats.MMR_PROMPT | 77777, 3, 0xE0000000),
    b"F" + Path("seed.safir").read_bytes(),
    b"F" + header_and_data("seed.Cdh", "seed.Cdf"),
    b"5" + struct.pack("<6I", 1, 0, 1, 2, 2, 1),
    b"S" + header_and_data("seed.hscan", "seed.lut"),
    b"S" + npy(np.eye(3)),
    b"S# ring detector x y z\n0 0 -5 0 0\n0 1 5 0 0\n1 0 -5 0 1\n",
    b"V" + image,
    b"V" + gzip.compress(image, mtime=0),
    b"V" + nibabel.Nifti2Image(np.ones((2, 3, 4)), affine).to_bytes(),
    b"CSKLOSEM\n" + struct.pack("<5Q", 1, 0, 0, 24, 3) + bytes(200),
]
for number, seed in enumerate(seeds):
    Path(sys.argv[1], str(number)).write_bytes(seed)
