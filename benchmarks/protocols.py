"""The face sets and protocols on which our own methods are measured, and the measuring."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import affine_transform

from benchmarks.common import data_path, real_faces
from facecr_core.data import Dataset, load_dataset
from facecr_core.draws import Purpose, bits, uniform
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.summary import Tested, predictions_of
from facecr_core.papers.presets import PRESETS

PATHS = {"ar": "AR", "yaleb": "CroppedYale"}
THUMBNAILS = ("FERET", "ORL", "Yale", "YaleB")
JITTERS = {"orl_jittered": 1, "orl_jittered_twice": 2}
SHIFT, SCALE, DEGREES = 0.06, 0.1, 10  # the most that a jitter of 1 moves an image, either way
LFW_CROP = slice(55, 195), slice(75, 175)
LFW_PHOTOS = 10
AR_SEEN = 25  # the men and women who shaped the defaults


class Case(NamedTuple):
    faces: str
    spec: dict[str, Any]


class Accuracy(NamedTuple):
    everyone: float
    remaining: float  # on the second half of the people, who played no part in choosing the defaults


def preset(name: str, level: float | None = None, **changes: Any) -> Case:
    spec: dict[str, Any] = PRESETS[name].spec.model_dump() | {"sweep": {}} | changes
    if level is not None:
        spec["corruption"]["level"] = level
    return Case(PRESETS[name].face_set, spec)


def random_split(faces: str, train: int = 5, repeats: int = 10) -> Case:
    return Case(faces, {"split": {"kind": "random", "train_per_person": train}, "repeats": repeats})


def first_split(faces: str, train: int) -> Case:
    return Case(faces, {"split": {"kind": "first", "train_per_person": train, "separate_copies": True}})


def published_splits(faces: str, train: int, repeats: int = 5) -> Case:
    files = str(data_path(f"splits/{faces}/{train}Train"))
    return Case(faces, {"split": {"kind": "given", "files": files, "separate_copies": True}, "repeats": repeats})


@cache
def faces_named(name: str) -> Dataset:
    if name in JITTERS:
        return jittered(faces_named("orl"), JITTERS[name])
    if name == "orl":
        return load_dataset("orl")
    if name in ("lfw", "lfw_all"):
        return cropped_lfw(LFW_PHOTOS if name == "lfw" else None)
    return real_faces(f"mat/{name}_32x32.mat" if name in THUMBNAILS else PATHS[name])


def lfw_files(most: int | None = LFW_PHOTOS) -> list[Path]:
    people = sorted(folder for folder in data_path("photos/LFW").iterdir() if folder.is_dir())
    return [file for folder in people for file in sorted(folder.glob("*.jpg"))[:most]]


def cropped_lfw(most: int | None = LFW_PHOTOS) -> Dataset:
    """Read directly, because `load_dataset` would shrink so many photos before they are cropped."""
    files = lfw_files(most)
    images = np.stack([np.asarray(Image.open(file).convert("L"))[LFW_CROP] for file in files])
    labels, names = np.array([[file.parent.name, f"{file.parent.name}/{file.name}"] for file in files]).T
    return Dataset("LFW", images, labels, names, np.arange(len(files)))


def jittered(faces: Dataset, strength: float) -> Dataset:
    """Every image, training images too, with a seeded shift, scaling and rotation of its own."""
    draws = strength * (2 * uniform(bits(4 * len(faces), Purpose.DAMAGE, 0)).reshape(-1, 4) - 1)
    centre, images = (np.array(faces.size) - 1) / 2, []
    for image, (turn, zoom, *shift) in zip(faces.images, draws, strict=True):
        cos, sin = np.cos(np.radians(DEGREES * turn)), np.sin(np.radians(DEGREES * turn))
        matrix = (1 + SCALE * zoom) * np.array([[cos, -sin], [sin, cos]])
        offset = centre - matrix @ centre + SHIFT * np.multiply(shift, faces.size)
        images.append(affine_transform(image, matrix, offset, order=1, mode="nearest"))
    return replace(faces, images=np.stack(images))


def remaining_images(name: str) -> np.ndarray:
    faces = faces_named(name)
    if name == "ar":
        return faces.attributes["number"].astype(int) > AR_SEEN
    people = list(dict.fromkeys(faces.labels))
    return np.isin(faces.labels, people[(len(people) + 1) // 2 :])


def measure(
    case: Case, methods: list[Any], estimators: dict[str, Any] | None = None, picture: np.ndarray | None = None
) -> list[Accuracy]:
    """The accuracy in percent of each built-in method, then of each estimator."""
    experiment = prepare({**case.spec, "methods": methods}, faces_named(case.faces), estimators)
    if picture is not None:
        own = experiment.spec.corruption.model_dump() | {"picture": "own"}
        experiment = replace(experiment, spec=experiment.spec.replace(corruption=own), own_picture=picture)
    cells, tested = execute(experiment).cells, Tested(experiment, 0)
    unseen = remaining_images(case.faces)[tested.images]
    rights = (predictions_of(cells, method, 0) == tested.truth for method in range(len(experiment.spec.methods)))
    return [Accuracy(100 * right.mean(), 100 * right[unseen].mean()) for right in rights]
