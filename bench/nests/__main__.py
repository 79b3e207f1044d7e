"""Times loop nests from `tilewright optimize` against clang and Polly."""

import argparse
import multiprocessing
import os
import shlex
import sys
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path

from ..timing import core_count, positive, retain_freed_memory
from . import report
from .compilers import COMPILER, FLAGS, PEERS, TILEWRIGHT, BuildFailure, Toolchain, uses_threads
from .contest import Outcome, Rules, hold_contest
from .suite import Kernel, chosen_kernels


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.nests", description=__doc__)
    add, peers = parser.add_argument, list(PEERS)
    add("words", nargs="*", help="only kernels with these names, or with these in their names")
    add("--peers", nargs="*", choices=peers, default=peers, help="time only these, or none")
    add("--peers-only", action="store_true", help="leave Tilewright out")
    add("--scale", type=positive, default=1, help="multiply every size and step count by this")
    add("--seconds", type=positive, default=0.06, help="of timed runs, per contestant and kernel")
    add("--options", default="", metavar="TEXT", help="for optimize, as --options='--strict-float'")
    add("--flags", default="", metavar="TEXT", help="more for clang, as --flags=-ffast-math")
    add("--command", type=Path, default=Path("build/tilewright"), metavar="FILE")
    add("--folder", type=Path, default=Path("build/bench/nests"), help="for the C and libraries")
    add("--report", type=Path, metavar="FILE", help="write the table here too")
    return parser


def _in_own_process(kernel: Kernel, rules: Rules) -> Outcome:
    """So that a crash costs one row, and no kernel inherits another's heap."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(hold_contest, kernel, rules).result()
        except BrokenProcessPool:
            return Outcome(kernel, failures={"A contestant": "the process crashed"})


def _check_peers(toolchain: Toolchain, peers: list[str]) -> None:
    """A clang whose Polly did nothing would be an easy peer to beat."""
    (kernel,) = chosen_kernels(["mvt"])
    for name in peers:
        if PEERS[name] and not uses_threads(toolchain.peer(kernel, name)):
            raise BuildFailure(f"{name} does not run {kernel.name} in parallel")


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    try:
        kernels = chosen_kernels(" ".join(options.words).split())
        flags = [*FLAGS, *shlex.split(options.flags)]
        toolchain = Toolchain(options.command, shlex.split(options.options), flags, options.folder)
        _check_peers(toolchain, options.peers)
    except (ValueError, BuildFailure) as error:
        parser.error(str(error))
    contestants = options.peers if options.peers_only else [TILEWRIGHT, *options.peers]
    rules = Rules(toolchain, contestants, options.scale, options.seconds)
    # Each turn waits for the workers to stop spinning, which by default takes 200 ms.
    os.environ.setdefault("KMP_BLOCKTIME", "30")
    retain_freed_memory()

    lines = [f"- `{COMPILER} {' '.join(flags)}`, on {core_count()} cores"]
    lines += [f"- Sizes are {options.scale:g} times the large ones", "", report.LEGEND, ""]
    lines.append(report.HEADING)
    print(*lines, sep="\n", flush=True)
    outcomes = []
    for kernel in kernels:
        outcomes.append(_in_own_process(kernel, rules))
        lines.append(report.kernel_row(outcomes[-1]))
        print(lines[-1], flush=True)
    lines.append(f"\n{report.summary(outcomes)}")
    print(lines[-1])
    if options.report:
        options.report.parent.mkdir(parents=True, exist_ok=True)
        options.report.write_text("\n".join(["# Loop nests\n", *lines, ""]))
    return int(any(name not in PEERS for outcome in outcomes for name in outcome.failures))


if __name__ == "__main__":
    sys.exit(main())
