"""Running a pipeline, and compiling it to files."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable as Function, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias

import numpy as np

from . import _core
from ._buffer import ArrayLike, Buffer
from ._core import OutputFileType as File, StmtOutputFormat, Target
from ._errors import compile_error, run_error
from ._expr import Expr, ExprLike, listed, message, operand
from ._inputs import Argument, ArgumentLike, ImageParam
from ._page import Report, sources_in_memory

if TYPE_CHECKING:
    from ._func import Func

Path: TypeAlias = str | os.PathLike[str]
Arguments: TypeAlias = Iterable[ArgumentLike]
# The sizes of new buffers, or the arrays to write.
Destination: TypeAlias = Sequence[int] | ArrayLike | Sequence[ArrayLike]

_LANGUAGES = {
    "tw": _core.ScheduleLanguage.Tw,
    "cpp": _core.ScheduleLanguage.Cpp,
    "python": _core.ScheduleLanguage.Python,
}


def jit_target(target: Target | None) -> Target:
    return target or _core.get_jit_target_from_environment()


def _destination(given: Destination) -> Any:
    items = listed(given)
    if all(isinstance(item, int | np.integer) for item in items):
        if any(abs(size) >= 2**31 for size in items):
            raise run_error(f"an extent of {items} does not fit int32")
        return items
    return _core.OutputBuffers([_core.to_buffer(item) for item in items])


def bind_arguments(
    names: Sequence[str], args: tuple[Any, ...], keywords: Mapping[str, Any]
) -> tuple[Any, ...]:
    """A value for each name, by Python's rules for a call."""
    if len(args) == len(names) and not keywords:
        return args
    expected = f"\n  the arguments are: {', '.join(names)}"
    if len(args) > len(names):
        raise run_error(
            f"the call takes {len(names)} arguments, but is given {len(args)}{expected}"
        )
    values = dict(zip(names, args, strict=False))
    for name, value in keywords.items():
        if name not in names:
            raise run_error(f"there is no argument `{name}`{expected}")
        if name in values:
            raise run_error(f"the argument `{name}` is given twice{expected}")
        values[name] = value
    for name in names:
        if name not in values:
            raise run_error(f"the argument `{name}` is missing{expected}")
    return tuple(values[name] for name in names)


class Callable:
    """Compiled code that takes its inputs and then its outputs, by position or by name."""

    def __init__(self, handle: _core.Callable, target: Target | None = None) -> None:
        self._handle = handle
        # Without one, another process compiles for its own host.
        self._target = target
        self._arguments = [Argument(each) for each in handle.arguments()]
        self._names = [each.name for each in self._arguments]

    def arguments(self) -> list[Argument]:
        return list(self._arguments)

    def __call__(self, /, *args: Any, **keywords: Any) -> None:
        if keywords or len(args) != len(self._names):
            args = bind_arguments(self._names, args, keywords)
        self._handle.call(args)

    def __reduce__(self) -> tuple[Any, ...]:
        from ._serial import reduce_callable  # Which imports this module.

        return reduce_callable(self)


def _compiler_to(kind: File) -> Function[..., None]:
    def compile(
        self: Runnable,
        filename: Path,
        arguments: Arguments,
        fn_name: str | Target = "",
        target: Target | None = None,
    ) -> None:
        self.compile_to({kind: filename}, arguments, fn_name, target)

    return compile


class Runnable:
    """What a Pipeline can do, and a Func as the pipeline that ends in it."""

    _handle: _core.Runnable

    def __reduce__(self) -> tuple[Any, ...]:
        from ._serial import reduce_runnable  # Which imports this module.

        return reduce_runnable(self)

    def __copy__(self) -> Self:
        return self

    def _run(self, engine: Function[..., Any], dst: Destination, target: Target | None) -> Any:
        result = engine(_destination(dst), jit_target(target))
        if result is None:
            return None
        buffers = tuple(map(Buffer, result.buffers()))
        return buffers[0] if len(buffers) == 1 else buffers

    def realize(
        self, sizes: Destination = (), target: Target | None = None, *, dst: Destination = None
    ) -> Any:
        """With sizes, gives a new Buffer, or a tuple of them. With arrays, writes them."""
        given = sizes if dst is None else dst
        if self._handle.fill(given, target):
            return None
        return self._run(self._handle.realize, given, target)

    def interpret(self, sizes: Destination = (), target: Target | None = None) -> Any:
        """`realize` by the reference interpreter, which is slow."""
        return self._run(self._handle.interpret, sizes, target)

    def infer_input_bounds(self, dst: Destination, target: Target | None = None) -> None:
        """Gives each ImageParam that has no buffer a new one, of the region that is needed."""
        self._run(self._handle.infer_input_bounds, dst, target)

    def infer_arguments(self) -> list[Argument]:
        return [Argument(each) for each in self._handle.infer_arguments()]

    def to_text(self) -> str:
        """The program and its directives as a `.tw` file."""
        return self._handle.to_text()

    def schedule_text(
        self, target: Target | None = None, *, language: Literal["tw", "cpp", "python"] = "tw"
    ) -> str:
        """The directives in force, yours and the autoscheduler's, to paste after the algorithm."""
        if language not in _LANGUAGES:
            raise compile_error(
                f"a schedule cannot be printed in {language!r}\n"
                f"  the languages are: {', '.join(_LANGUAGES)}"
            )
        return self._handle.schedule_text(_LANGUAGES[language], jit_target(target))

    def explain(
        self, sizes: Sequence[int] = (), target: Target | None = None, machine: Path = ""
    ) -> str:
        """Where the time goes and why, for outputs of `sizes` or else of their estimates.

        A notebook shows `explain_html` in its place.
        """
        text = self._handle.explain(_destination(sizes), jit_target(target), os.fspath(machine))
        explained = self.to_text()

        def page() -> str | None:
            is_current = self.to_text() == explained
            return self.explain_html(sizes, target, machine) if is_current else None

        return Report.of(text, page)

    def explain_html(
        self, sizes: Sequence[int] = (), target: Target | None = None, machine: Path = ""
    ) -> str:
        """The same as a page with pictures, which needs no other file."""
        page = self._handle.explain_html(
            _destination(sizes), jit_target(target), os.fspath(machine), sources_in_memory()
        ).decode(errors="replace")
        return Report.of(page, lambda: page)

    def explain_json(
        self, sizes: Sequence[int] = (), target: Target | None = None, machine: Path = ""
    ) -> str:
        extents = _destination(sizes)
        return self._handle.explain_json(extents, jit_target(target), os.fspath(machine))

    def get_func(self, name: str) -> Func:
        """By the name that `to_text` shows, as for `get_input` and `get_param`."""
        from ._func import Func  # Which imports this module.

        return Func(self._handle.get_func(name))

    def get_input(self, name: str) -> ImageParam:
        found = ImageParam()
        found._handle = self._handle.get_input(name)
        return found

    def get_param(self, name: str) -> Expr:
        return Expr(self._handle.get_param(name))

    def print_loop_nest(self, target: Target | None = None) -> None:
        sys.stdout.flush()
        self._handle.print_loop_nest(jit_target(target))

    def compile_jit(self, target: Target | None = None) -> None:
        self._handle.compile_jit(jit_target(target))

    def compile_to_callable(self, arguments: Arguments, target: Target | None = None) -> Callable:
        inputs = [Argument(each) for each in arguments]
        return Callable(self._handle.compile_to_callable(inputs, jit_target(target)), target)

    def compile_to(
        self,
        outputs: Mapping[File, Path],
        arguments: Arguments,
        fn_name: str | Target = "",
        target: Target | None = None,
    ) -> None:
        if isinstance(fn_name, Target):
            target, fn_name = fn_name, ""
        self._handle.compile_to(
            {kind: os.fspath(path) for kind, path in outputs.items()},
            [Argument(each) for each in arguments],
            fn_name,
            target or _core.get_target_from_environment(),
        )

    compile_to_assembly = _compiler_to(File.assembly)
    compile_to_bitcode = _compiler_to(File.bitcode)
    compile_to_c = _compiler_to(File.c_source)
    compile_to_header = _compiler_to(File.c_header)
    compile_to_llvm_assembly = _compiler_to(File.llvm_assembly)
    compile_to_object = _compiler_to(File.object)

    def compile_to_lowered_stmt(
        self,
        filename: Path,
        arguments: Arguments,
        fmt: StmtOutputFormat = StmtOutputFormat.Text,
        target: Target | None = None,
    ) -> None:
        kind = File.stmt if fmt == StmtOutputFormat.Text else File.stmt_html
        self.compile_to({kind: filename}, list(arguments) or self.infer_arguments(), "", target)

    compile_to_conceptual_stmt = compile_to_lowered_stmt

    def compile_to_file(
        self,
        filename_prefix: Path,
        arguments: Arguments,
        fn_name: str = "",
        target: Target | None = None,
    ) -> None:
        """Writes PREFIX.o and PREFIX.h."""
        prefix = os.fspath(filename_prefix)
        files = {File.object: f"{prefix}.o", File.c_header: f"{prefix}.h"}
        self.compile_to(files, arguments, fn_name, target)

    def compile_to_static_library(
        self,
        filename_prefix: Path,
        arguments: Arguments,
        fn_name: str = "",
        target: Target | None = None,
    ) -> None:
        """Writes PREFIX.a and PREFIX.h."""
        prefix = os.fspath(filename_prefix)
        files = {File.static_library: f"{prefix}.a", File.c_header: f"{prefix}.h"}
        self.compile_to(files, arguments, fn_name, target)

    def compile_to_multitarget_static_library(
        self, filename_prefix: Path, arguments: Arguments, targets: Sequence[Target]
    ) -> None:
        inputs = [Argument(each) for each in arguments]
        self._handle.compile_to_multitarget_static_library(
            os.fspath(filename_prefix), inputs, targets
        )


class AutoschedulerParams:
    """Any name means Tilewright's autoscheduler."""

    def __init__(self, name: str = "", extra: Mapping[str, object] | None = None) -> None:
        self.name = name
        self.extra = {key: str(value) for key, value in (extra or {}).items()}


@dataclass
class AutoSchedulerResults:
    target: Target
    autoscheduler_params: AutoschedulerParams
    # The directives, as in a `.tw` file.
    schedule_source: str


def load_plugin(lib_name: Path) -> None:
    """Does nothing: the autoscheduler is built in."""


def host_supports_target_device(target: Target) -> bool:
    """Tilewright runs on no GPU."""
    return not target.has_gpu_feature()


class Pipeline(Runnable):
    """Outputs, and all that they read."""

    _handle: _core.Pipeline

    def __init__(self, outputs: Func | Sequence[Func] = ()) -> None:
        self._outputs = listed(outputs)
        handles = [each._handle for each in self._outputs]
        self._handle = _core.Pipeline(handles) if handles else _core.Pipeline()

    def defined(self) -> bool:
        return self._handle.defined()

    def outputs(self) -> list[Func]:
        return list(self._outputs)

    def add_requirement(self, condition: ExprLike, *args: ExprLike | str) -> None:
        """Refuses to run, with `args` as its message, unless `condition` holds."""
        self._handle.add_requirement(operand(condition), message(args))

    def autoschedule(self, machine: Path = "") -> Self:
        """Keeps the directives that its Funcs have, or get later, and fills in the rest.

        `machine` is a built-in name or a TOML file to plan for, in place of this computer.
        """
        self._handle.autoschedule(os.fspath(machine))
        return self

    def apply_autoscheduler(
        self, target: Target, autoscheduler_params: AutoschedulerParams
    ) -> AutoSchedulerResults:
        given = autoscheduler_params
        source = self._handle.apply_autoscheduler(target, given.name, given.extra)
        return AutoSchedulerResults(target, given, source)

    def invalidate_cache(self) -> None:
        """Does nothing: a change is always noticed."""
