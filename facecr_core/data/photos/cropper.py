"""Cropping a set's faces from its full-size photos, and deciding whether it needs that."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from PIL import Image

from facecr_core.data.photos.alignment import ORIGINAL, Alignment, place_of
from facecr_core.data.photos.detector import Detector, Found
from facecr_core.data.photos.geometry import CROP
from facecr_core.data.photos.positions import Positions
from facecr_core.errors import DatasetError
from facecr_core.images import Size

Wish = bool | Literal["auto"]  # "auto": if the faces fill a small part of their photos
T = TypeVar("T")

KEPT_PIXELS = CROP.size[0] * CROP.size[1] + ORIGINAL[0] * ORIGINAL[1]  # for each photo
SMALLEST_PHOTO = 200  # pixels on the longer side; anything smaller is taken for a crop without asking the detector
LOOSE_SHARE = 0.4
SAMPLE_PHOTOS = 9
PIXELS_AT_ONCE = 8_000_000


class Crop(NamedTuple):
    pixels: np.ndarray
    # Each of the rest is one row of an `Alignment`.
    original: np.ndarray
    eyes: np.ndarray
    faces: int
    size: Size


class Crops:
    """A set's crops as they arrive. Stacking them afterwards would take their memory twice."""

    def __init__(self, most: int) -> None:
        self._pixels, self._originals = (np.empty((most, *size), np.uint8) for size in (CROP.size, ORIGINAL))
        self._facts: list[tuple] = []

    def add(self, crop: Crop) -> None:
        self._pixels[len(self._facts)], self._originals[len(self._facts)] = crop.pixels, crop.original
        self._facts.append((crop.eyes, crop.faces, crop.size))

    def gathered(self, tables: Sequence[str]) -> tuple[np.ndarray, Alignment]:
        eyes, faces, sizes = map(np.array, zip(*self._facts, strict=True))
        return self._pixels[: len(eyes)], Alignment(self._originals[: len(eyes)], eyes, faces, sizes, tuple(tables))


class Cropper:
    """Raises `MissingError` if it needs the detector, and that cannot be had."""

    def __init__(self, positions: Positions) -> None:
        self.positions = positions
        self._detector = None if positions.tables else Detector()

    def is_needed(self, order: Sequence[int], opened: Callable[[int], Image.Image]) -> bool:
        """Whether most of a sample, taken evenly from `order`, shows a face that fills little of its photo."""

        def is_loose(photo: Image.Image, index: int) -> bool:
            place = self._find(photo, index).place
            return place is not None and place.share_of(photo.size[::-1]) < LOOSE_SHARE

        votes = []
        for index in sorted(order[:: len(order) // SAMPLE_PHOTOS + 1]):
            with suppress(DatasetError):  # reported when all are read
                votes.append(is_loose(opened(index), index))
        return 2 * sum(votes) > len(votes)

    def crop(self, photo: Image.Image, index: int) -> Crop:
        (place, count), size = self._find(photo, index), photo.size[::-1]
        # Rounded, so that the exported table gives the same crops, and most machines do too.
        eyes = np.full(4, np.nan) if place is None else place.eyes.view(float).round(1)
        face = CROP.cut(photo, place_of(eyes, size))
        original = photo.resize(ORIGINAL[::-1], Image.Resampling.BILINEAR, reducing_gap=1)
        return Crop(np.asarray(face.convert("L")), np.asarray(original.convert("L")), eyes, count, size)

    def _find(self, photo: Image.Image, index: int) -> Found:
        if self._detector:
            return self._detector.find(photo)
        places = [place for place in self.positions.places.get(index, ()) if place.lies_in(photo.size[::-1])]
        return Found(max(places, key=lambda place: abs(place.axis), default=None), len(places))


def side_by_side(jobs: Iterator[Callable[[], T]], sizes: Sequence[Size]) -> Iterator[Future[T]]:
    """One job for each photo, in order, on as many threads as there are cores and the photos' size allows."""
    threads = max(1, min(os.cpu_count() or 1, 4, PIXELS_AT_ONCE // max(height * width for height, width in sizes)))
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[T]] = deque()
        for job in jobs:
            started.append(pool.submit(job))
            if len(started) > 2 * threads - 1:
                yield started.popleft()
        yield from started
