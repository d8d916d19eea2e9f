"""A method's answer to one trial, whether it is built of steps or given as predictions."""

from typing import NamedTuple

import numpy as np

from facecr_core.errors import UndefinedError
from facecr_core.evaluation.experiment import Experiment, Trial
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Model
from facecr_core.fitting.store import Store
from facecr_core.fitting.tuning import fit_method, tuned
from facecr_core.formats.addresses import Entry, by_address, parameter_of
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.result import NO_DECISION
from facecr_core.formats.spec import Point
from facecr_core.steps.base import Load
from facecr_core.titles import parameter_title, show_value


class Answer(NamedTuple):
    """`scores` has a column for each class that was trained on."""

    predicted: np.ndarray
    scores: np.ndarray | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    notes: tuple[str, ...] = ()


def fitted_model(
    experiment: Experiment, method: MethodSpec, point: Point, trial: Trial, store: Store
) -> tuple[Model, list[Entry]]:
    """A method fitted on a trial's training images, and its steps with the values that they ended up with."""
    splitter, rows = experiment.splitter, trial.part.train
    train = experiment.inputs(trial, store, method)[0]
    return fit_method(method.entries_at(point), train, splitter.targets[rows], splitter.groups[rows], store)


def from_steps(experiment: Experiment, method: MethodSpec, point: Point, trial: Trial, store: Store) -> Answer:
    model, chosen = fitted_model(experiment, method, point, trial, store)
    test = experiment.inputs(trial, store, method)[1]
    scores, values = chain.scores(model, test, store), by_address(chosen)
    notes = [
        f"cross-validation chose {parameter_title(parameter_of(address))} {show_value(values[address])} in at least "
        "one training set"
        for address in tuned(method.entries_at(point))
    ]
    if method.embeddings:
        notes.append("its times leave out computing the embeddings")
    first = Load(model.samples, test.shape[0], scores.value.shape[1], test.shape[1:])
    for stage, load in zip(model.stages, chain.loads([stage.step for stage in model.stages], first), strict=False):
        notes += stage.step.notes(load.sample, stage.fitted)
    predicted = model.classifier.classes_[scores.value.argmax(axis=1)]
    return Answer(predicted, scores.value, model.seconds, scores.seconds, tuple(notes))


def from_predictions(experiment: Experiment, method: MethodSpec, point: Point, trial: Trial, store: Store) -> Answer:
    given, ids = experiment.predictions.get(method.name or "", {}), experiment.image_ids(trial)
    if not all(image in given for image in ids):
        raise UndefinedError("No predictions were given for this split and damage.")
    codes = {name: code for code, name in enumerate(experiment.splitter.classes.tolist())}
    return Answer(np.array([codes.get(given[image], NO_DECISION) for image in ids]))
