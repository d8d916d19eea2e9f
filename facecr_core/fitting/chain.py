"""Fit and apply a list of steps. Chains that start alike share that start through a `Store`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import prod
from typing import NamedTuple, cast

import numpy as np

from facecr_core.classifiers.base import ClassifierStep
from facecr_core.digests import digest
from facecr_core.errors import UndefinedError
from facecr_core.fitting.descriptions import Descriptions, Lookup
from facecr_core.fitting.store import Store
from facecr_core.fitting.timing import timed
from facecr_core.steps.base import Form, Load, Sample, Step
from facecr_core.steps.registry import name_of
from facecr_core.stopping import checkpoint
from facecr_core.threads import blas_for
from facecr_core.titles import step_title


@dataclass(frozen=True)
class Images:
    """A stack that is loaded only if some result is missing from the store. Equal keys mean equal pixels."""

    key: tuple
    shape: tuple[int, ...]
    load: Callable[[], np.ndarray]
    part_of: "tuple[Images, np.ndarray] | None" = None

    @classmethod
    def of(cls, stack: np.ndarray) -> "Images":
        """For a store that holds nothing else."""
        return cls((), stack.shape, lambda: stack)

    def take(self, rows: np.ndarray) -> "Images":
        whole, rows = (self.part_of[0], self.part_of[1][rows]) if self.part_of else (self, rows)
        shape = len(rows), *self.shape[1:]
        return Images((*whole.key, digest(rows)), shape, lambda: whole.load()[rows], (whole, rows))


class Timed(NamedTuple):
    value: np.ndarray
    seconds: float  # of all the steps so far, as if none were shared


class Stage(NamedTuple):
    step: Step  # as the method has it
    fitted: Step  # what does its work: `step.shared()`, fitted
    key: tuple  # names `fitted` and all that it was fitted on


class Model(NamedTuple):
    stages: tuple[Stage, ...]
    seconds: float
    samples: int

    @property
    def classifier(self) -> ClassifierStep:
        return cast(ClassifierStep, self.stages[-1].fitted)


def names(steps: Sequence[Step]) -> tuple:
    """Equal for chains that compute the same thing."""
    return tuple((type(step), *step.get_params().items()) for step in steps)


def form_after(steps: Sequence[Step]) -> Form:
    return reduce(lambda form, step: step.gives(form), steps, Form.GREY)


def require_suited(steps: Sequence[Step], sample: Sample) -> None:
    """Raise `UndefinedError` if the samples are feature vectors and a step needs images."""
    if len(sample) == 1 and (unsuited := [step for step in steps if step.takes is not Form.VECTORS]):
        title = step_title(name_of(unsuited[0]))
        raise UndefinedError(f"The step '{title}' needs images, and this set holds feature vectors.")


def loads(steps: Sequence[Step], first: Load) -> Iterator[Load]:
    """What each step is given, and then what the last one gives."""
    yield (load := first)
    for step in steps:
        yield (load := load._replace(sample=step.output(load)))


def fit(steps: Sequence[Step], images: Images, targets: np.ndarray, store: Store) -> Model:
    """`targets` are integers."""
    require_suited(steps, images.shape[1:])
    with blas_for(len(targets)):
        stages, output = _fit_through(steps, images, targets, store)
    return Model(stages, output.seconds, len(targets))


def features(stages: Sequence[Stage], images: Images, store: Store) -> Timed:
    """`images` after the first stages of a model."""
    steps = [stage.step for stage in stages]
    if all(step.alone for step in steps):
        return _each_alone(steps, images, store)
    step, fitted, key = stages[-1]

    def compute() -> Timed:
        return _apply(fitted.transform, steps, features(stages[:-1], images, store))

    output = store.get((*key, images.key), compute)
    return Timed(step.narrowed(output.value, fitted), output.seconds)


def scores(model: Model, images: Images, store: Store) -> Timed:
    """Class scores, (n, n_classes)."""
    with blas_for(model.samples):
        steps = [stage.step for stage in model.stages]
        before = features(model.stages[:-1], images, store)
        return _apply(model.classifier.class_scores, steps, before, _descriptions(steps, images, store))


def _fit_through(
    steps: Sequence[Step], images: Images, targets: np.ndarray, store: Store
) -> tuple[tuple[Stage, ...], Timed]:
    """The steps, fitted, and the training images after them. Starts from the last that is stored."""
    if all(step.alone for step in steps):
        return tuple(Stage(step, step, ()) for step in steps), _each_alone(steps, images, store)
    *earlier, step = steps
    shared = step.shared()
    key = *images.key, digest(targets), names([*earlier, shared])

    def compute() -> tuple[tuple[Stage, ...], Step, Timed]:
        stages, before = _fit_through(earlier, images, targets, store)
        learn = partial(shared.learn, targets=targets)
        return stages, shared, _apply(learn, steps, before, _descriptions(steps, images, store))

    stages, fitted, output = store.get(key, compute)
    return (*stages, Stage(step, fitted, key)), Timed(step.narrowed(output.value, fitted), output.seconds)


def _each_alone(steps: Sequence[Step], images: Images, store: Store) -> Timed:
    """For steps that treat each image alone, one pass over the pool serves every split and fold, if it is kept."""
    if not steps:
        return Timed(images.load(), 0)
    if images.part_of:
        whole, rows = images.part_of
        *_, last = loads(steps, Load(whole.shape[0], 0, 0, whole.shape[1:]))
        if store.can_keep(4 * whole.shape[0] * prod(last.sample)):
            pool = _each_alone(steps, whole, store)
            return Timed(pool.value[rows], pool.seconds * len(rows) / len(pool.value))

    def compute() -> Timed:
        return _apply(steps[-1].transform, steps, _each_alone(steps[:-1], images, store))

    return store.get((*images.key, names(steps)), compute)


def _descriptions(steps: Sequence[Step], images: Images, store: Store) -> tuple[Descriptions, np.ndarray] | None:
    """What the last step's describer makes of the pool, and the places of `images` in it, if it can be kept."""
    describer = steps[-1].describer()
    if describer is None or images.part_of is None:
        return None
    whole, places = images.part_of
    if not store.can_keep(2 * 4 * whole.shape[0] * prod(describer.sample)):  # beside a model of the same size
        return None
    key = *whole.key, names(steps[:-1]), describer
    return store.get(key, lambda: Descriptions(describer, whole.shape[0])), places


def _apply(
    work: Callable[..., np.ndarray],
    steps: Sequence[Step],
    before: Timed,
    known: tuple[Descriptions, np.ndarray] | None = None,
) -> Timed:
    """The last step's `work`, on the output of the steps before it."""

    def job() -> Timed:
        samples = steps[-1].intake(before.value, form_after(steps[:-1]))
        if known is None:
            return Timed(work(samples), 0)
        lookup = Lookup(known[0], samples, known[1])
        return Timed(work(samples, described=lookup), lookup.saved)

    checkpoint()
    (output, saved), seconds = timed(job)
    return Timed(output, before.seconds + seconds + saved)
