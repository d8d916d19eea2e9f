"""Does a result agree with a fresh run of its spec?"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np

from facecr_core.data import Dataset, Source
from facecr_core.digests import digest
from facecr_core.errors import FaceCRError, SpecError, SplitsNeededError
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.given import SplitFile, listed_parts
from facecr_core.evaluation.revisions import Change, changes_since
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.splits import Part
from facecr_core.evaluation.statistics import holm
from facecr_core.formats.model import validated
from facecr_core.formats.result import ALPHA, Result, Row
from facecr_core.known_sets import passes_for_another
from facecr_core.reporting.phrases import counted, dataset_title, describe_point, known_set
from facecr_core.reporting.wording import background_warning, conclusion, copies_warning, headline, usage_warning
from facecr_core.titles import harmless

TOLERANCE = 0.15  # points of accuracy, or one test image if that is more: float32 ties fall either way
CROP_TOLERANCE = 1.0  # or two test images, where the detector's rounding has moved some crops
ROUNDING = 0.011
P_ROUNDING = 1.11  # p-values are stored to two figures
P_FACTOR = 2.5  # how far a tie that falls the other way may move a p-value
BACKGROUND_TOLERANCE = 1.0
SENDERS = "Timings are the sender's."

Outcome = Literal["agrees", "differs", "changed"]  # what cannot be checked raises an error instead


class Verdict(NamedTuple):
    differences: list[str]  # that no revision accounts for
    changes: list[str]  # revisions since, that bear on the accuracies or the conclusion
    identical: bool  # every accuracy is the same, with no tolerance
    remarks: list[str]
    retested: bool  # the statistical test has been revised, and gives other intervals or p-values
    amendments: dict[str, Any]  # to the sender's result: what the fresh run recorded, and its mark
    data: str  # what the check ran on
    unconfirmed: list[str]  # sentences on what the result claims and the check could not confirm

    @property
    def outcome(self) -> Outcome:
        return "differs" if self.differences else "changed" if self.changes else "agrees"

    @property
    def standing(self) -> Outcome | Literal["unchecked"]:
        """Of the result as a whole. The `outcome` is only that of the part that could be checked."""
        return "unchecked" if self.unconfirmed and not self.differences else self.outcome

    @property
    def agrees(self) -> bool:
        return self.outcome == "agrees"

    def marked(self, sent: Result) -> Result:
        """The sender's result, with what this verdict says of it."""
        return sent.model_copy(update=self.amendments | ({} if self.agrees else {"mark": self.outcome}))

    @property
    def has_other_figures(self) -> bool:
        """Whether the fresh run is worth showing too."""
        return self.retested or not (self.agrees and self.identical)

    def __str__(self) -> str:
        run = f"a fresh run on {self.data}"
        if self.outcome == "differs":
            more = [f"And {len(self.differences) - 4} more."] if len(self.differences) > 4 else []
            return " ".join([f"Does not agree with {run}.", *self.differences[:4], *more, *self.unconfirmed])
        if self.outcome == "changed":
            same = ["The accuracies are still the same."] if self.identical else []
            said = [*self.changes, *same, f"The check was {run}.", *self.unconfirmed, *self.remarks]
            return " ".join(["Something has changed since this was run.", *said])
        how = "the same accuracies" if self.identical else "accuracies within the tolerance for numerical ties"
        agrees = f"with {run}: the same data, the same split and {how}."
        said = ["Confirmed only in part.", *self.unconfirmed, f"The rest agrees {agrees}"]
        return " ".join([*(said if self.unconfirmed else [f"Agrees {agrees}"]), *self.remarks, SENDERS])


def is_data_of(sent: Result, dataset: Dataset) -> bool:
    """The same pixels and labels are the same set, whatever more a reader now finds in its files."""
    if sent.faces_digest:
        return sent.faces_digest == dataset.faces_digest
    return sent.fingerprint == dataset.fingerprint or sent.fingerprint in dataset.earlier_fingerprints


def as_sent(sent: Result, source: Source) -> Dataset | None:
    """These files as the sender read them, if they are the sender's."""
    return next((faces for faces in source.candidates(**sent.spec.reading) if is_data_of(sent, faces)), None)


def rerun_of(
    sent: Result,
    dataset: Dataset,
    picture: np.ndarray | None = None,
    owner: Hashable = None,
    splits: Sequence[Sequence[SplitFile]] = (),
) -> Experiment:
    """The experiment that checks `sent`. It has no estimators, so it runs none of the sender's code."""
    if not is_data_of(sent, dataset):
        raise FaceCRError(
            f"This is not the sender's data: its fingerprint is {dataset.fingerprint[:12]}, "
            f"not {sent.fingerprint[:12]}."
        )
    spec = runnable(sent)
    held = {digest: name for name, digest in dataset.embeddings_digests.items()}
    names = {name: held[digest] for name, digest in sent.embeddings_digests.items() if digest in held}
    given = _published_splits(sent, dataset, splits)
    experiment = Experiment(spec, dataset, picture, given=given, embeddings_names=names, owner=owner)
    if sent.picture_digest not in (None, experiment.picture_digest):
        raise FaceCRError("This is not the occluding picture that the sender used.")
    built_in = [row for row in sent.rows if row.method not in sent.not_run]
    if all(experiment.missing(row.method, row.point) for row in built_in):
        raise FaceCRError(f"This result cannot be checked. {experiment.missing(built_in[0].method, built_in[0].point)}")
    return experiment


def _published_splits(sent: Result, dataset: Dataset, offered: Sequence[Sequence[SplitFile]]) -> list[Part]:
    """The sender's, among the sets of files on offer."""
    if sent.spec.split.kind != "given":
        return []
    for files in offered:
        with suppress(SpecError):  # they may be for another dataset of the study
            parts = listed_parts(files[: sent.spec.repeats], dataset)
            if digest(*(side for part in parts for side in part)) == sent.given_digest:
                return parts
    needed = f"the sender's {counted(sent.spec.repeats, 'file')} of published splits for {dataset_title(sent)}"
    raise SplitsNeededError(f"These are not {needed}." if offered else f"To check this, give {needed}.")


def runnable(sent: Result) -> Spec:
    """Raises `FaceCRError` if this release cannot check the result, with any data."""
    if {row.method for row in sent.rows} <= sent.not_run:
        raise FaceCRError("This result cannot be checked: it has no figure of a built-in method.")
    try:
        return validated(Spec, sent.spec)
    except SpecError as error:
        raise FaceCRError(
            f"This result cannot be checked, as this FaceCR cannot run what FaceCR {sent.made_with} did. {error}"
        ) from None


def compare(sent: Result, fresh: Result, data_name: str = "") -> Verdict:
    """Check every figure of `sent` but its timings. `data_name` is what whoever checks it calls their faces."""
    spec, titles = sent.spec, sent.spec.titles
    changes = [*changes_since(spec), *_other_changes(sent, fresh)]
    excused = {method for change in changes for method in change.methods}
    revised_test = [change.sentence for change in changes if not change.methods]
    rows = {(row.method, row.point): row for row in fresh.rows}
    not_run = sent.not_run | fresh.not_run
    built_in = [row for row in sent.rows if row.method not in not_run]
    recropped = fresh.crops_digest not in (None, sent.crops_digest)
    same = {(row.method, row.point) for row in built_in if _accuracy(row) == _accuracy(rows[row.method, row.point])}
    differences = [] if any(change.of_split for change in changes) else list(_protocol_faults(sent, fresh))
    overturned = []
    for index, point in enumerate(spec.points):
        where = describe_point(point)
        for row in (row for row in built_in if row.point == index and row.method not in excused):
            faults = _faults(row, rows[row.method, index], fresh, not revised_test, recropped)
            differences += [f"{f'{titles[row.method]} {where}'.strip()}: {fault}" for fault in faults]
        if not revised_test:
            moved = {row.method for row in built_in if recropped}  # other answers can give the same accuracy
            differences += _p_faults(sent, fresh, index, same, excused | moved)
        if not excused and _conclusion_differs(sent, fresh, index, in_full=not revised_test):
            overturned.append(f"The conclusion {where or 'here'} is another: {conclusion(fresh, index)}")
    said = [change.sentence for change in changes if change.methods]
    if revised_test and (overturned or said):
        said += revised_test + overturned[:1]
    else:
        differences += overturned[:1]
    retested = bool(revised_test) and _statistics(sent, not_run) != _statistics(fresh, not_run)
    remarks = [*revised_test, f"Today's test says: {headline(fresh)}"] if retested and not said else []
    unchecked = [
        titles[method] for method in sorted({row.method for row in sent.rows if row.score and row not in built_in})
    ]
    unconfirmed = list(_misnaming(sent, fresh))
    if unchecked:
        unconfirmed.append(f"Not checked, as it cannot be run here: {', '.join(unchecked)}.")
        unconfirmed += dict.fromkeys(row.undefined for row in fresh.rows if row.missing)
    if recropped and not said:
        remarks.append(
            f"This machine crops some faces a little differently, so accuracies may differ by {CROP_TOLERANCE:g} point."
        )
    amendments: dict[str, Any] = {
        "mark": "outside" if unchecked else None,
        "background": sent.background or fresh.background,
        "sizes": sent.sizes.model_copy(update={"copies": max(sent.sizes.copies, fresh.sizes.copies)}),
    }
    if known_set(fresh):  # the sender's fingerprint is only a claim
        amendments["fingerprint"] = fresh.fingerprint
    if not (differences or said):
        amendments |= {"usage": fresh.usage, "rows": [_with_record(row, rows, not_run) for row in sent.rows]}
        if any(row.used not in (None, rows[row.method, row.point].used) for row in built_in):
            remarks.append("Some parameters took other values here than the sender's result says. These are shown.")
    amended = sent.model_copy(update=amendments)
    warnings = usage_warning, background_warning, copies_warning
    remarks += [each(amended) for each in warnings if each(amended) not in " ".join([each(sent), *remarks])]
    data = _data_of(fresh, data_name)
    return Verdict(differences, said, len(same) == len(built_in), remarks, retested, amendments, data, unconfirmed)


def _with_record(row: Row, fresh: dict[tuple[int, int], Row], not_run: set[int]) -> Row:
    """The sender's row, with what the fresh run recorded of how it ran."""
    again = fresh[row.method, row.point]
    return row if row.method in not_run else row.model_copy(update={"used": again.used, "notes": again.notes})


def _data_of(fresh: Result, name: str) -> str:
    """From the faces themselves, and never from what the sender calls them."""
    usage = fresh.usage
    facts = [f"{usage.of_images:,} images of {usage.of_people:,} people"] if usage else []
    if known := known_set(fresh):
        return f"{known} ({facts[0]})" if facts else known
    facts.append(f"fingerprint {fresh.fingerprint[:12]}")
    return f"{f'your set “{harmless(name)}”' if name else 'a set that FaceCR does not know'} ({', '.join(facts)})"


def _misnaming(sent: Result, fresh: Result) -> Iterator[str]:
    """A link can be rebuilt with any name, and with a known set's fingerprint beside the digest of other faces."""
    actual, claimed = known_set(fresh), known_set(sent)
    for name in filter(None, [harmless(sent.spec.name or ""), claimed]):
        if actual and passes_for_another(name, actual):
            yield f"The sender calls these faces “{name}”, but they are those of {actual}."
            return


def _statistics(result: Result, left_out: set[int]) -> list:
    own = set(range(len(result.spec.methods))) - left_out
    pairs = [
        {pair: p for pair, p in result.pairs(point).items() if own >= set(pair)}
        for point in range(len(result.p_values))
    ]
    return [pairs, [(row.score, row.groups) for row in result.rows if row.method in own]]


def _accuracy(row: Row) -> float | None:
    return row.score[0] if row.score else None


def _other_changes(sent: Result, fresh: Result) -> Iterator[Change]:
    """Changes in how the files are read, and in what a method's name stands for."""
    everyone = frozenset(range(len(sent.spec.methods)))
    if sent.split_digest != fresh.split_digest:
        if sent.copies_digest not in (None, fresh.copies_digest):
            yield Change(
                "Other images are now found to be copies of one photo, so the split is another.", everyone, True
            )
        elif sent.fingerprint != fresh.fingerprint:
            yield Change("Other attributes are now found in the files, and the split is another.", everyone, True)
        elif sent.copies_digest is None and fresh.spec.dataset != "orl" and sent.spec.split.kind != "metadata":
            yield Change(
                "The split is another, as it is when other images are found to be copies of one photo. This result "
                "is too old to say which it found.",
                everyone,
                True,
            )
    for index, (then, now) in enumerate(zip(sent.spec.methods, fresh.spec.methods, strict=True)):
        if then.name != now.name:
            sentence = f"What was sent as {sent.spec.titles[index]} is {then.recipe}, which is not that method today."
            yield Change(sentence, frozenset([index]))


def _protocol_faults(sent: Result, fresh: Result) -> Iterator[str]:
    stored = sent.sizes.model_dump(
        exclude=None if sent.copies_digest == fresh.copies_digest else {"copies", "by_training"}
    )
    if sent.split_digest != fresh.split_digest or any(
        getattr(fresh.sizes, key) != value for key, value in stored.items()
    ):
        yield "The split differs."
    if sent.background and fresh.background:
        then, now = (list(each.model_dump().values()) for each in (sent.background, fresh.background))
        if not np.allclose(then, now, rtol=0, atol=max(BACKGROUND_TOLERANCE, 100 / fresh.sizes.test + 0.1)):
            yield "The background control differs."


def _p_faults(sent: Result, fresh: Result, point: int, same: set[tuple[int, int]], excused: set[int]) -> Iterator[str]:
    titles, again, pairs = sent.spec.titles, fresh.pairs(point), sent.pairs(point)
    for (a, b), p in pairs.items():
        factor = P_ROUNDING if {(a, point), (b, point)} <= same else P_FACTOR
        if (a, b) in again and not {a, b} & excused and not 1 / factor <= p / again[a, b] <= factor:
            yield f"{titles[a]} against {titles[b]}: p is {p:g} as sent, {again[a, b]:g} here."
    ratios = np.divide(sent.holm_p_values[point], holm(list(pairs.values())))
    if np.any(np.abs(np.log(ratios)) > np.log(P_ROUNDING)):
        yield "The corrected p-values do not follow from the others."


def _conclusion_differs(sent: Result, fresh: Result, point: int, in_full: bool) -> bool:
    """Whether others lead, or the lead is real in one run only; `in_full`, over any one method.

    What cannot be run again keeps the sender's figures.
    """
    then = {row.method: _accuracy(row) or 0 for row in sent.scored(point)}
    now = then | {row.method: _accuracy(row) or 0 for row in fresh.scored(point) if row.method in then}
    pairs, again = sent.pairs(point), fresh.pairs(point)
    if pairs.keys() == again.keys():
        corrected = fresh.pairs(point, corrected=True)
    else:
        merged = {pair: again.get(pair, p) for pair, p in pairs.items()}
        same = merged == pairs
        corrected = (
            sent.pairs(point, corrected=True) if same else dict(zip(merged, holm([*merged.values()]), strict=True))
        )
    return _finding(then, sent.pairs(point, corrected=True), in_full) != _finding(now, corrected, in_full)


def _finding(scores: dict[int, float], p_values: dict[tuple[int, int], float], in_full: bool) -> tuple:
    leaders = [method for method, score in scores.items() if score == max(scores.values())]
    beaten = [p < ALPHA for pair, p in p_values.items() if len(leaders) == 1 and leaders[0] in pair]
    return leaders, beaten if in_full else all(beaten)


def _faults(row: Row, again: Row, fresh: Result, intervals: bool, recropped: bool) -> Iterator[str]:
    if row.score is None or again.score is None:
        if row.score != again.score:
            yield "it is undefined in one run only."
        return
    # One image weighs most in the smallest group of a balanced score.
    tested = [count for *_, count in fresh.sizes.groups or fresh.sizes.by_training] or [fresh.sizes.test]
    images = min(tested) * (fresh.spec.repeats if fresh.spec.split.is_random or fresh.spec.damaged else 1)
    tolerance = (max(CROP_TOLERANCE, 200 / images) if recropped else max(TOLERANCE, 100 / images)) + ROUNDING
    moved = abs(row.score[0] - again.score[0])
    slack = 3 * tolerance if moved or recropped else ROUNDING
    columns = slice(None) if intervals else slice(1)
    then, now = (np.array([each.score, *each.groups])[:, columns] for each in (row, again))
    if moved > tolerance:
        yield f"{row.score[0]:.2f}% as sent, {again.score[0]:.2f}% here."
    elif then.shape != now.shape or not np.allclose(then, now, rtol=0, atol=slack):
        yield "its intervals differ."
    elif np.abs(np.subtract(row.confusion, again.confusion)).sum() > slack * min(tested) * fresh.spec.repeats / 100:
        yield "its confusion matrix differs."
    elif (row.sd is not None and abs(row.sd - (again.sd or 0)) > slack * fresh.spec.repeats**0.5) or (
        row.by_repeat
        and (
            len(row.by_repeat) != len(again.by_repeat)
            or not np.allclose(row.by_repeat, again.by_repeat, 0, slack * fresh.spec.repeats)
        )
    ):
        yield "its spread over the repeats differs."
    elif row.curves.keys() != again.curves.keys() or not all(
        np.allclose(np.array(curve, float), np.array(again.curves[name], float), 0, 3 * tolerance, equal_nan=True)
        for name, curve in row.curves.items()
    ):
        yield "its curves differ."
