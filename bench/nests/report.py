"""The results as a Markdown table. A ratio is the best peer's time over Tilewright's."""

from collections.abc import Sequence

from ..tables import heading, line, ratio_cell, summary_cells
from ..timing import Timing
from .compilers import PEERS, TILEWRIGHT
from .contest import Outcome

LEGEND = """\
Times are in ms, and each pair is best / median. A star marks code that has parallel loops. Polly is
`-polly -polly-parallel`, and untiled adds `-polly-tiling=false`. The ratio is the fastest peer's
time over Tilewright's, so above 1 is a win."""

_CONTESTANTS = [TILEWRIGHT, *PEERS]
_COLUMNS = {"Kernel": 14, "Optimise, s": 11} | dict.fromkeys(_CONTESTANTS, 17) | {"Ratio": 13}
HEADING = heading(_COLUMNS)


def ratio_of(outcome: Outcome) -> Timing | None:
    ours = outcome.timings.get(TILEWRIGHT)
    peers = [timing for name, timing in outcome.timings.items() if name in PEERS]
    if ours is None or not peers:
        return None
    best, median = min(peer.best for peer in peers), min(peer.median for peer in peers)
    return Timing(best / ours.best, median / ours.median)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:.3g}"


def _times(outcome: Outcome, name: str) -> str:
    if name not in outcome.timings:
        return "failed" if name in outcome.failures else ""
    timing, star = outcome.timings[name], "* " if name in outcome.threaded else ""
    return f"{star}{_milliseconds(timing.best)} / {_milliseconds(timing.median)}"


def kernel_row(outcome: Outcome) -> str:
    seconds = outcome.optimise_seconds
    cells = [outcome.kernel.name, f"{seconds:.2f}" if seconds else ""]
    cells += [_times(outcome, name) for name in _CONTESTANTS]
    cells.append(ratio_cell(ratio_of(outcome)))
    return line(cells, list(_COLUMNS.values()))


def summary(outcomes: Sequence[Outcome]) -> str:
    lines = []
    if ratios := {each.kernel.name: ratio for each in outcomes if (ratio := ratio_of(each))}:
        geomean, minimum, lowest = summary_cells(ratios)
        lines.append(f"- Geomean over {len(ratios)} of {len(outcomes)} kernels: {geomean}")
        lines.append(f"- Minimum: {minimum}; the lowest best is {lowest}")
    slowest = max(outcomes, key=lambda outcome: outcome.optimise_seconds)
    if seconds := slowest.optimise_seconds:
        lines.append(f"- The slowest to optimise is {slowest.kernel.name}, in {seconds:.2f} s")
    for outcome in outcomes:
        for name, message in outcome.failures.items():
            lines.append(f"- {name} failed on {outcome.kernel.name}: {' '.join(message.split())}")
    return "\n".join(lines)
