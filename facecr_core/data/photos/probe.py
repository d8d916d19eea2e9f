"""A new photo, and its face framed as a set's faces are."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from facecr_core.data.dataset import Dataset
from facecr_core.data.photos.alignment import outlined
from facecr_core.data.photos.cropper import LOOSE_SHARE, SMALLEST_PHOTO, side_by_side
from facecr_core.data.photos.detector import Detector
from facecr_core.data.photos.geometry import CROP, Framing, Place
from facecr_core.data.samples import framed
from facecr_core.errors import DatasetError
from facecr_core.formats.reading import ReadingOptions
from facecr_core.images import Size, resize
from facecr_core.stopping import checkpoint

SURROUNDINGS = Framing((384, 384), Place(192 + 192j, 160 + 0j))  # all that is kept of a photo
SHAPE_TOLERANCE = 0.2


class Probe(NamedTuple):
    shown: np.ndarray  # a small picture of the photo, with its face outlined
    pixels: np.ndarray  # grey: the face's `SURROUNDINGS`, or the whole of a picture that has not been searched
    faces: int | None  # None until it has been searched

    @classmethod
    def of(cls, photo: Image.Image) -> Self:
        """A small picture may be a crop already, which needs no detector."""
        if max(photo.size) >= SMALLEST_PHOTO:
            return cls._found_in(photo)
        return cls(outlined(photo, photo.size[::-1], np.empty(0)), np.asarray(photo.convert("L")), None)

    @classmethod
    def _found_in(cls, photo: Image.Image) -> Self:
        place, faces = Detector().find(photo)
        shown = outlined(photo, photo.size[::-1], CROP.corners(place) if place else np.empty(0))
        return cls(shown, np.asarray(SURROUNDINGS.cut(photo, place).convert("L")) if place else np.empty((0, 0)), faces)

    def searched(self) -> Self:
        return self._found_in(Image.fromarray(self.pixels)) if self.faces is None else self

    def is_cropped_like(self, dataset: Dataset) -> bool:
        """Whether it is small, and of the same shape as the images of a set that came cropped."""
        if self.faces is not None or dataset.alignment:
            return False
        (height, width), own = self.pixels.shape, dataset.size
        return abs(np.log(height * own[1] / (width * own[0]))) < SHAPE_TOLERANCE


class Framed(NamedTuple):
    """A set's faces as the detector frames them, so that a new photo can be framed alike."""

    images: np.ndarray
    framing: Framing
    options: ReadingOptions  # what was then done to them

    @classmethod
    def of(cls, dataset: Dataset, size: Size) -> Self:
        if dataset.alignment:
            return cls(resize(dataset.images, size), CROP, dataset.alignment.options)
        detector, margin = Detector(), max(dataset.size) // 2  # it needs one round a tight crop

        def place_in(image: np.ndarray) -> Place | None:
            place = detector.find(Image.fromarray(np.pad(image, margin, "edge"))).place
            place = place and place._replace(centre=place.centre - margin * (1 + 1j))
            return place if place and place.lies_in(dataset.size) else None

        places = []
        for found in side_by_side((partial(place_in, image) for image in dataset.images), [dataset.size]):
            checkpoint()
            places.append(found.result())
        usual = _usual(places)
        framing = CROP if usual.share_of(dataset.size) < LOOSE_SHARE else Framing(dataset.size, usual)
        cuts = (
            framing.cut(Image.fromarray(image), place or usual)
            for image, place in zip(dataset.images, places, strict=True)
        )
        return cls(np.concatenate([resize(np.asarray(cut)[None], size) for cut in cuts]), framing, ReadingOptions())

    def face_of(self, probe: Probe) -> np.ndarray:
        """The probe must have been searched, and show a face."""
        face = np.asarray(self.framing.cut(Image.fromarray(probe.pixels), SURROUNDINGS.face))
        return resize(framed(face[None], self.options), self.images.shape[1:])[0]


def _usual(places: list[Place | None]) -> Place:
    found = np.array([place for place in places if place])
    if len(found) < len(places) / 3:
        raise DatasetError(
            "The detector finds few faces in this set, so it cannot crop a photo alike. Are they upright? Otherwise "
            f"crop the new picture like them yourself, to less than {SMALLEST_PHOTO} pixels."
        )
    return Place(*np.median(found.real, axis=0) + 1j * np.median(found.imag, axis=0))
