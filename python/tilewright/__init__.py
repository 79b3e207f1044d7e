"""A compiler for array programs. `import tilewright as hl` runs Halide's Python programs."""

import atexit as _atexit
import importlib as _importlib
import os as _os
from typing import Any as _Any

from . import BoundaryConditions as BoundaryConditions, _core
from ._buffer import Buffer as Buffer
from ._builtins import *  # noqa: F403
from ._core import (
    ArgumentKind as ArgumentKind,
    BufferDimension as BufferDimension,
    CompileError as CompileError,
    DeviceAPI as DeviceAPI,
    HalideError as HalideError,
    InternalError as InternalError,
    LoopAlignStrategy as LoopAlignStrategy,
    MemoryType as MemoryType,
    OutputFileType as OutputFileType,
    Partition as Partition,
    PrefetchBoundStrategy as PrefetchBoundStrategy,
    RuntimeError as RuntimeError,
    StmtOutputFormat as StmtOutputFormat,
    TailStrategy as TailStrategy,
    Target as Target,
    TargetArch as TargetArch,
    TargetFeature as TargetFeature,
    TargetOS as TargetOS,
    TypeCode as TypeCode,
    get_host_target as get_host_target,
    get_jit_target_from_environment as get_jit_target_from_environment,
    get_target_from_environment as get_target_from_environment,
)
from ._expr import (
    BFloat as BFloat,
    Bool as Bool,
    Expr as Expr,
    ExprLike as ExprLike,
    Float as Float,
    Handle as Handle,
    Int as Int,
    Range as Range,
    RDom as RDom,
    RVar as RVar,
    Type as Type,
    UInt as UInt,
    Var as Var,
    VarOrRVar as VarOrRVar,
)
from ._func import Func as Func, FuncRef as FuncRef, funcs as funcs
from ._generator import (
    Generator as Generator,
    GeneratorContext as GeneratorContext,
    GeneratorParam as GeneratorParam,
    InputBuffer as InputBuffer,
    InputScalar as InputScalar,
    OutputBuffer as OutputBuffer,
    OutputScalar as OutputScalar,
    active_generator_context as active_generator_context,
    alias as alias,
    create_callable_from_generator as create_callable_from_generator,
    generator as generator,
    main as main,
)
from ._inputs import (
    Argument as Argument,
    Dimension as Dimension,
    ImageParam as ImageParam,
    OutputImageParam as OutputImageParam,
    Param as Param,
)
from ._iterate import iterate as iterate
from ._jit import ArrayFunction as ArrayFunction, jit as jit
from ._pipeline import (
    AutoschedulerParams as AutoschedulerParams,
    AutoSchedulerResults as AutoSchedulerResults,
    Callable as Callable,
    Pipeline as Pipeline,
    host_supports_target_device as host_supports_target_device,
    load_plugin as load_plugin,
)
from ._serial import from_text as from_text
from ._stage import LoopLevel as LoopLevel, Stage as Stage

__version__ = _core.version()

# Among coordinates, `_` stands for all that are not written out, and those are called `_0` and on.
_ = Var("_")
_0, _1, _2, _3, _4, _5, _6, _7, _8, _9 = map(Var.implicit, range(10))

Tuple = tuple  # type: ignore[type-arg]


def install_dir() -> str:
    """Where `pip install` put bin/, include/ and lib/; CMAKE_PREFIX_PATH takes it."""
    return _os.path.dirname(__file__)


def __getattr__(name: str) -> _Any:
    # Dask is optional, and slow to import.
    if name == "dask":
        return _importlib.import_module(".dask", __name__)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_os.register_at_fork(
    before=_core.pause_calls, after_in_parent=_core.resume_calls, after_in_child=_core.resume_calls
)
_atexit.register(_core.pause_calls)
