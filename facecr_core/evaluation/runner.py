"""Run the cells of an experiment."""

from typing import Any, cast

import numpy as np

from facecr_core.errors import DisqualifiedError, UndefinedError
from facecr_core.evaluation import metrics
from facecr_core.evaluation.answers import Answer, from_predictions, from_steps, used_values
from facecr_core.evaluation.experiment import Experiment, Task, Trial
from facecr_core.evaluation.outside import from_estimator
from facecr_core.fitting.store import Store
from facecr_core.formats.addresses import by_address
from facecr_core.formats.result import NO_DECISION, Cell
from facecr_core.images import is_blank

STORE_BYTES = 768 * 2**20


def run_cell(experiment: Experiment, task: Task, store: Store) -> Cell:
    """One method at one point of the sweep on one repeat, over all its folds."""
    if experiment.spec.methods[task.method].external:  # its code or its predictions may have changed
        return Cell(**task._asdict(), **_outcome(experiment, task, store))
    if reason := experiment.missing(task.method, task.point):  # not stored, as it may yet arrive
        return Cell(**task._asdict(), undefined=reason, missing=True)
    return Cell(**task._asdict(), **store.get(_cell_key(experiment, task), lambda: _outcome(experiment, task, store)))


def finished_cell(experiment: Experiment, task: Task, store: Store) -> Cell | None:
    """The cell, if it takes no fitting."""
    method = experiment.spec.methods[task.method]
    outcome = None if method.external else store.peek(_cell_key(experiment, task))
    return None if outcome is None else Cell(**task._asdict(), **outcome)


def _cell_key(experiment: Experiment, task: Task) -> tuple:
    """Names what the cell computes, not where it stands, so that other experiments can reuse it."""
    method, point = experiment.spec.methods[task.method], experiment.points[task.point]
    trials = tuple(map(experiment.key_of, experiment.trials(point, task.repeat)))
    taken = method.embeddings and (method.embeddings, experiment.embeddings_digests.get(method.embeddings))
    measured = experiment.spec.curves, experiment.spec.split.strangers_accepted
    return experiment.owner, "cell", trials, taken or method.size, repr(method.entries_at(point)), measured


def _outcome(experiment: Experiment, task: Task, store: Store) -> dict[str, Any]:
    method, point = experiment.spec.methods[task.method], experiment.points[task.point]
    trials = experiment.trials(point, task.repeat)
    answer_of = from_predictions if method.predictions else from_estimator if method.estimator else from_steps
    try:
        answers = [answer_of(experiment, method, point, trial, store) for trial in trials]
    except UndefinedError as error:
        return {"undefined": str(error), "disqualified": isinstance(error, DisqualifiedError)}
    if answers[0].scores is None and experiment.spec.split.rejects_strangers:
        return {"undefined": "It gives no scores, so it has no threshold at which to turn strangers away."}
    # A blank image has no face, so any answer to it is luck. It counts as an error.
    blank = np.concatenate([is_blank(experiment.images(trial, store)[1].load()) for trial in trials])
    predicted = np.where(blank, NO_DECISION, np.concatenate([answer.predicted for answer in answers]))
    outcome: dict[str, Any] = {
        "predicted": predicted.astype(np.int32),
        "notes": sorted({note for answer in answers for note in answer.notes}),
        "used": used_values([answer.used for answer in answers], by_address(method.entries_at(point))),
    }
    if answers[0].fit_seconds is not None:
        outcome["fit_seconds"] = float(np.mean([answer.fit_seconds or 0 for answer in answers]))
        outcome["ms_per_image"] = 1000 * sum(answer.predict_seconds or 0 for answer in answers) / len(predicted)
    if answers[0].scores is not None and experiment.needs_scores:
        outcome |= _from_scores(experiment, trials, answers, blank)
    return outcome


def _from_scores(experiment: Experiment, trials: list[Trial], answers: list[Answer], blank: np.ndarray) -> dict:
    """The fields of a cell that need every class's score: its curves, and whom an open set turns away."""
    targets = experiment.splitter.targets
    trained = np.unique(targets[np.concatenate([trial.part.train for trial in trials])])
    scores = cast(np.ndarray, answers[0].scores)
    if len(answers) > 1:  # a fold may lack some classes
        scores, start = np.full((len(blank), len(trained)), np.nan), 0
        for (train, test), answer in zip((trial.part for trial in trials), answers, strict=True):
            scores[start : start + len(test), np.isin(trained, targets[train])] = answer.scores
            start += len(test)
    scores[blank] = -np.inf
    truth = targets[np.concatenate([trial.part.test for trial in trials])]
    known, columns = np.isin(truth, trained), np.searchsorted(trained, truth)
    outcome: dict[str, Any] = {"curves": {}}
    if not known.all():
        outcome["curves"]["open_set"] = metrics.open_set_curve(scores, columns, known)
        if (split := experiment.spec.split).rejects_strangers:
            outcome |= metrics.rejection(scores, columns, known, split.accepted_share)._asdict()
    if experiment.spec.curves:
        closed = metrics.closed_set_curves(scores if known.all() else scores[known], columns[known], overwrite=True)
        outcome["curves"] = closed | outcome["curves"]
    return outcome
