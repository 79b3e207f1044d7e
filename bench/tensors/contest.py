"""One problem: sets up every contestant, compares their outputs, and times them together."""

import ctypes
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

import tilewright as hl

from ..timing import Timing, time_interleaved, timing_of, warm_up
from . import halide_peer
from .data import Contestant, blank, difference, random_inputs
from .kernels import Kernel, define, mark_constants
from .problems import Array, Problem, Product

TILEWRIGHT = "Tilewright"
LIBRARY = "library"
BLOCKED = "blocked"

# The extension leads to the library that it is linked with.
_runtime = ctypes.CDLL(hl._core.__file__)
_runtime.tw_scratch_held.restype = ctypes.c_int64


@dataclass(frozen=True)
class Rules:
    seconds_each: float
    is_aligned: bool
    marks_constants: bool
    times_library: bool
    # None leaves Halide out.
    halide_folder: Path | None


@dataclass
class Outcome:
    kernel: Kernel
    # Both by contestant: TILEWRIGHT, LIBRARY, BLOCKED, or the name of an autoscheduler.
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    # From the first line of the definition to the end of the first run.
    first_call_seconds: float = 0
    scratch_bytes: int = 0


def matmul(problem: Product, inputs: Sequence[Array], is_aligned: bool) -> Contestant:
    """NumPy passes a transposed view to BLAS as it is."""
    a, b = (
        array.mT if axes.endswith(transposed) else array
        for array, axes, transposed in zip(inputs, problem.axes, ("ki", "jk"), strict=False)
    )
    out = blank(problem.operands()[-1], is_aligned)
    return Contestant(partial(np.matmul, a, b, out=out), lambda: out)


def _libraries(
    problem: Problem, inputs: Sequence[Array], is_aligned: bool
) -> dict[str, Contestant]:
    if isinstance(problem, Product):
        return {LIBRARY: matmul(problem, inputs, is_aligned)}
    from . import onnx_peer  # The rest of this module works without ONNX Runtime.

    whole, blocked = onnx_peer.contestants(problem, inputs, is_aligned)
    return {LIBRARY: whole} | ({BLOCKED: blocked} if blocked else {})


def in_layout(kernel: Kernel, inputs: Sequence[Array], is_aligned: bool) -> Sequence[Array]:
    if not kernel.channels_last:
        return inputs
    arrays = [blank(operand, is_aligned) for operand in kernel.operands()[:-1]]
    for array, source, operand in zip(arrays, inputs, kernel.problem.operands(), strict=False):
        array[...] = source.transpose(kernel.axis_order(operand))
    return arrays


def _in_problem_layout(kernel: Kernel, arrays: Sequence[Array]) -> Array:
    return arrays[-1].transpose(np.argsort(kernel.axis_order(kernel.problem.operands()[-1])))


def tilewright(kernel: Kernel, arrays: Sequence[Array], marks_constants: bool) -> Contestant:
    """`arrays` are the inputs and the output, in the kernel's layout. The first run compiles."""
    inputs, out = define(hl, kernel)
    if marks_constants:
        mark_constants(kernel, inputs)
    run = partial(out.compile_to_callable(inputs), *map(hl.Buffer, arrays))
    return Contestant(run, partial(_in_problem_layout, kernel, arrays))


def _compiled(outcome: Outcome, inputs: Sequence[Array], rules: Rules) -> dict[str, Contestant]:
    """Tilewright and Halide's autoschedulers, each run once. Those that fail are left out."""
    kernel, entered = outcome.kernel, {}
    inputs = in_layout(kernel, inputs, rules.is_aligned)
    arrays = [*inputs, blank(kernel.operands()[-1], rules.is_aligned)]
    _runtime.tw_scratch_trim()
    try:
        start = time.perf_counter()
        ours = tilewright(kernel, arrays, rules.marks_constants)
        ours.run()
        outcome.first_call_seconds = time.perf_counter() - start
        outcome.scratch_bytes = _runtime.tw_scratch_held()
        entered[TILEWRIGHT] = ours
    except hl.HalideError as error:
        outcome.failures[TILEWRIGHT] = str(error)
    if rules.halide_folder is None:
        return entered
    for name in halide_peer.autoschedulers(rules.halide_folder, kernel.name):
        arrays = [*inputs, blank(kernel.operands()[-1], rules.is_aligned)]
        try:
            run = halide_peer.load(rules.halide_folder, kernel.name, name, arrays)
            peer = Contestant(run, partial(_in_problem_layout, kernel, arrays))
            warm_up(peer)
            entered[name] = peer
        except halide_peer.HalideFailure as error:
            outcome.failures[name] = str(error)
    return entered


def _agreeing(
    outcome: Outcome, entered: dict[str, Contestant], expected: Array
) -> dict[str, Contestant]:
    for name, contestant in entered.items():
        if message := difference(outcome.kernel.problem, contestant.result(), expected):
            outcome.failures[name] = message
    return {name: each for name, each in entered.items() if name not in outcome.failures}


def hold_contest(kernels: Sequence[Kernel], rules: Rules) -> list[Outcome]:
    """The kernels are layouts of one problem, and share the library's times."""
    problem = kernels[0].problem
    inputs = random_inputs(problem, rules.is_aligned)
    libraries = _libraries(problem, inputs, rules.is_aligned)
    for library in libraries.values():
        warm_up(library)
    expected = libraries[LIBRARY].result()

    outcomes = [Outcome(kernel) for kernel in kernels]
    shared = _agreeing(outcomes[0], libraries, expected) if rules.times_library else {}
    entries = [_agreeing(each, _compiled(each, inputs, rules), expected) for each in outcomes]
    everyone = [contestant for entered in [*entries, shared] for contestant in entered.values()]
    time_interleaved(everyone, rules.seconds_each)
    for outcome, entered in zip(outcomes, entries, strict=True):
        outcome.timings = {name: timing_of(each) for name, each in (entered | shared).items()}
    return outcomes
