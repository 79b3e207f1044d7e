"""Funcs: their definitions, and where they are computed and stored."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, cast

from . import _core
from ._buffer import Buffer
from ._core import MemoryType
from ._errors import compile_error, warn_ignored
from ._expr import (
    Expr,
    ExprLike,
    RangeLike,
    RVar,
    Symbolic,
    Type,
    Var,
    VarOrRVar,
    listed,
    native,
    operand,
    region,
)
from ._inputs import ImageParam, OutputImageParam
from ._pipeline import Path, Runnable
from ._stage import LoopDirectives, LoopLevel, Stage, level_at

# One value, or the components of a tuple.
Values: TypeAlias = "ExprLike | Sequence[ExprLike]"


def components(values: Values) -> list[ExprLike]:
    return list(values) if isinstance(values, FuncRef) else listed(values)


def _exprs(handles: Iterable[_core.Expr]) -> tuple[Expr, ...]:
    return tuple(map(Expr, handles))


@dataclass
class _Compound:
    """The right-hand side of `+=` and its kin, where `f[x] + values` would have no meaning."""

    sign: str
    values: Values


def _in_place(
    sign: str, operator: Callable[[Symbolic, Any], Expr]
) -> Callable[[FuncRef, Values], Any]:
    # Python ends `f[x] += v` with `f[x] = ...`, but `read += v` must define nothing.
    def apply(self: FuncRef, values: Values) -> Any:
        if self._func.defined() and len(self) == 1:
            return operator(self, values)
        return _Compound(sign, values)

    return apply


class FuncRef(Symbolic):
    """`f[x, y]`: a read of `f`. That of a tuple can be indexed and unpacked."""

    def __init__(self, func: Func, position: Values) -> None:
        self._func = func
        self._handle = func._handle.at([operand(each) for each in listed(position)])

    def _native(self) -> _core.Expr:
        return self._handle.read()

    def size(self) -> int:
        return self._func.outputs()

    __len__ = size

    def __iter__(self) -> Iterator[Expr]:
        return map(Expr, self._handle.read_all())

    def __getitem__(self, component: int) -> Expr:
        return list(self)[component]

    def __setitem__(self, component: int, value: ExprLike) -> None:
        """An update that leaves the other components as they are."""
        self._handle.assign_component(component, operand(value))

    __iadd__ = _in_place("+", Symbolic.__add__)
    __isub__ = _in_place("-", Symbolic.__sub__)
    __imul__ = _in_place("*", Symbolic.__mul__)
    __itruediv__ = _in_place("/", Symbolic.__truediv__)


def _axis(var: Var) -> _core.Var:
    if not isinstance(var, Var):
        raise TypeError(_core.place(f"an axis is named by a Var, not by {var!r}"))
    return var._handle


class Func(Runnable, LoopDirectives):
    """A stage of a pipeline: a value at every coordinate, and any updates of it.

    `Func([name])` and `Func(types, dimensions, name)` are defined by `f[x, y] = value`.
    `Func(expr)`, `Func(buffer)` and `Func(image_param)` have that value already.
    """

    _handle: _core.Func
    __iter__ = None

    def __init__(
        self,
        source: str
        | Type
        | Sequence[Type]
        | ExprLike
        | Buffer
        | ImageParam
        | Func
        | _core.Func = "",
        /,
        dimensions: int = -1,
        name: str = "",
    ) -> None:
        if isinstance(source, str):
            self._handle = _core.Func([], dimensions, source or name)
        elif isinstance(source, Type):
            self._handle = _core.Func([source], dimensions, name)
        elif isinstance(source, Sequence):
            self._handle = _core.Func(cast(Sequence[Type], source), dimensions, name)
        elif isinstance(source, Func):
            self._handle = source._handle
        elif isinstance(source, ImageParam):
            self._handle = source._handle.func()
        elif isinstance(source, _core.Func):
            self._handle = source
        elif isinstance(source, Buffer):
            self._handle = _core.Func(source)
        else:
            self._handle = _core.Func(native(source))

    def __getitem__(self, position: Values) -> FuncRef:
        return FuncRef(self, position)

    def __setitem__(self, position: Values, values: Values | _Compound) -> None:
        """The first assignment defines the Func everywhere. Later ones are updates."""
        given = values if isinstance(values, _Compound) else _Compound("", values)
        operands = [operand(each) for each in components(given.values)]
        self[position]._handle.assign(given.sign, operands)

    def __repr__(self) -> str:
        return f"<tilewright.Func '{self.name()}'>"

    def name(self) -> str:
        return self._handle.name()

    def set_name(self, name: str) -> Self:
        self._handle.set_name(name)
        return self

    def defined(self) -> bool:
        return self._handle.defined()

    def same_as(self, other: Func) -> bool:
        return self._handle.same_as(other._handle)

    def is_extern(self) -> bool:
        return False

    def type(self) -> Type:
        return Type._of(self._handle.type())

    def types(self) -> list[Type]:
        return [Type._of(each) for each in self._handle.types()]

    def outputs(self) -> int:
        return len(self._handle.types())

    def dimensions(self) -> int:
        return self._handle.dimensions()

    def args(self) -> list[Var]:
        return [Var(axis.name()) for axis in self._handle.args()]

    def values(self) -> tuple[Expr, ...]:
        return _exprs(self._handle.values())

    def value(self) -> Expr:
        return Expr(self._handle.value())

    def num_update_definitions(self) -> int:
        return self._handle.updates()

    def has_update_definition(self) -> bool:
        return self._handle.updates() > 0

    def update_args(self, idx: int = 0) -> list[Expr]:
        return list(_exprs(self._handle.update_args(idx)))

    def update_values(self, idx: int = 0) -> tuple[Expr, ...]:
        return _exprs(self._handle.update_values(idx))

    def update_value(self, idx: int = 0) -> Expr:
        return Expr(self._handle.update_value(idx))

    def rvars(self, idx: int = 0) -> list[RVar]:
        return [RVar(loop) for loop in self._handle.rvars(idx)]

    def output_buffers(self) -> list[OutputImageParam]:
        return [OutputImageParam(each) for each in self._handle.output_buffers()]

    def output_buffer(self) -> OutputImageParam:
        """The buffers of a tuple share their constraints."""
        return self.output_buffers()[0]

    def set_estimate(self, var: Var, min: ExprLike, extent: ExprLike) -> Self:
        self._handle.set_estimate(_axis(var), operand(min), operand(extent))
        return self

    def set_estimates(self, estimates: Iterable[RangeLike]) -> Self:
        self._handle.set_estimates(region(estimates))
        return self

    def bound(self, var: Var, min: ExprLike, extent: ExprLike) -> Self:
        self._handle.bound(_axis(var), operand(min), operand(extent))
        return self

    # Directives. A place is a Func and one of its loops, or a LoopLevel.

    def _stage(self) -> _core.Stage:
        return self._handle.pure()

    def autoschedule(self, machine: Path = "") -> Self:
        """`Pipeline.autoschedule`, for each pipeline that this is a part of."""
        self._handle.autoschedule(os.fspath(machine))
        return self

    def update(self, idx: int = 0) -> Stage:
        return Stage(self._handle.update(idx))

    def compute_at(self, f: Func | LoopLevel, var: VarOrRVar | None = None) -> Self:
        self._handle.compute_at(level_at(f, var))
        return self

    def store_at(self, f: Func | LoopLevel, var: VarOrRVar | None = None) -> Self:
        self._handle.store_at(level_at(f, var))
        return self

    def hoist_storage(self, f: Func | LoopLevel, var: VarOrRVar | None = None) -> Self:
        self._handle.hoist_storage(level_at(f, var))
        return self

    def compute_root(self) -> Self:
        return self.compute_at(LoopLevel.root())

    def compute_inline(self) -> Self:
        return self.compute_at(LoopLevel.inlined())

    def store_root(self) -> Self:
        return self.store_at(LoopLevel.root())

    def hoist_storage_root(self) -> Self:
        return self.hoist_storage(LoopLevel.root())

    def store_in(self, memory_type: MemoryType) -> Self:
        self._handle.store_in(memory_type)
        return self

    def reorder_storage(self, *dims: Var | Sequence[Var]) -> Self:
        self._handle.reorder_storage([_axis(dim) for group in dims for dim in listed(group)])
        return self

    def fold_storage(self, dim: Var, extent: ExprLike, fold_forward: bool = True) -> Self:
        self._handle.fold_storage(_axis(dim), operand(extent), fold_forward)
        return self

    def align_storage(self, dim: Var, alignment: ExprLike) -> Self:
        self._handle.align_storage(_axis(dim), operand(alignment))
        return self

    def bound_storage(self, dim: Var, extent: ExprLike) -> Self:
        self._handle.bound_storage(_axis(dim), operand(extent))
        return self

    def bound_extent(self, var: Var, extent: ExprLike) -> Self:
        self._handle.bound_extent(_axis(var), operand(extent))
        return self

    def align_bounds(self, var: Var, modulus: ExprLike, remainder: ExprLike = 0) -> Self:
        self._handle.align_bounds(_axis(var), operand(modulus), operand(remainder))
        return self

    def align_extent(self, var: Var, modulus: ExprLike) -> Self:
        self._handle.align_extent(_axis(var), operand(modulus))
        return self

    def stream_stores(self) -> Self:
        self._handle.stream_stores()
        return self

    def tile_time(self, steps: int) -> Self:
        """Of the step of an `iterate`: a chain of this many steps, for `autoschedule` to fuse."""
        self._handle.tile_time(steps)
        return self

    def in_(self, f: Func | Sequence[Func] = ()) -> Func:
        """A copy that `f` reads in place of this Func, or by default that all readers do."""
        return Func(self._handle.in_([reader._handle for reader in listed(f)]))

    def clone_in(self, f: Func | Sequence[Func]) -> Func:
        return Func(self._handle.clone_in([reader._handle for reader in listed(f)]))

    def add_trace_tag(self, trace_tag: str) -> Self:
        """A label for tools that Tilewright lacks."""
        return self

    def define_extern(self, *args: object, **keywords: object) -> None:
        raise compile_error(
            "Tilewright does not support `define_extern`\n"
            "  call the function between two pipelines, and pass its result as an ImageParam"
        )

    def trace_loads(self) -> Self:
        warn_ignored("trace_loads")
        return self

    def trace_stores(self) -> Self:
        warn_ignored("trace_stores")
        return self

    def trace_realizations(self) -> Self:
        warn_ignored("trace_realizations")
        return self

    def async_(self) -> Self:
        warn_ignored("async_")
        return self

    def memoize(self) -> Self:
        warn_ignored("memoize")
        return self

    def ring_buffer(self, extent: ExprLike) -> Self:
        warn_ignored("ring_buffer")
        return self


def funcs(names: str) -> tuple[Func, ...]:
    """`f, g = funcs("f g")`"""
    return tuple(map(Func, names.split()))
