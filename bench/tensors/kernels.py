"""Each problem as a plain sum, for a module `hl` that is either tilewright or halide."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from .problems import Convolution, Operand, Pooling, Problem, Product, QuantisedProduct, Window


@dataclass(frozen=True)
class Kernel:
    name: str
    family: str
    problem: Problem
    # NHWC with weights HWIO, in place of NCHW with weights OIHW.
    channels_last: bool = False

    def axis_order(self, operand: Operand) -> list[int]:
        """The transposition that takes one of the problem's operands to this kernel's layout."""
        axes = list(range(len(operand.shape)))
        if not self.channels_last or operand.name == "bias":
            return axes
        return [*axes[2:], 1, 0] if operand.name == "weights" else [0, *axes[2:], 1]

    def operands(self) -> list[Operand]:
        return [
            replace(operand, shape=tuple(operand.shape[axis] for axis in self.axis_order(operand)))
            for operand in self.problem.operands()
        ]


def _type(hl: Any, dtype: str) -> Any:
    types = {"float32": hl.Float(32), "float64": hl.Float(64), "uint8": hl.UInt(8)}
    return (types | {"int8": hl.Int(8)})[dtype]


def _product(hl: Any, problem: Product, a: Any, b: Any) -> Any:
    a_axes, b_axes, out_axes = (axes[::-1] for axes in problem.axes)
    r = hl.RDom([(0, a.dim(a_axes.index("k")).extent())], "r")
    variables = {axis: hl.Var("n" if axis == "b" else axis) for axis in out_axes} | {"k": r.x}

    def at(axes: str) -> tuple[Any, ...]:
        return tuple(variables[axis] for axis in axes)

    total = hl.Func("out" if problem.in_place else "total")
    total[at(out_axes)] = hl.cast(a.type(), 0)
    total[at(out_axes)] += a[at(a_axes)] * b[at(b_axes)]
    if problem.in_place:
        return total
    # Halide can keep a tile of sums in registers only if another stage is the output.
    out = hl.Func("out")
    out[at(out_axes)] = total[at(out_axes)]
    return out


def _quantised_product(hl: Any, problem: QuantisedProduct, a: Any, b: Any) -> Any:
    i, j, r = hl.Var("i"), hl.Var("j"), hl.RDom([(0, a.width())], "r")
    total, out = hl.Func("total"), hl.Func("out")
    total[j, i] = 0
    total[j, i] += hl.cast(hl.Int(32), a[r.x, i]) * hl.cast(hl.Int(32), b[j, r.x])
    scaled = hl.cast(hl.Int(32), hl.round(hl.cast(hl.Float(32), total[j, i]) * problem.scale))
    out[j, i] = hl.cast(hl.UInt(8), hl.clamp(scaled + problem.zero_point, 0, 255))
    return out


class _Sliding:
    """The variables of a window over images in one layout. Coordinates go innermost first."""

    def __init__(self, hl: Any, window: Window, channels_last: bool) -> None:
        self.hl, self.window, self.channels_last = hl, window, channels_last
        self.c, self.n = hl.Var("c"), hl.Var("n")
        self.place = [hl.Var(name) for name in "xyz"[: window.rank]]
        self.here = (*self.ordered(self.c, self.place), self.n)

    def ordered(self, channel: Any, place: Sequence[Any]) -> list[Any]:
        return [channel, *place] if self.channels_last else [*place, channel]

    def taps(self) -> list[Any]:
        r = self.hl.RDom([(0, taps) for taps in self.window.shape()], "r")
        return [r[axis] for axis in range(self.window.rank)]

    def channel_and_taps(self, channels: int) -> tuple[Any, list[Any]]:
        extents = self.ordered(channels, self.window.shape())
        r = self.hl.RDom([(0, extent) for extent in extents], "r")
        axes = [r[axis] for axis in range(len(extents))]
        return axes.pop(0 if self.channels_last else -1), axes

    def read(self, image: Any, exterior: Any, channel: Any, taps: Sequence[Any]) -> Any:
        hl, window = self.hl, self.window
        place = [
            x * window.stride + tap * window.dilation - window.padding
            for x, tap in zip(self.place, taps, strict=True)
        ]
        if window.padding:
            sides = [image.dim(self.channels_last + axis) for axis in range(window.rank)]
            whole = (hl.Expr(), hl.Expr())
            bounds = self.ordered(whole, [(side.min(), side.extent()) for side in sides])
            image = hl.BoundaryConditions.constant_exterior(image, exterior, [*bounds, whole])
        return image[(*self.ordered(channel, place), self.n)]


def _convolution(at: _Sliding, problem: Convolution, image: Any, weights: Any, bias: Any) -> Any:
    hl, c = at.hl, at.c
    group_in = problem.channels_in // problem.groups
    group_out = problem.channels_out // problem.groups
    if problem.is_depthwise():
        channel, within, taps = c, 0, at.taps()
    else:
        within, taps = at.channel_and_taps(group_in)
        channel = within if problem.groups == 1 else c // group_out * group_in + within
    weight = weights[(c, within, *taps) if at.channels_last else (*taps, within, c)]

    total, out = hl.Func("total"), hl.Func("out")
    total[at.here] = hl.f32(0)
    total[at.here] += at.read(image, hl.f32(0), channel, taps) * weight
    out[at.here] = hl.max(total[at.here] + bias[c], hl.f32(0))
    return out


def _pooling(at: _Sliding, problem: Pooling, image: Any) -> Any:
    hl = at.hl
    out = hl.Func("out")
    if problem.kind == "max":
        out[at.here] = hl.maximum(at.read(image, hl.Float(32).min(), at.c, at.taps()))
    else:
        out[at.here] = hl.sum(at.read(image, hl.f32(0), at.c, at.taps())) / problem.terms()
    return out


def define(hl: Any, kernel: Kernel) -> tuple[list[Any], Any]:
    """The ImageParams and the output Func, with no directives and no estimates."""
    inputs = [
        hl.ImageParam(_type(hl, operand.dtype), len(operand.shape), operand.name)
        for operand in kernel.operands()[:-1]
    ]
    problem = kernel.problem
    if isinstance(problem, Product):
        return inputs, _product(hl, problem, *inputs)
    if isinstance(problem, QuantisedProduct):
        return inputs, _quantised_product(hl, problem, *inputs)
    sliding = _Sliding(hl, problem.window, kernel.channels_last)
    if isinstance(problem, Convolution):
        return inputs, _convolution(sliding, problem, *inputs)
    return inputs, _pooling(sliding, problem, *inputs)


def set_estimates(kernel: Kernel, inputs: Sequence[Any], out: Any) -> None:
    for array, operand in zip([*inputs, out], kernel.operands(), strict=True):
        array.set_estimates([(0, extent) for extent in reversed(operand.shape)])


def mark_constants(kernel: Kernel, inputs: Sequence[Any]) -> None:
    """For Tilewright alone: Halide has no constant inputs."""
    for image, operand in zip(inputs, kernel.operands()[:-1], strict=True):
        if operand.is_constant:
            image.set_constant()
