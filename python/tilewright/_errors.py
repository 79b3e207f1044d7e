"""Errors that begin with the user's file and line, as the library's do."""

import sys
import warnings

from . import _core


def compile_error(cause: str) -> _core.CompileError:
    return _core.CompileError(_core.place(cause))


def run_error(cause: str) -> _core.RuntimeError:
    return _core.RuntimeError(_core.place(cause))


def warn(message: str, category: type[Warning]) -> None:
    level = 2
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, category, level)


def warn_ignored(method: str) -> None:
    warn(f"Tilewright ignores `{method}`; no result depends on it", UserWarning)
