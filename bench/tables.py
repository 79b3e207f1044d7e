"""Markdown tables whose columns line up as text too. All but the first are aligned right."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean

from .timing import Timing


def line(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
    return "| " + " | ".join([cells[0].ljust(widths[0]), *padded[1:]]) + " |"


def heading(columns: dict[str, int]) -> str:
    widths = list(columns.values())
    rules = ["-" * widths[0], *["-" * (width - 1) + ":" for width in widths[1:]]]
    return f"{line(list(columns), widths)}\n{line(rules, widths)}"


def ratio_cell(ratio: Timing | None) -> str:
    return f"{ratio.best:.2f} / {ratio.median:.2f}" if ratio else ""


def summary_cells(ratios: Mapping[str, Timing]) -> tuple[str, str, str]:
    """The geometric mean, the minimum, and the name that has the lowest best."""
    best, median = zip(*[(ratio.best, ratio.median) for ratio in ratios.values()], strict=True)
    return (
        ratio_cell(Timing(geometric_mean(best), geometric_mean(median))),
        ratio_cell(Timing(min(best), min(median))),
        min(ratios, key=lambda name: ratios[name].best),
    )
