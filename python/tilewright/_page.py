"""Reports that a notebook shows with their pictures."""

from __future__ import annotations

import html
import linecache
import os
from collections.abc import Callable


class Report(str):
    """Text, of which a notebook shows the page instead, if there is one."""

    _page: Callable[[], str | None]

    @staticmethod
    def of(text: str, page: Callable[[], str | None]) -> Report:
        report = Report(text)
        report._page = page
        return report

    def _repr_html_(self) -> str | None:
        if (page := self._page()) is None:
            return None
        # The frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe sandbox title="Tilewright" srcdoc="{html.escape(page)}" '
            'style="width:100%;height:720px;border:0;resize:vertical"></iframe>'
        )

    def __reduce__(self) -> tuple[object, ...]:
        return str, (str(self),)


def sources_in_memory() -> dict[str, str]:
    """The text of each of a notebook's cells, by the file name that its code has."""
    names = [name for name in list(linecache.cache) if not os.path.exists(name)]
    return {name: "".join(linecache.getlines(name)) for name in names}
