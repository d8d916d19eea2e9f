"""How a table is wrapped and cut so that it fits the pages of a paper without being shrunk."""

from collections.abc import Iterator
from itertools import groupby

from facecr_core.reporting.latex_text import text_width
from facecr_core.reporting.phrases import wrapped
from facecr_core.reporting.table import Table

# Tables are set in 8 points, and these lengths are in points too. A table that is too large goes on in further parts.
PAGE_WIDTH = 7 * 72
MOST_WIDTH = 1.05 * PAGE_WIDTH  # LaTeX shrinks what is wider than the page, but this much keeps it above 7 points
PADDING, ROOMY_PADDING = 3, 6  # on each side of a cell
LABEL_WIDTH = 130  # text that is wider is wrapped
LEAST_HEADING_WIDTH = 64
MOST_LINES = 50  # in one float


def padding_of(table: Table) -> int:
    roomy = sum(width + 2 * ROOMY_PADDING for width in column_widths(table))
    return ROOMY_PADDING if roomy <= 0.95 * PAGE_WIDTH else PADDING


def floats_of(table: Table) -> list[list[Table]]:
    """The parts of a table, as many to a float as fit a page."""
    floats: list[list[Table]] = [[]]
    runs, height = _column_runs(table), 0
    for part in (table.part(rows, columns) for rows in _row_runs(table) for columns in runs):
        own = _heading_lines(part) + sum(map(_lines, part.rows))
        if floats[-1] and height + own > MOST_LINES:
            floats.append([])
            height = 0
        floats[-1].append(part)
        height += own
    return floats


def _row_runs(table: Table) -> Iterator[range]:
    """The rows in runs that fit the page and, where they can, keep a block whole."""
    room, start, heights = MOST_LINES - _heading_lines(table), 0, [*map(_lines, table.rows)]
    for index in range(len(heights)):
        if index > start and sum(heights[start : index + 1]) > room:
            end = max((row for row in table.blocks if start < row <= index), default=index)
            yield range(start, end)
            start = end
    yield range(start, len(heights))


def _column_runs(table: Table) -> list[list[int]]:
    """The columns in runs that fit the page and, where they can, keep a group whole. The stub starts every run."""
    widths = [width + 2 * PADDING for width in column_widths(table)]
    stub, rest = list(range(table.stub)), range(table.stub, len(widths))
    room = MOST_WIDTH - sum(widths[: table.stub])
    runs: list[list[int]] = [[]]
    for _, members in groupby(rest, table.groups.__getitem__ if table.groups else None):
        group = list(members)
        fits = sum(widths[column] for column in group) <= room
        for piece in [group] if fits else [[column] for column in group]:
            if runs[-1] and sum(widths[column] for column in runs[-1] + piece) > room:
                runs.append([])
            runs[-1] += piece
    return [stub + run for run in runs]


def column_widths(table: Table) -> list[float]:
    """A heading is wrapped to its column. Its lines may be longer than the cells if the page has room for that."""
    widths = _widths(table, LEAST_HEADING_WIDTH)
    return widths if sum(widths) + 2 * PADDING * len(widths) <= MOST_WIDTH else _widths(table, 0)


def _widths(table: Table, least_heading: float) -> list[float]:
    widths = []
    for column, heading in enumerate(table.header):
        cells = [min(text_width(row[column]), LABEL_WIDTH) for row in table.rows]
        words = [min(text_width(word), LABEL_WIDTH) for word in heading.split()]
        whole = text_width(heading)
        widths.append(max(*cells, *words, min(whole, max(least_heading, min(whole / 3, LABEL_WIDTH)))))
    start = 0
    for heading, count in table.spans():
        lacking = max(min(text_width(heading), LABEL_WIDTH) - sum(widths[start : start + count]), 0)
        widths[start : start + count] = [width + lacking / count for width in widths[start : start + count]]
        start += count
    return widths


def _lines(row: list[str]) -> int:
    return max(len(lines_of(text)) for text in row)


def _heading_lines(table: Table) -> int:
    return 4 + max(map(len, map(lines_of, table.header, column_widths(table))))


def lines_of(text: str, width: float = LABEL_WIDTH) -> list[str]:
    return [text] if text_width(text) <= width else wrapped(text, width, text_width)
