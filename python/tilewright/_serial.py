"""Pipelines to and from `.tw` text, which is also how they are pickled."""

from __future__ import annotations

import copyreg
import os
from collections.abc import Mapping
from typing import Any

from . import _core
from ._buffer import Buffer
from ._core import ArgumentKind, Target
from ._expr import Type
from ._func import Func
from ._inputs import Argument, ImageParam, Param, first_handle_to
from ._pipeline import Callable, Path, Pipeline, Runnable

Inputs = Mapping[str, ImageParam | Param]
# An argument's name in the text, its own name, and its type and rank; a Param has no rank.
Slot = tuple[str | None, str, Type, int | None]


def from_text(
    text: str,
    inputs: Inputs | None = None,
    buffers: Mapping[str, Buffer] | None = None,
    file: Path = "<pipeline>",
) -> Pipeline:
    """The pipeline of a `.tw` file's text, which errors call `file`.

    `inputs` and `buffers` say what its inputs and parameters are, by name. The rest are new.
    """
    arguments = {name: Argument(each) for name, each in (inputs or {}).items()}
    outputs = _core.from_text(text, arguments, dict(buffers or {}), os.fspath(file))
    return Pipeline([Func(output) for output in outputs])


def _func_from_text(text: str, inputs: Inputs, buffers: Mapping[str, Buffer]) -> Func:
    return from_text(text, inputs, buffers).outputs()[0]


def buffers_of(source: _core.PipelineText) -> dict[str, Buffer]:
    return {name: Buffer(buffer) for name, buffer in source.buffers.items()}


def reduce_runnable(runnable: Runnable) -> tuple[object, ...]:
    """Its ImageParams and Params go as objects, so that they stay tied to what else is pickled."""
    source = runnable._handle.serialize()
    buffers = buffers_of(source)
    inputs: dict[str, ImageParam | Param] = {}
    for name, argument in source.inputs.items():
        if name in buffers:
            continue
        if (held := first_handle_to(argument)) is not None:
            inputs[name] = held
        elif argument.kind == ArgumentKind.InputBuffer:
            inputs[name] = runnable.get_input(name)
    load = _func_from_text if isinstance(runnable, Func) else from_text
    return load, (source.text, inputs, buffers)


def _callable_from_text(
    text: str, slots: list[Slot], buffers: Mapping[str, Buffer], target: Target | None
) -> Callable:
    arguments = [
        Param(type, name) if rank is None else ImageParam(type, rank, name)
        for _, name, type, rank in slots
    ]
    inputs = {slot[0]: each for slot, each in zip(slots, arguments, strict=True) if slot[0]}
    return from_text(text, inputs, buffers).compile_to_callable(arguments, target)


def reduce_callable(callable: Callable) -> tuple[Any, ...]:
    source = callable._handle.serialize()
    known, buffers = source.inputs, buffers_of(source)
    slots: list[Slot] = []
    for argument in callable.arguments():
        if argument.kind == ArgumentKind.OutputBuffer:
            break
        name = next((name for name, each in known.items() if each.same_as(argument)), None)
        rank = argument.dimensions if argument.kind == ArgumentKind.InputBuffer else None
        slots.append((name, argument.name, argument.type, rank))
        buffers.pop(name or "", None)
    return _callable_from_text, (source.text, slots, buffers, callable._target)


copyreg.pickle(Target, lambda target: (Target, (str(target),)))
