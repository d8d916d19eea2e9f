"""Which images train and which test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facecr_core.data import Dataset
from facecr_core.draws import Purpose, bits, shuffled
from facecr_core.errors import SpecError, unknown
from facecr_core.fitting.folds import INNER_FOLDS, groups_by_class, make_folds
from facecr_core.formats.protocol import PERSON, AnySplit, ByImages, ByMetadata, Filter, Folds, Given, PerPerson
from facecr_core.formats.result import Usage


class Part(NamedTuple):
    """One training set and its test set, as sorted dataset indices."""

    train: np.ndarray
    test: np.ndarray


def attribute(dataset: Dataset, name: str) -> np.ndarray:
    if name not in dataset.attributes:
        raise SpecError(unknown("attribute", name, dataset.attributes) + " A labels CSV can add attributes.")
    return dataset.attributes[name]


def encode(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, sorted, and each value's index among them; −1 where it is unknown."""
    names = np.unique(values[values != ""])
    return names, np.where(values == "", -1, np.searchsorted(names, values))


class Splitter:
    """Splits one dataset for one target. `targets` and `people` are indices into `classes` and the people."""

    def __init__(self, dataset: Dataset, target: str, given: Sequence[Part] = ()) -> None:
        self.dataset, self.target, self.given = dataset, target, given
        self.people = encode(dataset.labels)[1]
        self.classes, self.targets = encode(dataset.labels if target == PERSON else attribute(dataset, target))
        # What must stay in one fold of a cross-validation inside the training set.
        self.groups = dataset.copies if target == PERSON else self.people

    def parts(self, split: AnySplit, seed: int, repeat: int) -> list[Part]:
        """One part, or one for each fold. Raises `SpecError` where the split does not suit the dataset."""
        usable = self._usable(split)
        if isinstance(split, PerPerson):
            parts = [self._per_person(split, usable, seed, repeat)]
        elif isinstance(split, Folds):
            parts = self._folds(usable, split.folds, seed, repeat)
        else:
            parts = [self._without_copies(split, self._by_images(split, usable, seed, repeat))]
        if split.within_training:
            self._check(parts[0])
            parts = self._folds(parts[0].train, INNER_FOLDS, seed, repeat)
        for part in parts:
            self._check(part)
        return self._withhold(parts, split.withhold, seed, repeat) if split.withhold else parts

    def copies_across(self, split: AnySplit, seed: int) -> int:
        """The first repeat's test images that are copies of training images, whether the split keeps them or not."""
        if split.within_training or isinstance(split, Folds):
            return 0
        if not isinstance(split, PerPerson):
            split = split.model_copy(update={"separate_copies": True})
        return int(self._copied(self.parts(split, seed, 0)[0]).sum())

    def usage(self, split: AnySplit, seed: int, repeat: int) -> Usage:
        """How much of the dataset a split uses, before it withholds people or keeps its test set unseen."""
        parts = self.parts(split.model_copy(update={"withhold": 0, "within_training": False}), seed, repeat)
        used = np.unique(np.concatenate([side for part in parts for side in part]))
        counted = np.concatenate([part.test for part in parts]) if self.target == PERSON else used
        return Usage(
            people=len(np.unique(self.people[counted])),
            of_people=int(self.people.max()) + 1,
            images=len(used),
            of_images=len(self.dataset),
            folds=len(parts),
        )

    def _copied(self, part: Part) -> np.ndarray:
        return np.isin(self.dataset.copies[part.test], self.dataset.copies[part.train])

    def _usable(self, split: AnySplit) -> np.ndarray:
        usable = np.flatnonzero(self._matching(split.only) & (self.targets >= 0))
        if not len(usable):
            raise SpecError(f"No image both matches the split's `only` filter and has a {self.target}.")
        return usable

    def _by_images(self, split: ByImages, usable: np.ndarray, seed: int, repeat: int) -> Part:
        if isinstance(split, ByMetadata):
            return Part(*(usable[self._matching(side)[usable]] for side in (split.train, split.test)))
        if isinstance(split, Given):
            return Part(*(np.intersect1d(side, usable) for side in self.given[repeat]))
        values, codes = encode(attribute(self.dataset, split.attribute)[usable])
        if split.train_values >= len(values):
            raise SpecError(
                f"With {split.train_values} values of {split.attribute} in training, none is left to test: there are "
                f"{len(values)}."
            )
        trains = np.isin(codes, shuffled(len(values), Purpose.SPLIT, seed, repeat)[: split.train_values])
        return Part(usable[trains], usable[~trains & (codes >= 0)])

    def _without_copies(self, split: ByImages, part: Part) -> Part:
        self._check(part)
        if split.separate_copies:
            return part
        copied = self._copied(part)
        if copied.all():
            raise SpecError(
                "Every test image is a copy of a training image, so nothing fair is left to test. Use another split."
            )
        return Part(part.train, part.test[~copied])

    def _matching(self, conditions: Filter) -> np.ndarray:
        mask = np.ones(len(self.dataset), bool)
        for name, wanted in conditions.items():
            values = attribute(self.dataset, name)
            if not (found := np.isin(values, wanted)).any():
                raise SpecError(unknown(f"value of {name}", wanted[0], np.unique(values)[:30].tolist()))
            mask &= found
        return mask

    def _per_person(self, split: PerPerson, usable: np.ndarray, seed: int, repeat: int) -> Part:
        count = len(self.dataset)
        photos = usable if split.separate_copies else self.dataset.copies[usable]
        keys = bits(count, Purpose.SPLIT, seed, repeat) if split.kind == "random" else np.arange(count)
        by_person = groups_by_class(self.people[usable], photos, keys)
        trains = np.isin(photos, np.concatenate([own[: split.train_per_person] for own in by_person]))
        if trains.all():
            raise SpecError(
                f"With {split.train_per_person} training images per person, none is left to test: "
                f"nobody has more than {max(map(len, by_person))} different photos."
            )
        return Part(usable[trains], usable[~trains])

    def _folds(self, usable: np.ndarray, count: int, seed: int, repeat: int) -> list[Part]:
        folds = make_folds(self.targets[usable], self.groups[usable], count, seed, repeat)
        if self.target != PERSON:
            for code in np.unique(self.targets[usable]):
                if len(np.unique(self.people[usable][self.targets[usable] == code])) < 2:
                    raise SpecError(
                        f"Only one person has {self.target} '{self.classes[code]}', and nobody may be on both "
                        "sides. At least two people of each value are needed."
                    )
        if not folds:
            raise SpecError("Cross-validation needs at least two different photos of some person.")
        copies = self.dataset.copies[usable]  # one photo filed under two people could still cross a disjoint split
        return [Part(usable[train[~np.isin(copies[train], copies[test])]], usable[test]) for train, test in folds]

    def _check(self, part: Part) -> None:
        for side, images in zip(("training", "test"), part, strict=True):
            if not len(images):
                raise SpecError(f"The split leaves no {side} image.")
        if len(both := np.intersect1d(part.train, part.test)):
            raise SpecError(
                f"{len(both)} images are both training and test images, such as {self.dataset.files[both[0]]}."
            )
        trained = np.unique(self.targets[part.train])
        if len(missing := np.setdiff1d(self.targets[part.test], trained)):
            names = ", ".join(f"'{name}'" for name in self.classes[missing[:5]])
            more = " and more" if len(missing) > 5 else ""
            raise SpecError(f"There are test images but no training image of {names}{more}.")
        if len(trained) < 2:
            raise SpecError(f"The training set has one class only ('{self.classes[trained[0]]}'). Two are needed.")
        shared = np.isin(self.people[part.test], self.people[part.train])
        if self.target != PERSON and shared.any():
            raise SpecError(
                f"'{self.dataset.labels[part.test[shared][0]]}' is on both sides, so a method could recognise the "
                f"person instead of the {self.target}. Use a disjoint split."
            )

    def _withhold(self, parts: list[Part], share: float, seed: int, repeat: int) -> list[Part]:
        tested = np.unique(self.people[np.concatenate([part.test for part in parts])])
        count = max(1, round(share * len(tested)))
        if len(tested) - count < 2:
            raise SpecError(f"Withholding {count} of {len(tested)} people leaves fewer than two to recognise.")
        strangers = tested[shuffled(len(tested), Purpose.WITHHOLD, seed, repeat)[:count]]
        return [Part(train[~np.isin(self.people[train], strangers)], test) for train, test in parts]
