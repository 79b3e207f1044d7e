"""The results as Markdown tables. A ratio is the peer's time over Tilewright's."""

from collections.abc import Sequence

from ..tables import heading, line, ratio_cell, summary_cells
from ..timing import Timing
from .contest import BLOCKED, LIBRARY, TILEWRIGHT, Outcome
from .halide_peer import ADAMS, MULLAPUDI, NARROW_ADAMS, NARROW_BEAM
from .problems import Pooling, QuantisedProduct, operations
from .suite import FAMILIES, NETWORK_FAMILIES

_HALIDE = "Halide"
_PEERS = [LIBRARY, BLOCKED, _HALIDE]

LEGEND = f"""\
Each pair is best / median. A ratio is the peer's time over Tilewright's, so above 1 is a win.
The library is OpenBLAS for float products and ONNX Runtime, on NCHW, for the rest. Blocked is ONNX
Runtime's kernel alone, without the reorders to and from its own layout. Halide is the faster of
Adams2019 (A) and Mullapudi2016 (M); where Adams2019 has no schedule, it has a second try with a
beam of {NARROW_BEAM} (N). A peer's own column is in GFLOP/s, for the best time.
Compile is the first call less a median one, and KiB the scratch that all threads then hold."""


def _contestant(outcome: Outcome, peer: str) -> str | None:
    names = [ADAMS, NARROW_ADAMS, MULLAPUDI] if peer == _HALIDE else [peer]
    timed = [name for name in names if name in outcome.timings]
    return min(timed, key=lambda name: outcome.timings[name].best, default=None)


def _ratio(outcome: Outcome, peer: str) -> Timing | None:
    name, ours = _contestant(outcome, peer), outcome.timings.get(TILEWRIGHT)
    if name is None or ours is None:
        return None
    theirs = outcome.timings[name]
    return Timing(theirs.best / ours.best, theirs.median / ours.median)


def _compile_seconds(outcome: Outcome) -> float:
    return max(0, outcome.first_call_seconds - outcome.timings[TILEWRIGHT].median)


_KERNEL_COLUMNS = {"Kernel": 35, "Compile, s": 10, "KiB": 6, "ms": 19, "GFLOP/s": 7, "of peak": 7}
_KERNEL_COLUMNS |= {title: len(title) for peer in _PEERS for title in (peer, f"ratio to {peer}")}
KERNEL_HEADING = heading(_KERNEL_COLUMNS)


def _share_of_peak(outcome: Outcome, peak: float) -> str:
    problem = outcome.kernel.problem
    if isinstance(problem, QuantisedProduct | Pooling):
        return ""
    rate = operations(problem) / outcome.timings[TILEWRIGHT].best
    return f"{rate / (peak / 2 if problem.operands()[0].dtype == 'float64' else peak):.0%}"


def kernel_row(outcome: Outcome, peak: float) -> str:
    def rate(name: str) -> str:
        return f"{operations(outcome.kernel.problem) / outcome.timings[name].best / 1e9:.1f}"

    cells = [outcome.kernel.name, "", "", "failed", "", ""]
    if ours := outcome.timings.get(TILEWRIGHT):
        times = f"{ours.best * 1e3:.4g} / {ours.median * 1e3:.4g}"
        cells[1:3] = [f"{_compile_seconds(outcome):.2f}", str(outcome.scratch_bytes >> 10)]
        cells[3:] = [times, rate(TILEWRIGHT), _share_of_peak(outcome, peak)]
    for peer in _PEERS:
        name = _contestant(outcome, peer)
        cells.append("" if name is None else rate(name) + (name[0] if peer == _HALIDE else ""))
        cells.append(ratio_cell(_ratio(outcome, peer)))
    return line(cells, list(_KERNEL_COLUMNS.values()))


_SUMMARY_COLUMNS = {"Family": 14, "Peer": 7, "Kernels": 10, "Geomean": 11, "Minimum": 11}
_SUMMARY_COLUMNS |= {"Kernel of the lowest best": 35}


def _summary_rows(title: str, outcomes: Sequence[Outcome]) -> list[str]:
    rows = []
    for peer in _PEERS:
        if ratios := {each.kernel.name: r for each in outcomes if (r := _ratio(each, peer))}:
            cells = [title, peer, f"{len(ratios)} of {len(outcomes)}", *summary_cells(ratios)]
            rows.append(line(cells, list(_SUMMARY_COLUMNS.values())))
    return rows


def summary(outcomes: Sequence[Outcome]) -> str:
    groups = {family: [family] for family in FAMILIES if family != "extra"}
    groups |= {"all products": ["sgemm", "dgemm"], "all layers": NETWORK_FAMILIES}
    lines = [heading(_SUMMARY_COLUMNS)]
    for title, families in groups.items():
        lines += _summary_rows(title, [each for each in outcomes if each.kernel.family in families])
    if compiled := [each for each in outcomes if TILEWRIGHT in each.timings]:
        slowest = max(compiled, key=_compile_seconds)
        seconds = _compile_seconds(slowest)
        lines.append(f"\nThe slowest to compile is {slowest.kernel.name}, in {seconds:.2f} s.\n")
    failed: dict[tuple[str, str], list[str]] = {}
    for outcome in outcomes:
        for name, message in outcome.failures.items():
            failed.setdefault((name, " ".join(message.split())), []).append(outcome.kernel.name)
    for (name, message), kernels in failed.items():
        lines.append(f"- {name} failed on {', '.join(kernels)}: {message}")
    return "\n".join(lines)


def tables_by_family(outcomes: Sequence[Outcome], peak: float) -> str:
    sections = []
    for family in FAMILIES:
        if rows := [kernel_row(each, peak) for each in outcomes if each.kernel.family == family]:
            sections.append("\n".join([f"## {family}\n", KERNEL_HEADING, *rows]))
    return "\n\n".join(sections)
