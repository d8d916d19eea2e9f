"""An experiment's outcome in plain words. All of it is plain text, and may hold users' text."""

from collections import Counter
from statistics import mean, median
from typing import NamedTuple

from facecr_core.formats.protocol import PERSON, Folds, SameValues
from facecr_core.formats.result import ALPHA, Result, Row
from facecr_core.formats.revisions import CHANGES, latest_revision
from facecr_core.formats.spec import PROTOCOL_AXES
from facecr_core.reporting.catalogue import DEVELOPED_ON
from facecr_core.reporting.phrases import (
    axis_title,
    counted,
    describe_p,
    describe_point,
    describe_settings,
    known_set,
    listing,
    lower_first,
    percent,
    point_as_run,
    strangers_accepted,
)
from facecr_core.titles import step_title

FEW_PEOPLE = 10
MOST_IMAGES = 0.9  # a split that uses less than this share of a set's images says so
FEW_SHARED_SPLITS = 5
# The borders are suspect if their lead over chance is large, about that of whole images, and much of the methods'.
BORDERS_OVER_CHANCE = 15
BORDERS_OF_WHOLE = 0.975
BORDERS_OF_BEST = 0.5
MARKS = {  # the gravest first
    "differs": ("As sent, and refuted", "These are the sender's figures, and a fresh run does not agree with them."),
    "changed": ("As sent, before a change", "These are the sender's figures, and something has changed since."),
    "unchecked": ("As sent, not checked", "These are the sender's figures, not checked here."),
    "outside": (
        "Some methods not checked",
        "Methods that cannot be run have the sender's figures, not checked here.",
    ),
}


class Ranked(NamedTuple):
    row: Row
    title: str
    p: float | None  # against the leader, Holm-corrected over all pairs; None for the leader and undefined methods


def ranking(result: Result, point: int = 0) -> list[Ranked]:
    """Best first, methods without a score last."""
    corrected, titles = {frozenset(pair): p for pair, p in result.pairs(point, True).items()}, result.spec.titles
    rows = sorted(result.at(point), key=lambda row: -row.score[0] if row.score else 1)
    return [Ranked(row, titles[row.method], corrected.get(frozenset((rows[0].method, row.method)))) for row in rows]


def leaders(result: Result, point: int = 0) -> list[Row]:
    """The rows with the best score. Until every method has run, and without two scores to compare, there are none."""
    scored = result.scored(point)
    if len(scored) < 2 or not result.finished(point):
        return []
    top = max(row.score[0] for row in scored if row.score)
    return [row for row in scored if row.score and row.score[0] == top]


def lead_is_real(result: Result, point: int = 0) -> bool:
    against = [entry.p for entry in ranking(result, point) if entry.p is not None]
    return len(leaders(result, point)) == 1 and bool(against) and max(against) < ALPHA


def headline(result: Result, point: int | None = None, warns: bool = True) -> str:
    """The conclusion: of a whole sweep, or at one of its points. `warns` adds the gravest reasons for doubt."""
    points = result.spec.points
    if point is None and len(points) > 1:
        scored = {row.method for row in result.rows if row.score}
        is_alone = len(result.spec.methods) == 1 or (len(scored) == 1 and result.complete)
        said = _one_method_sweep(result, min(scored, default=0)) if is_alone else _sweep(result)
    else:
        said = conclusion(result, point or 0)
        said = f"At {describe_settings(point_as_run(result, point or 0))}: {said}" if result.spec.sweep else said
    said = f"With {strangers_accepted(result.spec)}: {said}" if result.spec.split.withhold else said
    said = " ".join(filter(None, [said, usage_warning(result), background_warning(result)])) if warns else said
    return f"{MARKS[result.mark][0]}: {said}" if result.mark else said


def conclusion(result: Result, point: int = 0) -> str:
    """Who leads, and whether the margin is real."""
    if not result.finished(point):
        ran = len(result.at(point))
        return f"Only {ran} of {counted(len(result.spec.methods), 'method')} have run, so none can be called the best."
    ranked = [(entry.title, entry.row.score[0], entry.p or 1) for entry in ranking(result, point) if entry.row.score]
    if not ranked:
        return "No method has a result in this setting."
    (leader, best, _), *others = ranked
    if not others:
        return f"{leader} scores {percent(best)}%."
    (second, runner_up, p), unsure = others[0], [title for title, _, p in others if p >= ALPHA]
    if best == runner_up:
        return f"{listing([title for title, score, _ in ranked if score == best])} tie at {percent(best)}%."
    lead = f"{leader} leads with {percent(best)}%, {best - runner_up:.1f} points ahead of {second}."
    if not unsure:
        worst = describe_p(max(p for *_, p in others), "≤" if others[1:] else "=")
        whom = "every other method" if others[1:] else second
        return f"{lead} The lead is real: it beats {whom} beyond chance ({worst})."
    if second not in unsure:
        return f"{lead} That margin is real ({describe_p(p)}), but the one over {listing(unsure)} could be chance."
    doubt = f"{lead} That could be chance ({describe_p(p)})."
    beaten = [title for title, *_ in others if title not in unsure]
    return f"{doubt} It does beat {listing(beaten)}." if beaten else doubt


def _one_method_sweep(result: Result, method: int) -> str:
    """A best setting is named only if test images had no part in finding it."""
    spec, scores = result.spec, {row.point: row.score[0] for row in result.rows if row.score}
    if not scores:
        return "No setting has a result."
    title, low, high = spec.titles[method], percent(min(scores.values())), percent(max(scores.values()))
    if spec.split.within_training and result.complete and not spec.sweep.keys() & {"level", "train_per_person"}:
        best = point_as_run(result, max(scores, key=scores.__getitem__))
        said = f"Inside the training set, {title} does best {describe_point(best)}, with {high}%."
        return f"{said} Its worst setting gives {low}%."
    settings = counted(len(scores), "setting")
    if low == high:
        return f"{title} scores {high}% over {settings}."
    return (
        f"{title} scores from {low}% to {high}% over {settings}, with a median of {percent(median(scores.values()))}%."
    )


def _sweep(result: Result) -> str:
    titles = result.spec.titles
    points = [point for point in range(len(result.spec.points)) if leaders(result, point)]
    if not points:
        return "In no setting has every method run and two have a score, so none can be called the best."
    sole = {point: rows[0].method for point in points if len(rows := leaders(result, point)) == 1}
    real = Counter(method for point, method in sole.items() if lead_is_real(result, point))
    shares = [
        f"{titles[method]} leads in {counted(count, 'setting')} ({real[method] or 'none'} beyond chance)"
        for method, count in Counter(sole.values()).most_common()
    ]
    if len(sole) < len(points):
        shares.append(f"the best methods tie in {counted(len(points) - len(sole), 'setting')}")
    return f"Of the {counted(len(points), 'setting')} compared, {listing(shares)}. {_means(result, points)}".strip()


def _means(result: Result, points: list[int]) -> str:
    """Over the settings in which no method lacks a score, so that no leader is left out."""
    scores = [{row.method: row.score[0] for row in result.scored(point) if row.score} for point in points]
    methods = sorted({method for own in scores for method in own})
    if not (shared := [own for own in scores if len(own) == len(methods)]):
        return ""
    means = {method: mean(own[method] for own in shared) for method in methods}
    first, second, *_ = (
        f"{percent(means[method])}% for {result.spec.titles[method]}"
        for method in sorted(means, key=means.__getitem__, reverse=True)
    )
    if len(shared) == len(points):
        return f"The highest means over the settings are {first} and {second}."
    lacking = [result.spec.titles[method] for method in methods if not all(method in own for own in scores)]
    return (
        f"Over the {counted(len(shared), 'setting')} with a score for {listing(lacking)} too, the highest means are "
        f"{first} and {second}."
    )


def usage_warning(result: Result) -> str:
    """What the split leaves out of the dataset, if that is anybody or many images."""
    if not (usage := result.usage):
        return ""
    parts = []
    if usage.people < usage.of_people:
        verb = "tests" if result.spec.target == PERSON else "uses"
        parts.append(f"{verb} only {usage.people:,} of the set's {usage.of_people:,} people")
    if usage.images < MOST_IMAGES * usage.of_images:
        parts.append(f"uses only {usage.images:,} of the set's {usage.of_images:,} images")
    return f"The split {listing(parts)}." if parts else ""


def background_warning(result: Result) -> str:
    if not (control := result.background):
        return ""
    best = max((row.score[0] for row in result.rows if row.score), default=0)
    borders, whole, methods = (score - control.chance for score in (control.borders, control.whole, best))
    if borders < max(BORDERS_OVER_CHANCE, BORDERS_OF_WHOLE * whole, BORDERS_OF_BEST * methods):
        return ""
    return (
        f"These figures may not be about faces: nearest neighbour scores {control.borders:.1f}% on the images' borders "
        f"alone, and {control.whole:.1f}% on whole images."
    )


def copies_warning(result: Result) -> str:
    spec, copies = result.spec, result.sizes.copies
    if not copies or isinstance(spec.split, Folds):
        return ""
    first = " in the first repeat" if spec.repeats > 1 and spec.split.is_random else ""
    if spec.split.separate_copies:
        return f"Copies of training images are kept among the test images ({copies:,}{first}), which flatters methods."
    return f"Left out of the test set, as copies of training images: {counted(copies, 'image')}{first}."


def stop_warning(result: Result) -> str:
    spec = result.spec
    if not result.complete:
        cells = len(spec.methods) * len(spec.points)
        return f"This run is unfinished: it has {len(result.rows):,} of its {cells:,} results."
    if result.planned_repeats:
        return f"This run is unfinished: it was stopped after {spec.repeats} of {result.planned_repeats} repeats."
    return ""


def revision_warning(result: Result) -> str:
    """A result keeps the intervals and p-values that it was stored with."""
    then, now = result.spec.revisions.statistics, latest_revision("statistics")
    if then == now:
        return ""
    said = f"These intervals and p-values are those of revision {then} of FaceCR's statistics"
    since = "; ".join(CHANGES["statistics"][then - 1 :])
    return f"{said}. In revision {now}, {since}." if since else f"{said}, which is newer than this FaceCR's."


def warnings(result: Result) -> list[str]:
    """Reasons, beside those in the headline, not to rely on the figures at all."""
    spec, groups = result.spec, result.sizes.groups
    said = list(filter(None, [stop_warning(result), revision_warning(result)]))
    said += [
        f"Only {people} of the tested people have {spec.target} '{value}', so these figures say little: one of "
        f"them alone moves balanced accuracy by about {100 / people / len(groups):.0f} points."
        for value, people, _ in groups
        if people < FEW_PEOPLE
    ]
    if isinstance(spec.split, SameValues) and spec.repeats < FEW_SHARED_SPLITS:
        said.append(
            f"Each split's draw of values moves everybody's score together, and {counted(spec.repeats, 'repeat')} "
            "cannot show how far. So the intervals and p-values hold for these splits only."
        )
    if (usage := result.usage) and 0 < usage.strangers * spec.split.accepted_share < 1 - 1e-9:
        said.append(
            f"With only {counted(usage.strangers, 'image')} of strangers, so small a share cannot be measured: the "
            "threshold accepts none of them."
        )
    said += filter(None, [copies_warning(result)])
    failed = {spec.titles[row.method]: row.undefined for row in result.rows if row.disqualified}
    return said + [f"{title}: {reason}" for title, reason in failed.items()]


def caveats(result: Result) -> list[str]:
    """What must travel with the figures into any export."""
    mark = MARKS[result.mark][1] if result.mark else ""
    return list(filter(None, [mark, usage_warning(result), background_warning(result), *warnings(result)]))


def provenance(result: Result) -> list[str]:
    """Where labels or defaults come from, if that bears on the figures."""
    spec, said = result.spec, []
    if spec.dataset == "orl" and spec.target == "gender":
        said.append("ORL's makers give no gender: this is apparent gender, model-labelled from the pictures.")
    used = {step.step for method in spec.methods for step in method.steps or ()}
    for step in sorted(used & DEVELOPED_ON.keys()):
        if (known := known_set(result)) in DEVELOPED_ON[step]:
            said.append(
                f"{step_title(step)}'s defaults were developed partly on {known}, so its figure here may be optimistic."
            )
    return said


def remarks(result: Result) -> list[str]:
    """What a reader should know before quoting the figures."""
    spec, said = result.spec, provenance(result)
    for axis in (axis for axis in spec.sweep if axis not in PROTOCOL_AXES):
        if flat := [
            title for title, method in zip(spec.titles, spec.methods, strict=True) if not method.moved_by(axis)
        ]:
            said.append(f"The setting of {lower_first(axis_title(axis))} does not apply to {listing(flat)}.")
    if _sweeps_choices(result) and not spec.split.within_training:
        said.append("These scores are on test images, so the best of them overstates what its setting would score.")
    if result.background and not background_warning(result):
        where = " at the first setting" if spec.sweep.keys() & {"train_per_person", "size"} else ""
        where += ", before the damage" if spec.damaged else ""
        said.append(
            f"Background control{where}: nearest neighbour scores {result.background.whole:.1f}% on whole images and "
            f"{result.background.borders:.1f}% on their borders alone."
        )
    return said


def advice(result: Result) -> list[str]:
    """What the author could do better. It has no place in what a paper's readers see."""
    spec, said = result.spec, []
    if _sweeps_choices(result) and spec.split.within_training:
        said.append(
            "The best setting is a fair choice for this one split. Another split tests on some of these images, so "
            "with several repeats set the parameter to cv, which chooses afresh in each."
        )
    elif _sweeps_choices(result):
        said.append("To choose a setting without the test images, set the parameter to cv.")
    if len(spec.sweep) > 2:
        said.append("A sweep of more than two axes has tables only. For a chart, sweep one or two.")
    if background_warning(result):
        said.append("Crop the faces more tightly, so that their surroundings cannot do the recognising.")
    if spec.revisions.statistics < latest_revision("statistics"):
        said.append("Run the spec again for today's intervals and p-values.")
    return said


def cautions(result: Result) -> list[str]:
    """For whoever is looking at a result in the app or the terminal."""
    return [*remarks(result), *advice(result)]


def _sweeps_choices(result: Result) -> bool:
    """Whether the sweep moves something that an author could choose, and not just the difficulty."""
    return bool(result.spec.sweep.keys() - {"level", "train_per_person"})
