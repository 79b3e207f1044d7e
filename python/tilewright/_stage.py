"""Directives on the loops of one definition. docs/scheduling.md says what each does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias, cast

from . import _core
from ._buffer import Buffer
from ._core import LoopAlignStrategy, Partition, PrefetchBoundStrategy, TailStrategy
from ._errors import compile_error
from ._expr import ExprLike, Var, VarOrRVar, listed, native, operand
from ._inputs import ImageParam

if TYPE_CHECKING:
    from ._func import Func

Loops: TypeAlias = VarOrRVar | Sequence[VarOrRVar]
Alignment: TypeAlias = LoopAlignStrategy | Sequence[tuple[VarOrRVar, LoopAlignStrategy]]
AUTO = TailStrategy.Auto


def _loop(var: VarOrRVar) -> _core.Loop:
    if not isinstance(var, VarOrRVar):
        raise TypeError(_core.place(f"a loop is named by a Var or an RVar, not by {var!r}"))
    return var._loop()


def _loops(*groups: Loops) -> list[_core.Loop]:
    return [_loop(var) for group in groups for var in listed(group)]


def array(source: Func | ImageParam | Buffer) -> _core.Array:
    if isinstance(source, Buffer):
        return _core.Array(source)
    if not isinstance(source, ImageParam | LoopDirectives) or isinstance(source, Stage):
        kind = source.__class__.__name__
        raise TypeError(_core.place(f"expected a Func, an ImageParam or a Buffer, not a {kind}"))
    return _core.Array(source._handle)


def _device_directive(name: str) -> Callable[..., Any]:
    def refuse(*args: object, **keywords: object) -> None:
        _core.refuse_device(name)

    return refuse


class LoopLevel(_core.LoopLevel):
    """A place to compute or store a stage, which may be `set` until the pipeline compiles."""

    def __init__(
        self, func: Func | None = None, var: VarOrRVar | None = None, stage_index: int = -1
    ) -> None:
        if func is None:
            super().__init__()
        elif var is None:
            raise compile_error("a place is a Func and one of its loops, or a LoopLevel")
        else:
            super().__init__(func._handle, _loop(var), stage_index)

    @staticmethod
    def _at(place: _core.LoopLevel) -> LoopLevel:
        level = LoopLevel()
        level.set(place)
        return level

    @staticmethod
    def root() -> LoopLevel:
        return LoopLevel._at(_core.LoopLevel.root())

    @staticmethod
    def inlined() -> LoopLevel:
        return LoopLevel._at(_core.LoopLevel.inlined())


def level_at(place: Func | LoopLevel, var: VarOrRVar | None) -> LoopLevel:
    return place if isinstance(place, LoopLevel) else LoopLevel(place, var)


class LoopDirectives:
    """What a Func, for its pure definition, and a Stage share. None changes a result."""

    def _stage(self) -> _core.Stage:
        raise NotImplementedError

    def split(
        self,
        old: VarOrRVar,
        outer: VarOrRVar,
        inner: VarOrRVar,
        factor: ExprLike,
        tail: TailStrategy = AUTO,
    ) -> Self:
        self._stage().split(_loop(old), _loop(outer), _loop(inner), operand(factor), tail)
        return self

    def fuse(self, inner: VarOrRVar, outer: VarOrRVar, fused: VarOrRVar) -> Self:
        self._stage().fuse(_loop(inner), _loop(outer), _loop(fused))
        return self

    def rename(self, old_name: VarOrRVar, new_name: VarOrRVar) -> Self:
        self._stage().rename(_loop(old_name), _loop(new_name))
        return self

    def reorder(self, *vars: Loops) -> Self:
        """Innermost first."""
        self._stage().reorder(_loops(*vars))
        return self

    def tile(self, *args: Any, tail: TailStrategy = AUTO, **keywords: Any) -> Self:
        """`tile(x, y[, xo, yo], xi, yi, xfactor, yfactor)`, or `tile(previous[, outers], inners,
        factors)` with lists."""
        if args and isinstance(args[-1], TailStrategy):
            args, tail = args[:-1], args[-1]
        names = "x y xo yo xi yi xfactor yfactor previous outers inners factors".split()
        groups = [*args, *(keywords.pop(name) for name in names if name in keywords)]
        if len(groups) in (6, 8):
            groups = [groups[i : i + 2] for i in range(0, len(groups), 2)]
        if keywords or len(groups) not in (3, 4) or not isinstance(groups[0], Sequence):
            raise compile_error("tile takes x, y, [xo, yo,] xi, yi, xfactor, yfactor[, tail]")
        loops, outers, inners = (_loops(groups[i]) for i in (0, -3, -2))
        self._stage().tile(loops, outers, inners, [native(size) for size in groups[-1]], tail)
        return self

    def _mark(
        self, mark: Callable[..., None], var: VarOrRVar, factor: ExprLike | None, tail: TailStrategy
    ) -> Self:
        mark(_loop(var), *([] if factor is None else [operand(factor), tail]))
        return self

    def vectorize(
        self, var: VarOrRVar, factor: ExprLike | None = None, tail: TailStrategy = AUTO
    ) -> Self:
        return self._mark(self._stage().vectorize, var, factor, tail)

    def unroll(
        self, var: VarOrRVar, factor: ExprLike | None = None, tail: TailStrategy = AUTO
    ) -> Self:
        return self._mark(self._stage().unroll, var, factor, tail)

    def parallel(
        self, var: VarOrRVar, task_size: ExprLike | None = None, tail: TailStrategy = AUTO
    ) -> Self:
        return self._mark(self._stage().parallel, var, task_size, tail)

    def serial(self, var: VarOrRVar) -> Self:
        self._stage().serial(_loop(var))
        return self

    def partition(self, var: VarOrRVar, partition_policy: Partition) -> Self:
        self._stage().partition(_loop(var), partition_policy)
        return self

    def never_partition(self, *vars: Loops) -> Self:
        self._stage().never_partition(_loops(*vars))
        return self

    def always_partition(self, *vars: Loops) -> Self:
        self._stage().always_partition(_loops(*vars))
        return self

    def never_partition_all(self) -> Self:
        self._stage().never_partition_all()
        return self

    def always_partition_all(self) -> Self:
        self._stage().always_partition_all()
        return self

    def atomic(self, override_associativity_test: bool = False) -> Self:
        self._stage().atomic(override_associativity_test)
        return self

    def allow_race_conditions(self) -> Self:
        self._stage().allow_race_conditions()
        return self

    def hexagon(self, var: VarOrRVar | None = None) -> Self:
        """Under a target with `hvx`, the whole stage runs on the DSP, whichever loop is named."""
        self._stage().hexagon()
        return self

    def skew(self) -> Self:
        """Tiles and threads an update that reads its own stage."""
        self._stage().skew()
        return self

    def specialize(self, condition: ExprLike) -> Stage:
        return Stage(self._stage().specialize(operand(condition)))

    def specialize_fail(self, message: str) -> None:
        self._stage().specialize_fail(message)

    def compute_with(
        self,
        stage: LoopDirectives | LoopLevel,
        var: VarOrRVar | Alignment | None = None,
        align: Alignment = LoopAlignStrategy.Auto,
    ) -> Self:
        """`compute_with(stage, var[, align])` or `compute_with(loop_level[, align])`."""
        place: list[Any]
        if isinstance(stage, LoopDirectives):
            place = [stage._stage(), _loop(cast(VarOrRVar, var))]
        else:
            place, align = [stage], cast(Alignment, var or align)
        if isinstance(align, LoopAlignStrategy):
            place.append(align)
        else:
            place.append([(_loop(loop), how) for loop, how in align])
        self._stage().compute_with(*place)
        return self

    def prefetch(
        self,
        source: Func | ImageParam | Buffer,
        at: VarOrRVar,
        from_: VarOrRVar | int = 1,
        offset: ExprLike = 1,
        strategy: PrefetchBoundStrategy = PrefetchBoundStrategy.GuardWithIf,
    ) -> Self:
        """`prefetch(source, at, from_[, offset])`, or `prefetch(source, loop[, distance])`."""
        stage, loop = self._stage(), _loop(at)
        if isinstance(from_, int):
            stage.prefetch(array(source), loop, from_)
        else:
            stage.prefetch(array(source), loop, _loop(from_), operand(offset), strategy)
        return self

    def pad(self, *vars: Loops | ExprLike, value: ExprLike | None = None) -> Self:
        """`pad(loops...[, value])`: a partial tile runs the code of a full one."""
        if value is None and vars and not isinstance(vars[-1], VarOrRVar | Sequence):
            vars, value = vars[:-1], cast("ExprLike", vars[-1])
        loops = _loops(*cast(Sequence[Loops], vars))
        if value is None:
            self._stage().pad(loops)
        else:
            self._stage().pad(loops, native(value, float_bits=64))
        return self

    def pack(
        self, source: Func | ImageParam | Buffer, loop: VarOrRVar, order: Sequence[int] = ()
    ) -> Self:
        """Copies what each iteration of `loop` reads of `source` into a contiguous box, in which
        the dimensions `order` lie innermost."""
        self._stage().pack(array(source), _loop(loop), listed(order))
        return self

    def hoist(
        self,
        source: Func | ImageParam | Buffer,
        place: Func | Stage | LoopLevel,
        var: VarOrRVar | None = None,
    ) -> Self:
        """`hoist(source, stage, var)` or `hoist(source, loop_level)`: packs `source` there."""
        if isinstance(place, Stage):
            self._stage().hoist(array(source), place._stage(), _loop(cast(VarOrRVar, var)))
        else:
            self._stage().hoist(array(source), level_at(place, var))
        return self

    def hoist_root(self, source: Func | ImageParam | Buffer) -> Self:
        return self.hoist(source, LoopLevel.root())

    copy_to_device = _device_directive("copy_to_device")
    copy_to_host = _device_directive("copy_to_host")
    gpu = _device_directive("gpu")
    gpu_blocks = _device_directive("gpu_blocks")
    gpu_lanes = _device_directive("gpu_lanes")
    gpu_single_thread = _device_directive("gpu_single_thread")
    gpu_threads = _device_directive("gpu_threads")
    gpu_tile = _device_directive("gpu_tile")


class Stage(LoopDirectives):
    """One definition of a Func, or a branch of one."""

    def __init__(self, handle: _core.Stage) -> None:
        self._handle = handle

    def _stage(self) -> _core.Stage:
        return self._handle

    def name(self) -> str:
        return self._handle.name()

    def rfactor(self, r: VarOrRVar | Sequence[tuple[VarOrRVar, Var]], v: Var | None = None) -> Func:
        """`rfactor(r, v)`, or a list of such pairs."""
        from ._func import Func  # Which imports this module.

        pairs = [(r, cast(Var, v))] if isinstance(r, VarOrRVar) else r
        return Func(
            self._handle.rfactor([(_loop(loop), _loop(axis).name()) for loop, axis in pairs])
        )

    def unscheduled(self) -> None:
        self._handle.unscheduled()
