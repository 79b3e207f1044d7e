"""Well-conditioned arguments for the kernels, and the comparison of what they leave."""

import ctypes
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ..tensors.problems import Array
from .suite import Kernel, Parameter, Sizes

# Bytes on each side of an array, which must not change.
_MARGIN = 256
_CANARY = 0xA5
# As a share of an array's largest element. Regrouping a sum moves it by far less, and a lost term
# or step by far more.
_TOLERANCES = {"float64": 1e-10, "float32": 1e-4}


def _random(parameter: Parameter, sizes: Sizes, generator: np.random.Generator) -> Array:
    shape = [sizes[name] for name in parameter.extents]
    if parameter.dtype in _TOLERANCES:
        return generator.uniform(-1, 1, shape).astype(parameter.dtype)
    return generator.integers(1, 10_000, shape).astype(parameter.dtype)


def _condition(kernel: Kernel, arrays: Mapping[str, Array]) -> None:
    match kernel.name:
        case "cholesky" | "lu" | "ludcmp" | "trisolv":
            # A dominant diagonal needs no pivots, and makes a symmetric matrix positive definite.
            matrix = arrays["L" if kernel.name == "trisolv" else "A"]
            matrix[np.diag_indices_from(matrix)] += len(matrix) + 1
        case "gramschmidt":
            matrix = arrays["A"]
            matrix += 3 * len(matrix) ** 0.5 * np.eye(*matrix.shape)
        case "durbin":
            arrays["r"][...] *= 0.4 / len(arrays["r"])
        case "nussinov":
            arrays["strand"][...] &= 3
            arrays["most"][...] = 0


def _scalar(parameter: Parameter, sizes: Sizes) -> object:
    if parameter.name in sizes:
        return ctypes.c_int(sizes[parameter.name])
    value = (
        sizes["n"] if parameter.name == "count" else {"alpha": 0.75, "beta": 1.2}[parameter.name]
    )
    return ctypes.c_float(value) if parameter.dtype == "float32" else ctypes.c_double(value)


class Arguments:
    """The arguments of one call. All contestants run on the same memory, aligned to 64 bytes."""

    def __init__(self, kernel: Kernel, sizes: Sizes) -> None:
        generator, parameters = np.random.default_rng(0), kernel.parameters()
        self._function = kernel.function
        self._initial = {p.name: _random(p, sizes, generator) for p in parameters if p.extents}
        _condition(kernel, self._initial)
        self._margins: dict[str, list[Array]] = {}
        self.arrays = {name: self._guarded(name, array) for name, array in self._initial.items()}
        self._values = [
            ctypes.c_void_p(self.arrays[p.name].ctypes.data) if p.extents else _scalar(p, sizes)
            for p in parameters
        ]
        self.restore()

    def _guarded(self, name: str, like: Array) -> Array:
        block = np.full(like.nbytes + 2 * _MARGIN + 64, _CANARY, np.uint8)
        start = _MARGIN + -block.ctypes.data % 64
        self._margins[name] = [block[:start], block[start + like.nbytes :]]
        return block[start : start + like.nbytes].view(like.dtype).reshape(like.shape)

    def restore(self) -> None:
        for name, array in self.arrays.items():
            array[...] = self._initial[name]
            for margin in self._margins[name]:
                margin.fill(_CANARY)

    def bound_to(self, library: ctypes.CDLL) -> Callable[[], object]:
        return partial(library[self._function], *self._values)

    def snapshot(self) -> dict[str, Array]:
        return {name: array.copy() for name, array in self.arrays.items()}

    def difference(self, expected: Mapping[str, Array]) -> str | None:
        """Describes the first thing that is not as the original left it."""
        for name, actual in self.arrays.items():
            if any((margin != _CANARY).any() for margin in self._margins[name]):
                return f"writes outside {name}"
            wanted = expected[name]
            agrees = actual == wanted
            if tolerance := _TOLERANCES.get(actual.dtype.name):
                agrees |= np.abs(actual - wanted) <= tolerance * np.abs(wanted).max()
            if not agrees.all():
                place = tuple(map(int, np.unravel_index(agrees.argmin(), agrees.shape)))
                element = name + "".join(f"[{index}]" for index in place)
                return f"gives {element} = {actual[place]}, not {wanted[place]}"
        return None


def small_difference(kernel: Kernel, original: ctypes.CDLL, other: ctypes.CDLL) -> str | None:
    for sizes in kernel.small_sizes():
        arguments = Arguments(kernel, sizes)
        arguments.bound_to(original)()
        expected = arguments.snapshot()
        arguments.restore()
        arguments.bound_to(other)()
        if message := arguments.difference(expected):
            return f"at {dict(sizes)}, {message}"
    return None
