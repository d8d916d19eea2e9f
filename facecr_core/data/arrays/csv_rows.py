"""CSV files that hold the samples themselves: a column for each pixel or feature, or all of them in one cell."""

import re
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from facecr_core.data.labels.columns import PERSON_HEADINGS
from facecr_core.data.labels.readings import heading, side_of
from facecr_core.data.labels.table import DELIMITERS, TITLE_ROWS, Record, as_text, records
from facecr_core.data.labels.words import ATTRIBUTE_WORD
from facecr_core.data.limits import LONGEST_TEXT, Allowance
from facecr_core.errors import DatasetError

HEAD_BYTES = 2**20
_FEWEST_VALUES = 8
_FEWEST_FRACTIONS = 32
_NUMBER = re.compile(r"(?i)[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|[-+]?inf")
_ROW_NUMBER = ("", "unnamed_0", "index")


def holds_samples(head: bytes) -> bool:
    """Whether the start of a CSV or text file has a row of many numbers."""
    return any(sum(map(_is_number, cells)) >= _FEWEST_VALUES for cells in _first_rows(head))


def holds_embeddings(head: bytes) -> bool:
    """Whether it has a row of more fractions than a table of attributes would."""
    fractions = ([cell for cell in cells if "." in cell and _is_number(cell)] for cells in _first_rows(head))
    return any(len(cells) >= _FEWEST_FRACTIONS for cells in fractions)


def names_people(head: bytes) -> bool:
    return any(heading(cell).replace("_", "") in PERSON_HEADINGS for cells in _first_rows(head) for cell in cells)


def _first_rows(head: bytes) -> list[list[str]]:
    lines = head.decode(errors="replace").splitlines()[: TITLE_ROWS + 2]
    return [re.split(r'[\s,;|"\[\]]+', line[:2000]) for line in lines]


def read_rows(data: bytes, allowance: Allowance) -> dict[str, np.ndarray]:
    """The samples as `rows`, and each other column as a vector under its heading."""
    if not (text := as_text(data)).strip():
        raise DatasetError("It is empty.")
    found = _records(text)
    top = list(islice(found, TITLE_ROWS + 2))
    width = max(_filled(cells) for _, cells in top)
    top = [record for record in top if _filled(record[1]) > width / 2 or record is top[-1]]
    header, body = (top[0][1], top[1:]) if len(top) > 1 and _is_header(top[0][1], top[1][1]) else (None, top)
    first = body[0][1]
    names: list[str | None] = [heading(cell) for cell in header] if header else [None] * len(first)
    first = [_typical(body, at) for at in range(max(len(names), len(first)))]
    packed = next((at for at, cell in enumerate(first) if len(_unpacked(cell)) >= _FEWEST_VALUES), None)
    features = _value_columns(names, first) if packed is None else [packed]
    taken = set(features)
    others = [at for at, name in enumerate(names) if at not in taken and first[at] and name not in _ROW_NUMBER]
    rows, texts = [], []
    for line, cells in chain(body, found):
        if cells == header:  # joined files repeat it
            continue
        cells += [""] * (len(first) - len(cells))
        values = _unpacked(cells[packed]) if packed is not None else [cells[at] for at in features]
        rows.append(_numbers(values, line))
        if len(rows[-1]) != len(rows[0]) or any(cells[len(names) :]):
            raise DatasetError(f"Line {line} has another number of values than line {body[0][0]}.")
        texts.append([cells[at][:LONGEST_TEXT] for at in others])
        allowance.spend(rows[-1].nbytes, arrays=0)
        allowance.limits.check("files", len(rows))
    samples = np.array(rows)
    if samples[0].size and any(np.array_equal(samples[:, 0], np.arange(len(rows)) + start) for start in (0, 1)):
        samples = samples[:, 1:]  # as a feature, the row's number would give the person away
    columns = zip(others, zip(*texts, strict=True), strict=True)
    return {names[at] or f"column_{at + 1}": _vector(column) for at, column in columns} | {"rows": samples}


def _records(text: str) -> Iterator[Record]:
    """Cut at the delimiter of the longest of the first lines. Commas beside another delimiter are decimal."""
    line = max(text[:HEAD_BYTES].splitlines()[: TITLE_ROWS + 2], key=len).strip()
    delimiter = next((each for each in reversed(DELIMITERS) if each in line), " ")
    return records(text, delimiter, strict=True)


def _typical(body: list[Record], column: int) -> str:
    """The column's first cell, or a number if most are, so that one bad cell cannot hide a column of values."""
    cells = ["".join(row[column : column + 1]) for _, row in body]
    numbers = list(filter(_is_number, cells))
    return numbers[0] if 2 * len(numbers) > len(cells) else cells[0]


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _unpacked(cell: str) -> list[str]:
    parts = re.split(r"[\s,]+", cell.strip("[]() "))
    return parts if all(map(_is_number, parts[:_FEWEST_VALUES])) else []


def _is_header(first: list[str], second: list[str]) -> bool:
    """It has text above a number, or it counts the columns as pandas does."""
    numbers = [cell for cell in first if _is_number(cell)]
    is_count = len(numbers) > 2 and any(numbers == [str(at + start) for at in range(len(numbers))] for start in (0, 1))
    return is_count or any(a and not _unpacked(a) and _unpacked(b) for a, b in zip(first, second, strict=False))


def _value_columns(names: list[str | None], first: list[str]) -> list[int]:
    """The columns of numbers. Beside a series such as f1 to f128, a whole number under a mere word is no value."""
    found = {at: name or "" for at, name in enumerate(names) if _is_number(first[at]) and not _describes(name)}
    series = [re.sub(r"\d+", "", name) for name in found.values() if re.search(r"\d", name)]
    if len(set(series)) == 1 and len(series) > 0.9 * len(found):
        return [at for at, name in found.items() if re.search(r"\d", name) or not first[at].isdecimal()]
    return list(found)


def _describes(name: str | None) -> bool:
    """Whether a heading names something about the sample, rather than one of its values."""
    if name is None:
        return False
    is_person = name.replace("_", "") in (*PERSON_HEADINGS, "y", "file", "filename", "image", "imageid", "sample")
    return name in _ROW_NUMBER or is_person or bool(side_of(name) or (ATTRIBUTE_WORD.search(name) and name.isalpha()))


def _numbers(cells: list[str], line: int) -> np.ndarray:
    try:
        return np.array([cell.replace(",", ".") or "nan" for cell in cells], float)
    except ValueError:
        odd = next(cell for cell in cells if cell and not _is_number(cell))
        raise DatasetError(f"Line {line} has '{odd[:40]}' where a number belongs.") from None


def _vector(cells: tuple[str, ...]) -> np.ndarray:
    """A label of 7 is written as 7.0 beside features that are floats."""
    return np.array([cell.removesuffix(".0") if _is_number(cell) else cell for cell in cells])
