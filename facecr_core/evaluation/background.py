"""The control that it is faces, and not what surrounds them, that tell the classes apart."""

import numpy as np

from facecr_core.classifiers.base import CHUNK_BYTES
from facecr_core.classifiers.baselines import NearestNeighbour
from facecr_core.evaluation.experiment import Experiment, Trial
from facecr_core.fitting.store import Store
from facecr_core.formats.protocol import PERSON
from facecr_core.formats.result import Background
from facecr_core.images import resize, shrink_to
from facecr_core.steps.base import unit_length
from facecr_core.threads import blas_for

BORDER = 0.1  # of the width, left and right. Above and below lie hair and chin, which are part of a face
MOST_PIXELS = 2600
MOST_REPEATS = 5
MOST_TESTED = 2000  # of one trial, spread evenly


def background_control(experiment: Experiment, store: Store) -> Background | None:
    """Nearest neighbour on the first point's splits, before any damage: on whole images, and on their borders."""
    if experiment.dataset.vectors is not None:
        return None
    return store.get(_key(experiment), lambda: _measure(experiment))


def finished_control(experiment: Experiment, store: Store) -> Background | None:
    return store.peek(_key(experiment))


def control_bytes(experiment: Experiment) -> float:
    """The images, three float copies of one trial's, and the work arrays."""
    train, test = _trials(experiment)[0].part
    pixels = min(experiment.size[0] * experiment.size[1], MOST_PIXELS)
    return pixels * (len(experiment.dataset) + 12 * (len(train) + min(len(test), MOST_TESTED))) + CHUNK_BYTES / 2


def _trials(experiment: Experiment) -> list[Trial]:
    spec, point = experiment.spec, experiment.points[0] | {"level": 0}
    repeats = range(min(spec.repeats, MOST_REPEATS) if spec.split.is_random else 1)
    return [trial for repeat in repeats for trial in experiment.trials(point, repeat)]


def _key(experiment: Experiment) -> tuple:
    return experiment.owner, "background", *map(experiment.key_of, _trials(experiment))


def _measure(experiment: Experiment) -> Background:
    trials, targets = _trials(experiment), experiment.splitter.targets
    used = np.unique(np.concatenate([side for trial in trials for side in trial.part]))
    images = resize(experiment.dataset.images, shrink_to(trials[0].size, MOST_PIXELS), used)
    columns = max(1, round(BORDER * images.shape[2]))
    views = images, np.concatenate([images[:, :, :columns], images[:, :, -columns:]], axis=2)
    truths, rights = [], []
    for train, test in (trial.part for trial in trials):
        known = test[np.isin(targets[test], targets[train])]
        if len(known):
            known = known[:: -(-len(known) // MOST_TESTED)]
            rows = np.searchsorted(used, train), np.searchsorted(used, known)
            truths.append(targets[known])
            rights.append([_nearest(view[rows[0]], targets[train], view[rows[1]]) == targets[known] for view in views])
    truth = np.concatenate(truths)
    weights = np.ones(len(truth)) if experiment.spec.target == PERSON else 1 / np.bincount(truth)[truth]
    whole, borders = 100 * np.average(np.hstack(rights), axis=1, weights=weights)
    chance = 100 * np.bincount(truth, weights).max() / weights.sum()
    return Background(whole=round(whole, 1), borders=round(borders, 1), chance=round(chance, 1))


def _nearest(train: np.ndarray, targets: np.ndarray, test: np.ndarray) -> np.ndarray:
    with blas_for(len(train)):
        atoms, probes = (unit_length(each.reshape(len(each), -1).astype(np.float32)) for each in (train, test))
        return NearestNeighbour().fit(atoms, targets).predict(probes)
