"""Time stepping."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import overload

from . import _core
from ._buffer import Buffer
from ._expr import ExprLike, RangeLike, operand, region
from ._func import Func
from ._inputs import ImageParam
from ._stage import array
from .BoundaryConditions import Source


@overload
def iterate(step: Func, n: ExprLike, /) -> Func: ...
@overload
def iterate(
    step: Func | Callable[[Func], Func],
    state: Source,
    /,
    n: ExprLike,
    box: Iterable[RangeLike] = (),
) -> Func: ...
def iterate(
    step: Func | Callable[[Func], Func],
    state: Source | ExprLike | None = None,
    /,
    n: ExprLike | None = None,
    box: Iterable[RangeLike] = (),
) -> Func:
    """Applies `step` to `state`, then to what that gave, and so on, `n` times in all.

    `step` is a Func that reads `state`, or a function that defines one from the Func it is given.
    `iterate(step, n)` takes the one input of its own type and rank that `step` reads. The state
    lives on `box`, by default the shape of an ImageParam or a Buffer.
    """
    if isinstance(state, Func | ImageParam | Buffer):
        if n is None:
            raise TypeError(_core.place("iterate needs a number of steps after the state"))
        if isinstance(step, Func):
            return Func(_core.iterate(step._handle, array(state), operand(n), region(box)))
        current = Func(_core.state_from(array(state), region(box)))
        made = step(current)
        if not isinstance(made, Func):
            raise TypeError(_core.place(f"a step must give a Func, not {made!r}"))
        return iterate(made, current, n)
    count = n if state is None else state
    if count is None or (state is not None and n is not None) or box or not isinstance(step, Func):
        raise TypeError(_core.place("write iterate(step, n) or iterate(step, state, n[, box])"))
    return Func(_core.iterate(step._handle, operand(count)))
