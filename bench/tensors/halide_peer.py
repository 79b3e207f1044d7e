"""Calls the shared libraries that compile_peers leaves, without loading Halide's compiler."""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_char_p, c_int32, c_uint8, c_uint16, c_uint64, c_void_p
from functools import cache
from pathlib import Path

from ..timing import core_count
from .problems import Array

ADAMS, NARROW_ADAMS, MULLAPUDI = "Adams2019", "NarrowAdams2019", "Mullapudi2016"
NARROW_BEAM = 4
DEFAULT_FOLDER = Path("build/bench/tensor_peers")
RUNTIME = "halide_runtime.so"
FUNCTION = "kernel"

_errors: list[str] = []


class HalideFailure(Exception):
    pass


class _Buffer(ctypes.Structure):
    """halide_buffer_t"""

    _fields_ = [
        ("device", c_uint64),
        ("device_interface", c_void_p),
        ("host", c_void_p),
        ("flags", c_uint64),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("dimensions", c_int32),
        ("dim", ctypes.POINTER(c_int32)),
        ("padding", c_void_p),
    ]


def halide_buffer(array: Array) -> _Buffer:
    axes = reversed(list(zip(array.shape, array.strides, strict=True)))
    # Each has a minimum, an extent, a stride and flags.
    fields = [value for extent, step in axes for value in (0, extent, step // array.itemsize, 0)]
    return _Buffer(
        host=array.ctypes.data,
        code="iuf".index(array.dtype.kind),
        bits=8 * array.itemsize,
        lanes=1,
        dimensions=array.ndim,
        dim=(c_int32 * len(fields))(*fields),
    )


def _record_error(context: int, message: bytes) -> None:
    _errors.append(message.decode().strip())


_error_handler = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(_record_error)


@cache
def _load_runtime(folder: Path) -> None:
    runtime = ctypes.CDLL(str(folder.absolute() / RUNTIME), ctypes.RTLD_GLOBAL)
    runtime.halide_set_error_handler(_error_handler)  # Halide's own aborts.
    runtime.halide_set_num_threads(core_count())


def peer_file(folder: Path, kernel: str, autoscheduler: str, suffix: str) -> Path:
    return folder / f"{kernel}.{autoscheduler}{suffix}"


def autoschedulers(folder: Path, kernel: str) -> Iterator[str]:
    """Adams2019's beam of 32 can run out of memory on a padded layer. A narrow one stands in."""
    yield ADAMS
    if not peer_file(folder, kernel, ADAMS, ".so").exists():
        yield NARROW_ADAMS
    yield MULLAPUDI


def load(
    folder: Path, kernel: str, autoscheduler: str, arrays: Sequence[Array]
) -> Callable[[], None]:
    """A call on the inputs and the output in `arrays`, which the caller keeps alive."""
    library = peer_file(folder, kernel, autoscheduler, ".so")
    if not library.exists():
        reason = library.with_suffix(".failed")
        raise HalideFailure(reason.read_text() if reason.exists() else "not built")
    _load_runtime(folder)
    function = ctypes.CDLL(str(library.absolute()))[FUNCTION]
    buffers = [ctypes.byref(halide_buffer(array)) for array in arrays]

    def run() -> None:
        if function(*buffers) != 0:
            raise HalideFailure(_errors[-1])

    return run
