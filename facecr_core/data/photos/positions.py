"""Tables that say where each photo's face is: by its eyes, or by a box."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from math import isfinite
from typing import NamedTuple

import numpy as np

from facecr_core.csv_text import to_csv
from facecr_core.data.labels.file_index import FileIndex
from facecr_core.data.labels.readings import heading
from facecr_core.data.labels.table import LIST_SUFFIXES, TITLE_ROWS, Record, text_grids
from facecr_core.data.labels.workbook import read_workbook
from facecr_core.data.limits import Limits
from facecr_core.data.photos.geometry import Place
from facecr_core.data.sources.names import suffix
from facecr_core.errors import DatasetError

EYE_COLUMNS = "left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"
_BOX = "(face|b?box|rect)?"
# Headings without their underscores. The first kind whose four columns are all there is used.
_KINDS = {
    "eyes": [
        rf"({side}|{side[0]})(eye|e)?(cent(er|re))?{axis}|eye({side}|{side[0]}){axis}|{axis}({side}|{side[0]})eye"
        for side in ("left", "right")
        for axis in "xy"
    ],
    "corners": [f"{_BOX}(left|x1|xmin)", f"{_BOX}(top|y1|ymin)", f"{_BOX}(right|x2|xmax)", f"{_BOX}(bottom|y2|ymax)"],
    "box": [f"{_BOX}(left|x1?|xmin)", f"{_BOX}(top|y1?|ymin)", f"{_BOX}w(idth)?", f"{_BOX}h(eight)?"],
}
_OTHERS = r".*(eye|nose|mouth|chin).*[xy]|score|confidence"
_ANY = re.compile("|".join([_OTHERS, *(pattern for patterns in _KINDS.values() for pattern in patterns)]))
_NO_VALUE = ("", "nan", "na", "n/a", "none", "null")
_SAMPLE = 200


class Positions(NamedTuple):
    tables: list[str]
    bare: list[str]  # those that hold nothing else
    places: dict[int, list[Place]]  # by the photo's index


class _Table(NamedTuple):
    kind: str
    columns: list[int]
    header: list[str]
    rows: list[Record]


def is_position(column: str) -> bool:
    return bool(_ANY.fullmatch(heading(column).replace("_", "")))


def names_positions(head: bytes) -> bool:
    """Whether the start of a text file has the headings of such a table."""
    lines = head.decode(errors="replace").splitlines()[:TITLE_ROWS]
    return any(_columns(re.split(r'[\s,;|"]+', line)) for line in lines)


def read_positions(tables: Mapping[str, bytes], paths: Sequence[str], limits: Limits) -> Positions:
    """From those of the tables that hold any."""
    found, index = Positions([], [], {}), FileIndex(paths if tables else ())
    for name, data in tables.items():
        if table := _find_header(name, data, limits):
            try:
                rows = list(_rows(name, table, index))
            except DatasetError as error:
                raise DatasetError(f"{name}: {error}") from None
            found.tables.append(name)
            if sum(not is_position(cell) for cell in table.header) <= 1:
                found.bare.append(name)
            for photo, place in rows:
                if place not in found.places.setdefault(photo, []):
                    found.places[photo].append(place)
    return found


def holds_positions(name: str, data: bytes, limits: Limits) -> bool:
    return _find_header(name, data, limits) is not None


def positions_csv(files: Sequence[str], eyes: np.ndarray) -> str:
    """A photo without a face has empty cells."""
    cells = [["" if np.isnan(value) else value for value in row] for row in eyes.tolist()]
    return to_csv(["file", *EYE_COLUMNS], [[file, *row] for file, row in zip(files, cells, strict=True)])


def _columns(cells: Sequence[str]) -> tuple[str, list[int]] | None:
    names = [heading(cell).replace("_", "") for cell in cells[:_SAMPLE]]
    found = {
        kind: [at for pattern in patterns for at in _headed(names, pattern)[:1]] for kind, patterns in _KINDS.items()
    }
    whole = next(((kind, columns) for kind, columns in found.items() if len(columns) == 4), None)
    return whole or (("eyes", found["eyes"]) if len(found["eyes"]) == 3 else None)


def _headed(names: list[str], pattern: str) -> list[int]:
    return [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]


def _find_header(name: str, data: bytes, limits: Limits) -> _Table | None:
    grids: Iterable[list[Record]] = ()
    with suppress(DatasetError):  # the reader of labels reports a table that cannot be read at all
        if suffix(name) == "xlsx":
            grids = read_workbook(data, limits).values()
        elif suffix(name) in LIST_SUFFIXES:
            lines = enumerate(data.decode(errors="replace").splitlines(), 1)
            spaced = [(number, line.split()) for number, line in lines if line.strip()]
            grids = [*text_grids(data, False, limits), spaced]
        else:
            grids = text_grids(data, False, limits)
    for grid in grids:
        for at, (_, cells) in enumerate(grid[: min(TITLE_ROWS, len(grid) - 1)]):
            if found := _columns(cells):
                # CelebA's header does not name its first column, the files.
                shift = int(is_position(cells[0]) and len(grid[at + 1][1]) == len(cells) + 1)
                return _Table(
                    found[0], [column + shift for column in found[1]], ["file"] * shift + cells, grid[at + 1 :]
                )
    return None


def _rows(name: str, table: _Table, index: FileIndex) -> Iterable[tuple[int, Place]]:
    def photos(cell: str) -> list[int]:
        return index.find(cell.removeprefix("'"), name)  # an export guards against formulas with that mark

    kind, columns, _, rows = table
    if len(columns) < len(EYE_COLUMNS):
        raise DatasetError(f"It has only three of the columns {', '.join(EYE_COLUMNS)}. Add the fourth.")
    rows = [(line, cells + [""] * (max(columns) + 1 - len(cells))) for line, cells in rows]
    sample = rows[:: len(rows) // _SAMPLE + 1]
    named = {
        at: {hit for _, cells in sample for cell in cells[at : at + 1] for hit in photos(cell)[:1]}
        for at in range(min(len(rows[0][1]), _SAMPLE))
        if at not in columns
    }
    if not any(named.values()):
        raise DatasetError("It gives the positions of faces, but no column names the photos.")
    file = max(named, key=lambda at: (bool(named[at] and suffix(rows[0][1][at]).isalpha()), len(named[at])))
    for line, cells in rows:
        found, values = photos("".join(cells[file : file + 1])), [cells[at] for at in columns]
        if len(found) > 1:
            raise DatasetError(f"Line {line}: '{cells[file]}' fits {len(found)} images. Give its folder too.")
        if found and not any(value.lower() in _NO_VALUE for value in values):
            yield found[0], _place(kind, *(_number(value, line) for value in values))


def _number(cell: str, line: int) -> float:
    with suppress(ValueError):
        if isfinite(number := float(cell.replace(",", "."))):
            return number
    raise DatasetError(f"Line {line} has '{cell[:40]}' where a number of pixels belongs.")


def _place(kind: str, x: float, y: float, third: float, fourth: float) -> Place:
    if kind == "eyes":
        return Place.of_eyes(complex(x, y), complex(third, fourth))
    width, height = (third - x, fourth - y) if kind == "corners" else (third, fourth)
    return Place.of_box(x, y, max(width, 0), max(height, 0))
