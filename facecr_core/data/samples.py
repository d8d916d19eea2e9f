"""A set's numbers in the order of its files, to be taken as grey images or as feature vectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np
from PIL import Image

from facecr_core.data.arrays.folding import Folding, colour_axis, guess_folding, look_like_pictures
from facecr_core.data.greys import as_grey, range_of_arrays
from facecr_core.data.photos.alignment import Alignment
from facecr_core.errors import DatasetError
from facecr_core.formats.reading import ReadingOptions
from facecr_core.images import Size

_SMALLEST_CROP = 4


class Samples(Protocol):
    @property
    def sizes(self) -> tuple[Size, ...]:
        """What flattened images may measure, likeliest first."""

    @property
    def are_vectors(self) -> bool:
        """What they are taken for, unless the user says otherwise."""

    def __len__(self) -> int: ...

    def take(self, order: np.ndarray, options: ReadingOptions) -> tuple[np.ndarray, list[str]]:
        """These samples as uint8 (n, height, width) or float (n, features), and notes on how they were made."""


class Pictures:
    """Decoded image files."""

    sizes: tuple[Size, ...] = ()
    are_vectors = False

    def __init__(self, images: np.ndarray, notes: Sequence[str] = ()) -> None:
        self._images, self._notes = images, list(notes)
        self._slots: np.ndarray | None = None  # where each file's pixels are, once they have been sorted

    def __len__(self) -> int:
        return len(self._images)

    def take(self, order: np.ndarray, options: ReadingOptions) -> tuple[np.ndarray, list[str]]:
        _require_size(self._images, options.image_size)
        # Sorted in place, so that the first dataset is a view and not a second copy.
        if self._slots is None and len(order) > len(self) / 2:
            whole = np.concatenate([order, np.setdiff1d(np.arange(len(self)), order)])
            _permute(self._images, whole)
            self._images.flags.writeable, self._slots = False, np.argsort(whole)
        slots = order if self._slots is None else self._slots[order]
        is_sorted = self._slots is not None and (slots == np.arange(len(slots))).all()
        images = self._images[: len(slots)] if is_sorted else self._images[slots]
        samples, notes = _as_vectors(images) if options.vectors else (images, [])
        return samples, [*self._notes, *notes]


class Photos:
    """Image files whose faces have been cropped. `whole` has them as they were, if they were kept."""

    sizes: tuple[Size, ...] = ()
    are_vectors = False

    def __init__(self, whole: Samples | None, faces: Pictures, alignment: Alignment, bare_tables: list[str]) -> None:
        """`bare_tables` hold positions and nothing else."""
        self.bare_tables = bare_tables
        self.whole, self._faces, self.alignment = whole, faces, alignment

    def __len__(self) -> int:
        return len(self._faces)

    def take(self, order: np.ndarray, options: ReadingOptions) -> tuple[np.ndarray, list[str]]:
        if options.align:
            return self._faces.take(order, options)
        if self.whole is None:
            raise DatasetError("Only the cropped faces of these photos were kept.")
        return self.whole.take(order, options)


class Values:
    """The finite samples of arrays, as they were stored."""

    def __init__(self, values: np.ndarray, by_column: bool) -> None:
        """`by_column` is the file format's custom for flattening an image."""
        self._values, self._by_column = values, by_column
        self._range = range_of_arrays(float(values.min()), float(values.max()))
        if self._range == (0, 255) and all(np.array_equal(each, each.astype(np.uint8)) for each in values):
            self._values = values.astype(np.uint8, copy=False)  # MATLAB's doubles take eight times the memory
        self.are_vectors = values.ndim == 2 and not look_like_pictures(self._values)

    def __len__(self) -> int:
        return len(self._values)

    @property
    def sizes(self) -> tuple[Size, ...]:
        return self._folding.sizes if self._values.ndim == 2 else ()

    @cached_property
    def _colour_axis(self) -> int | None:
        return colour_axis(self._values) if self._values.ndim == 2 and not self.are_vectors else None

    @cached_property
    def _folding(self) -> Folding:
        return guess_folding(self._grey(np.arange(len(self))), self._by_column)

    def take(self, order: np.ndarray, options: ReadingOptions) -> tuple[np.ndarray, list[str]]:
        if options.vectors or (options.vectors is None and self.are_vectors and not options.image_size):
            return _as_vectors(self._values[order], is_guess=options.vectors is None)
        images, notes = self._grey(order), []
        if self._range != (0, 255):
            notes.append(
                f"Values from {self._range[0]:.4g} to {self._range[1]:.4g} were mapped to grey levels 0 to 255."
            )
        if images.ndim == 2:
            images = self._folding.fold(images, options.image_size)
            stored = "flattened" if self._colour_axis is None else "flattened in three colours"
            notes.append(f"The images are stored {stored}, and are read as {_written(images.shape[1:])}.")
        _require_size(images, options.image_size)
        return images, notes

    def _grey(self, order: np.ndarray) -> np.ndarray:
        values = self._values
        if self._colour_axis is not None:  # as pictures one pixel high
            values = values.reshape(len(values), 1, *((-1, 3) if self._colour_axis else (3, -1)))
            values = np.moveaxis(values, 2 + self._colour_axis, -1)
        grey = np.empty((len(order), *values.shape[1:3]), np.uint8)
        for target, row in zip(grey, order, strict=True):
            image = as_grey(values[row], *self._range)
            target[:] = Image.fromarray(image[..., :3]).convert("L") if image.ndim == 3 else image
        return grey if self._colour_axis is None else grey[:, 0]


def framed(samples: np.ndarray, options: ReadingOptions) -> np.ndarray:
    """Transposed, turned, mirrored and then cropped, as the options say."""
    if samples.ndim == 2:
        if options.transpose or options.rotate or options.mirror or options.crop:
            raise DatasetError("Turning and cropping need images, and this set holds feature vectors.")
        return samples
    images = samples.swapaxes(1, 2) if options.transpose else samples
    images = np.rot90(images, -(options.rotate or 0) // 90, axes=(1, 2))
    images = images[:, :, ::-1] if options.mirror else images
    if options.crop:
        left, top, right, bottom = options.crop
        if min(right - left, bottom - top) < _SMALLEST_CROP or bottom > images.shape[1] or right > images.shape[2]:
            raise DatasetError(
                f"The crop box (left, top, right, bottom) must lie within the images, {images.shape[2]} wide and "
                f"{images.shape[1]} high, and be at least {_SMALLEST_CROP} pixels each way."
            )
        images = images[:, top:bottom, left:right]
    return np.ascontiguousarray(images)


def _as_vectors(samples: np.ndarray, is_guess: bool = False) -> tuple[np.ndarray, list[str]]:
    vectors = samples.reshape(len(samples), -1)
    note = "The samples are read as feature vectors, with their values unchanged."
    if is_guess:
        note += " They do not look like flattened pictures; if they are, read them as images (vectors=False)."
    return np.ascontiguousarray(vectors, np.float32 if vectors.dtype == np.float32 else np.float64), [note]


def _require_size(images: np.ndarray, size: Size | None) -> None:
    if size not in (None, images.shape[1:]):
        raise DatasetError(
            f"An image size applies only to flattened arrays. These images are {_written(images.shape[1:])}."
        )


def _written(size: Sequence[int]) -> str:
    return f"{size[0]}×{size[1]} (height × width)"


def _permute(images: np.ndarray, order: np.ndarray) -> None:
    """images[:] = images[order], without a second copy of the pixels."""
    sources = order.tolist()
    for start in range(len(sources)):
        if sources[start] == start:
            continue
        held, slot = images[start].copy(), start
        while (source := sources[slot]) != start:
            images[slot], sources[slot], slot = images[source], slot, source
        images[slot], sources[slot] = held, slot
