"""What the samples show to be wrong: blank and garbled images, copies of one photo, and lone or mixed people."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from facecr_core.data.labels.words import are_genders
from facecr_core.data.photos.alignment import Alignment
from facecr_core.data.report import Issue, listed

_CHUNK_PIXELS = 500_000
_GRID = 16
# Distances between unit-length sketches. Distinct photos in ORL, AR and Yale B are at least 0.15 apart, while JPEG at
# quality 30 or a third of the size moves a normally exposed face by at most 0.06.
_COPY_DISTANCE = 0.08
_COPY_LOCAL_DISTANCE = 0.02  # at any one place, so that a shared background does not hide a change of face
_CROPPED_COPY_DISTANCE = 0.4
_SCREEN_AXES = 24
_BLOCK = 256
_MOST_STRAYS = 20
# Re-encoding and rescaling change an image all over: on ORL the greatest change is under 6 times what a tenth of the
# places exceed. A blink or a smile changes one part, by far more than the rest.
_FINE_GRID = 32
_LOCAL_CHANGE = 6
_LEAST_CHANGE = 0.05  # in standard deviations of the image


@dataclass(frozen=True)
class Survey:
    """What can be said of each image whatever its label."""

    blank: np.ndarray
    garbled: np.ndarray
    sketches: np.ndarray

    @property
    def photo(self) -> np.ndarray:
        """The index of the first image that each copies, or its own."""
        return _photos(self.sketches)


def survey(images: np.ndarray) -> Survey:
    blank, garbled = np.empty(len(images), bool), np.empty(len(images), bool)
    sketches = np.empty((len(images), 2 * _GRID * (_GRID - 1)), np.float32)
    down, across = _averaging(images.shape[1]), _averaging(images.shape[2]).T
    step = max(1, _CHUNK_PIXELS // images[0].size)
    for start in range(0, len(images), step):
        part = slice(start, start + step)
        chunk = images[part].astype(np.float32)
        chunk -= chunk.mean(axis=(1, 2), keepdims=True)
        variance = _energy(chunk)
        blank[part] = variance < 1
        garbled[part] = _is_jagged(chunk, variance) | _is_jagged(chunk.swapaxes(1, 2), variance)
        sketches[part] = _sketch(down @ chunk @ across)
    return Survey(blank, garbled & ~blank, sketches)


def _cropped_copies(sketches: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """Copies of one photo are cropped a little differently, and other faces in one scene leave the photos alike."""
    photo = survey(originals).photo
    is_copy = np.linalg.norm(sketches - sketches[photo], axis=1) < _CROPPED_COPY_DISTANCE
    return np.where(is_copy, photo, np.arange(len(photo)))


def examine(
    samples: np.ndarray,
    labels: np.ndarray,
    files: np.ndarray,
    attributes: dict[str, np.ndarray],
    alignment: Alignment | None = None,
) -> tuple[np.ndarray, list[Issue]]:
    """For each sample the index of the first that is the same photo or all but that, and the findings."""
    issues = []
    if samples.ndim == 2:
        firsts: dict[bytes, int] = {}
        issues += [
            Issue("Blank", (file,), "It is all zeros. It is kept in the set.")
            for file in files[~samples.any(axis=1)].tolist()
        ]
        copies = np.array([firsts.setdefault(sha256(row.data).digest(), at) for at, row in enumerate(samples)])
    else:
        found = survey(samples)
        copies = _cropped_copies(found.sketches, alignment.originals) if alignment else found.photo
        for kind, marked, cause in (
            ("Blank", found.blank, "It is blank, or within about one grey level of it."),
            ("Garbled", found.garbled, "It looks garbled, with stripes or noise."),
        ):
            issues += [Issue(kind, (file,), f"{cause} It is kept in the set.") for file in files[marked].tolist()]
        dark = np.count_nonzero((samples.max(axis=(1, 2)) <= 16) & ~found.blank)
        if dark > len(samples) / 3:
            cause = (
                f"In {dark:,} of {len(samples):,} images no pixel is brighter than 16 of 255. Were 12 bits saved as "
                "16-bit colour, or beside brighter values?"
            )
            issues.append(Issue("Very dark", (), cause))
    if alignment:
        issues += alignment.issues(files)
        samples = alignment.originals
    return copies, [*issues, *_repeats(samples, labels, files, copies), *_people(labels, files, attributes)]


def _repeats(samples: np.ndarray, labels: np.ndarray, files: np.ndarray, copies: np.ndarray) -> Iterator[Issue]:
    groups: dict[int, list[int]] = {}
    for index in np.flatnonzero(copies != np.arange(len(copies))).tolist():
        groups.setdefault(copies[index], [copies[index]]).append(index)
    for first, group in sorted(groups.items()):
        kind = "Duplicate"
        if all(np.array_equal(samples[first], samples[index]) for index in group):
            cause = f"These are {'equal vectors' if samples.ndim == 2 else 'copies of the same photo (identical)'}"
        elif all(_is_same_photo(samples[first], samples[index]) for index in group):
            cause = "These are copies of the same photo (re-encoded or rescaled)"
        else:
            kind, cause = "Near-identical", "These differ in a small part only, like frames of one video"
        if len(people := list(dict.fromkeys(labels[group].tolist()))) > 1:
            kind += " under two labels"
            cause += f", under different labels: {listed(people, 6)}. At most one label is right"
        yield Issue(kind, tuple(files[group].tolist()), f"{cause}.")


def _is_same_photo(first: np.ndarray, second: np.ndarray) -> bool:
    down, across = _averaging(first.shape[0], _FINE_GRID), _averaging(first.shape[1], _FINE_GRID).T
    thumbnails = [down @ image.astype(np.float32) @ across for image in (first, second)]
    one, other = ((each - each.mean()) / each.std() for each in thumbnails)
    change = np.abs(one - other)
    return bool(change.max() < max(_LEAST_CHANGE, _LOCAL_CHANGE * np.quantile(change, 0.9)))


def _people(labels: np.ndarray, files: np.ndarray, attributes: dict[str, np.ndarray]) -> Iterator[Issue]:
    _, first_images, counts = np.unique(labels, return_index=True, return_counts=True)
    for index in np.sort(first_images[counts == 1]):
        cause = f"It is the only image of {labels[index]}, who cannot be both trained on and tested."
        yield Issue("Only one image", (str(files[index]),), cause)
    for name, values in attributes.items():
        if name in ("gender", "sex") or (name != "folder" and are_genders(values.tolist())):
            for value, _ in Counter(filter(None, values.tolist())).most_common()[2:_MOST_STRAYS]:
                cause = f"The {name} '{value}' is neither of the two usual values."
                yield Issue("Third value", tuple(files[values == value].tolist()), cause)
            examples: dict[str, dict[str, str]] = {}
            for person, value, file in zip(labels.tolist(), values.tolist(), files.tolist(), strict=True):
                if value:
                    examples.setdefault(person, {}).setdefault(value, file)
            for person, given in examples.items():
                if len(given) > 1:
                    cause = f"{person} has the {name} {listed(list(map(repr, given)))} in different images."
                    yield Issue("Person with two values", tuple(given.values()), cause)


def _energy(stack: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nij->n", stack, stack) / stack[0].size


def _is_jagged(chunk: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """In a picture, adjacent rows are much alike, and more so than rows two apart. In stripes or noise they are not."""
    if chunk.shape[1] < _GRID:  # a face this small is jagged by nature
        return np.zeros(len(chunk), bool)
    columns = chunk[:, :, :: max(1, chunk.shape[2] // 32)]
    near, far = _energy(columns[:, 1:] - columns[:, :-1]), _energy(columns[:, 2:] - columns[:, :-2])
    return (near > 1.5 * variance) | ((near > 0.2 * variance) & (near > 1.2 * far))


def _averaging(length: int, grid: int = _GRID) -> np.ndarray:
    """The matrix that shrinks an axis to the grid, with overlapping triangular weights."""
    cell = length / grid
    offsets = np.arange(length) + 0.5 - (np.arange(grid)[:, None] + 0.5) * cell
    weights = np.maximum(0, 1 - np.abs(offsets) / max(1, cell))
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _sketch(thumbnails: np.ndarray) -> np.ndarray:
    """Unit-length gradients, or zeros for a flat image. Grey levels would make all dark images look alike."""
    gradients = np.hstack([np.diff(thumbnails, axis=axis).reshape(len(thumbnails), -1) for axis in (1, 2)])
    length = np.linalg.norm(gradients, axis=1, keepdims=True)
    return gradients / np.where(length > 0.01, length, np.inf)


def _photos(sketches: np.ndarray) -> np.ndarray:
    """Give each image the index of the first that it copies. A copy leads no group, so likeness cannot chain."""
    photo = np.arange(len(sketches))
    free = np.count_nonzero(sketches, axis=1) > 0
    # A distance along a few principal axes never exceeds the whole distance, so it rules out most pairs cheaply.
    sample = sketches[:: max(1, len(sketches) // 1000)]
    points = sketches @ np.linalg.eigh(sample.T @ sample)[1][:, -_SCREEN_AXES:]
    half = (points**2).sum(axis=1) / 2
    for start in range(0, len(points), _BLOCK):
        products = points[start : start + _BLOCK] @ points[start:].T
        products -= half[start:]
        near = products > (half[start : start + _BLOCK, None] - 0.51 * _COPY_DISTANCE**2)
        for index, row in enumerate(near, start):
            if not free[index]:
                continue
            free[index] = False
            if len(others := start + np.flatnonzero(row & free[start:])):
                gaps = np.abs(sketches[others] - sketches[index])
                same = (np.linalg.norm(gaps, axis=1) < _COPY_DISTANCE) & (gaps.max(axis=1) < _COPY_LOCAL_DISTANCE)
                photo[others[same]], free[others[same]] = index, False
    return photo
