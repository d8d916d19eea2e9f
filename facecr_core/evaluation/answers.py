"""A method's answer to one trial, whether it is built of steps or given as predictions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from facecr_core.errors import UndefinedError
from facecr_core.evaluation.experiment import Experiment, Trial
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Model
from facecr_core.fitting.store import Store
from facecr_core.fitting.tuning import fit_method
from facecr_core.formats.addresses import Entry, by_address, step_of
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.model import Value
from facecr_core.formats.result import NO_DECISION, Used
from facecr_core.formats.spec import Point
from facecr_core.methods import build_named
from facecr_core.steps.base import Load


class Answer(NamedTuple):
    """`scores` has a column for each class that was trained on."""

    predicted: np.ndarray
    scores: np.ndarray | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    notes: tuple[str, ...] = ()
    used: Used = {}


def used_values(records: Sequence[Used], asked: Mapping[str, Value]) -> Used:
    """One record of the values used, from those of several folds or repeats. `asked` has the spec's values."""
    found = {}
    for address, value in asked.items():
        values = {each for record in records for each in record.get(address, [value])}
        if values != {value}:
            found[address] = sorted(values, key=lambda each: (isinstance(each, str), each))
    return found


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
    scores, ran = chain.scores(model, test, store), build_named(chosen)
    notes = ["its times leave out computing the embeddings"] if method.embeddings else []
    used = {address: [value] if step_of(address) in ran else [] for address, value in by_address(chosen).items()}
    loads = chain.loads(list(ran.values()), Load(model.samples, test.shape[0], scores.value.shape[1], test.shape[1:]))
    for (name, step), stage, load in zip(ran.items(), model.stages, loads, strict=False):
        notes += step.notes(load.sample, stage.fitted)
        for key, value in step.used(load.sample, stage.fitted).items():
            used[f"{name}.{key}"] = [] if value is None else [value]
    predicted = model.classifier.classes_[scores.value.argmax(axis=1)]
    return Answer(predicted, scores.value, model.seconds, scores.seconds, tuple(notes), used)


def from_predictions(experiment: Experiment, method: MethodSpec, point: Point, trial: Trial, store: Store) -> Answer:
    given, ids = experiment.predictions.get(method.name or "", {}), experiment.image_ids(trial)
    if not all(image in given for image in ids):
        raise UndefinedError("No predictions were given for this split and damage.")
    codes = {name: code for code, name in enumerate(experiment.splitter.classes.tolist())}
    return Answer(np.array([codes.get(given[image], NO_DECISION) for image in ids]))
