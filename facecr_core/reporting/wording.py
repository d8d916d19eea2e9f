"""An experiment's outcome in plain words. All of it is plain text, and may hold users' text."""

from collections import Counter
from statistics import mean, median
from typing import NamedTuple

from facecr_core.formats.protocol import Folds
from facecr_core.formats.result import ALPHA, Result, Row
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
)
from facecr_core.titles import step_title

FEW_PEOPLE = 10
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
    """The rows with the best score. Until every method has run, there are none."""
    scored = result.scored(point) if result.finished(point) else []
    top = max((row.score[0] for row in scored if row.score), default=None)
    return [row for row in scored if row.score and row.score[0] == top]


def lead_is_real(result: Result, point: int = 0) -> bool:
    against = [entry.p for entry in ranking(result, point) if entry.p is not None]
    return len(leaders(result, point)) == 1 and bool(against) and max(against) < ALPHA


def headline(result: Result, point: int | None = None) -> str:
    """The conclusion: of a whole sweep, or at one of its points."""
    points = result.spec.points
    if point is None and len(points) > 1:
        said = _one_method_sweep(result) if len(result.spec.methods) == 1 else _sweep(result)
    else:
        said = conclusion(result, point or 0)
        said = f"At {describe_settings(points[point or 0])}: {said}" if result.spec.sweep else said
    said = " ".join(filter(None, [said, background_warning(result)]))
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


def _one_method_sweep(result: Result) -> str:
    """A best setting is named only if test images had no part in finding it."""
    spec, scores = result.spec, {row.point: row.score[0] for row in result.rows if row.score}
    if not scores:
        return "No setting has a result."
    title, low, high = spec.titles[0], percent(min(scores.values())), percent(max(scores.values()))
    if spec.split.within_training and result.complete and not spec.sweep.keys() & {"level", "train_per_person"}:
        best = spec.points[max(scores, key=scores.__getitem__)]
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
        return "No setting has a result for every method, so none can be called the best."
    sole = {point: rows[0].method for point in points if len(rows := leaders(result, point)) == 1}
    wins, real = (
        Counter(sole.values()),
        Counter(method for point, method in sole.items() if lead_is_real(result, point)),
    )
    shares = [
        f"{titles[method]} leads at {count} ({real[method] or 'none'} beyond chance)"
        for method, count in wins.most_common()
    ]
    if len(sole) < len(points):
        shares.append(f"the best tie at {len(points) - len(sole)}")
    said = f"Of {counted(len(points), 'setting')}, {listing(shares)}."
    scores: dict[int, list[float]] = {}
    for row in result.rows:
        if row.score and row.point in points:
            scores.setdefault(row.method, []).append(row.score[0])
    means = sorted(((mean(own), -method) for method, own in scores.items() if len(own) == len(points)), reverse=True)
    if len(means) < 2:
        return said
    first, second = (f"{percent(score)}% for {titles[-method]}" for score, method in means[:2])
    return f"{said} The highest means are {first} and {second}."


def background_warning(result: Result) -> str:
    if not (control := result.background):
        return ""
    best = max((row.score[0] for row in result.rows if row.score), default=0)
    borders, whole, methods = (score - control.chance for score in (control.borders, control.whole, best))
    if borders < max(BORDERS_OVER_CHANCE, BORDERS_OF_WHOLE * whole, BORDERS_OF_BEST * methods):
        return ""
    return (
        f"These figures may not be about faces: nearest neighbour scores {control.borders:.1f}% on the images' borders "
        f"alone, and {control.whole:.1f}% on whole images. Crop the faces more tightly."
    )


def copies_warning(result: Result) -> str:
    spec, copies = result.spec, result.sizes.copies
    if not copies or isinstance(spec.split, Folds):
        return ""
    first = " in the first repeat" if spec.repeats > 1 and spec.split.is_random else ""
    if spec.split.separate_copies:
        return f"Copies of training images are kept among the test images ({copies:,}{first}), which flatters methods."
    return f"Left out of the test set, as copies of training images: {counted(copies, 'image')}{first}."


def warnings(result: Result) -> list[str]:
    """Reasons, beside those in the headline, not to rely on the figures at all."""
    spec, groups = result.spec, result.sizes.groups
    said = [] if result.complete else ["This run is unfinished, so some results are missing."]
    said += [
        f"Only {people} of the tested people have {spec.target} '{value}', so these figures say little: one of "
        f"them alone moves balanced accuracy by about {100 / people / len(groups):.0f} points."
        for value, people, _ in groups
        if people < FEW_PEOPLE
    ]
    said += filter(None, [copies_warning(result)])
    failed = {spec.titles[row.method]: row.undefined for row in result.rows if row.disqualified}
    return said + [f"{title}: {reason}" for title, reason in failed.items()]


def caveats(result: Result) -> list[str]:
    """What must travel with the figures into any export."""
    mark = MARKS[result.mark][1] if result.mark else ""
    return list(filter(None, [mark, background_warning(result), *warnings(result)]))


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


def cautions(result: Result) -> list[str]:
    """What a reader should know before quoting the figures."""
    spec, said = result.spec, provenance(result)
    for axis in (axis for axis in spec.sweep if axis not in PROTOCOL_AXES):
        if flat := [
            title for title, method in zip(spec.titles, spec.methods, strict=True) if not method.moved_by(axis)
        ]:
            said.append(f"The setting of {lower_first(axis_title(axis))} does not apply to {listing(flat)}.")
    if spec.split.within_training:
        said.append(
            "The best setting is a fair choice for this one split. Another split tests on some of these images, so "
            "with several repeats set the parameter to cv, which chooses afresh in each."
        )
    elif spec.sweep.keys() - {"level", "train_per_person"}:
        said.append(
            "These scores are on test images, so do not pick a setting from them. Set the parameter to cv for that."
        )
    if result.background and not background_warning(result):
        where = " at the first setting" if spec.sweep.keys() & {"train_per_person", "size"} else ""
        said.append(
            f"Background control{where}: nearest neighbour scores {result.background.whole:.1f}% on whole, undamaged "
            f"images and {result.background.borders:.1f}% on their borders alone."
        )
    return said
