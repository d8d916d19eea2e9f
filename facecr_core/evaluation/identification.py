"""Naming a new face after a whole set, or saying that it is no one in it."""

from collections.abc import Hashable
from math import prod
from typing import NamedTuple, cast

import numpy as np

from facecr_core.classifiers.elastic import ElasticKCRC
from facecr_core.data import Dataset
from facecr_core.data.photos.geometry import CROP
from facecr_core.data.photos.probe import Framed, Probe
from facecr_core.draws import Purpose, shuffled
from facecr_core.errors import DatasetError
from facecr_core.fitting import chain
from facecr_core.fitting.chain import Images
from facecr_core.fitting.store import Store
from facecr_core.images import is_blank, resize, shrink_to
from facecr_core.steps.base import Cost, Load, unit_length

MOST_PIXELS = prod(CROP.size)
MOST_PAIRS = 600_000  # of an image and a landmark, which decide how long a fit takes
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
    face: np.ndarray | None = None  # as it was compared
    faces: int = 0  # in the photo
    best: tuple[Match, ...] = ()
    threshold: float = 1  # the score that a name needs

    @property
    def person(self) -> str | None:
        return self.best[0].person if self.best and self.best[0].score > self.threshold else None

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
        self._dataset, self._size, self._store = dataset, shrink_to(dataset.size, MOST_PIXELS), store
        self._key = owner, dataset.fingerprint, self._size, "gallery"

    def cost(self) -> Cost:
        load = Load(len(self._targets), len(self._targets) // FOLDS, len(self.people), self._size)
        memory, seconds = self._method().cost(load)
        return Cost(memory + 3 * load.train * load.width, seconds * (1 + len(self._stranger_groups())))

    def identify(self, probes: list[Probe]) -> list[Identified]:
        """Each photo is judged alone."""
        crops = {at: probe for at, probe in enumerate(probes) if probe.is_cropped_like(self._dataset)}
        searched = {at: probe.searched() for at, probe in enumerate(probes) if at not in crops}
        photos = {at: probe for at, probe in searched.items() if probe.faces}
        found: dict[int, Identified] = {}
        if crops:
            faces = {at: resize(probe.pixels[None], self._size)[0] for at, probe in crops.items()}
            found |= self._named(faces, "as given", resize(self._dataset.images, self._size))
        if photos:
            framed = self._store.get((*self._key, "framed"), lambda: Framed.of(self._dataset, self._size))
            named = self._named({at: framed.face_of(probe) for at, probe in photos.items()}, "detected", framed.images)
            found |= {at: each._replace(faces=photos[at].faces or 1) for at, each in named.items()}
        return [found.get(at, Identified()) for at in range(len(probes))]

    def _named(self, faces: dict[int, np.ndarray], form: str, images: np.ndarray) -> dict[int, Identified]:
        """`images` are the set's, in the same `form` as the faces."""
        if not (faces := {at: face for at, face in faces.items() if not is_blank(face[None])[0]}):
            return {}
        known, found = Images((*self._key, form), images.shape, lambda: images), {}
        threshold = self._store.get((*known.key, "threshold"), lambda: self._threshold(known))
        scores = self._scores(known, np.arange(len(images)), np.stack(list(faces.values())))
        for (at, face), row in zip(faces.items(), scores, strict=True):
            best = np.argsort(-row, kind="stable")[:BEST]
            matches = (Match(str(self.people[k]), float(row[k]), self._nearest(face, k, images)) for k in best)
            found[at] = Identified(face, 1, tuple(matches), threshold)
        return found

    def _threshold(self, known: Images) -> float:
        """Found by leaving people out, who then play strangers. It owes nothing to any new photo."""
        best = []
        for group in self._stranger_groups():
            own = [np.flatnonzero(self._targets == person) for person in group]
            rows = np.concatenate([each[:: (len(each) - 1) // IMAGES_OF_A_STRANGER + 1] for each in own])
            others = np.flatnonzero(~np.isin(self._targets, group))
            best.append(self._scores(known, others, known.load()[rows]).max(axis=1))
        return float(np.quantile(np.concatenate(best), 1 - STRANGERS_ACCEPTED, method="higher"))

    def _stranger_groups(self) -> list[np.ndarray]:
        groups = np.array_split(shuffled(len(self.people), Purpose.WITHHOLD, 0), min(FOLDS, len(self.people)))
        return groups[: 1 + np.searchsorted(np.cumsum([len(group) for group in groups]), ENOUGH_STRANGERS)]

    def _method(self) -> ElasticKCRC:
        """In a large set, faces are compared with only some of its images, but with two of each person at least."""
        landmarks = max(MOST_PAIRS // len(self._targets), 2 * len(self.people))
        return ElasticKCRC(landmarks=min(landmarks, ElasticKCRC.landmarks))

    def _scores(self, known: Images, rows: np.ndarray, faces: np.ndarray) -> np.ndarray:
        model = chain.fit([self._method()], known.take(rows), self._targets[rows], self._store)
        return cast(ElasticKCRC, model.classifier).evidence(faces)

    def _nearest(self, face: np.ndarray, person: int, images: np.ndarray) -> int:
        rows = np.flatnonzero(self._targets == person)
        own = unit_length(images[rows].reshape(len(rows), -1).astype(np.float32))
        return int(rows[(own @ face.ravel()).argmax()])
