"""Pipelines as classes, with named inputs, outputs and compile-time parameters."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable as Function, Mapping
from contextvars import ContextVar
from types import UnionType
from typing import Any, Self, TypeAlias

from . import _core
from ._buffer import as_buffer
from ._core import Target
from ._errors import compile_error
from ._expr import Expr, ExprLike, Symbolic, Type, listed
from ._func import Func
from ._inputs import Argument, ImageParam, Param
from ._pipeline import AutoschedulerParams, Callable, Pipeline, bind_arguments

Settings: TypeAlias = Mapping[str, Any]

_contexts: ContextVar[tuple[GeneratorContext, ...]] = ContextVar("contexts", default=())
_registry: dict[str, tuple[type[Generator], Settings]] = {}


class GeneratorContext:
    """What the generators made within `with context:` generate for."""

    def __init__(
        self, target: Target, autoscheduler_params: AutoschedulerParams | None = None
    ) -> None:
        self._target, self._autoscheduler = target, autoscheduler_params or AutoschedulerParams()

    def target(self) -> Target:
        return self._target

    def autoscheduler_params(self) -> AutoschedulerParams:
        return self._autoscheduler

    def __enter__(self) -> Self:
        _contexts.set((*_contexts.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _contexts.set(_contexts.get()[:-1])


def active_generator_context() -> GeneratorContext:
    """The innermost one, or else one for the JIT's target."""
    stack = _contexts.get()
    return stack[-1] if stack else GeneratorContext(_core.get_jit_target_from_environment())


def _type(value: Type | str) -> Type:
    return Type._of(_core.type_from_name(value)) if isinstance(value, str) else value


class _Member:
    """A declaration in a generator's class. An instance sees what it declares in its place."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Generator | None, owner: type) -> Any:
        if instance is not None:
            raise compile_error(f"`{self._name}` does not exist until generate() runs")
        return self


class GeneratorParam(_Member):
    """A value that is fixed when the pipeline is built. Text is read as the default's type."""

    def __init__(self, value: Any) -> None:
        self._default = value

    def _parse(self, value: Any) -> Any:
        kind = type(self._default)
        if not isinstance(value, str) or kind not in (bool, int, float, Type):
            return value
        try:
            if kind is bool:
                return {"true": True, "false": False, "1": True, "0": False}[value.lower()]
            return _type(value) if kind is Type else kind(value)
        except (KeyError, ValueError):
            raise compile_error(f"`{self._name}` takes a {kind.__name__}, not {value!r}") from None


class _Port(_Member):
    """An input or an output. NAME.type and NAME.dim settle what it leaves as None."""

    def __init__(self, type: Type | list[Type] | None, dimensions: int | None) -> None:
        self._types = list(type) if isinstance(type, list | tuple) else [type] if type else []
        self._dimensions = -1 if dimensions is None else dimensions

    def _settle(self, settings: dict[str, Any]) -> tuple[list[Type], int]:
        types, dimensions = self._types, self._dimensions
        if (given := settings.pop(f"{self._name}.type", None)) is not None:
            listing = given.split(",") if isinstance(given, str) else listed(given)
            types = [_type(each) for each in listing]
        if (given := settings.pop(f"{self._name}.dim", None)) is not None:
            if not str(given).isdecimal():
                raise compile_error(f"`{self._name}.dim` takes a whole number, not {given!r}")
            dimensions = int(given)
        if self._types not in ([], types) or self._dimensions not in (-1, dimensions):
            raise compile_error(f"`{self._name}` is declared with another type or dim than is set")
        return types, dimensions

    def _require(self, what: str, is_known: bool) -> None:
        if not is_known:
            raise compile_error(
                f"`{self._name}` needs one {what}\n"
                f"  declare it, or set the parameter `{self._name}.{what}`"
            )

    def _make(self, settings: dict[str, Any], given: Any) -> Any:
        """What `generate` sees. `given` is the argument of `call`, if there is one."""
        raise NotImplementedError


class InputBuffer(_Port):
    def _make(self, settings: dict[str, Any], given: Any) -> Any:
        types, dimensions = self._settle(settings)
        if given is None:
            self._require("type", len(types) == 1)
            self._require("dim", dimensions >= 0)
            return ImageParam(types[0], dimensions, self._name)
        if not isinstance(given, ImageParam | Func):
            buffer = as_buffer(given)
            given = ImageParam(buffer.type(), buffer.dimensions())
            given.set(buffer)
        if types not in ([], [given.type()]):
            raise compile_error(f"`{self._name}` is {types[0]}, but is given {given.type()}")
        if dimensions not in (-1, given.dimensions()):
            raise compile_error(
                f"`{self._name}` has {dimensions} dimensions, but is given {given.dimensions()}"
            )
        return given


class _Fixed(Expr):
    """The value of an InputScalar that its caller fixed, and so needs no hints."""

    def set_estimate(self, *values: object) -> None:
        pass

    set_range = set_min_value = set_max_value = set_estimate


class InputScalar(_Port):
    def __init__(self, type: Type | None) -> None:
        super().__init__(type, 0)

    def _make(self, settings: dict[str, Any], given: Any) -> Any:
        types, _ = self._settle(settings)
        if given is None:
            self._require("type", len(types) == 1)
            return Param(types[0], self._name)
        if not isinstance(given, Symbolic):
            return _Fixed(_core.constant(types[0], given, self._name) if types else given)
        if types not in ([], [given.type()]):
            raise compile_error(f"`{self._name}` is {types[0]}, but is given {given.type()}")
        return given if isinstance(given, Param) else _Fixed(given)


class OutputBuffer(_Port):
    def _make(self, settings: dict[str, Any], given: Any) -> Any:
        return Func(*self._settle(settings), self._name)


class OutputScalar(OutputBuffer):
    def __init__(self, type: Type | list[Type] | None) -> None:
        super().__init__(type, 0)


class Generator:
    """The base of a generator, which `@generator` adds to a class that lacks it."""

    def __init__(self, *, generator_params: Settings | None = None) -> None:
        self._context = active_generator_context()
        self._settings = dict(generator_params or {})
        self._requirements: list[tuple[Any, ...]] = []
        self._pipeline: Pipeline | None = None
        self._members = {
            name: member
            for base in reversed(type(self).__mro__)
            for name, member in vars(base).items()
            if isinstance(member, _Member)
        }
        for name, member in self._members.items():
            if isinstance(member, GeneratorParam):
                vars(self)[name] = member._parse(self._settings.pop(name, member._default))

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self).get("_members", ()):
            raise compile_error(
                f"`{name}` cannot be replaced\n"
                "  define an output with brackets, and set a parameter with generator_params="
            )
        super().__setattr__(name, value)

    def configure(self) -> None:
        """May call `add_input` and `add_output`, according to the parameters."""

    def generate(self) -> None:
        """Defines and schedules the outputs."""
        raise compile_error(f"the generator {type(self).__name__} has no generate() method")

    def context(self) -> GeneratorContext:
        return self._context

    def target(self) -> Target:
        return self._context.target()

    def autoscheduler(self) -> AutoschedulerParams:
        return self._context.autoscheduler_params()

    def using_autoscheduler(self) -> bool:
        return bool(self.autoscheduler().name)

    def natural_vector_size(self, type: Type) -> int:
        return self.target().natural_vector_size(type)

    def add_requirement(self, condition: ExprLike, *args: ExprLike | str) -> None:
        self._requirements.append((condition, *args))

    def add_input(self, name: str, io: _Port) -> None:
        if name in self._members or not name.isidentifier():
            raise compile_error(f"`{name}` is taken, or is no identifier")
        io = copy.copy(io)
        io._name = name
        self._members[name] = io

    add_output = add_input

    def allow_out_of_order_inputs_and_outputs(self) -> bool:
        """Any order is allowed: a call takes the inputs first."""
        return True

    def _names(self, kind: type | UnionType) -> list[str]:
        return [name for name, member in self._members.items() if isinstance(member, kind)]

    def _build(self, call: tuple[tuple[Any, ...], Settings] | None = None) -> Pipeline:
        if self._pipeline is not None:
            return self._pipeline
        with self._context:
            self.configure()
            names = self._names(InputBuffer | InputScalar)
            given = dict(zip(names, bind_arguments(names, *call), strict=True)) if call else {}
            self._make_ports(given)
            self.generate()
        outputs = [getattr(self, name) for name in self._names(OutputBuffer)]
        if not outputs or not all(output.defined() for output in outputs):
            undefined = [f"`{each.name()}`" for each in outputs if not each.defined()]
            raise compile_error(f"generate() does not define {', '.join(undefined) or 'an output'}")
        self._pipeline = Pipeline(outputs)
        for requirement in self._requirements:
            self._pipeline.add_requirement(*requirement)
        return self._pipeline

    def _make_ports(self, given: Settings) -> None:
        ports = {name: port for name, port in self._members.items() if isinstance(port, _Port)}
        known = [f"{name}.{what}" for name in ports for what in ("type", "dim")]
        for name in self._settings.keys() - known:
            raise compile_error(
                f"{type(self).__name__} has no parameter `{name}`\n"
                f"  it has: {', '.join(self._names(GeneratorParam) + known)}"
            )
        for name, port in ports.items():
            vars(self)[name] = port._make(self._settings, given.get(name))

    def _inputs(self) -> list[Argument]:
        return [Argument(getattr(self, name)) for name in self._names(InputBuffer | InputScalar)]

    def _scheduled(self) -> Pipeline:
        pipeline = self._build()
        if self.using_autoscheduler():
            pipeline.autoschedule(self.autoscheduler().extra.get("machine", ""))
        return pipeline

    def compile_to_callable(self) -> Callable:
        return self._scheduled().compile_to_callable(self._inputs(), self.target())

    @classmethod
    def call(cls, /, *args: Any, generator_params: Settings | None = None, **keywords: Any) -> Any:
        """Builds on these inputs, and gives the output Func, or a tuple of them."""
        outputs = cls(generator_params=generator_params)._build((args, keywords)).outputs()
        return outputs[0] if len(outputs) == 1 else tuple(outputs)


def _register(name: str, cls: type[Generator], settings: Settings) -> None:
    # Running a definition again, as a notebook does, replaces it.
    if name in _registry and _registry[name][0].__qualname__ != cls.__qualname__:
        raise compile_error(f"the generator `{name}` is already {_registry[name][0].__qualname__}")
    _registry[name] = cls, settings


def generator(name: str = "") -> Function[[type], Any]:
    """Makes a class a Generator, and registers it under `name` or else its own."""

    def decorate(cls: type) -> Any:
        made: Any = cls
        if not issubclass(cls, Generator):
            kept = {key: getattr(cls, key) for key in ("__module__", "__qualname__", "__doc__")}
            made = type(cls.__name__, (cls, Generator), kept)
        _register(name or cls.__name__, made, {})
        return made

    return decorate


def alias(**aliases: Settings) -> Function[[Any], Any]:
    """Registers a generator under further names, each with other defaults for its parameters."""

    def decorate(cls: Any) -> Any:
        if not issubclass(cls, Generator):
            raise compile_error("@alias goes above @generator")
        for name, settings in aliases.items():
            _register(name, cls, settings)
        return cls

    return decorate


def _create(context: GeneratorContext, name: str, settings: Settings) -> Generator:
    if name not in _registry:
        raise compile_error(f"there is no generator `{name}`\n  there are: {', '.join(_registry)}")
    cls, defaults = _registry[name]
    with context:
        return cls(generator_params={**defaults, **settings})


def create_callable_from_generator(
    context: GeneratorContext | Target, name: str, generator_params: Settings | None = None
) -> Callable:
    if isinstance(context, Target):
        context = GeneratorContext(context)
    return _create(context, name, generator_params or {}).compile_to_callable()


def main() -> None:
    """The command line of a script that holds generators."""

    def generate(
        name: str, target: Target, autoscheduler: str, extra: Settings, settings: Settings
    ) -> tuple[_core.Pipeline, list[Argument]]:
        context = GeneratorContext(target, AutoschedulerParams(autoscheduler, extra))
        made = _create(context, name, settings)
        return made._scheduled()._handle, made._inputs()

    if status := _core.run_generators(sys.argv[1:], list(_registry), generate):
        sys.exit(status)
