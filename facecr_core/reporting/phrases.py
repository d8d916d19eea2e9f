"""Numbers, settings and lists as plain text."""

from facecr_core.formats.addresses import parameter_of
from facecr_core.formats.protocol import PERSON
from facecr_core.formats.result import Result
from facecr_core.formats.spec import FrozenSpec, Point
from facecr_core.known_sets import FINGERPRINTS, OTHER_FINGERPRINTS, SET_TITLES
from facecr_core.titles import parameter_title, qualifier_title, show_value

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


def describe_settings(point: Point) -> str:
    return ", ".join(f"{lower_first(axis_title(axis))} {axis_value(axis, value)}" for axis, value in point.items())


def describe_point(point: Point) -> str:
    return f"at {describe_settings(point)}" if point else ""


def score_title(spec: FrozenSpec) -> str:
    return "Accuracy" if spec.target == PERSON else "Balanced accuracy"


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
    return result.spec.name or known_set(result) or f"an unnamed face set ({result.fingerprint[:8]})"


def lower_first(text: str) -> str:
    """For use inside a sentence. A symbol or an abbreviation stays as it is."""
    first_word = text.partition(" ")[0]
    return text[0].lower() + text[1:] if len(first_word) > 1 and first_word[1:].islower() else text


def listing(names: list[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
