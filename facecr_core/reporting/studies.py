"""Several results side by side, and what they say together."""

from collections import Counter
from collections.abc import Callable
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from facecr_core.formats.methods import distinct_titles
from facecr_core.formats.protocol import PERSON, Folds, Given, PerPerson
from facecr_core.formats.result import Result, Row
from facecr_core.reporting.matching import with_shared_titles
from facecr_core.reporting.phrases import (
    dataset_title,
    describe_p,
    describe_settings,
    known_set,
    listing,
    point_as_run,
)
from facecr_core.reporting.table import Table
from facecr_core.reporting.tables import NOT_RUN, Score, comparison_caption, p_text, score_column
from facecr_core.reporting.wording import MARKS, caveats, usage_warning

if TYPE_CHECKING:  # one result's tables need no NumPy, which is a fifth of the time that exporting them takes
    from facecr_core.evaluation.across import Comparison


class Column(NamedTuple):
    """One point of one result."""

    result: Result
    point: int
    rows: dict[str, Row]  # by the method's title, which `with_shared_titles` makes one to a method


class Across(NamedTuple):
    datasets: list[str]
    methods: list[str]  # those with a score on every dataset
    comparison: "Comparison"

    @property
    def too_few(self) -> bool:
        return len(self.datasets) < self.comparison.datasets_needed


def _columns(results: list[Result]) -> list[Column]:
    """Dataset by dataset, in the order in which they first appear."""
    found = []
    for result in (result for group in by_dataset(results) for result in group):
        own: list[dict[str, Row]] = [{} for _ in result.p_values]
        for row in result.rows:
            own[row.point][result.spec.titles[row.method]] = row
        found += [Column(result, point, rows) for point, rows in enumerate(own)]
    return found


def by_dataset(results: list[Result]) -> list[list[Result]]:
    """Results on the same faces, or under the same name, are not independent."""
    groups: list[list[Result]] = []
    for result in results:
        same = [group for group in groups if any(_marks(result) & _marks(other) for other in group)]
        if not same:
            groups.append([result])
            continue
        same[0] += [*(other for group in same[1:] for other in group), result]
        groups = [group for group in groups if not any(group is merged for merged in same[1:])]
    return groups


def _marks(result: Result) -> set[str]:
    return set(
        filter(None, [result.fingerprint, result.faces_digest, known_set(result), dataset_title(result).casefold()])
    )


def training(result: Result, point: int) -> list[str]:
    """What is learnt and from how many images, as the first parts of a `setting`."""
    spec = result.spec
    split, parts = spec.split_at(spec.points[point]), [] if spec.target == PERSON else [spec.target]
    if isinstance(split, PerPerson):
        parts.append(f"{split.train_per_person} train")
    elif isinstance(split, Given):
        parts.append(f"{result.sizes.train / result.sizes.people:.3g} train")
    elif isinstance(split, Folds):
        parts.append(f"{result.usage.folds if result.usage else split.folds} folds")
    return parts


def setting(result: Result, point: int) -> str:
    """What tells this column from the dataset's others, in a few words."""
    spec, values = result.spec, result.spec.points[point]
    damage, parts = spec.corruption_at(values), training(result, point)
    if damage.level or "level" in values:
        parts.append(f"{damage.kind} {100 * damage.level:g}%")
    if spec.split.withhold:
        parts.append(f"open set at {100 * spec.split.accepted_share:g}%")
    shown = point_as_run(result, point)
    others = {axis: value for axis, value in shown.items() if axis not in ("level", "train_per_person")}
    return ", ".join(filter(None, [*parts, describe_settings(others)]))


def study_table(results: list[Result]) -> Table:
    """The field's usual form: a row for each method, and a column for each dataset and setting."""
    results = with_shared_titles(results)
    found = _columns(results)
    methods = list(dict.fromkeys(title for result in results for title in result.spec.titles))
    scores = [dict(zip(result.spec.titles, score_column(result, point), strict=True)) for result, point, _ in found]
    cells = [[own.get(title, Score(NOT_RUN, False)) for own in scores] for title in methods]
    best = frozenset((row, at) for row, own in enumerate(cells) for at, cell in enumerate(own, 1) if cell.leads)
    return Table(
        ["Method", *_settings(found)],
        [[title, *(cell.text for cell in own)] for title, own in zip(methods, cells, strict=True)],
        best,
        groups=("", *(_heading(column.result) for column in found)),
        caption=comparison_caption(results),
    )


def _settings(found: list[Column]) -> list[str]:
    """Columns that would read alike get the number of their experiment."""
    names = [(dataset_title(column.result), setting(column.result, column.point)) for column in found]
    counts, numbers = Counter(names), list(accumulate(int(column.point == 0) for column in found))
    return [
        f"{name[1]} (#{number})".strip() if counts[name] > 1 else name[1]
        for name, number in zip(names, numbers, strict=True)
    ]


def experiment_names(results: list[Result]) -> list[str]:
    """Each result's dataset, with what tells it from the others on that dataset."""
    titles = [*map(dataset_title, results)]
    names = [
        title if titles.count(title) == 1 or result.spec.sweep else f"{title} ({setting(result, 0) or 'fixed split'})"
        for title, result in zip(titles, results, strict=True)
    ]
    return [f"{name} (#{number})" if names.count(name) > 1 else name for number, name in enumerate(names, 1)]


def _heading(result: Result) -> str:
    return f"{dataset_title(result)} ({MARKS[result.mark][0].lower()})" if result.mark else dataset_title(result)


def across(results: list[Result]) -> Across | None:
    """Each dataset counts once, by a method's mean over the settings in which all the compared methods have a score.

    None without two datasets that share two methods.
    """
    results = with_shared_titles(results)
    groups = [
        [{title: row.score[0] for title, row in column.rows.items() if row.score} for column in _columns(group)]
        for group in by_dataset(results)
    ]
    titles = dict.fromkeys(title for result in results for title in result.spec.titles)
    methods = [title for title in titles if all(any(title in own for own in group) for group in groups)]
    complete = [[[own[title] for title in methods] for own in group if own.keys() >= set(methods)] for group in groups]
    if len(groups) < 2 or len(methods) < 2 or not all(complete):
        return None
    import numpy as np

    from facecr_core.evaluation.across import compare_across

    names = [dataset_title(group[0]) for group in by_dataset(results)]
    return Across(names, methods, compare_across(np.array([np.mean(group, axis=0) for group in complete])))


def rank_table(found: Across) -> Table:
    ranks, wins, count = found.comparison.mean_ranks, found.comparison.wins, len(found.datasets)
    rows = []
    for method in found.comparison.order():
        won, lost = wins[method].sum(), wins[:, method].sum()
        rows.append(
            [
                found.methods[method],
                f"{ranks[method]:.2f}",
                *map(str, (won, count * (len(ranks) - 1) - won - lost, lost)),
            ]
        )
    caption = f"Mean rank over {count} datasets, and wins and losses against each other method on each"
    return Table(["Method", "Mean rank", "Wins", "Ties", "Losses"], rows, caption=caption)


def pair_table(found: Across) -> Table:
    comparison, order = found.comparison, found.comparison.order()
    rows = [
        [
            found.methods[a],
            found.methods[b],
            str(comparison.wins[a, b]),
            str(comparison.wins[b, a]),
            p_text(comparison.p_values[min(a, b), max(a, b)]),
        ]
        for place, a in enumerate(order)
        for b in order[place + 1 :]
    ]
    caption = "Each pair over the datasets: Wilcoxon's signed-rank test, Holm-corrected"
    return Table(["Method", "Against", "Wins", "Losses", "p"], rows, caption=caption)


def study_headline(results: list[Result], warns: bool = True) -> str:
    """`warns` adds what the splits leave out."""
    marks = [words for mark, (words, _) in MARKS.items() if any(each.mark == mark for each in results)]
    left_out = about_each(results, lambda each: [*filter(None, [usage_warning(each)])]) if warns else []
    said = " ".join([_conclusion(results), *left_out])
    if not marks:
        return said
    return f"{marks[0]}{'' if len({each.mark for each in results}) == 1 else ' (in part)'}: {said}"


def _conclusion(results: list[Result]) -> str:
    if not all(result.complete for result in results):
        return "Some runs are unfinished, so no method can be called the best."
    if not (found := across(results)):
        if len(by_dataset(results)) == 1:
            return (
                "All of this is on one dataset, whose settings are not independent, so nothing follows across datasets."
            )
        return "No two methods have run together on every dataset, so they cannot be compared across datasets."
    comparison, count = found.comparison, len(found.datasets)
    first, *others = comparison.order()
    top = [
        title
        for title, rank in zip(found.methods, comparison.mean_ranks, strict=True)
        if rank == comparison.mean_ranks[first]
    ]
    verb, rank = "has" if len(top) == 1 else "share", comparison.mean_ranks[first]
    said = f"{listing(top)} {verb} the best mean rank over {count} datasets ({rank:.2f})."
    if found.too_few:
        return (
            f"{said} That is too few datasets for any conclusion: with {len(found.methods)} methods, telling two "
            f"apart takes at least {found.comparison.datasets_needed}."
        )
    beaten = [found.methods[other] for other in others if comparison.differ(first, other)]
    if not beaten:
        return f"{said} It cannot be told from any other method beyond chance."
    return f"{said} {found.methods[first]} beats {listing(beaten)} beyond chance."


def study_notes(results: list[Result]) -> list[str]:
    """How the comparison across datasets was made."""
    results = with_shared_titles(results)
    said = _told_apart(results)
    outside = Counter(
        title
        for each in results
        for title, own in zip(each.spec.titles, each.spec.methods, strict=True)
        if own.external
    )
    if shared := [title for title, count in outside.items() if count > 1]:
        said.append(f"Matched by name and arguments alone, as a result holds no outside code: {listing(shared)}.")
    if not (found := across(results)):
        return said
    if found.comparison.friedman:
        statistic, p = found.comparison.friedman
        rough = " With so few datasets, that p is only a rough one." if len(found.datasets) < 6 else ""
        said.append(f"Friedman's test: χ² = {statistic:.2f}, {describe_p(p)}.{rough}")
    if len(_columns(results)) > len(found.datasets):
        said.append(
            "A dataset's training sizes and other settings are not independent, so it counts once, by their mean."
        )
    shown = _columns(results)
    lacking = [
        f"{dataset_title(column.result)} ({name})"
        for column, name in zip(shown, _settings(shown), strict=True)
        if not all(title in column.rows and column.rows[title].score for title in found.methods)
    ]
    if lacking:
        said.append(f"Left out of the ranks, as some method has no score there: {listing(lacking)}.")
    if absent := [row[0] for row in study_table(results).rows if row[0] not in found.methods]:
        said.append(f"Left out of the ranks, for want of a score on every dataset: {listing(absent)}.")
    return said


def _told_apart(results: list[Result]) -> list[str]:
    """Methods that have one title in their own experiments, but other steps or settings."""
    shared: dict[str, dict[str, None]] = {}
    for spec in (result.spec for result in results):
        for own, title in zip(distinct_titles(spec.methods, spec.sweep), spec.titles, strict=True):
            shared.setdefault(own, {})[title] = None
    varied = [own for own, titles in shared.items() if len(titles) > 1]
    said = f"The steps or settings of {listing(varied)} differ between experiments, so each form counts as a method."
    return [said] if varied else []


def study_caveats(results: list[Result]) -> list[str]:
    return about_each(results, caveats)


def about_each(results: list[Result], sentences: Callable[[Result], list[str]]) -> list[str]:
    """Each sentence once, after the names of the datasets that it is about, or of some of a dataset's experiments."""
    if len(results) == 1:
        return sentences(results[0])
    about: dict[str, dict[str, list[str]]] = {}
    for result, name in zip(with_shared_titles(results), experiment_names(results), strict=True):
        for sentence in sentences(result):
            about.setdefault(sentence, {}).setdefault(dataset_title(result), []).append(name)
    counts = Counter(map(dataset_title, results))

    def names(own: dict[str, list[str]]) -> list[str]:
        return [name for title, some in own.items() for name in ([title] if len(some) == counts[title] else some)]

    return [f"{listing(names(own))}: {sentence}" for sentence, own in about.items()]
