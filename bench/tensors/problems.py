"""What is computed, whoever computes it. Shapes are in NumPy's order, with channels first."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class Operand:
    name: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    # Weights, which a contestant may prepare once.
    is_constant: bool = False


@dataclass(frozen=True)
class Product:
    """A sum over `k`. The axes are as for einsum: ("ki", "kj", "ij") is A transposed times B."""

    axes: tuple[str, str, str]
    sizes: Mapping[str, int]
    dtype: str = "float32"
    # Whether the output is itself the sum, and not a copy of it.
    in_place: bool = False

    def operands(self) -> list[Operand]:
        return [
            Operand(name, tuple(self.sizes[axis] for axis in axes), self.dtype)
            for name, axes in zip(("a", "b", "out"), self.axes, strict=True)
        ]

    def terms(self) -> int:
        return self.sizes["k"]


@dataclass(frozen=True)
class QuantisedProduct:
    """u8 by i8 into i32, which is scaled, rounded to even, offset and saturated to u8."""

    m: int
    n: int
    k: int
    scale: float = 2**-12
    zero_point: int = 128

    def operands(self) -> list[Operand]:
        return [
            Operand("a", (self.m, self.k), "uint8"),
            Operand("b", (self.k, self.n), "int8", is_constant=True),
            Operand("out", (self.m, self.n), "uint8"),
        ]

    def terms(self) -> int:
        return self.k


@dataclass(frozen=True)
class Window:
    """Slides alike along each of the `rank` axes of an input that is `size` long in each."""

    size: int
    taps: int
    stride: int = 1
    padding: int = 0
    dilation: int = 1
    rank: int = 2

    def input_shape(self, channels: int) -> tuple[int, ...]:
        return (1, channels, *[self.size] * self.rank)

    def output_shape(self, channels: int) -> tuple[int, ...]:
        span = (self.taps - 1) * self.dilation + 1
        size = (self.size + 2 * self.padding - span) // self.stride + 1
        return (1, channels, *[size] * self.rank)

    def shape(self) -> list[int]:
        return [self.taps] * self.rank


@dataclass(frozen=True)
class Convolution:
    """With zero padding, bias and ReLU."""

    window: Window
    channels_in: int
    channels_out: int
    groups: int = 1

    def operands(self) -> list[Operand]:
        weights = (self.channels_out, self.channels_in // self.groups, *self.window.shape())
        return [
            Operand("image", self.window.input_shape(self.channels_in)),
            Operand("weights", weights, is_constant=True),
            Operand("bias", (self.channels_out,), is_constant=True),
            Operand("out", self.window.output_shape(self.channels_out)),
        ]

    def terms(self) -> int:
        return self.channels_in // self.groups * prod(self.window.shape())

    def is_depthwise(self) -> bool:
        return self.groups == self.channels_in == self.channels_out


@dataclass(frozen=True)
class Pooling:
    """The padding never wins a maximum, and counts as zeros in an average."""

    kind: Literal["max", "average"]
    window: Window
    channels: int

    def operands(self) -> list[Operand]:
        return [
            Operand("image", self.window.input_shape(self.channels)),
            Operand("out", self.window.output_shape(self.channels)),
        ]

    def terms(self) -> int:
        return prod(self.window.shape())


# `operands` gives the inputs and then the output; `terms`, how many make one element of the output.
Problem: TypeAlias = Product | QuantisedProduct | Convolution | Pooling


def total_terms(problem: Problem) -> int:
    return problem.terms() * prod(problem.operands()[-1].shape)


def operations(problem: Problem) -> int:
    return total_terms(problem) * (1 if isinstance(problem, Pooling) else 2)
