"""Funcs that equal `f` within `bounds`, and are defined everywhere.

Without `bounds`, an ImageParam or a Buffer is bounded by its own shape; a Func needs them.
"""

from collections.abc import Iterable
from typing import TypeAlias

from . import _core
from ._buffer import Buffer
from ._expr import RangeLike, native, operand, region
from ._func import Func, Values, components
from ._inputs import ImageParam
from ._stage import array

Source: TypeAlias = Func | ImageParam | Buffer


def repeat_edge(f: Source, bounds: Iterable[RangeLike] = ()) -> Func:
    """a a | a b c | c c"""
    return Func(_core.repeat_edge(array(f), region(bounds)))


def constant_exterior(f: Source, exterior: Values, bounds: Iterable[RangeLike] = ()) -> Func:
    """k k | a b c | k k"""
    parts = components(exterior)
    if len(parts) == 1:
        return Func(_core.constant_exterior(array(f), operand(parts[0]), region(bounds)))
    return Func(_core.constant_exterior(array(f), list(map(native, parts)), region(bounds)))


def repeat_image(f: Source, bounds: Iterable[RangeLike] = ()) -> Func:
    """b c | a b c | a b"""
    return Func(_core.repeat_image(array(f), region(bounds)))


def mirror_image(f: Source, bounds: Iterable[RangeLike] = ()) -> Func:
    """b a | a b c | c b"""
    return Func(_core.mirror_image(array(f), region(bounds)))


def mirror_interior(f: Source, bounds: Iterable[RangeLike] = ()) -> Func:
    """c b | a b c | b a"""
    return Func(_core.mirror_interior(array(f), region(bounds)))
