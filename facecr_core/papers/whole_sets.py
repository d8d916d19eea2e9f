"""Whether a dataset is one of the papers' whole sets. A figure on a part of one says nothing of theirs."""

import re
from typing import NamedTuple

import numpy as np

from facecr_core.data import Dataset
from facecr_core.known_sets import SET_TITLES, FaceSet
from facecr_core.papers.presets import face_set_of
from facecr_core.reporting.phrases import listing


class _Whole(NamedTuple):
    people: int
    images: int
    size: tuple[int, int]
    shot: str  # the attribute that tells one person's images apart
    hint: str  # in the name of a copy


_WHOLE: dict[FaceSet, _Whole] = {
    "ar": _Whole(100, 2600, (165, 120), "shot", r"(?<![a-z])ar(?![a-z])"),
    "yaleb": _Whole(38, 2414, (192, 168), "light_position", r"yale.?b|cropped.?yale"),
}


def whole_set(dataset: Dataset) -> FaceSet | None:
    face_set = face_set_of(dataset)
    return face_set if face_set and not _lacks(dataset, face_set) else None


def what_is_missing(dataset: Dataset) -> str:
    """Of the set that this one seems to be a part or a copy of. Empty if it is whole, or like neither."""
    people = len(np.unique(dataset.labels))
    alike = (
        name
        for name, whole in _WHOLE.items()
        if re.search(whole.hint, dataset.name.lower())
        or (people == whole.people and len(dataset) in (1400, whole.images))
    )
    face_set = face_set_of(dataset) or next(alike, None)
    if not face_set or not (lacks := _lacks(dataset, face_set)):
        return ""
    return f"This looks like {SET_TITLES[face_set]}, but is not the papers' whole set: it has {listing(lacks)}."


def _lacks(dataset: Dataset, face_set: FaceSet) -> list[str]:
    whole, named, lacks = _WHOLE[face_set], face_set_of(dataset) == face_set, []
    people = len(np.unique(dataset.labels))
    shots = len(set(zip(dataset.labels, dataset.attributes[whole.shot], strict=True))) if named else len(dataset)
    if people != whole.people:
        lacks.append(f"{people:,} people instead of {whole.people}")
    if shots != whole.images:
        lacks.append(f"{shots:,} different shots instead of {whole.images:,}")
    elif len(dataset) != whole.images:
        lacks.append(f"{len(dataset):,} images instead of {whole.images:,}")
    if dataset.size != whole.size:
        lacks.append("{}×{} pixels instead of {}×{}".format(*dataset.size, *whole.size))
    if not named:
        lacks.append("none of the file names that tell which shot each image is")
    return lacks
