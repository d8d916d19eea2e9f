"""Why a method decided as it did on one face."""

from typing import NamedTuple

import numpy as np

from facecr_core.errors import FaceCRError
from facecr_core.evaluation.answers import fitted_model
from facecr_core.evaluation.experiment import Experiment, Trial
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Images, Model
from facecr_core.fitting.store import Store
from facecr_core.formats.methods import MethodSpec
from facecr_core.images import Picture, is_blank, resize, signed_as_grey
from facecr_core.steps.base import Form, unit_length
from facecr_core.steps.registry import name_of
from facecr_core.threads import blas_for


class Pictured(NamedTuple):
    step: str
    pictures: list[Picture]  # what the face has become
    gallery: list[Picture]  # what the step has learnt


class Explanation(NamedTuple):
    people: np.ndarray  # names, in the order of `scores`
    scores: np.ndarray
    steps: list[Pictured]
    nearest: np.ndarray  # for each person, the dataset index of the training image most like the face
    code: np.ndarray | None  # one coefficient for each training image, grouped as `owners`
    owners: np.ndarray  # positions in `people`
    rebuilt: list[Picture]  # the training images, combined by `code`


@blas_for()
def explain(experiment: Experiment, method: MethodSpec, trial: Trial, face: np.ndarray, store: Store) -> Explanation:
    """`face` has the trial's image size."""
    if is_blank(face[None])[0]:
        raise FaceCRError("This picture is blank (one grey level), so there is no face to recognise.")
    model, face = (
        fitted_model(experiment, method, {}, trial, store)[0],
        resize(face[None], method.size or trial.size)[0],
    )
    classifier, (steps, features) = model.classifier, _follow(model, face)
    scores, code = classifier.class_scores(features)[0], classifier.code(features)
    owners = np.searchsorted(classifier.classes_, experiment.splitter.targets[trial.part.train])
    order = np.argsort(owners, kind="stable")
    train, owners = experiment.images(trial, store, method.size)[0], owners[order]
    pixels = _unit_rows(train.load()[order])
    nearest = np.lexsort((-(pixels @ face.ravel().astype(np.float32)), owners))[classifier.bounds_[:-1]]
    code = None if code is None else code[0].astype(np.float32)
    rebuilt, imaging = [], [stage for stage in model.stages[:-1] if not stage.step.projects]
    form = chain.form_after([stage.step for stage in imaging])
    if code is not None and form is not Form.VECTORS:  # a code of features says nothing of pixels
        seen = chain.features(imaging, Images.of(face[None]), Store(0)).value[0]
        atoms = _unit_rows(chain.features(imaging, train, store).value[order])
        rebuilt = _rebuilt(seen, atoms, code, owners == scores.argmax(), form is Form.SIGNED)
    people = experiment.splitter.classes[classifier.classes_]
    return Explanation(people, scores, steps, trial.part.train[order][nearest], code, owners, rebuilt)


def _follow(model: Model, face: np.ndarray) -> tuple[list[Pictured], np.ndarray]:
    """Each step's pictures, and the face as the classifier takes it."""
    samples, form, steps = face[None], Form.GREY, []
    for step, fitted, _ in model.stages:
        size = None if form is Form.VECTORS else samples.shape[1:]
        taken, form = step.intake(samples, form), step.gives(form)
        samples = taken if form is Form.SCORES else step.narrowed(fitted.transform(taken), fitted)
        steps.append(Pictured(name_of(step), fitted.pictures(taken[0], samples[0], size), fitted.gallery(size)))
    return steps, samples


def _unit_rows(images: np.ndarray) -> np.ndarray:
    return unit_length(images.reshape(len(images), -1).astype(np.float32))


def _rebuilt(face: np.ndarray, atoms: np.ndarray, code: np.ndarray, winners: np.ndarray, signed: bool) -> list[Picture]:
    whole, winner = code @ atoms, (code * winners) @ atoms
    whole *= face.ravel() @ whole / (whole @ whole + 1e-12)  # features have unit length; pixels do not
    pair = np.stack([whole, winner * face.max() / (winner.max() or 1)]).reshape(2, *face.shape)
    error = np.abs(face - pair[0]) * (127.5 / np.abs(face).max() if signed else 1)
    rebuilt, brightened = signed_as_grey(pair) if signed else pair
    return [
        Picture("Rebuilt from everyone", rebuilt),
        Picture("The winner's part, brightened", brightened),
        Picture("Error of the rebuilt face (×4)", 4 * error),
    ]
