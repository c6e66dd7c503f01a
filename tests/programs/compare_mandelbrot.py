"""compare_mandelbrot.py PNG WxH X Y ZOOM ITERATIONS: the black pixels are the points that stay."""

import sys

import numpy as np
from PIL import Image

pixels = np.asarray(Image.open(sys.argv[1]))
width, height = map(int, sys.argv[2].split("x"))
x, y, zoom = map(float, sys.argv[3:6])
assert pixels.shape == (height, width, 3), pixels.shape

rows, columns = np.mgrid[:height, :width]
step = 3.2 / zoom / width
c = x + step * (columns - (width - 1) / 2) + 1j * (y - step * (rows - (height - 1) / 2))
z = np.zeros_like(c)
stays = np.ones(c.shape, bool)
for _ in range(int(sys.argv[6]) - 1):
    z[stays] = z[stays] ** 2 + c[stays]
    stays &= abs(z) <= 16

assert 0.02 < stays.mean() < 0.98, f"the view shows nothing: {stays.mean()}"
wrong = (stays != (pixels.sum(axis=2) == 0)).mean()
assert wrong < 0.001, f"{wrong:.2%} of the pixels differ"
