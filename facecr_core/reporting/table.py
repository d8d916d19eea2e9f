"""A table of plain text, which a page, the terminal, CSV and LaTeX each draw in their own way."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Literal, NamedTuple

Tone = Literal["good", "fair", "bad"]
_FIGURES = re.compile(r"[-+<]?\d([\d.,–()±†/ ]|or|to)*")


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    best: frozenset[tuple[int, int]] = frozenset()  # (row, column)
    tones: Mapping[tuple[int, int], Tone] = {}  # of cells that are verdicts
    groups: tuple[str, ...] = ()  # a heading above each column; equal neighbours share one
    caption: str = ""
    stub: int = 1  # the number of leading columns that name a row
    blocks: frozenset[int] = frozenset()  # the rows that start a block, within which methods are compared

    def is_numeric(self, column: int) -> bool:
        """Whether the column is best aligned to the right."""
        return column >= self.stub and any(_FIGURES.fullmatch(row[column]) for row in self.rows)

    def spans(self) -> list[tuple[str, int]]:
        """Each heading of a group, with its number of columns."""
        return [(heading, len(list(run))) for heading, run in groupby(self.groups)]

    def flat_header(self) -> list[str]:
        groups = self.groups or [""] * len(self.header)
        return [", ".join(filter(None, pair)) for pair in zip(groups, self.header, strict=True)]

    def without_empty_columns(self) -> "Table":
        kept = [column for column in range(len(self.header)) if any(row[column] for row in self.rows)]
        return self.part(range(len(self.rows)), kept)

    def part(self, rows: range, columns: list[int]) -> "Table":
        places = {(row, column): (row - rows.start, at) for row in rows for at, column in enumerate(columns)}
        return self._replace(
            header=[self.header[column] for column in columns],
            rows=[[self.rows[row][column] for column in columns] for row in rows],
            best=frozenset(places[place] for place in self.best if place in places),
            tones={places[place]: tone for place, tone in self.tones.items() if place in places},
            blocks=frozenset(row - rows.start for row in self.blocks if row in rows),
            stub=sum(column < self.stub for column in columns),
            groups=tuple(self.groups[column] for column in columns) if self.groups else (),
        )
