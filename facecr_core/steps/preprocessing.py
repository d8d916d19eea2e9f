"""Steps from images to images."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from facecr_core.formats.model import Value
from facecr_core.images import Picture, Size, as_stack, resize, signed_as_grey
from facecr_core.steps.base import Cost, Form, ImageStep, Load, Sample, unit_length
from facecr_core.steps.filters.bilateral import MAX_SIGMA_SPATIAL, bilateral_filter
from facecr_core.steps.filters.separable import bicubic, reflected_gaussian
from facecr_core.steps.parameters import AUTO, parameter

UNIT_GREY = 100.0
SMOOTH_SIGMAS = {"sigma_spatial": 1.0, "sigma_range": 5.0}
DETAIL_REACH = 0.1  # σs of the detail layer, as a share of √(height × width)
DETAIL_RANGE = 10.0


@dataclass(eq=False)
class Bilateral(ImageStep):
    """The bilateral filter, or the detail that it removes (Tomasi & Manduchi, ICCV 1998).

    With `unit_first`, every image is first scaled to one length, as Khaji et al.'s Algorithm 2 literally says.
    That length is a root mean square of 100 grey levels, so that σr keeps its scale.
    """

    takes = Form.GREY

    layer: str = parameter(
        "smooth",
        "The filtered image, or the detail that the filter removes.",
        ("smooth", "detail"),
        words=("smooth", "detail"),
    )
    sigma_spatial: float | str = parameter(
        AUTO,
        "Reach in pixels; auto suits the layer and the image size.",
        (1.0, 0.5, 2.0, 3.0),
        0.1,
        MAX_SIGMA_SPATIAL,
        (AUTO,),
    )
    sigma_range: float | str = parameter(
        AUTO, "Reach in grey levels; auto suits the layer.", (5.0, 10.0, 30.0, 100.0), 0.1, 1e4, (AUTO,)
    )
    unit_first: bool = parameter(False, "The literal order of Khaji et al.'s Algorithm 2.")

    def sigmas(self, size: Sample) -> tuple[float, float]:
        """σs and σr for images of this size."""
        spatial, grey = SMOOTH_SIGMAS.values()
        if self.layer == "detail":
            spatial = float(np.clip(round(DETAIL_REACH * (size[0] * size[1]) ** 0.5, 1), 1, MAX_SIGMA_SPATIAL))
            grey = DETAIL_RANGE
        return (
            spatial if self.sigma_spatial == AUTO else float(self.sigma_spatial),
            grey if self.sigma_range == AUTO else float(self.sigma_range),
        )

    def _transform(self, images: np.ndarray) -> np.ndarray:
        if self.unit_first:
            images = (
                unit_length(images.reshape(len(images), -1)).reshape(images.shape) * UNIT_GREY * images[0].size ** 0.5
            )
        smooth = bilateral_filter(images, *self.sigmas(images.shape[1:]))
        return images - smooth if self.layer == "detail" else smooth

    def gives(self, given: Form) -> Form:
        return Form.SIGNED if self.layer == "detail" else Form.GREY

    def cost(self, load: Load) -> Cost:
        spatial, grey = self.sigmas(load.sample)
        taps = min((6 * spatial + 1) ** 2, np.inf if grey < 2 else 60 + 2000 / grey)
        return Cost(super().cost(load).bytes, load.samples * load.width * taps * 0.5e-9)

    def used(self, sample: Sample, fitted: Self) -> dict[str, Value | None]:
        return dict(zip(("sigma_spatial", "sigma_range"), self.sigmas(sample), strict=True))

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        return [
            Picture("detail layer", signed_as_grey(after[None])[0]) if self.layer == "detail" else Picture("", after)
        ]


@dataclass(eq=False)
class Equalize(ImageStep):
    """Histogram equalisation (Gonzalez & Woods, Digital Image Processing).

    A pixel becomes 255 times the share of its image's pixels that are no brighter.
    """

    seconds_per_pixel = 3e-8

    def _transform(self, images: np.ndarray) -> np.ndarray:
        rows = images.reshape(len(images), -1)
        return np.stack([_no_brighter(row) for row in rows]) * np.float32(255 / rows.shape[1])


def _no_brighter(pixels: np.ndarray) -> np.ndarray:
    levels = pixels.clip(0, 255).astype(np.uint8)
    if np.array_equal(levels, pixels):  # counting whole grey levels is ten times faster than sorting
        return np.bincount(levels).cumsum().take(levels)
    _, ranks, counts = np.unique(pixels, return_inverse=True, return_counts=True)
    return counts.cumsum().take(ranks)


@dataclass(eq=False)
class Gamma(ImageStep):
    """The power law 255 (I / 255)^power (Gonzalez & Woods, Digital Image Processing)."""

    takes = Form.GREY

    power: float = parameter(0.5, "Below 1 it lifts the shadows.", (0.5, 0.2, 1.0), 0.01, 10)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        return 255 * (np.maximum(images, 0) / 255) ** np.float32(self.power)


@dataclass(eq=False)
class TanTriggs(ImageStep):
    """Tan & Triggs's chain against hard lighting (IEEE TIP 2010), with their defaults.

    A power law, a difference of Gaussians with reflected borders, two rounds of contrast equalisation, and a tanh
    that holds the result within ±τ.
    """

    takes = Form.GREY
    seconds_per_pixel = 3e-8

    power: float = parameter(0.2, "The power law's exponent.", (0.2, 0.5), 0.01, 10)
    sigma_inner: float = parameter(1.0, "Pixels; finer detail is blurred away.", (1.0, 0.5), 0.1, 32)
    sigma_outer: float = parameter(2.0, "Pixels; coarser shading is taken out.", (2.0, 4.0), 0.1, 32)
    alpha: float = parameter(0.1, "How little extreme values count in the contrast.", (0.1, 0.5), 0.01, 2)
    tau: float = parameter(10.0, "Where values are cut off.", (10.0, 3.0), 0.1, 1000)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        size = images.shape[1:]
        lifted = (np.maximum(images, 0) / 255) ** np.float32(self.power)
        lifted -= lifted[:, :1, :1].copy()  # the filter ignores it, and a flat image then gives zeros, not rounding
        band = reflected_gaussian(size, self.sigma_inner)(lifted) - reflected_gaussian(size, self.sigma_outer)(lifted)
        band /= self._contrast(np.abs(band))
        band /= self._contrast(np.minimum(np.abs(band), self.tau))
        return self.tau * np.tanh(band / self.tau)

    def _contrast(self, sizes: np.ndarray) -> np.ndarray:
        mean = (sizes ** np.float32(self.alpha)).mean(axis=(1, 2), keepdims=True)
        return np.maximum(mean ** (1 / self.alpha), 1e-12)

    def gives(self, given: Form) -> Form:
        return Form.SIGNED


@dataclass(eq=False)
class Resize(ImageStep):
    """Bicubic, antialiased resizing. Whole grey levels stay whole, as when a spec's `size` resizes them."""

    height: int = parameter(32, "Pixels.", (32, 16, 64), 4, 1024)
    width: int = parameter(32, "Pixels.", (32, 16, 64), 4, 1024)

    def transform(self, X: ArrayLike) -> np.ndarray:
        images = as_stack(X)
        return resize(images, (self.height, self.width)) if images.dtype == np.uint8 else super().transform(images)

    def _transform(self, images: np.ndarray) -> np.ndarray:
        return bicubic(images.shape[1:], (self.height, self.width))(images)

    def gives(self, given: Form) -> Form:
        return given

    def output(self, load: Load) -> Sample:
        return self.height, self.width

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        shown = signed_as_grey(after[None])[0] if before.min() < 0 else after
        return [Picture(f"{self.height}×{self.width}", shown)]
