"""Markdown tables whose columns line up as text too. All but the first are aligned right."""

from collections.abc import Sequence


def line(cells: Sequence[str], widths: Sequence[int]) -> str:
    padded = [cell.rjust(width) for cell, width in zip(cells, widths, strict=True)]
    return "| " + " | ".join([cells[0].ljust(widths[0]), *padded[1:]]) + " |"


def heading(columns: dict[str, int]) -> str:
    widths = list(columns.values())
    rules = ["-" * widths[0], *["-" * (width - 1) + ":" for width in widths[1:]]]
    return f"{line(list(columns), widths)}\n{line(rules, widths)}"
