"""Spreads a picture's grey levels over the whole range: a histogram, a scan and a look-up."""

import numpy as np

import tilewright as hl

x, y, level = hl.vars("x y level")
picture = hl.ImageParam(hl.UInt(8), 2, "picture")

pixel = hl.RDom(picture)
counts = hl.Func("counts")
counts[level] = 0
counts[picture[pixel.x, pixel.y]] += 1

step = hl.RDom([(1, 255)])
at_most = hl.Func("at_most")
at_most[level] = counts[level]
at_most[step] += at_most[step - 1]

equalized = hl.Func("equalized")
equalized[x, y] = hl.u8(255.0 * at_most[picture[x, y]] / at_most[255])

equalize = hl.jit(equalized)

dull = np.random.default_rng(0).integers(100, 140, (480, 640), dtype=np.uint8)
result = equalize(dull)
print(f"{dull.min()} to {dull.max()} became {result.min()} to {result.max()}")
print(result.shape, result.dtype)
