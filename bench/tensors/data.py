"""The arrays that contestants run on, and the comparison of what they give."""

from collections.abc import Callable
from dataclasses import dataclass
from math import prod

import numpy as np

from ..timing import Timed
from .problems import Array, Operand, Problem


@dataclass
class Contestant(Timed):
    # What the last run gave, in the problem's own layout.
    result: Callable[[], Array]


def blank(operand: Operand, is_aligned: bool) -> Array:
    """At a multiple of 64 bytes, or else wherever NumPy puts it. Its floats are NaN."""
    if not is_aligned:
        array = np.empty(operand.shape, operand.dtype)
    else:
        size = prod(operand.shape) * np.dtype(operand.dtype).itemsize
        block = np.empty(size + 64, np.uint8)
        start = -block.ctypes.data % 64
        array = block[start : start + size].view(operand.dtype).reshape(operand.shape)
    array.view(np.uint8).fill(0xFF)
    return array


def random_inputs(problem: Problem, is_aligned: bool) -> list[Array]:
    generator = np.random.default_rng(0)
    arrays = [blank(operand, is_aligned) for operand in problem.operands()[:-1]]
    for array in arrays:
        if array.dtype == np.uint8:
            array[...] = generator.integers(0, 256, array.shape)
        elif array.dtype == np.int8:
            # Without VNNI, ONNX Runtime saturates pairs of products to 16 bits. These never do.
            array[...] = generator.integers(-64, 65, array.shape)
        else:
            array[...] = generator.uniform(-1, 1, array.shape)
    return arrays


def difference(problem: Problem, actual: Array, expected: Array) -> str | None:
    """Describes the first element that is further off than regrouping a sum explains."""
    if actual.dtype.kind == "f":
        # n terms of magnitude up to 1 may move by 2nε times n. Random errors add up as √n, which
        # is taken for the first n so that a term left out of a long sum still shows.
        n = problem.terms() + 1
        epsilon = float(np.finfo(actual.dtype).eps) / 2
        agrees = np.abs(actual - expected) <= 2 * n**0.5 * epsilon * n
    else:
        agrees = actual == expected
    if agrees.all():
        return None
    place = tuple(map(int, np.unravel_index(agrees.argmin(), agrees.shape)))
    return f"gives {actual[place]} at {place}, where the library gives {expected[place]}"
