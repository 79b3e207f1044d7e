"""Builds each contestant's shared library."""

import hashlib
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..timing import seconds_of
from .suite import Kernel

TILEWRIGHT = "Tilewright"
CLANG = "clang"
COMPILER = "clang-22"

# Sums may be regrouped and multiply-adds fused, but divisions stay divisions.
FLAGS = ["-O3", "-march=native", "-ffp-contract=fast", "-fno-math-errno"]
FLAGS += ["-fassociative-math", "-fno-signed-zeros", "-fno-trapping-math"]

_POLLY = ["-fopenmp", "-mllvm", "-polly", "-mllvm", "-polly-parallel"]
# Polly gives up on some nests, such as 2mm, once their loops that store zeros have become memset.
_POLLY += ["-mllvm", "-disable-loop-idiom-all"]
PEERS = {CLANG: [], "Polly": _POLLY, "untiled": [*_POLLY, "-mllvm", "-polly-tiling=false"]}


class BuildFailure(Exception):
    pass


def output_of(command: Sequence[str | Path]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        raise BuildFailure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode:
        raise BuildFailure(f"{command[0]} ended with {done.returncode}: {done.stderr[:600]}")
    return done.stdout + done.stderr


@cache
def _host() -> str:
    """The compiler's version, and what it takes `native` for."""
    return output_of([COMPILER, "-march=native", "-dM", "-E", "-x", "c", "/dev/null"])


def shared_library(source: Path, flags: Sequence[str], folder: Path) -> Path:
    """Built once for each text, set of flags and processor."""
    key = hashlib.sha256(repr((source.read_text(), flags, _host())).encode()).hexdigest()
    library = folder / f"{source.stem}-{key[:16]}.so"
    if not library.exists():
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_suffix(".part")
        output_of([COMPILER, *flags, "-shared", "-fPIC", source, "-o", unfinished, "-lm"])
        unfinished.rename(library)
    return library.resolve()


def uses_threads(library: Path) -> bool:
    """Whether it calls the OpenMP runtime, by either of its interfaces."""
    contents = library.read_bytes()
    return b"GOMP_parallel" in contents or b"__kmpc_fork_call" in contents


@dataclass(frozen=True)
class Toolchain:
    command: Path
    options: Sequence[str]
    flags: Sequence[str]
    folder: Path

    def peer(self, kernel: Kernel, name: str) -> Path:
        return shared_library(kernel.source, [*self.flags, *PEERS[name]], self.folder / "libraries")

    def tilewright(self, kernel: Kernel) -> tuple[Path, float]:
        """The library, and the seconds that `optimize` took."""
        self.folder.mkdir(parents=True, exist_ok=True)
        optimised = self.folder / kernel.source.name
        command: list[str | Path] = [self.command, "optimize", kernel.source, "-o", optimised]
        seconds = seconds_of(lambda: output_of([*command, *self.options]))
        flags = [*self.flags, "-fopenmp"]
        return shared_library(optimised, flags, self.folder / "libraries"), seconds
