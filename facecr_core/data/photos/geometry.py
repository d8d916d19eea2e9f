"""Where a face is, and cutting it out. A point is the complex number x + iy, in pixels from the top left corner."""

from math import ceil, floor
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from facecr_core.images import Size

# A frontal face, from its centre, in heights of its box (hairline to chin).
EYES = np.array([-0.172 - 0.119j, 0.172 - 0.119j])
MOUTH = np.array([-0.145 + 0.238j, 0.145 + 0.238j])
BOX_WIDTH = 0.76
SMALLEST_FACE = 6  # pixels high


class Place(NamedTuple):
    centre: complex
    axis: complex  # points to the picture's right in an upright face, and is as long as the face is high

    @classmethod
    def of_eyes(cls, first: complex, second: complex) -> Self:
        """In either order, as sets disagree on whose left is meant."""
        left, right = sorted((first, second), key=lambda eye: eye.real)
        axis = (right - left) / (EYES[1] - EYES[0])
        return cls(left - axis * EYES[0], axis)

    @classmethod
    def of_box(cls, left: float, top: float, width: float, height: float) -> Self:
        """By its area, as some detectors give square boxes and some tall ones."""
        return cls(complex(left + width / 2, top + height / 2), complex((width * height / BOX_WIDTH) ** 0.5))

    @property
    def eyes(self) -> np.ndarray:
        """Where they would be if the face looked straight ahead."""
        return self.centre + self.axis * EYES

    def lies_in(self, size: Size) -> bool:
        """Whether a picture of this size can show the face."""
        is_central = 0 <= self.centre.imag <= size[0] and 0 <= self.centre.real <= size[1]
        return is_central and SMALLEST_FACE <= abs(self.axis) <= 3 * min(size)

    def share_of(self, size: Size) -> float:
        """How much of a picture the face fills."""
        return BOX_WIDTH * abs(self.axis) ** 2 / (size[0] * size[1])


class Framing(NamedTuple):
    """An upright picture of a face: its size, and the face's place in it."""

    size: Size
    face: Place

    def to_photo(self, points: np.ndarray, place: Place) -> np.ndarray:
        return place.centre + (points - self.face.centre) * (place.axis / self.face.axis)

    def corners(self, place: Place) -> np.ndarray:
        """In the photo, clockwise from the top left."""
        height, width = self.size
        return self.to_photo(np.array([0, width, complex(width, height), 1j * height]), place)

    def cut(
        self, photo: Image.Image, place: Place, resampling: Image.Resampling = Image.Resampling.BICUBIC
    ) -> Image.Image:
        """Beyond the photo's edge, the edge continues. The face must lie in the photo."""
        step, corners = place.axis / self.face.axis, self.corners(place)
        shrink = max(1, round(abs(step)))  # averaging first keeps fine detail from aliasing
        left, top = floor(corners.real.min()) - 2 * shrink, floor(corners.imag.min()) - 2 * shrink
        right, bottom = ceil(corners.real.max()) + 2 * shrink, ceil(corners.imag.max()) + 2 * shrink
        box = max(left, 0), max(top, 0), min(right, photo.width), min(bottom, photo.height)
        part, origin = photo.reduce(shrink, box), complex(*box[:2])
        margin = ceil(max(-left, -top, right - photo.width, bottom - photo.height) / shrink)
        if margin > 0:
            pixels = np.asarray(part)
            part = Image.fromarray(np.pad(pixels, [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2), "edge"))
            origin -= margin * shrink * (1 + 1j)
        start, step = (corners[0] - origin) / shrink, step / shrink
        matrix = step.real, -step.imag, start.real, step.imag, step.real, start.imag
        return part.transform(self.size[::-1], Image.Transform.AFFINE, matrix, resampling)


def whole_picture(size: Size) -> Place:
    """The place whose `CROP` is the largest that fits in the middle of a picture."""
    scale = min(size[0] / CROP.size[0], size[1] / CROP.size[1])
    offset = CROP.face.centre - complex(*CROP.size[::-1]) / 2
    return Place(complex(*size[::-1]) / 2 + scale * offset, scale * CROP.face.axis)


CROP = Framing((112, 92), Place(46 + 61j, 102 + 0j))
