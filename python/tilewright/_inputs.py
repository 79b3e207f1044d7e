"""What a pipeline is given when it runs."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias
from weakref import WeakValueDictionary

from . import _core
from ._buffer import ArrayLike, Buffer
from ._errors import warn_ignored
from ._expr import Expr, ExprLike, Number, RangeLike, Symbolic, Type, listed, operand, region

if TYPE_CHECKING:
    from ._func import Func

ArgumentLike: TypeAlias = "Argument | Param | OutputImageParam | Buffer"


# Oldest first. Pickle ties objects together by their identity, and several may stand for one input.
_handles: WeakValueDictionary[int, ImageParam | Param] = WeakValueDictionary()


def first_handle_to(argument: _core.Argument) -> ImageParam | Param | None:
    """The object that is pickled for an input, if Python holds any."""
    for reference in _handles.valuerefs():
        handle = reference()
        if handle is None or isinstance(handle, ImageParam) and not handle.defined():
            continue
        if argument.same_as(handle._handle.argument()):
            return handle
    return None


def _constraint(value: ExprLike | None) -> _core.Expr | int:
    return _core.Expr() if value is None else operand(value)


class Dimension:
    """One dimension of whichever buffer the pipeline runs on."""

    def __init__(self, image: OutputImageParam, d: int) -> None:
        self._image, self._handle = image, image._handle.dim(d)

    def dim(self, dimension: int) -> Dimension:
        return self._image.dim(dimension)

    def min(self) -> Expr:
        return Expr(self._handle.min())

    def max(self) -> Expr:
        return Expr(self._handle.max())

    def extent(self) -> Expr:
        return Expr(self._handle.extent())

    def stride(self) -> Expr:
        return Expr(self._handle.stride())

    # A buffer that differs is refused. `Expr()` or None lifts the constraint.

    def set_min(self, min: ExprLike | None) -> Self:
        self._handle.set_min(_constraint(min))
        return self

    def set_extent(self, extent: ExprLike | None) -> Self:
        self._handle.set_extent(_constraint(extent))
        return self

    def set_stride(self, stride: ExprLike | None) -> Self:
        self._handle.set_stride(_constraint(stride))
        return self

    def set_bounds(self, min: ExprLike | None, extent: ExprLike | None) -> Self:
        return self.set_min(min).set_extent(extent)

    def set_estimate(self, min: ExprLike, extent: ExprLike) -> Self:
        self._handle.set_estimate(operand(min), operand(extent))
        return self


class OutputImageParam:
    """The shape of a buffer that the caller supplies."""

    def __init__(self, handle: _core.OutputImageParam) -> None:
        self._handle = handle

    def defined(self) -> bool:
        return self._handle.defined()

    def name(self) -> str:
        return self._handle.name()

    def type(self) -> Type:
        return Type._of(self._handle.type())

    def dimensions(self) -> int:
        return self._handle.dimensions()

    def dim(self, dimension: int) -> Dimension:
        return Dimension(self, dimension)

    def width(self) -> Expr:
        return self.dim(0).extent()

    def height(self) -> Expr:
        return self.dim(1).extent()

    def channels(self) -> Expr:
        return self.dim(2).extent()

    def left(self) -> Expr:
        return self.dim(0).min()

    def right(self) -> Expr:
        return self.dim(0).max()

    def top(self) -> Expr:
        return self.dim(1).min()

    def bottom(self) -> Expr:
        return self.dim(1).max()

    def set_estimates(self, estimates: Iterable[RangeLike]) -> Self:
        self._handle.set_estimates(region(estimates))
        return self

    def host_alignment(self) -> int:
        return self._handle.host_alignment()

    def set_host_alignment(self, bytes: int) -> Self:
        self._handle.set_host_alignment(bytes)
        return self

    def store_in(self, memory_type: _core.MemoryType) -> Self:
        self._handle.store_in(memory_type)
        return self

    def __repr__(self) -> str:
        if not self.defined():
            return f"<undefined tilewright.{self.__class__.__name__}>"
        shape = f"dims: {self.dimensions()}, type: {self.type()}"
        return f"<tilewright.{self.__class__.__name__} '{self.name()}', {shape}>"


class ImageParam(OutputImageParam):
    """An input whose buffer may change between runs."""

    _handle: _core.ImageParam
    __iter__ = None

    def __init__(self, type: Type | None = None, dimensions: int = -1, name: str = "") -> None:
        self._handle = (
            _core.ImageParam() if type is None else _core.ImageParam(type, dimensions, name)
        )
        _handles[id(self)] = self

    def __reduce__(self) -> tuple[object, ...]:
        if not self.defined():
            return ImageParam, ()
        if (first := first_handle_to(Argument(self))) is not self:
            return copy.copy, (first,)
        buffer = self.get() if self.get().defined() else None
        return ImageParam, (self.type(), self.dimensions(), self.name()), buffer

    def __setstate__(self, buffer: Buffer) -> None:
        self.set(buffer)

    def __copy__(self) -> Self:
        return self

    def set(self, buffer: ArrayLike) -> None:
        self._handle.set(buffer)

    def get(self) -> Buffer:
        return Buffer(self._handle.get())

    def reset(self) -> None:
        self._handle.reset()

    def set_constant(self, is_constant: bool = True) -> Self:
        """Promises that an array stays as it is until the next `set` or `reset`."""
        self._handle.set_constant(is_constant)
        return self

    def is_constant(self) -> bool:
        return self._handle.is_constant()

    def __getitem__(self, position: ExprLike | Sequence[ExprLike]) -> Expr:
        return Expr(self._handle.read([operand(each) for each in listed(position)]))

    def in_(self, readers: Func | Sequence[Func] = ()) -> Func:
        from ._func import Func  # Which imports this module.

        return Func(self._handle.in_([reader._handle for reader in listed(readers)]))

    def trace_loads(self) -> None:
        warn_ignored("trace_loads")


class Param(Symbolic):
    """A scalar that may change between runs: `Param(type[, name][, value])`."""

    def __init__(self, type: Type, name: str | Number = "", value: Number | None = None) -> None:
        if not isinstance(name, str):
            value, name = name, ""
        self._handle = _core.Param(type, name)
        _handles[id(self)] = self
        if value is not None:
            self.set(value)

    def __reduce__(self) -> tuple[object, ...]:
        return Param, (self.type(), self.name(), self.get())

    def __copy__(self) -> Self:
        return self

    def _native(self) -> _core.Expr:
        return self._handle.expr()

    def name(self) -> str:
        return self._handle.name()

    def get(self) -> Any:
        return self._handle.get()

    def set(self, value: Number) -> None:
        self._handle.set(_core.constant(self.type(), value, self.name()))

    def set_estimate(self, value: Number) -> None:
        self._handle.set_estimate(_core.constant(self.type(), value, self.name()))

    def set_min_value(self, value: ExprLike | None) -> None:
        self._handle.set_min_value(_constraint(value))

    def set_max_value(self, value: ExprLike | None) -> None:
        self._handle.set_max_value(_constraint(value))

    def set_range(self, min: ExprLike | None, max: ExprLike | None) -> None:
        self.set_min_value(min)
        self.set_max_value(max)

    def min_value(self) -> Expr:
        return Expr(self._handle.min_value())

    def max_value(self) -> Expr:
        return Expr(self._handle.max_value())

    def __repr__(self) -> str:
        return f"<tilewright.Param '{self.name()}' type {self.type()}>"


class Argument(_core.Argument):
    """One argument of a compiled function."""

    def __init__(self, source: ArgumentLike | _core.Argument) -> None:
        if isinstance(source, Param | OutputImageParam):
            source = source._handle.argument()
        super().__init__(source)

    @property
    def type(self) -> Type:
        return Type._of(self._type)
