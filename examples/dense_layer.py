"""A matrix product with a bias and a ReLU, written as a plain sum and compiled as one kernel."""

import numpy as np

import tilewright as hl

rows = hl.ImageParam(hl.Float(32), 2, "rows")
weights = hl.ImageParam(hl.Float(32), 2, "weights").set_constant()
bias = hl.ImageParam(hl.Float(32), 1, "bias")

j, i = hl.vars("j i")
k = hl.RDom([(0, rows.width())], "k")
product, layer = hl.Func("product"), hl.Func("layer")
product[j, i] += rows[k, i] * weights[j, k]
layer[j, i] = hl.max(product[j, i] + bias[j], 0.0)

random = np.random.default_rng(0)
a, w, b = (random.random(shape, np.float32) - 0.5 for shape in [(300, 500), (500, 700), (700,)])
result = hl.jit(layer, [rows, weights, bias])(a, w, b, shape=(300, 700))

print(f"{result.shape}, within {abs(result - np.maximum(a @ w + b, 0)).max():.0e} of NumPy")
