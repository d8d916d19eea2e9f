"""What a cropped set keeps of its photos."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from PIL import Image, ImageDraw

from facecr_core.data.photos.geometry import CROP, Place, whole_picture
from facecr_core.data.report import NO_FACE, SEVERAL_FACES, Issue, listed
from facecr_core.digests import digest
from facecr_core.formats.reading import ReadingOptions
from facecr_core.images import Size

ORIGINAL = 112, 112
OUTLINE = "#FFB000"


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where each photo's face was. Without one, the middle of the photo is used, so no photo is ever dropped."""

    originals: np.ndarray  # uint8 (n, *ORIGINAL): the whole photos, which no detector has touched
    eyes: np.ndarray  # (n, 4): x and y of one eye, then of the other; NaN where there is no face
    faces: np.ndarray  # (n,) how many were found
    sizes: np.ndarray  # (n, 2) of the photos
    tables: tuple[str, ...]  # that gave the positions, in place of the detector
    options: ReadingOptions = field(default_factory=ReadingOptions)  # how the crops were then turned and cut

    def take(self, order: np.ndarray, options: ReadingOptions) -> Self:
        part = slice(None) if np.array_equal(order, np.arange(len(self.eyes))) else order  # a view spares a copy
        rows = {name: getattr(self, name)[part] for name in ("originals", "eyes", "faces", "sizes")}
        return replace(self, **rows, options=options)

    @property
    def identity(self) -> list:
        """For the fingerprint. A table's positions are data; the detector's depend on how a machine rounds."""
        positions = digest(np.rint(10 * np.nan_to_num(self.eyes, nan=-1))) if self.tables else "detected"
        return [
            positions,
            digest(self.sizes),
            self.options.transpose,
            self.options.rotate or 0,
            bool(self.options.mirror),
            self.options.crop,
        ]

    @property
    def note(self) -> str:
        how = f"placed by {listed(self.tables)}" if self.tables else "found by the YuNet detector"
        return (
            f"A face was {how} in {np.count_nonzero(self.faces):,} of {len(self.faces):,} photos, straightened, "
            f"and cropped to {CROP.size[0]}×{CROP.size[1]} (height × width)."
            + (f" Several faces are in {several:,}." if (several := np.count_nonzero(self.faces > 1)) else "")
        )

    def issues(self, files: np.ndarray) -> Iterator[Issue]:
        none = f"No row of {listed(self.tables)} gives a face within it" if self.tables else "No face was found"
        main = "The largest is used" if self.tables else "The largest, or of similar ones the most central, is used"
        for file, count in zip(files.tolist(), self.faces.tolist(), strict=True):
            if count == 0:
                yield Issue(NO_FACE, (file,), f"{none}. The middle of the photo is used.")
            elif count > 1:
                yield Issue(SEVERAL_FACES, (file,), f"It shows {count} faces. {main}.")

    def pictured(self, index: int) -> np.ndarray:
        size = int(self.sizes[index, 0]), int(self.sizes[index, 1])
        return outlined(Image.fromarray(self.originals[index]), size, CROP.corners(place_of(self.eyes[index], size)))


def place_of(eyes: np.ndarray, size: Size) -> Place:
    return whole_picture(size) if np.isnan(eyes).any() else Place.of_eyes(complex(*eyes[:2]), complex(*eyes[2:]))


def outlined(picture: Image.Image, size: Size, corners: np.ndarray, side: int = 224) -> np.ndarray:
    """A small RGB picture of a photo of that `size`, with a line through the `corners`."""
    scale = side / max(size)
    shown = max(1, round(scale * size[1])), max(1, round(scale * size[0]))
    small = picture.resize(shown, Image.Resampling.BICUBIC, reducing_gap=2).convert("RGB")
    if len(corners):
        ImageDraw.Draw(small).polygon([(each.real, each.imag) for each in scale * corners], outline=OUTLINE, width=4)
    return np.asarray(small)
