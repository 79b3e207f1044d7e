"""Types, expressions and variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, SupportsFloat, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._core import TypeCode
from ._errors import compile_error, warn

T = TypeVar("T")
Number: TypeAlias = SupportsFloat
ExprLike: TypeAlias = "Symbolic | Number"
RangeLike: TypeAlias = "Range | Sequence[ExprLike | None]"


class Type(_core.Type):
    """A kind of number and its width."""

    @staticmethod
    def _of(native: _core.Type) -> Type:
        return Type(native.code(), native.bits(), native.lanes())

    def with_code(self, code: TypeCode) -> Type:
        return Type(code, self.bits(), self.lanes())

    def with_bits(self, bits: int) -> Type:
        return Type(self.code(), bits, self.lanes())

    def with_lanes(self, lanes: int) -> Type:
        return Type(self.code(), self.bits(), lanes)

    def element_of(self) -> Type:
        return self.with_lanes(1)

    def min(self) -> Expr:
        return Expr(self._min())

    def max(self) -> Expr:
        return Expr(self._max())

    def is_min(self, value: int) -> bool:
        return not self.is_float() and value == -(self.is_int() << self.bits() - 1)

    def is_max(self, value: int) -> bool:
        return not self.is_float() and value == 2 ** (self.bits() - self.is_int()) - 1

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _core.Type) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        return Type, (self.code(), self.bits(), self.lanes())

    def __repr__(self) -> str:
        return f"<tilewright.Type {self}>"


def Int(bits: int, lanes: int = 1) -> Type:
    return Type(TypeCode.Int, bits, lanes)


def UInt(bits: int, lanes: int = 1) -> Type:
    return Type(TypeCode.UInt, bits, lanes)


def Float(bits: int, lanes: int = 1) -> Type:
    return Type(TypeCode.Float, bits, lanes)


def BFloat(bits: int, lanes: int = 1) -> Type:
    return Type(TypeCode.BFloat, bits, lanes)


def Bool(lanes: int = 1) -> Type:
    return UInt(1, lanes)


def Handle(lanes: int = 1) -> Type:
    return Type(TypeCode.Handle, 64, lanes)


_INTEGERS = (int, np.integer)
_FLOATS = (float, np.floating)
_NUMBERS = (*_INTEGERS, *_FLOATS, np.bool_)


def native(value: object, float_bits: int = 32) -> _core.Expr:
    """The library's expression. An int is the first of int32, int64 and uint64 that holds it."""
    if isinstance(value, Symbolic):
        return value._native()
    if isinstance(value, _core.Expr):
        return value
    if isinstance(value, bool | np.bool_):
        type = Bool()
    elif isinstance(value, _INTEGERS):
        type = Int(32) if -(2**31) <= value < 2**31 else Int(64) if value < 2**63 else UInt(64)
    elif isinstance(value, _FLOATS):
        type = Float(float_bits)
    else:
        kind = value.__class__.__name__
        raise TypeError(_core.place(f"expected an Expr or a number, but got a {kind}"))
    return _core.constant(type, value, "a constant")


def optional(value: ExprLike | None) -> _core.Expr:
    return _core.Expr() if value is None else native(value)


def operand(value: object) -> _core.Expr | int:
    """Like `native`, except that an int is left to take the type of the other operand."""
    if isinstance(value, _INTEGERS) and not isinstance(value, bool) and -(2**31) <= value < 2**31:
        return int(value)
    return native(value)


def call(name: str, *args: object) -> Expr:
    return Expr(_core.call(name, [operand(arg) for arg in args]))


def message(parts: Iterable[ExprLike | str]) -> list[_core.MessagePart]:
    return [
        _core.MessagePart(part) if isinstance(part, str) else _core.MessagePart(native(part))
        for part in parts
    ]


def listed(items: T | Sequence[T]) -> list[T]:
    """One item, or a list or tuple of them."""
    return list(items) if isinstance(items, list | tuple) else [items]  # type: ignore[list-item]


def _beside(sign: str, other: object, expr: _core.Expr) -> object:
    """What `other` is as the operand of `sign` whose partner is `expr`."""
    if isinstance(other, Symbolic):
        return other
    type = expr.type()
    if isinstance(other, _FLOATS) and type.is_float() and type.bits() == 64:
        with np.errstate(over="ignore"):
            if float(np.float32(other)) != other and other == other:
                warn(f"{other} is rounded to float32; write f64({other})", RuntimeWarning)
    elif isinstance(other, bool) and not type.is_bool():
        return int(other)
    elif isinstance(other, _INTEGERS) and other >= 2**31 and sign in ("&", "|", "^"):
        return _core.constant(type, other, "the mask")
    return other


def _floor_divide(a: object, b: object) -> Expr:
    quotient = call("/", a, b)
    return call("floor", quotient) if quotient.type().is_float() else quotient


def _operator(sign: str, reflected: bool = False) -> Callable[[Symbolic, Any], Expr]:
    def apply(self: Symbolic, other: Any) -> Expr:
        if not isinstance(other, (Symbolic, *_NUMBERS)):
            return NotImplemented  # type: ignore[no-any-return]
        mine = self._native()
        theirs = _beside(sign, other, mine)
        a, b = (theirs, mine) if reflected else (mine, theirs)
        return _floor_divide(a, b) if sign == "//" else call(sign, a, b)

    return apply


class Symbolic:
    """All that can stand in an expression."""

    # With this, a NumPy scalar on the left leaves the operator to us.
    __array_ufunc__ = None

    def _native(self) -> _core.Expr:
        raise NotImplementedError

    def type(self) -> Type:
        return Type._of(self._native().type())

    def logical_not(self) -> Expr:
        return call("!", self)

    def __neg__(self) -> Expr:
        return call("-", self)

    def __pos__(self) -> Expr:
        return Expr(self)

    def __invert__(self) -> Expr:
        return call("~", self)

    def __abs__(self) -> Expr:
        return call("abs", self)

    def __bool__(self) -> bool:
        raise ValueError(
            _core.place(
                f"`{self._native()}` has no value until the pipeline runs, so it cannot be "
                "converted to a bool\n  for and, or, not, if, min and max write &, |, ~, select(), "
                "and this package's min() and max()"
            )
        )

    __add__, __radd__ = _operator("+"), _operator("+", True)
    __sub__, __rsub__ = _operator("-"), _operator("-", True)
    __mul__, __rmul__ = _operator("*"), _operator("*", True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", True)
    __mod__, __rmod__ = _operator("%"), _operator("%", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __lshift__, __rlshift__ = _operator("<<"), _operator("<<", True)
    __rshift__, __rrshift__ = _operator(">>"), _operator(">>", True)
    __and__, __rand__ = _operator("&"), _operator("&", True)
    __or__, __ror__ = _operator("|"), _operator("|", True)
    __xor__, __rxor__ = _operator("^"), _operator("^", True)
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")
    __eq__, __ne__ = _operator("=="), _operator("!=")  # type: ignore[assignment]
    __hash__ = object.__hash__


class Expr(Symbolic):
    """An immutable, typed expression. It keeps alive all that it reads."""

    def __init__(self, value: ExprLike | _core.Expr | None = None) -> None:
        self._handle = _core.Expr() if value is None else native(value)

    def _native(self) -> _core.Expr:
        return self._handle

    def defined(self) -> bool:
        return self._handle.defined()

    def same_as(self, other: ExprLike) -> bool:
        return self._handle.same_as(native(other))

    def __repr__(self) -> str:
        if not self.defined():
            return "<undefined tilewright.Expr>"
        return f"<tilewright.Expr of type {self.type()}: {self._handle}>"


class VarOrRVar(Symbolic):
    """The name of a loop."""

    def _loop(self) -> _core.Loop:
        raise NotImplementedError

    def _native(self) -> _core.Expr:
        return self._loop().expr()

    def name(self) -> str:
        return self._loop().name()

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return self.name()

    def __repr__(self) -> str:
        return f"<tilewright.{self.__class__.__name__} '{self}'>"


class Var(VarOrRVar):
    """An int32 coordinate of a Func. Vars with one name are the same Var."""

    def __init__(self, name: str = "") -> None:
        self._handle = _core.Var(name) if name else _core.Var()

    def _loop(self) -> _core.Loop:
        return _core.Loop(self._handle.name(), False)

    @staticmethod
    def implicit(n: int) -> Var:
        return Var(f"_{n}")

    @staticmethod
    def outermost() -> Var:
        return Var(_core.Var.outermost().name())

    def same_as(self, other: Var) -> bool:
        return self.name() == other.name()

    def implicit_index(self) -> int:
        return self._handle.implicit_index()

    def is_implicit(self) -> bool:
        return self.implicit_index() >= 0

    def is_placeholder(self) -> bool:
        return self.name() == "_"


class RVar(VarOrRVar):
    """A variable of an RDom, or a loop that a directive makes from one."""

    def __init__(self, name: str | VarOrRVar | _core.Loop = "") -> None:
        if isinstance(name, str):
            name = _core.Loop(name or f"r{Var()}", True)
        self._handle = name._loop() if isinstance(name, VarOrRVar) else name

    def _loop(self) -> _core.Loop:
        return self._handle

    def min(self) -> Expr:
        return Expr(self._handle.range()[0])

    def extent(self) -> Expr:
        return Expr(self._handle.range()[1])


class Range:
    """The coordinates from `min` to `min + extent - 1`."""

    def __init__(self, min: ExprLike | None = None, extent: ExprLike | None = None) -> None:
        self.min, self.extent = Expr(min), Expr(extent)


def region(ranges: Iterable[RangeLike]) -> list[tuple[_core.Expr, _core.Expr]]:
    def pair(each: RangeLike) -> tuple[_core.Expr, _core.Expr]:
        ends = (each.min, each.extent) if isinstance(each, Range) else each
        if not isinstance(ends, Sequence) or len(ends) != 2:
            raise compile_error("a region is a list of pairs: [(min, extent), ...]")
        return optional(ends[0]), optional(ends[1])

    return [pair(each) for each in ranges]


class RDom(VarOrRVar):
    """The points over which an update runs, `x` fastest: a region, or a buffer's elements."""

    def __init__(self, ranges: Any = None, name: str = "") -> None:
        if hasattr(ranges, "dim"):
            dims = [ranges.dim(d) for d in range(ranges.dimensions())]
            ranges = [(dim.min(), dim.extent()) for dim in dims]
        elif isinstance(ranges, (Symbolic, *_NUMBERS)):
            raise compile_error("an RDom takes a list of pairs: RDom([(min, extent), ...])")
        self._handle = _core.RDom() if ranges is None else _core.RDom(region(ranges), name)

    def _loop(self) -> _core.Loop:
        return self._handle.only()

    def defined(self) -> bool:
        return self._handle.defined()

    def same_as(self, other: RDom) -> bool:
        return self._handle.same_as(other._handle)

    def dimensions(self) -> int:
        return self._handle.dimensions()

    def where(self, predicate: ExprLike) -> None:
        """Leaves out the points where `predicate` fails, in the definitions still to come."""
        self._handle.where(operand(predicate))

    def __getitem__(self, d: int) -> RVar:
        return RVar(self._handle.at(d))

    def __iter__(self) -> Iterator[RVar]:
        return (self[d] for d in range(self.dimensions()))

    def __str__(self) -> str:
        return ", ".join(map(str, self)) if self.defined() else "undefined"

    @property
    def x(self) -> RVar:
        return self[0]

    @property
    def y(self) -> RVar:
        return self[1]

    @property
    def z(self) -> RVar:
        return self[2]

    @property
    def w(self) -> RVar:
        return self[3]
