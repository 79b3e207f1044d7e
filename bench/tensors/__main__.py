"""Times matrix products and convolutions against OpenBLAS, ONNX Runtime and Halide."""

import argparse
import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import threadpoolctl

import tilewright as hl

from ..timing import core_count, positive, retain_freed_memory
from . import halide_peer, onnx_peer, report
from .contest import TILEWRIGHT, Outcome, Rules, hold_contest
from .kernels import Kernel, define, mark_constants, set_estimates
from .peak import float32_operations_per_second
from .suite import add_choice_arguments, chosen_kernels


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m bench.tensors", description=__doc__)
    add_choice_arguments(parser)
    add, peers = parser.add_argument, ["library", "halide"]
    add("--peers", nargs="*", choices=peers, default=peers, help="time only these, or none")
    add("--seconds", type=positive, default=0.06, help="of timed runs, per contestant and kernel")
    add("--unaligned", action="store_true", help="align arrays as NumPy does, not to 64 bytes")
    add("--no-constants", action="store_true", help="do not tell Tilewright that weights are fixed")
    add("--halide-folder", type=Path, default=halide_peer.DEFAULT_FOLDER, metavar="DIR")
    add("--report", type=Path, metavar="FILE", help="write the tables here too")
    add("--dump", type=Path, metavar="DIR", help="only write .tw files, with estimates")
    return parser


def _dump(kernels: Sequence[Kernel], folder: Path, marks_constants: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kernel in kernels:
        inputs, out = define(hl, kernel)
        set_estimates(kernel, inputs, out)
        if marks_constants:
            mark_constants(kernel, inputs)
        (folder / f"{kernel.name}.tw").write_text(out.to_text())


def _conditions(rules: Rules, peak: float) -> str:
    lines = [f"Tilewright for {hl.get_jit_target_from_environment()}, with {core_count()} cores"]
    lines.append(f"Measured peak: {peak / 1e9:.0f} GFLOP/s in f32, and half that in f64")
    for blas in threadpoolctl.ThreadpoolController().select(user_api="blas").info():
        lines.append(
            f"NumPy {np.__version__} with {blas['internal_api']} {blas['version']}, "
            f"{blas.get('architecture')} kernels, on {blas['num_threads']} threads"
        )
    lines.append(onnx_peer.description())
    lines.append(f"Arrays aligned {'to 64 bytes' if rules.is_aligned else 'by NumPy'}")
    lines.append(f"Weights {'marked' if rules.marks_constants else 'not marked'} as constant")
    return "".join(f"- {line}\n" for line in lines) + f"\n{report.LEGEND}\n"


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    kernels = chosen_kernels(parser, options)
    if options.dump:
        _dump(kernels, options.dump, not options.no_constants)
        return 0
    rules = Rules(
        seconds_each=options.seconds,
        is_aligned=not options.unaligned,
        marks_constants=not options.no_constants,
        times_library="library" in options.peers,
        halide_folder=options.halide_folder if "halide" in options.peers else None,
    )
    retain_freed_memory()
    peak = float32_operations_per_second()
    conditions = _conditions(rules, peak)
    print(conditions, report.KERNEL_HEADING, sep="\n", flush=True)
    outcomes: list[Outcome] = []
    for _, layouts in itertools.groupby(kernels, key=lambda kernel: kernel.problem):
        for outcome in hold_contest(list(layouts), rules):
            print(report.kernel_row(outcome, peak), flush=True)
            outcomes.append(outcome)
    summary = report.summary(outcomes)
    print(f"\n{summary}")
    if options.report:
        options.report.parent.mkdir(parents=True, exist_ok=True)
        tables = report.tables_by_family(outcomes, peak)
        options.report.write_text(f"# Tensor kernels\n\n{conditions}\n{summary}\n\n{tables}\n")
    return int(any(TILEWRIGHT in outcome.failures for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
