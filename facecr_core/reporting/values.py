"""The values that methods' parameters really had, from a result's record of them."""

from collections.abc import Iterable
from typing import Any

from facecr_core.formats.addresses import CV, short_names
from facecr_core.formats.result import Result, Row
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import axis_title, dataset_title, describe_settings, span
from facecr_core.reporting.studies import training
from facecr_core.reporting.table import Table

CAPTION = "The values used, where they were worked out from the images or chosen by cross-validation inside training"
NONE = "–"  # the method has no score in that setting
SEVERAL = "Several values mean that repeats or folds differed"

Parameter = tuple[str, str]  # its heading, and the title of its method


def asked_for(result: Result, method: int, point: int) -> dict[str, Any]:
    """A method's parameters at one point, as the spec has them, by address."""
    own = result.spec.methods[method]
    return own.values | own.moved_at(result.spec.points[point])


def values_of(result: Result, row: Row) -> dict[str, list]:
    """What each parameter was in one row's repeats and folds, by address."""
    asked = asked_for(result, row.method, row.point)
    return {address: (row.used or {}).get(address, [value]) for address, value in asked.items()}


def values_table(results: list[Result]) -> Table:
    """The parameters that anywhere ran otherwise than the spec has them.

    Each dataset and setting that makes a difference has a row. Methods with the same values share a column.
    """
    results, lines = with_shared_titles(results), {}
    wanted = {
        parameter
        for result in results
        for row in result.rows
        if row.used
        for address, parameter in _parameters(result, row).items()
        if row.used.get(address)
    }
    for result in results:
        dataset = [dataset_title(result)] if len(results) > 1 else []
        for name, values in _by_setting(result, wanted):
            lines[(*dataset, name, *sorted(values.items()))] = [*dataset, name], values
    columns: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for heading, title in dict.fromkeys(key for _, values in lines.values() for key in values):
        cells = tuple(values.get((heading, title), NONE) for _, values in lines.values())
        columns.setdefault((heading, cells), []).append(title)
    headings = [heading for heading, _ in columns]
    order = sorted(columns, key=lambda column: headings.index(column[0]))
    names = ["Dataset", "Setting"] if len(results) > 1 else ["Setting"]
    return Table(
        [*names, *(", ".join(columns[column]) for column in order)],
        [[*stub, *(cells[index] for _, cells in order)] for index, (stub, _) in enumerate(lines.values())],
        groups=(*[""] * len(names), *(heading for heading, _ in order)),
        caption=f"{CAPTION}. {SEVERAL}" if any(" " in text for _, cells in order for text in cells) else CAPTION,
        stub=len(names),
    ).without_empty_columns()


def _by_setting(result: Result, wanted: set[Parameter]) -> list[tuple[str, dict[Parameter, str]]]:
    """Settings are named by just those axes on which the values depend."""
    spec, found = result.spec, _values(result, wanted)
    axes = list(spec.sweep)
    for axis in spec.sweep:
        others = [each for each in axes if each != axis]
        groups = _grouped(result, found, others)
        if all(found[point] == found[own[0]] for own in groups for point in own):
            axes = others

    def name(point: int) -> str:
        shown = {axis: spec.points[point][axis] for axis in axes}
        if "train_per_person" in spec.sweep.keys() - shown.keys() or shown.keys() - {"train_per_person"}:
            return describe_settings(shown) or "all"
        return ", ".join(training(result, point))

    return [(name(own[0]), found[own[0]]) for own in _grouped(result, found, axes)]


def _grouped(result: Result, points: Iterable[int], axes: list[str]) -> list[list[int]]:
    groups: dict[tuple, list[int]] = {}
    for point in points:
        groups.setdefault(tuple(result.spec.points[point][axis] for axis in axes), []).append(point)
    return list(groups.values())


def _parameters(result: Result, row: Row) -> dict[str, Parameter]:
    """Those of one row's method, by address."""
    asked, title = asked_for(result, row.method, row.point), result.spec.titles[row.method]
    return {
        address: (axis_title(name) + (" by cross-validation" if asked[address] == CV else ""), title)
        for address, name in short_names(asked).items()
    }


def _values(result: Result, wanted: set[Parameter]) -> dict[int, dict[Parameter, str]]:
    """By point, what the `wanted` parameters were."""
    found: dict[int, dict[Parameter, str]] = {}
    for row in (row for row in result.rows if row.score and row.used is not None):
        values = values_of(result, row)
        for address, parameter in _parameters(result, row).items():
            if parameter in wanted and values[address]:
                found.setdefault(row.point, {})[parameter] = span(values[address])
    return dict(sorted(found.items()))
