"""A spec bound to its data: the exact images that every method is given."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from facecr_core.data import Dataset, load_dataset
from facecr_core.data.report import listed
from facecr_core.digests import digest
from facecr_core.draws import Purpose, shuffled
from facecr_core.errors import MissingError, SpecError, UndefinedError
from facecr_core.evaluation.corruptions import bundled_picture, corrupt
from facecr_core.evaluation.revisions import as_run_today
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.splits import Part, Splitter
from facecr_core.fitting.chain import Images
from facecr_core.fitting.store import Store
from facecr_core.formats.addresses import settings_of
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.protocol import PICTURES, Corruption, Given
from facecr_core.formats.result import Usage
from facecr_core.formats.spec import PROTOCOL_AXES, FrozenSpec, Point
from facecr_core.images import Size, resize, shrink_to
from facecr_core.steps.registry import STEPS

DEFAULT_PIXELS = 5000


class Task(NamedTuple):
    """Names one cell of an experiment. Cells do not depend on each other."""

    method: int
    point: int
    repeat: int


class Trial(NamedTuple):
    """One part of a split with its damage, at one image size."""

    part: Part
    corruption: Corruption
    repeat: int
    size: Size


@cache
def _bundled_fingerprint() -> str:
    return load_dataset("orl").fingerprint


def default_size(dataset: Dataset) -> Size:
    """Feature vectors count as one row."""
    if dataset.vectors is not None:
        return 1, dataset.vectors.shape[1]
    height, width = shrink_to(dataset.size, DEFAULT_PIXELS)
    return max(height, 4), max(width, 4)


@dataclass(eq=False)
class Experiment:
    """Everything that a run needs. What a spec names by path or import arrives here already loaded."""

    spec: FrozenSpec
    dataset: Dataset
    own_picture: np.ndarray | None = None
    estimators: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # by method name: what builds one
    predictions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by method name, then image id
    given: Sequence[Part] = ()  # the published splits, if the spec uses them
    # The dataset's name for each of the embeddings that the spec names, if those differ.
    embeddings_names: Mapping[str, str] | None = None
    owner: Hashable = None  # starts every key in the store, so that one visitor's work can be released

    def __post_init__(self) -> None:
        are_vectors = self.dataset.vectors is not None
        if are_vectors and (self.spec.damaged or "size" in self.spec.sweep):
            raise SpecError("Damage and image sizes need images, and this set holds feature vectors.")
        self.size = default_size(self.dataset) if are_vectors else self.spec.size or default_size(self.dataset)
        form = {"size": None, "vectors": True} if are_vectors else {"size": self.size}
        settled = {**form, "dataset": self._dataset_name(), **self._settled_repeats()}
        self.spec = validated(Spec, as_run_today(validated(Spec, self.spec), bool(self.dataset.alignment)) | settled)
        self.points = self.spec.points
        self.splitter = Splitter(self.dataset, self.spec.target, self.given)
        self._parts: dict[tuple, list[Part]] = {}
        if self.spec.corruption.picture not in PICTURES and self.own_picture is None:
            raise SpecError("This experiment hides faces with its author's own picture, which is needed to run it.")

    def _dataset_name(self) -> str:
        """A result says "orl" exactly when it was run on the bundled faces, however they were loaded."""
        return "orl" if self.dataset.fingerprint == _bundled_fingerprint() else PRIVATE

    def _settled_repeats(self) -> dict[str, Any]:
        split = self.spec.split
        if not isinstance(split, Given):
            return {}
        repeats = len(self.given) if split.every_file else self.spec.repeats
        if not self.given:
            raise SpecError("This experiment uses published splits, whose files are needed to run it.")
        if repeats > len(self.given):
            raise SpecError(f"The spec asks for {repeats} repeats, but there are {len(self.given)} files of splits.")
        return {"repeats": repeats, "split": split.model_copy(update={"every_file": False})}

    @property
    def given_digest(self) -> str | None:
        used = self.given[: self.spec.repeats] if isinstance(self.spec.split, Given) else ()
        return digest(*(side for part in used for side in part)) if used else None

    @cached_property
    def embeddings_digests(self) -> dict[str, str]:
        """Of those that its methods take, as far as they are at hand."""
        held, wanted = self.dataset.embeddings_digests, {method.embeddings or "" for method in self.spec.methods}
        return {name: held[self._own_name(name)] for name in sorted(wanted) if self._own_name(name) in held}

    def _own_name(self, embeddings: str) -> str:
        return embeddings if self.embeddings_names is None else self.embeddings_names.get(embeddings, "")

    def embeddings(self, name: str) -> np.ndarray:
        if name not in self.embeddings_digests:
            others = f" It has {listed(list(self.dataset.embeddings))}." if self.dataset.embeddings else ""
            raise MissingError(f"This set does not have the embeddings '{name}'.{others}")
        return self.dataset.embeddings[self._own_name(name)]

    def missing(self, method: int, point: int) -> str:
        """Why a method cannot run here, if it lacks a model or embeddings."""
        own = self.spec.methods[method]
        try:
            if own.embeddings:
                self.embeddings(own.embeddings)
            for entry in own.entries_at(self.points[point]):
                STEPS[entry["step"]](**settings_of(entry)).require_files()
        except MissingError as error:
            return str(error)
        return ""

    @property
    def picture(self) -> np.ndarray:
        name = self.spec.corruption.picture
        return bundled_picture(name) if name in PICTURES or self.own_picture is None else self.own_picture

    @property
    def needs_scores(self) -> bool:
        return self.spec.curves or self.spec.split.withhold > 0

    @cached_property
    def picture_digest(self) -> str:
        return digest(np.array(self.picture.shape), self.picture)

    def tasks(self) -> list[Task]:
        """Method by method, so that a comparison fills in as each finishes."""
        counts = len(self.spec.methods), len(self.points), self.spec.repeats
        return [Task(*indices) for indices in product(*map(range, counts))]

    def trials(self, point: Point, repeat: int) -> list[Trial]:
        key = point.get("train_per_person"), repeat
        if key not in self._parts:
            self._parts[key] = self.splitter.parts(self.spec.split_at(point), self.spec.seed, repeat)
        corruption, size = self.spec.corruption_at(point), self.spec.size_at(point) or self.size
        return [Trial(part, corruption, repeat, size) for part in self._parts[key]]

    @cached_property
    def all_trials(self) -> list[Trial]:
        """Every distinct trial."""
        distinct = {tuple(map(point.get, PROTOCOL_AXES)): point for point in self.points}
        repeats = range(self.spec.repeats)
        trials = [trial for point in distinct.values() for repeat in repeats for trial in self.trials(point, repeat)]
        return list({self.name_of(trial): trial for trial in trials}.values())

    def check_splits(self) -> None:
        """Raise `SpecError` if any split does not suit the dataset."""
        for point, repeat in product(self.points, range(self.spec.repeats)):
            self.trials(point, repeat)

    @cached_property
    def split_digest(self) -> str:
        return digest(*(side for trial in self.all_trials for side in trial.part))

    @cached_property
    def usage(self) -> Usage:
        spec, is_given = self.spec, isinstance(self.spec.split, Given)
        most = {"train_per_person": max(sizes)} if (sizes := spec.sweep.get("train_per_person")) else {}
        repeats = range(spec.repeats if is_given else 1)  # other splits use as much in every repeat
        usages = (self.splitter.usage(spec.split_at(most), spec.seed, repeat) for repeat in repeats)
        targets, parts = self.splitter.targets, [trial.part for trial in self.trials(most, 0)]
        strangers = sum(int(np.sum(~np.isin(targets[test], targets[train]))) for train, test in parts)
        return min(usages, key=lambda usage: (usage.people, usage.images)).model_copy(update={"strangers": strangers})

    def name_of(self, trial: Trial) -> str:
        """Names a trial's images for outside methods. Stored predictions hold these names, so they never change."""
        facts = self.dataset.fingerprint, self.spec.target, trial.size, digest(*trial.part), self._damage(trial)
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def key_of(self, trial: Trial) -> tuple:
        """Changes with anything in the data, the split or the damage that could change an answer."""
        return self.name_of(trial), self.data_key

    @cached_property
    def data_key(self) -> tuple:
        """The fingerprint alone would miss how faces were cropped, some attributes, and which images are copies."""
        dataset, splitter = self.dataset, self.splitter
        return dataset.fingerprint, dataset.crops_digest, digest(splitter.targets, splitter.groups)

    def image_ids(self, trial: Trial) -> list[str]:
        """Names for the test images that give no hint of the person, and match no other split or damage."""
        name = self.name_of(trial)[:7]
        return [f"t{name}-{number + 1:04}" for number in shuffled(len(trial.part.test), Purpose.NAMES, int(name, 16))]

    def images(self, trial: Trial, store: Store, own_size: Size | None = None) -> tuple[Images, Images]:
        """Training and test images: resized to the protocol's size, damaged, then resized to a method's own."""
        used = np.sort(np.concatenate(trial.part))

        def stored(key: tuple, shape: tuple[int, ...], compute: Callable[[], np.ndarray]) -> Images:
            return Images(key, shape, lambda: store.get(key, compute))

        if own_size:
            self.dataset.require_images("A method's own image size")

        def sized(images: Images) -> Images:
            if own_size is None or own_size == trial.size:
                return images
            return stored(
                (*images.key, own_size), (images.shape[0], *own_size), lambda: resize(images.load(), own_size)
            )

        key = self.owner, self.dataset.fingerprint, self.dataset.crops_digest, trial.size, digest(used)
        pool = stored(key, (len(used), *self.sample(trial.size)), lambda: self._samples(used, trial.size))
        train, test = (np.searchsorted(used, side) for side in trial.part)
        if not (damage := self._damage(trial)):
            return sized(pool).take(train), sized(pool).take(test)
        clean = pool.take(test)
        damaged = stored((*clean.key, damage), clean.shape, lambda: self._damaged(clean.load(), trial.part.test, trial))
        return sized(pool).take(train), sized(damaged)

    def inputs(self, trial: Trial, store: Store, method: MethodSpec) -> tuple[Images, Images]:
        """What a method trains and is tested on: `images`, or the embeddings that it names."""
        if not (name := method.embeddings):
            return self.images(trial, store, method.size)
        vectors = self.embeddings(name)
        if trial.corruption.level:
            raise UndefinedError("Embeddings were computed from the undamaged images, so damage cannot reach them.")
        if lacking := np.count_nonzero(np.isnan(vectors[np.concatenate(trial.part), 0])):
            raise UndefinedError(
                f"The embeddings '{name}' lack {lacking:,} of the images. The set's health report lists them."
            )
        pool = Images((self.owner, "embeddings", self.embeddings_digests[name]), vectors.shape, lambda: vectors)
        return pool.take(trial.part.train), pool.take(trial.part.test)

    def sample(self, size: Size) -> tuple[int, ...]:
        """The shape of what a method is given: an image of that size, or a feature vector."""
        return size if self.dataset.vectors is None else self.dataset.vectors.shape[1:]

    def _samples(self, rows: np.ndarray, size: Size) -> np.ndarray:
        return resize(self.dataset.images, size, rows) if self.dataset.vectors is None else self.dataset.vectors[rows]

    def test_image(self, trial: Trial, position: int) -> np.ndarray:
        """One of a trial's test images, without the cost of preparing the rest."""
        self.dataset.require_images("A picture")
        rows = trial.part.test[[position]]
        return self._damaged(resize(self.dataset.images, trial.size, rows), rows, trial)[0]

    def _damaged(self, images: np.ndarray, rows: np.ndarray, trial: Trial) -> np.ndarray:
        damage, seeds = trial.corruption, (self.spec.seed, trial.repeat)
        return corrupt(images, rows, damage.kind, damage.level, seeds, self.picture)

    def _damage(self, trial: Trial) -> tuple:
        kind, level = trial.corruption.kind, float(trial.corruption.level)
        if not level:
            return ()
        return kind, level, self.spec.seed, trial.repeat, self.picture_digest if kind == "block" else ""
