"""Numbers, settings and lists as plain text."""

from collections.abc import Callable, Iterable
from typing import TypeGuard

from facecr_core.formats.addresses import parameter_of
from facecr_core.formats.protocol import PERSON
from facecr_core.formats.result import Result, Row
from facecr_core.formats.spec import FrozenSpec, Point
from facecr_core.known_sets import FINGERPRINTS, OTHER_FINGERPRINTS, SET_TITLES, passes_for_another
from facecr_core.titles import harmless, parameter_title, qualifier_title, show_value

MOST_LISTED = 4
_PROTOCOL_AXES = {"level": "Damage", "train_per_person": "Training images per person", "size": "Image size"}


def axis_title(axis: str) -> str:
    if axis in _PROTOCOL_AXES:
        return _PROTOCOL_AXES[axis]
    names = [name.strip() for name in axis.split(",")]
    if len(names) == 1 and "." in axis:
        return f"{qualifier_title(axis.partition('.')[0])} {lower_first(parameter_title(parameter_of(axis)))}"
    return listing(list(dict.fromkeys(parameter_title(parameter_of(name)) for name in names)))


def axis_value(axis: str, value: object) -> str:
    return f"{100 * value:g}%" if axis == "level" and isinstance(value, int | float) else show_value(value)


def span(values: Iterable[object], axis: str = "") -> str:
    """A few values one by one, or many numbers as a range. `axis` says how to show them."""
    values = list(dict.fromkeys(values))
    numbers = [axis_value(axis, each) for each in sorted(each for each in values if _is_number(each))]
    others = [axis_value(axis, each) for each in values if not _is_number(each)]
    return listing(([f"{numbers[0]} to {numbers[-1]}"] if len(numbers) > MOST_LISTED else numbers) + others, "or")


def _is_number(value: object) -> TypeGuard[float]:
    return type(value) in (int, float)


def describe_settings(point: Point) -> str:
    return ", ".join(
        f"{counted(value, 'training image')} per person"
        if axis == "train_per_person"
        else f"{lower_first(axis_title(axis))} {axis_value(axis, value)}"
        for axis, value in point.items()
    )


def describe_point(point: Point) -> str:
    return f"at {describe_settings(point)}" if point else ""


def point_as_run(result: Result, point: int) -> Point:
    """One point of a sweep, with `value_as_run` for each of its values."""
    rows = result.at(point)
    return {axis: value_as_run(result, rows, axis, value) for axis, value in result.spec.points[point].items()}


def axis_as_run(result: Result, axis: str) -> list[str]:
    """The label of each value on an axis of a sweep."""
    rows: dict[object, list[Row]] = {value: [] for value in result.spec.sweep[axis]}
    for row in result.rows:
        rows[result.spec.points[row.point][axis]].append(row)
    return [axis_value(axis, value_as_run(result, own, axis, value)) for value, own in rows.items()]


def value_as_run(result: Result, rows: list[Row], axis: str, value: object) -> object:
    """A swept number that these rows could not use, such as too many dimensions, comes with what they did use."""
    used = [each for row in rows for each in used_for(result, row, axis, value)]
    return value if set(used) <= {value} or not _is_number(value) else f"{show_value(value)} ({span(used)} used)"


def used_for(result: Result, row: Row, axis: str, value: object) -> list:
    """What the parameters that an axis moves really were in one row, where the axis has this value."""
    if row.used is None or axis in _PROTOCOL_AXES:
        return []
    moved = result.spec.methods[row.method].moved_by(axis)
    return [each for address in moved for each in row.used.get(address, [value])]


def score_title(spec: FrozenSpec) -> str:
    return _score(spec) + (" inside the training set" if spec.split.within_training else "")


def _score(spec: FrozenSpec) -> str:
    if spec.split.withhold:
        score = "Identification rate at" if spec.split.rejects_strangers else "Accuracy with"
        return f"{score} {strangers_accepted(spec)}"
    return "Accuracy" if spec.target == PERSON else "Balanced accuracy"


def strangers_accepted(spec: FrozenSpec) -> str:
    if not spec.split.rejects_strangers:
        return "every stranger accepted"
    return f"{100 * spec.split.accepted_share:g}% of strangers accepted"


def percent(value: float) -> str:
    """One decimal, or two where one would pass a result with errors off as perfect."""
    return f"{value:.2f}" if 99.9 < value < 100 else f"{value:.1f}"


def describe_p(p: float, relation: str = "=") -> str:
    return "p\u00a0<\u00a00.001" if p < 0.001 else f"p\u00a0{relation}\u00a0{p:.2g}"


def known_set(result: Result) -> str | None:
    if result.fingerprint in FINGERPRINTS:
        return SET_TITLES[FINGERPRINTS[result.fingerprint]]
    return "ORL" if result.spec.dataset == "orl" else OTHER_FINGERPRINTS.get(result.fingerprint)


def dataset_title(result: Result) -> str:
    name, known = harmless(result.spec.name or ""), known_set(result)
    if known and passes_for_another(name, known):
        return f"{known} (called “{name}”)"
    return name or known or f"an unnamed face set ({result.fingerprint[:8]})"


def lower_first(text: str) -> str:
    """For use inside a sentence. A symbol or an abbreviation stays as it is."""
    first_word = text.partition(" ")[0]
    return text[0].lower() + text[1:] if len(first_word) > 1 and first_word[1:].islower() else text


def listing(names: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def wrapped(text: str, width: float, measure: Callable[[str], float]) -> list[str]:
    """Lines whose `measure` is at most `width`. A word that is wider than that is broken."""
    lines = [""]
    for word in text.split(" "):
        if measure(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
            continue
        lines += [""] if lines[-1] else []
        for letter in word:
            lines += [""] if lines[-1] and measure(lines[-1] + letter) > width else []
            lines[-1] += letter
    return lines
