"""What an experiment does, in plain words."""

from collections.abc import Callable, Iterator
from itertools import groupby

from facecr_core.formats.addresses import CV, parameter_of, step_names, step_of
from facecr_core.formats.protocol import PERSON, ByMetadata, Filter, Folds, Given, PerPerson, SameValues
from facecr_core.formats.result import Result
from facecr_core.formats.revisions import latest_revision
from facecr_core.formats.spec import FrozenSpec
from facecr_core.formats.study import Stored, results_of
from facecr_core.reporting.catalogue import SET_SOURCES, UNREMARKABLE, sources_of
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import (
    counted,
    dataset_title,
    known_set,
    listing,
    lower_first,
    score_title,
    span,
    strangers_accepted,
)
from facecr_core.reporting.studies import across, study_caveats
from facecr_core.reporting.values import NONE, asked_for, values_of, values_table
from facecr_core.reporting.wording import stop_warning
from facecr_core.titles import harmless, parameter_title, show_value, step_title

Piece = tuple[str, tuple[str, ...]]  # text, and the keys of its sources
Run = tuple[Result, int]  # a result, and the index of one of its methods
Cite = Callable[[str, tuple[str, ...]], str]

COUNTS = ("directions", "landmarks", "orientations", "rounds", "scales")  # parameters that read as "5 rounds"
DAMAGE = {
    "pixels": "{} of each test image's pixels are replaced at random",
    "block": "a picture hides {} of each test image",
    "noise": "test images get Gaussian noise with σ {} of the grey range",
    "eyes": "a band over the eyes hides {} of each test image",
    "mouth": "a band over the mouth hides {} of each test image",
}


def protocol_sentence(spec: FrozenSpec, dataset: str) -> str:
    """What is to be done to which images, in one sentence."""
    return harmless(f"To name the {spec.target} in {dataset}, {'; '.join(_clauses(spec))}.")


def protocol_of(result: Result, dataset: str = "") -> str:
    """What was done to which images, and whether the run finished."""
    return f"{protocol_sentence(_as_run(result), dataset or dataset_title(result))} {stop_warning(result)}".strip()


def _as_run(result: Result) -> FrozenSpec:
    """A small set may give fewer folds than the spec asks for."""
    spec = result.spec
    if not (result.usage and isinstance(spec.split, Folds)):
        return spec
    return spec.model_copy(update={"split": spec.split.model_copy(update={"folds": result.usage.folds})})


def tested_on(result: Result) -> str:
    """The numbers of test images and people."""
    sizes, swept = result.sizes, "train_per_person" in result.spec.sweep
    if len(counts := {test for _, test in sizes.by_training}) > 1:
        return f"{min(counts):,} to {max(counts):,} images, by training size"
    first = ", at the first training size" if swept and not counts else ""
    return f"{sizes.test:,} images of {sizes.people:,} people{first}"


def protocol_paragraph(stored: Stored, cite: Cite = lambda text, keys: text) -> str:
    """The protocol in the prose of a paper. `cite` gets each piece of text, with the keys of its sources."""
    results = with_shared_titles(results_of(stored))
    pieces = *_datasets_prose(results), *_methods_prose(results), *_statistics_prose(results)
    return "".join(cite(harmless(text), keys) for text, keys in pieces)


def protocol_text(stored: Stored) -> str:
    """The paragraph, and below it the values that it sums up, a setting to a line."""
    table, lines = values_table(results_of(stored)), [protocol_paragraph(stored)]
    lines += ["", f"{table.caption}."] if table.rows else []
    for row in table.rows:
        cells = list(zip(table.groups, table.header, row, strict=True))[table.stub :]
        values = "; ".join(f"{lower_first(name)} {text} ({methods})" for name, methods, text in cells if text != NONE)
        lines.append("- " + ": ".join(filter(None, [", ".join(filter(None, row[: table.stub])), values])))
    return "\n".join(lines) + "\n"


def _statistics_prose(results: list[Result]) -> Iterator[Piece]:
    scores = " or ".join(sorted({lower_first(score_title(result.spec)) for result in results}))
    varies = any(row.sd is not None for result in results for row in result.rows)
    yield f"We report {scores}{' as the mean and standard deviation over the repeats' if varies else ''}. ", ()
    revisions = sorted({result.spec.revisions.statistics for result in results})
    if revisions == [latest_revision("statistics")]:
        units = "people and repeats" if any(result.spec.varies for result in results) else "people"
        yield f"The 95% intervals are Korn and Graubard's, with a jackknife variance over {units}. ", ()
    else:
        yield "The 95% intervals treat people, not images, as independent. ", ()
    if any(any(result.p_values) for result in results):
        yield "Methods are compared by paired tests, with Holm's correction over all pairs. ", ()
    if together := across(results):
        overall = "Friedman's test and Holm-corrected " if together.comparison.friedman else ""
        yield f"Across datasets we use {overall}signed-rank tests", ("demsar2006",)
        yield ". ", ()
    versions = listing(sorted({result.made_with for result in results}))
    made = f"The experiments were run with FaceCR {versions} (statistics revision {listing([*map(str, revisions)])})."
    yield " ".join([made, *study_caveats(results)]), ()


def _datasets_prose(results: list[Result]) -> Iterator[Piece]:
    """Datasets that share a protocol share its sentences."""
    shared: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        shared.setdefault((result.spec.target, *_clauses(_as_run(result))), []).append(result)
    for (target, first, *rest), group in shared.items():
        yield ("We recognise people in " if target == PERSON else f"We predict {target} in "), ()
        sets: dict[tuple[str, str], list[Result]] = {}
        for result in group:
            spec = result.spec
            samples = f"{_span(spec, 'size', spec.size)} pixels" if spec.size else "feature vectors"
            sets.setdefault((dataset_title(result), f"{result.sizes.people:,} people, {samples}"), []).append(result)
        for number, ((title, facts), own) in enumerate(sets.items(), 1):
            yield title, SET_SOURCES.get(known_set(own[0]) or "", ())
            counts = "; or ".join(dict.fromkeys(filter(None, map(_counts, own))))
            yield f" ({', '.join(filter(None, [facts, counts]))}){_joint(number, len(sets))}", ()
        yield " ".join([f"We {first}.", *(f"{clause[0].upper()}{clause[1:]}." for clause in rest), ""]), ()


def _counts(result: Result) -> str:
    spec, sizes = result.spec, result.sizes
    if "train_per_person" in spec.sweep:
        return ""
    if isinstance(spec.split, Folds) or spec.split.within_training:
        return f"{sizes.test:,} images, of which {sizes.train:,} train in the first fold"
    strangers = f", {result.usage.strangers:,} of them of strangers" if result.usage and result.usage.strangers else ""
    return f"{sizes.train:,} training and {sizes.test:,} test images{strangers}"


def _methods_prose(results: list[Result]) -> Iterator[Piece]:
    runs: dict[str, list[Run]] = {}
    for result in results:
        for method, title in enumerate(result.spec.titles):
            runs.setdefault(title, []).append((result, method))
    yield "Every method sees the same images. We compare " if len(runs) > 1 else "The method is ", ()
    for number, (title, own) in enumerate(runs.items(), 1):
        result, method = own[0]
        yield title, sources_of(result.spec.methods[method])
        yield f" ({describe_method(*own)}){_joint(number, len(runs))}", ()


def _joint(number: int, count: int) -> str:
    return ". " if number == count else " and " if number == count - 1 else ", "


def describe_method(*runs: Run) -> str:
    """The steps that ran, in order, with the values that their parameters had in any of these runs of one method."""
    method = runs[0][0].spec.methods[runs[0][1]]
    scored = [(result, row) for result, index in runs for row in result.rows if row.method == index and row.score]
    if scored:
        ran = [(asked_for(result, row.method, row.point), values_of(result, row)) for result, row in scored]
    else:
        asked = [asked_for(result, index, point) for result, index in runs for point in range(len(result.p_values))]
        ran = [(own, {address: [value] for address, value in own.items()}) for own in asked]
    is_recorded = bool(scored) and all(row.used is not None for _, row in scored)
    values = {address: [value for _, own in ran for value in own[address]] for address in method.values}

    def setting(address: str) -> str:
        fixed, tuned = (
            [value for asked, own in ran if (asked[address] == CV) is is_tuned for value in own[address]]
            for is_tuned in (False, True)
        )
        return _setting(parameter_of(address), fixed, tuned, is_recorded)

    def settings(addresses: list[str]) -> list[str]:
        return [
            setting(address)
            for address in addresses
            if any((parameter_of(address), value) not in UNREMARKABLE for value in values[address])
        ]

    parts = [f"resized to {show_value(method.size)}"] if method.size else []
    parts += ["embeddings computed outside FaceCR"] if method.embeddings else []
    if method.external:
        arguments = [f"{key} = {span(values[f'{method.name}.{key}'])}" for key in method.arguments or {}]
        parts.append(", ".join(arguments) or ("run outside FaceCR" if method.predictions else "not built into FaceCR"))
    for name, entry in zip(step_names(method.entries), method.entries, strict=True):
        addresses, title = [address for address in values if step_of(address) == name], step_title(entry["step"])
        if not addresses or any(values[address] for address in addresses):  # or else the step was skipped
            parts.append(f"{title} with {listing(own)}" if (own := settings(addresses)) else title)
    return ", then ".join(parts) + ("" if scored else "; it has no result")


def _setting(name: str, fixed: list, tuned: list, is_recorded: bool) -> str:
    """A parameter's values: those that the spec or the data fixed, and those that cross-validation chose."""
    title, shown, ways = lower_first(parameter_title(name)), span(fixed), []
    if fixed and name == "dims":  # without a record of what ran, they are only the most that were asked for
        ways.append(f"{shown} dimensions" if is_recorded or shown.isalpha() else f"at most {shown} dimensions")
    elif fixed and name in COUNTS:
        ways.append(f"{shown} {title.removesuffix('s') if shown == '1' else title}")
    elif fixed:
        ways.append(f"{title} = {shown}" if len(title) <= 2 else f"{title} {shown}")
    if tuned:
        chosen = f" ({span(tuned)})" if is_recorded else ""
        ways.append(f"{title} chosen by cross-validation inside the training set{chosen}")
    return " or ".join(ways)


def _clauses(spec: FrozenSpec) -> list[str]:
    split, clauses = spec.split, [_split_clause(spec)]
    if split.only:
        clauses[0] += f", using only {_filter(split.only)}"
    if spec.align:
        clauses.append("each face is straightened and cropped from its photo")
    if split.within_training:
        clauses[0] = f"cross-validate inside the training set of a split that would {clauses[0]}"
        clauses.append("its test images stay unseen")
    if split.withhold:
        clauses.append(f"{split.withhold:.0%} of the people are withheld from training as strangers")
    if split.rejects_strangers:
        clauses.append(f"a right answer must also pass a threshold, set for {strangers_accepted(spec)}")
    if spec.damaged:
        clauses.append(DAMAGE[spec.corruption.kind].format(_span(spec, "level", spec.corruption.level)))
    if isinstance(split, Given):  # its clause has their number
        return clauses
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
        return (
            "train and test on published splits"
            if split.every_file
            else f"train and test on {counted(spec.repeats, 'published split')}"
        )
    folds = f"cross-validate in {counted(split.folds, 'fold')}"
    return f"{folds}, with nobody on both sides" if split.kind == "disjoint" else folds


def _span(spec: FrozenSpec, axis: str, value: object) -> str:
    """An axis's values, or `value` if there is no such axis."""
    return span(spec.sweep.get(axis, [value]), axis)


def _filter(conditions: Filter) -> str:
    return " with ".join(f"{name.replace('_', ' ')} {_values(values)}" for name, values in conditions.items())


def _values(values: tuple[str, ...]) -> str:
    """1, 2, 3, 4, 8 as "1–4, 8"."""
    if not all(value.isdecimal() for value in values):
        return ", ".join(values)
    runs = [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: int(pair[1]) - pair[0])]
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 2 else ", ".join(run) for run in runs)
