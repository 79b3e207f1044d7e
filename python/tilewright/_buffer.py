"""Grids of elements, in new memory or over any array."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeAlias, cast, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import run_error
from ._expr import BFloat, Bool, Expr, ExprLike, Float, Int, Number, Type, UInt, listed, native

P = ParamSpec("P")
# A Buffer, a NumPy array, or anything with `__dlpack__` or the buffer protocol.
ArrayLike: TypeAlias = Any

_TYPES = {np.dtype(str(type)): type for type in [Bool(), Float(16), Float(32), Float(64)]}
_TYPES |= {np.dtype(str(of(bits))): of(bits) for of in (Int, UInt) for bits in (8, 16, 32, 64)}


def unmasked(array: NDArray[Any]) -> NDArray[Any]:
    """What lies under a mask is no data, so a pipeline must not read it."""
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise run_error(
            "the array has masked elements, and a pipeline knows no masks\n"
            "  give them a value with filled()"
        )
    return array


def _as_numpy(source: ArrayLike) -> NDArray[Any]:
    if isinstance(source, np.ndarray):
        return unmasked(source)
    try:
        return (
            np.from_dlpack(source)
            if hasattr(source, "__dlpack__")
            else np.asarray(memoryview(source))
        )
    except (TypeError, ValueError, BufferError, RuntimeError) as error:
        raise run_error(
            f"a {type(source).__name__} cannot be used as an array: {error}\n"
            "  convert it with numpy.asarray()"
        ) from error


def _element_type(dtype: np.dtype[Any]) -> Type:
    if known := _TYPES.get(dtype):
        return known
    if dtype.name == "bfloat16":
        return BFloat(16)
    if not dtype.isnative:
        raise run_error(
            f"the array's byte order, {dtype.str}, is not this machine's\n"
            f"  pass array.astype('{dtype.name}')"
        )
    raise run_error(
        f"an array of {dtype} cannot be used\n  elements are bool, integers or floats up to float64"
    )


def as_buffer(source: ArrayLike) -> Buffer:
    return source if isinstance(source, Buffer) else Buffer(source)


def _placed_buffer(array: NDArray[Any], order: list[int], name: str, mins: list[int]) -> Buffer:
    buffer = Buffer(array.transpose(np.argsort(order)), name)
    buffer.translate(mins)
    return buffer


def _on_a_view(
    change: Callable[Concatenate[Buffer, P], None],
) -> Callable[Concatenate[Buffer, P], Buffer]:
    """The method that leaves a buffer as it is, and changes a new view of its elements."""

    def changed(buffer: Buffer, /, *args: P.args, **keywords: P.kwargs) -> Buffer:
        view = Buffer(buffer._view())
        change(view, *args, **keywords)
        return view

    return changed


class Buffer(_core.Buffer):
    """A grid of elements, whose dimension 0 is NumPy's last axis.

    `Buffer(type, sizes)` allocates zeros. `Buffer(array)` views the array and keeps it alive.
    `numpy.asarray(buffer)` views the buffer, with the axes reversed again.
    """

    @overload
    def __init__(self, type: Type, sizes: Sequence[int], name: str = "") -> None: ...
    @overload
    def __init__(
        self, type: Type, sizes: Sequence[int], storage_order: Sequence[int], name: str = ""
    ) -> None: ...
    @overload
    def __init__(
        self, buffer: ArrayLike = None, name: str = "", reverse_axes: bool = True
    ) -> None: ...
    def __init__(self, *args: Any, **keywords: Any) -> None:
        if "type" not in keywords and not (args and isinstance(args[0], Type)):
            self._borrow(*args, **keywords)
        elif len(args) == 3 and isinstance(args[2], str):
            self._allocate(args[0], args[1], name=args[2], **keywords)
        else:
            self._allocate(*args, **keywords)

    def _allocate(
        self,
        type: Type,
        sizes: Sequence[int],
        storage_order: Sequence[int] | None = None,
        name: str = "",
    ) -> None:
        if any(abs(size) >= 2**31 for size in sizes):
            raise run_error(f"an extent of {list(sizes)} does not fit int32")
        order = range(len(sizes)) if storage_order is None else storage_order
        super().__init__(type, list(sizes), list(order), name)

    def _borrow(self, buffer: ArrayLike = None, name: str = "", reverse_axes: bool = True) -> None:
        if buffer is None:
            super().__init__()
        elif isinstance(buffer, _core.Buffer) and reverse_axes and not name:
            super().__init__(buffer)
        elif isinstance(buffer, Buffer):
            super().__init__(buffer._view() if reverse_axes else buffer.reverse_axes())
            self.set_name(name)
        else:
            array = _as_numpy(buffer)
            super().__init__(array, _element_type(array.dtype), name, reverse_axes)

    @staticmethod
    def make_scalar(type: Type, name: str = "") -> Buffer:
        return Buffer(type, [], name)

    @staticmethod
    def make_interleaved(
        type: Type, width: int, height: int, channels: int, name: str = ""
    ) -> Buffer:
        return Buffer(type, [width, height, channels], [2, 0, 1], name)

    @staticmethod
    def make_with_shape_of(src: Buffer, name: str = "") -> Buffer:
        return Buffer(src._blank(name))

    def type(self) -> Type:
        return Type._of(self._type())

    def __getitem__(self, position: ExprLike | Sequence[ExprLike]) -> Any:
        """An element, or with a symbolic coordinate an Expr that reads one."""
        element = self._load(position)
        if element is None:
            return Expr(self._read([native(each) for each in listed(position)]))
        return element

    def __setitem__(self, position: int | Sequence[int], value: Number) -> None:
        self._store(position, value)

    def __reduce__(self) -> tuple[object, ...]:
        if not self.defined():
            return Buffer, ()
        mins = [self.dim(d).min() for d in range(self.dimensions())]
        # NumPy would keep only C's or Fortran's order of the axes in memory.
        array = np.asarray(self)
        order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
        return _placed_buffer, (
            np.array(array.transpose(order), order="C"),
            order,
            self.name(),
            mins,
        )

    def __dlpack__(self, **keywords: Any) -> Any:
        return self.__array__().__dlpack__(**keywords)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.__array__().__dlpack_device__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """NumPy asks for this when the buffer protocol refuses, and so sees the reason."""
        return np.array(memoryview(cast(Any, self)), dtype, copy=copy)

    def fill(self, value: Number) -> Self:
        self._fill(value)
        return self

    def all_equal(self, value: Number) -> bool:
        return bool(np.all(np.asarray(self) == value))

    def for_each_element(self, f: Callable[[list[int]], object]) -> None:
        """Calls `f` with the coordinates of each element, dimension 0 varying fastest."""
        dims = [self.dim(d) for d in reversed(range(self.dimensions()))]
        for position in itertools.product(*(range(dim.min(), dim.max() + 1) for dim in dims)):
            f(list(reversed(position)))

    def copy(self) -> Buffer:
        result = Buffer.make_with_shape_of(self)
        result.copy_from(self)
        return result

    def copy_from(self, source: ArrayLike) -> None:
        """Copies the elements whose coordinates lie in both."""
        self._copy_from(as_buffer(source))

    def copy_to_host(self) -> int:
        """Does nothing: the elements are always on the host."""
        return 0

    device_sync = device_free = copy_to_host

    # These change the shape in place. No element moves.

    def crop(
        self,
        dimension: int | Sequence[tuple[int, int]] = (),
        min: int = 0,
        extent: int = 0,
        *,
        rect: Sequence[tuple[int, int]] = (),
    ) -> None:
        """Takes one dimension with its min and extent, or such a pair for each."""
        ranges = (
            enumerate(rect or dimension)
            if isinstance(dimension, Sequence)
            else [(dimension, (min, extent))]
        )
        for d, (first, count) in ranges:
            self._crop(d, first, count)

    def slice(self, dimension: int, pos: int | None = None) -> None:
        self._slice(dimension, self.dim(dimension).min() if pos is None else pos)

    def embed(self, dimension: int, pos: int = 0) -> None:
        self._embed(dimension, pos)

    def add_dimension(self) -> None:
        self.embed(self.dimensions())

    def translate(self, dimension: int | Sequence[int], dx: int = 0) -> None:
        """Takes one dimension with its distance, or a distance for each."""
        if isinstance(dimension, Sequence):
            self._translate(dimension)
        else:
            self._shift(dimension, dx)

    def transpose(self, d1: int | Sequence[int], d2: int = 0) -> None:
        """Takes two dimensions to swap, or a new place for each."""
        if isinstance(d1, Sequence):
            self._transpose(d1)
        else:
            self._swap(d1, d2)

    cropped = _on_a_view(crop)
    sliced = _on_a_view(slice)
    embedded = _on_a_view(embed)
    translated = _on_a_view(translate)
    transposed = _on_a_view(transpose)

    def reverse_axes(self) -> Buffer:
        return self.transposed(range(self.dimensions())[::-1])

    def __repr__(self) -> str:
        if not self.defined():
            return "<undefined tilewright.Buffer>"
        dims = map(self.dim, range(self.dimensions()))
        shape = [[dim.min(), dim.extent(), dim.stride()] for dim in dims]
        return f"<tilewright.Buffer of type {self.type()} shape:{str(shape).replace(' ', '')}>"
