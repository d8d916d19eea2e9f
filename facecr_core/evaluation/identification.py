"""Naming a new face after a whole set, or saying that it is no one in it."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from facecr_core.data import Dataset
from facecr_core.data.photos.probe import Framer, Probe
from facecr_core.draws import Purpose, shuffled
from facecr_core.errors import DatasetError
from facecr_core.evaluation.experiment import default_size
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Images, Model
from facecr_core.fitting.store import Store
from facecr_core.images import is_blank, resize
from facecr_core.methods import build, resolve
from facecr_core.steps.base import Cost, Load, unit_length

# They are fooled by different strangers, so a name needs the mean of their scores.
METHODS = ("elastic_kcrc", "regional_crc")
STRANGERS_ACCEPTED = 0.02
FOLDS = 5
ENOUGH_STRANGERS = 16  # people
IMAGES_OF_A_STRANGER = 10
FEWEST_PEOPLE = 3
BEST = 5
NO_ONE = "no one in this set"


class Match(NamedTuple):
    person: str
    score: float
    image: int  # the index of the person's image that is most like the face


class Identified(NamedTuple):
    person: str | None
    face: np.ndarray | None  # as it was compared
    faces: int  # in the photo
    best: list[Match]

    def __str__(self) -> str:
        if self.face is None:
            return f"{NO_ONE} (no face found)"
        several = f" (the main one of {self.faces} faces)" if self.faces > 1 else ""
        return f"{self.person or NO_ONE}{several}"


class Gallery:
    """A set that new photos are named after. Its fitted models live in `store`, and nowhere else."""

    def __init__(self, dataset: Dataset, store: Store, owner: Hashable = None) -> None:
        dataset.require_images("Identifying a photo")
        self.people, self._targets = np.unique(dataset.labels, return_inverse=True)
        if len(self.people) < FEWEST_PEOPLE:
            raise DatasetError(f"Telling a stranger from a weak match takes a set of at least {FEWEST_PEOPLE} people.")
        self._size, self._store, self._framer = default_size(dataset), store, Framer(dataset)
        key = owner, dataset.fingerprint, self._size, "gallery"
        self._images = Images(
            key, (len(dataset), *self._size), lambda: store.get(key, lambda: resize(dataset.images, self._size))
        )

    def cost(self) -> Cost:
        load = Load(len(self._targets), len(self._targets) // FOLDS, len(self.people), self._size)
        costs = [build(resolve(name))[0].cost(load) for name in METHODS]
        fits = 1 + len(self._stranger_groups())
        return Cost(max(each.bytes for each in costs), fits * sum(each.seconds for each in costs))

    def threshold(self) -> float:
        """Found by leaving people out, who then play strangers. It owes nothing to any new photo."""

        def calibrate() -> float:
            best = []
            for group in self._stranger_groups():
                own = [np.flatnonzero(self._targets == person) for person in group]
                rows = np.concatenate([each[:: (len(each) - 1) // IMAGES_OF_A_STRANGER + 1] for each in own])
                known = np.flatnonzero(~np.isin(self._targets, group))
                best.append(self._scores(known, self._images.take(rows), self._store).max(axis=1))
            return float(np.quantile(np.concatenate(best), 1 - STRANGERS_ACCEPTED, method="higher"))

        return self._store.get((*self._images.key, "threshold"), calibrate)

    def identify(self, probes: list[Probe]) -> list[Identified]:
        """Each photo is judged alone."""
        framed = [self._framer.face_of(probe, self._size) for probe in probes]
        answers = [Identified(None, None, 0, [])] * len(probes)
        usable = {at: face for at, (face, _) in enumerate(framed) if face is not None and not is_blank(face[None])[0]}
        if usable:
            threshold, faces = self.threshold(), np.stack(list(usable.values()))
            scores = self._scores(np.arange(len(self._targets)), Images.of(faces), Store(0))
            for at, face, row in zip(usable, faces, scores, strict=True):
                best = [self._match(face, row, person) for person in np.argsort(-row, kind="stable")[:BEST]]
                answers[at] = Identified(best[0].person if row.max() > threshold else None, face, framed[at][1], best)
        return answers

    def _stranger_groups(self) -> list[np.ndarray]:
        groups = np.array_split(shuffled(len(self.people), Purpose.WITHHOLD, 0), min(FOLDS, len(self.people)))
        return groups[: 1 + np.searchsorted(np.cumsum([len(group) for group in groups]), ENOUGH_STRANGERS)]

    def _scores(self, known: np.ndarray, faces: Images, store: Store) -> np.ndarray:
        def fitted(name: str) -> Model:
            return chain.fit(build(resolve(name)), self._images.take(known), self._targets[known], self._store)

        return np.mean([chain.scores(fitted(name), faces, store).value for name in METHODS], axis=0)

    def _match(self, face: np.ndarray, scores: np.ndarray, person: int) -> Match:
        rows = np.flatnonzero(self._targets == person)
        own = unit_length(self._images.load()[rows].reshape(len(rows), -1).astype(np.float32))
        return Match(str(self.people[person]), float(scores[person]), int(rows[(own @ face.ravel()).argmax()]))
