"""A face set in memory."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, islice
from typing import Self

import numpy as np

from facecr_core.data.photos.alignment import Alignment
from facecr_core.data.report import NO_EMBEDDING, Issue
from facecr_core.errors import UndefinedError

MOST_SUBSETS = 64
NOT_FINGERPRINTED = {"light_position"}  # Yale B's published fingerprint is without it


@dataclass(frozen=True, eq=False)
class Dataset:
    """Faces in canonical order: by person, then by file, both in natural order."""

    name: str
    images: np.ndarray  # uint8, (n, height, width); (n, 0, 0) in a set of feature vectors
    labels: np.ndarray  # (n,) text: the person
    files: np.ndarray  # (n,) text, unique: where each image came from
    copies: np.ndarray  # (n,) the index of the first image that is the same photo; mostly the image's own
    attributes: dict[str, np.ndarray] = field(default_factory=dict)  # name → (n,) text, "" where unknown
    issues: tuple[Issue, ...] = ()  # the health report
    clutter: tuple[Issue, ...] = ()  # files left out because they are not samples
    notes: tuple[str, ...] = ()  # how the files were read, in sentences
    # (n,) each image's place among the rows of its arrays, or among the files in natural order; None if as here
    positions: np.ndarray | None = None
    vectors: np.ndarray | None = None  # float (n, features), with the values as given, in a set of feature vectors
    alignment: Alignment | None = None  # if `images` were cropped from photos
    # Computed elsewhere, by name: float32 (n, features), with NaN for an image that has none. Not fingerprinted.
    embeddings: dict[str, np.ndarray] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Datasets are shared between screens, and a write would falsify the cached fingerprint.
        for name in ("images", "labels", "files", "copies", "vectors"):
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, _read_only(array))
        for name in ("attributes", "embeddings"):
            object.__setattr__(self, name, {key: _read_only(values) for key, values in getattr(self, name).items()})

    def __len__(self) -> int:
        return len(self.images)

    @property
    def samples(self) -> np.ndarray:
        """The images, or the feature vectors."""
        return self.images if self.vectors is None else self.vectors

    def with_embeddings(self, embeddings: Mapping[str, np.ndarray]) -> Self:
        """With these too, in place of any of the same names. What is known of the images is not computed again."""
        if not embeddings:
            return self
        joined = self.embeddings | dict(embeddings)
        issues = [issue for issue in self.issues if issue.kind != NO_EMBEDDING] + [
            Issue(NO_EMBEDDING, tuple(lacking.tolist()), f"The embeddings '{name}' have no usable vector for these.")
            for name, vectors in joined.items()
            if len(lacking := self.files[np.isnan(vectors[:, 0])])
        ]
        changed = replace(self, embeddings=joined, issues=tuple(issues))
        vars(changed).update(fingerprint=self.fingerprint, faces_digest=self.faces_digest)
        return changed

    def require_images(self, what: str = "This") -> None:
        if self.vectors is not None:
            raise UndefinedError(f"{what} needs images, and this set holds feature vectors.")

    @property
    def size(self) -> tuple[int, int]:
        self.require_images()
        return self.images.shape[1], self.images.shape[2]

    @property
    def summary(self) -> str:
        counts = np.unique(self.labels, return_counts=True)[1]
        each = f"{counts.min()} to {counts.max()}" if np.ptp(counts) else f"{counts.min()}"
        people = f"{len(counts):,} people ({each} each)"
        if self.vectors is not None:
            return f"{len(self):,} feature vectors of {people}, {self.vectors.shape[1]:,} values long"
        return f"{len(self):,} images of {people}, {self.size[0]}×{self.size[1]} pixels"

    def tally(self, attribute: str) -> str:
        """The commonest values of an attribute, with their numbers of images."""
        counts = Counter(self.attributes[attribute].tolist())
        shown = ", ".join(f"{value or 'unknown'} ({count:,})" for value, count in counts.most_common(6))
        return f"{shown} and {len(counts) - 6} more values" if len(counts) > 6 else shown

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the pixels or vectors, the labels and attributes. File and folder names play no part.

        Of cropped faces it takes the photos, so that it does not depend on how a machine's detector rounds.
        """
        return self._hash(self.attributes.keys() - NOT_FINGERPRINTED)

    @cached_property
    def faces_digest(self) -> str:
        """Of the pixels and labels alone, so it holds when a later reader finds more attributes in the same files."""
        return self._hash(())[:16]

    @cached_property
    def earlier_fingerprints(self) -> frozenset[str]:
        """What `fingerprint` would be to a reader that found fewer attributes: all but a few, or just a few."""
        sizes = sorted(range(len(self.attributes)), key=lambda size: min(size + 0.5, len(self.attributes) - size))
        subsets = (names for size in sizes for names in combinations(self.attributes, size))
        earlier = set(map(self._hash, islice(subsets, MOST_SUBSETS)))
        if "split" in self.attributes:  # version 1 took isTest or isTrain for an attribute "is"
            others = self.attributes.keys() - {"split"}
            marks = (np.where(self.attributes["split"] == side, "1", "0") for side in ("test", "train"))
            earlier |= {
                replace(self, attributes=self.attributes | {"is": each})._hash({*others, "is"}) for each in marks
            }
        return frozenset(earlier)

    @cached_property
    def crops_digest(self) -> str | None:
        return hashlib.sha256(np.ascontiguousarray(self.images).data).hexdigest()[:16] if self.alignment else None

    @cached_property
    def embeddings_digests(self) -> dict[str, str]:
        return {
            name: hashlib.sha256(np.ascontiguousarray(vectors, "<f4").data).hexdigest()[:16]
            for name, vectors in self.embeddings.items()
        }

    def _hash(self, names: Iterable[str]) -> str:
        attributes = {name: self.attributes[name].tolist() for name in names}
        samples, facts = (self.alignment.originals, self.alignment.identity) if self.alignment else (self.samples, [])
        digest = hashlib.sha256(
            json.dumps([samples.shape, self.labels.tolist(), attributes, *facts], sort_keys=True).encode()
        )
        for sample in samples:  # vectors at one precision, so that their file format plays no part
            digest.update(np.ascontiguousarray(sample, None if self.vectors is None else "<f8").data)
        return digest.hexdigest()


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
