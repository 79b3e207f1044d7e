"""Pipelines as functions from NumPy arrays to NumPy arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._buffer import ArrayLike, Buffer
from ._core import ArgumentKind, Target
from ._errors import compile_error, run_error
from ._expr import listed
from ._func import Func
from ._generator import Generator
from ._inputs import Argument
from ._pipeline import Arguments, Callable, Pipeline, bind_arguments


def _is_fortran(buffer: _core.Buffer) -> bool:
    last = buffer.dimensions() - 1
    return buffer.dim(0).stride() != 1 and buffer.dim(last).stride() == 1


class ArrayFunction:
    """What `jit` gives. Several threads may call it at once."""

    def __init__(self, callable: Callable, has_order: bool) -> None:
        self._callable, self._has_order = callable, has_order
        arguments = callable.arguments()
        self._outputs = [each for each in arguments if each.kind == ArgumentKind.OutputBuffer]
        self._inputs = arguments[: -len(self._outputs)]
        self._names = [each.name for each in self._inputs]
        kinds = [each.kind for each in self._inputs]
        self._is_scalar = [kind == ArgumentKind.InputScalar for kind in kinds]
        # An order that was not asked for is used only as far as it is obvious.
        unclear = [i for i, kind in enumerate(kinds) if kinds.count(kind) > 1 and not has_order]
        self._positional = min(unclear, default=None)
        for name in {"shape", "out"}.intersection(self._names):
            raise compile_error(
                f"an input is called `{name}`, as a keyword of the call is\n  rename it"
            )

    def __call__(
        self,
        /,
        *args: Any,
        shape: int | Sequence[int] | Sequence[Sequence[int]] | None = None,
        out: ArrayLike = None,
        **keywords: Any,
    ) -> Any:
        """Gives an array, or a tuple of them.

        `shape` is that of every result, in NumPy's order, or a list of one for each. By default a
        result has the shape of the first input with as many axes. `out` is where to write instead.
        """
        if self._positional is not None and len(args) > self._positional:
            raise run_error(
                f"the order of {', '.join(self._names[self._positional :])} is not known\n"
                "  pass them by name, or list the inputs in jit()"
            )
        inputs = bind_arguments(self._names, args, keywords)
        if out is not None:
            if shape is not None:
                raise run_error("both shape= and out= are given\n  `out` has its own shape")
            self._callable._handle.call((*inputs, *self._for_each_output(listed(out), "out")))
            return out
        viewed = [
            value if is_scalar else _core.to_buffer(value)
            for value, is_scalar in zip(inputs, self._is_scalar, strict=True)
        ]
        results = self._allocate(viewed, shape)
        self._callable._handle.call((*viewed, *results))
        arrays = tuple(map(np.asarray, results))
        return arrays[0] if len(arrays) == 1 else arrays

    def __reduce__(self) -> tuple[object, ...]:
        return ArrayFunction, (self._callable, self._has_order)

    def _for_each_output(self, items: list[Any], keyword: str) -> list[Any]:
        if len(items) != len(self._outputs):
            raise run_error(
                f"{keyword}= lists {len(items)}, but there are {len(self._outputs)} results"
            )
        return items

    def _allocate(self, inputs: list[Any], shape: Any) -> list[Any]:
        if shape is not None and any(isinstance(each, Sequence) for each in listed(shape)):
            shapes = self._for_each_output(listed(shape), "shape")
        else:
            shapes = [shape] * len(self._outputs)
        arrays = [each for each in inputs if isinstance(each, _core.Buffer)]
        grids = [each for each in arrays if each.dimensions() > 1]
        step = -1 if grids and all(map(_is_fortran, grids)) else 1
        results = []
        for output, given in zip(self._outputs, shapes, strict=True):
            sizes = self._default_sizes(output, inputs) if given is None else listed(given)[::-1]
            results.append(Buffer(output.type, sizes, range(len(sizes))[::step]))
        return results

    def _default_sizes(self, output: Argument, inputs: list[Any]) -> list[int]:
        if output.dimensions == 0:
            return []
        for argument, array in zip(self._inputs, inputs, strict=True):
            if argument.dimensions == output.dimensions:
                return [array.dim(d).extent() for d in range(array.dimensions())]
        raise run_error(
            f"`{output.name}` has {output.dimensions} dimensions, but no input has\n"
            "  pass shape= or out="
        )


def jit(
    pipeline: Func | Sequence[Func] | Pipeline | Generator,
    inputs: Arguments | None = None,
    target: Target | str | None = None,
) -> ArrayFunction:
    """Compiles a pipeline to a function that takes its inputs and returns arrays.

    `inputs` lists the ImageParams and Params in the order of a call. Without it the ImageParam
    comes first, and several of one kind go by name. A generator has its own order and target.
    """
    if isinstance(pipeline, Generator):
        if inputs is not None or target is not None:
            raise compile_error("a generator has its own inputs, and its context gives the target")
        return ArrayFunction(pipeline.compile_to_callable(), has_order=True)
    if not isinstance(pipeline, Pipeline):
        pipeline = Pipeline(pipeline)
    target = Target(target) if isinstance(target, str) else target
    arguments = pipeline.infer_arguments() if inputs is None else inputs
    return ArrayFunction(pipeline.compile_to_callable(arguments, target), inputs is not None)
