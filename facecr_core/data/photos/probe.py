"""A new photo, and its face framed as a set's faces are."""

from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from facecr_core.data.dataset import Dataset
from facecr_core.data.photos.alignment import outlined
from facecr_core.data.photos.cropper import SMALLEST_PHOTO
from facecr_core.data.photos.detector import Detector
from facecr_core.data.photos.geometry import CROP, Framing, Place
from facecr_core.data.samples import framed
from facecr_core.errors import DatasetError
from facecr_core.images import Size, resize, shrink_to

SURROUNDINGS = Framing((384, 384), Place(192 + 192j, 160 + 0j))  # all that is kept of a photo
SHAPE_TOLERANCE = 0.2
SAMPLE_FACES = 24
MOST_PIXELS = 20_000


class Probe(NamedTuple):
    shown: np.ndarray  # a small picture of the photo, with its face outlined
    pixels: np.ndarray  # grey: the face's `SURROUNDINGS`, or the whole of a picture that has not been searched
    faces: int | None  # None until it has been searched

    @classmethod
    def of(cls, photo: Image.Image) -> Self:
        """A small picture may be a crop already, which needs no detector."""
        if max(photo.size) >= SMALLEST_PHOTO:
            return cls.searched(photo)
        return cls(outlined(photo, photo.size[::-1], np.empty(0)), np.asarray(photo.convert("L")), None)

    @classmethod
    def searched(cls, photo: Image.Image) -> Self:
        place, faces = Detector().find(photo)
        shown = outlined(photo, photo.size[::-1], CROP.corners(place) if place else np.empty(0))
        return cls(shown, np.asarray(SURROUNDINGS.cut(photo, place).convert("L")) if place else np.empty((0, 0)), faces)


class Framer:
    """Frames new faces like those of one set."""

    def __init__(self, dataset: Dataset) -> None:
        self._size, self._options = dataset.size, dataset.alignment.options if dataset.alignment else None
        self._framing = CROP if dataset.alignment else None
        rows = np.unique(np.linspace(0, len(dataset) - 1, SAMPLE_FACES).astype(int))
        self._sample = resize(dataset.images, shrink_to(dataset.size, MOST_PIXELS), rows)

    def face_of(self, probe: Probe, size: Size) -> tuple[np.ndarray | None, int]:
        """The face if there is one, and how many the photo shows."""
        if probe.faces is None:
            if self._is_like_the_set(probe.pixels.shape):
                return resize(probe.pixels[None], size)[0], 1
            probe = Probe.searched(Image.fromarray(probe.pixels))
        if not probe.faces:
            return None, 0
        self._framing = self._framing or _framing_of(self._sample)
        face = np.asarray(self._framing.cut(Image.fromarray(probe.pixels), SURROUNDINGS.face))[None]
        return resize(framed(face, self._options) if self._options else face, size)[0], probe.faces

    def _is_like_the_set(self, size: tuple[int, ...]) -> bool:
        shape = np.log(size[0] * self._size[1] / (size[1] * self._size[0]))
        return size == self._size if self._options else abs(shape) < SHAPE_TOLERANCE


def _framing_of(images: np.ndarray) -> Framing:
    """Where these images usually have their face. The detector needs a margin round a tight crop."""
    detector, margin = Detector(), max(images.shape[1:]) // 2
    found = [detector.find(Image.fromarray(np.pad(image, margin, "edge"))).place for image in images]
    places = np.array([place for place in found if place])
    if len(places) < len(images) / 3:
        raise DatasetError(
            "The detector finds few faces in this set, so it cannot crop a photo alike. Are they upright? Otherwise "
            f"crop the new picture like them yourself, to less than {SMALLEST_PHOTO} pixels."
        )
    centre, axis = np.median(places.real, axis=0) + 1j * np.median(places.imag, axis=0)
    return Framing(images.shape[1:], Place(centre - margin * (1 + 1j), axis))
