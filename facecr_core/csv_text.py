"""Writing CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

from facecr_core.titles import harmless


def as_cell(text: str) -> str:
    """An apostrophe stops a spreadsheet from running text as a formula."""
    text = harmless(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(
        [as_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in [header, *rows]
    )
    return text.getvalue()
