"""What an experiment does, in plain words."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from facecr_core.formats.addresses import CV, settings_of, step_names
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.protocol import PERSON, ByMetadata, Filter, Given, PerPerson, SameValues
from facecr_core.formats.result import Result
from facecr_core.formats.spec import FrozenSpec
from facecr_core.formats.study import Stored, results_of
from facecr_core.reporting.catalogue import SET_SOURCES, UNREMARKABLE, sources_of
from facecr_core.reporting.phrases import (
    axis_value,
    counted,
    dataset_title,
    known_set,
    listing,
    lower_first,
    score_title,
)
from facecr_core.reporting.studies import across, study_caveats
from facecr_core.titles import parameter_title, show_value, step_title

Piece = tuple[str, tuple[str, ...]]  # text, and the keys of its sources
Cite = Callable[[str, tuple[str, ...]], str]

MOST_LISTED = 4
DAMAGE = {
    "pixels": "{} of each test image's pixels are replaced at random",
    "block": "a picture hides {} of each test image",
    "noise": "test images get Gaussian noise with σ {} of the grey range",
    "eyes": "a band over the eyes hides {} of each test image",
    "mouth": "a band over the mouth hides {} of each test image",
}


def protocol_sentence(spec: FrozenSpec, dataset: str) -> str:
    """What is done to which images, in one sentence."""
    return f"To name the {spec.target} in {dataset}, {'; '.join(_clauses(spec))}."


def tested_on(result: Result) -> str:
    """The numbers of test images and people."""
    sizes, swept = result.sizes, "train_per_person" in result.spec.sweep
    if len(counts := {test for _, test in sizes.by_training}) > 1:
        return f"{min(counts):,} to {max(counts):,} images, by training size"
    first = ", at the first training size" if swept and not counts else ""
    return f"{sizes.test:,} images of {sizes.people:,} people{first}"


def protocol_paragraph(stored: Stored, cite: Cite = lambda text, keys: text) -> str:
    """The protocol in the prose of a paper. `cite` gets each piece of text, with the keys of its sources."""
    results = results_of(stored)
    pieces = [cite(text, keys) for text, keys in (*_datasets_prose(results), *_methods_prose(results))]
    scores = " or ".join(sorted({score_title(result.spec).lower() for result in results}))
    varies = any(row.sd is not None for result in results for row in result.rows)
    closing = (
        f"We report {scores}{' as the mean and standard deviation over the repeats,' if varies else ''} with 95% "
        "intervals that treat people, not images, as independent. On each dataset, methods are compared by "
        "paired tests over people, with Holm's correction over all pairs. "
    )
    pieces.append(cite(closing, ()))
    if across(results):
        pieces += [
            cite("Across datasets we use Friedman's test and Holm-corrected signed-rank tests", ("demsar2006",)),
            cite(". ", ()),
        ]
    versions = listing(sorted({result.made_with for result in results}))
    return "".join(
        [*pieces, cite(" ".join([f"The experiments were run with FaceCR {versions}.", *study_caveats(results)]), ())]
    )


def _datasets_prose(results: list[Result]) -> Iterator[Piece]:
    """Datasets that share a protocol share its sentences."""
    shared: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        shared.setdefault((result.spec.target, *_clauses(result.spec)), []).append(result)
    for (target, first, *rest), group in shared.items():
        yield ("We recognise people in " if target == PERSON else f"We predict {target} in "), ()
        for number, result in enumerate(group, 1):
            spec, sizes = result.spec, result.sizes
            yield dataset_title(result), SET_SOURCES.get(known_set(result) or "", ())
            counts = (
                "" if "train_per_person" in spec.sweep else f", {sizes.train:,} training and {sizes.test:,} test images"
            )
            samples = f"{_span(spec, 'size', spec.size)} pixels" if spec.size else "feature vectors"
            yield f" ({sizes.people:,} people, {samples}{counts}){_joint(number, len(group))}", ()
        yield " ".join([f"We {first}.", *(f"{clause[0].upper()}{clause[1:]}." for clause in rest), ""]), ()


def _methods_prose(results: list[Result]) -> Iterator[Piece]:
    forms: dict[str, dict[str, list[str]]] = {}  # by title, then by description: the datasets
    sources = {}
    for result in results:
        for title, method in zip(result.spec.titles, result.spec.methods, strict=True):
            forms.setdefault(title, {}).setdefault(describe_method(method, result.spec), []).append(
                dataset_title(result)
            )
            sources[title] = sources_of(method)
    yield "Every method sees the same images. We compare ", ()
    for number, (title, own) in enumerate(forms.items(), 1):
        ways = [
            steps if len(own) == 1 else f"on {listing(list(dict.fromkeys(names)))}, {steps}"
            for steps, names in own.items()
        ]
        yield title, sources[title]
        yield f" ({'; '.join(ways)}){_joint(number, len(forms))}", ()


def _joint(number: int, count: int) -> str:
    return ". " if number == count else " and " if number == count - 1 else ", "


def describe_method(method: MethodSpec, spec: FrozenSpec) -> str:
    """Its steps in order, with their settings."""
    axes = {address: axis for axis in spec.sweep for address in method.moved_by(axis)}

    def settings(owner: str, values: dict) -> list[str]:
        return [
            _setting(
                spec,
                name if method.external else lower_first(parameter_title(name)),
                axes.get(f"{owner}.{name}"),
                value,
            )
            for name, value in values.items()
            if method.external or f"{owner}.{name}" in axes or (name, value) not in UNREMARKABLE
        ]

    parts = [f"resized to {show_value(method.size)}"] if method.size else []
    parts += ["embeddings computed outside FaceCR"] if method.embeddings else []
    if method.external:
        parts.append(", ".join(settings(method.name or "", method.arguments or {})) or "run outside FaceCR")
    for name, entry in zip(step_names(method.entries), method.entries, strict=True):
        own, title = settings(name, settings_of(entry)), step_title(entry["step"])
        parts.append(f"{title} with {listing(own)}" if own else title)
    return ", then ".join(parts)


def _setting(spec: FrozenSpec, title: str, axis: str | None, value: object) -> str:
    if value == CV and not axis:
        return f"{title} chosen by cross-validation inside the training set"
    shown = _span(spec, axis, value) if axis else show_value(value)
    if title == "dimensions":
        return f"{shown} dimensions"
    return f"{title} = {shown}" if len(title) <= 2 else f"{title} {shown}"


def _clauses(spec: FrozenSpec) -> list[str]:
    split, clauses = spec.split, [_split_clause(spec)]
    if split.only:
        clauses[0] += f", using only {_filter(split.only)}"
    if spec.align:
        clauses.append("each face is straightened and cropped from its photo")
    if split.within_training:
        clauses.append("here the test images stay unseen, and scores are cross-validated inside the training set")
    if split.withhold:
        clauses.append(f"{split.withhold:.0%} of the people are withheld from training as strangers")
    if spec.damaged:
        clauses.append(DAMAGE[spec.corruption.kind].format(_span(spec, "level", spec.corruption.level)))
    if spec.repeats > 1 and split.is_random:
        clauses.append(f"all this is repeated {spec.repeats} times")
    elif spec.repeats > 1 and spec.damaged and spec.corruption.is_random:
        clauses.append(f"the split is fixed, and the damage is drawn {spec.repeats} times")
    return clauses


def _split_clause(spec: FrozenSpec) -> str:
    split = spec.split
    if isinstance(split, PerPerson):
        count = _span(spec, "train_per_person", split.train_per_person)
        images = "image" if count == "1" else "images"
        chosen = f"{count} random {images}" if split.kind == "random" else f"the first {count} {images}"
        return f"train on {chosen} of each person and test on the rest"
    if isinstance(split, ByMetadata):
        if split.train.keys() == {"split"}:
            return "train and test on the dataset's own split"
        return f"train on {_filter(split.train)} and test on {_filter(split.test)}"
    if isinstance(split, SameValues):
        values = f"{counted(split.train_values, 'random value')} of {split.attribute.replace('_', ' ')}"
        return f"train on {values}, the same for everybody, and test on the rest"
    if isinstance(split, Given):
        return "train and test on published splits"
    folds = f"cross-validate in {counted(split.folds, 'fold')}"
    return f"{folds}, with nobody on both sides" if split.kind == "disjoint" else folds


def _span(spec: FrozenSpec, axis: str, value: object) -> str:
    """An axis's range of numbers and its other values, or `value` if there is no such axis."""
    values: Sequence = spec.sweep.get(axis, [value])
    numbers = [axis_value(axis, each) for each in sorted(each for each in values if type(each) in (int, float))]
    others = [axis_value(axis, each) for each in values if type(each) not in (int, float)]
    return listing(([f"{numbers[0]} to {numbers[-1]}"] if len(numbers) > MOST_LISTED else numbers) + others, "or")


def _filter(conditions: Filter) -> str:
    return " with ".join(f"{name.replace('_', ' ')} {_values(values)}" for name, values in conditions.items())


def _values(values: tuple[str, ...]) -> str:
    """1, 2, 3, 4, 8 as "1–4, 8"."""
    if not all(value.isdecimal() for value in values):
        return ", ".join(values)
    runs = [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: int(pair[1]) - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
