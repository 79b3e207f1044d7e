"""One kernel: builds every contestant, compares their arrays, and times them together."""

import ctypes
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..tensors.problems import Array
from ..timing import Timed, Timing, time_interleaved, timing_of, warm_up
from .compilers import CLANG, TILEWRIGHT, BuildFailure, Toolchain, uses_threads
from .data import Arguments, small_difference
from .suite import Kernel


@dataclass(frozen=True)
class Rules:
    toolchain: Toolchain
    # Those to time. Without clang, results are compared at the small sizes only.
    contestants: Sequence[str]
    scale: float
    seconds_each: float


@dataclass
class Outcome:
    kernel: Kernel
    # All by contestant.
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    threaded: set[str] = field(default_factory=set)
    optimise_seconds: float = 0


def _built(outcome: Outcome, rules: Rules) -> dict[str, Path]:
    libraries = {}
    for name in rules.contestants:
        try:
            if name == TILEWRIGHT:
                path, outcome.optimise_seconds = rules.toolchain.tilewright(outcome.kernel)
            else:
                path = rules.toolchain.peer(outcome.kernel, name)
            libraries[name] = path
        except BuildFailure as error:
            outcome.failures[name] = str(error)
    outcome.threaded = {name for name, path in libraries.items() if uses_threads(path)}
    return libraries


def hold_contest(kernel: Kernel, rules: Rules) -> Outcome:
    outcome = Outcome(kernel)
    libraries = {name: ctypes.CDLL(str(path)) for name, path in _built(outcome, rules).items()}
    if TILEWRIGHT in libraries:
        original = ctypes.CDLL(str(rules.toolchain.peer(kernel, CLANG)))
        if message := small_difference(kernel, original, libraries[TILEWRIGHT]):
            outcome.failures[TILEWRIGHT] = message
            del libraries[TILEWRIGHT]

    arguments = Arguments(kernel, kernel.scaled(rules.scale))
    expected: Mapping[str, Array] | None = None
    entered = {}
    for name in sorted(libraries, key=lambda name: name != CLANG):
        contestant = Timed(arguments.bound_to(libraries[name]), prepare=arguments.restore)
        warm_up(contestant)
        if name == CLANG:
            expected = arguments.snapshot()
        if expected and (message := arguments.difference(expected)):
            outcome.failures[name] = message
        else:
            entered[name] = contestant
    time_interleaved(list(entered.values()), rules.seconds_each)
    outcome.timings = {name: timing_of(each) for name, each in entered.items()}
    return outcome
