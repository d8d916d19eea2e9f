"""Blurring and resampling as two small matrix products, which for faces is several times faster than convolving."""

from functools import cached_property, lru_cache
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image

from facecr_core.images import Size

BAND_ROWS = 16


class Band(NamedTuple):
    """Some rows of a matrix, without the columns that are zero in all of them."""

    outputs: slice
    inputs: slice
    weights: np.ndarray
    transposed: np.ndarray


def bands(matrix: np.ndarray) -> list[Band]:
    """A filter's matrix is zero far from its diagonal. It is cut up if that saves a third of the products."""
    found = []
    for start in range(0, len(matrix), BAND_ROWS):
        rows = slice(start, start + BAND_ROWS)
        used = np.flatnonzero(matrix[rows].any(axis=0))
        columns = slice(used.min(initial=matrix.shape[1] - 1), used.max(initial=0) + 1)
        found.append(Band(rows, columns, matrix[rows, columns].copy(), matrix[rows, columns].T.copy()))
    if sum(band.weights.size for band in found) > 2 / 3 * matrix.size:
        return [Band(slice(None), slice(None), matrix.copy(), matrix.T.copy())]
    return found


class Separable:
    """The linear map `image -> left @ image @ right`, applied to the last two axes of an array."""

    def __init__(self, left: np.ndarray, right: np.ndarray) -> None:
        self.left, self.right = left, right
        self._down, self._across = bands(left), bands(right.T)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        rows, kind = images.reshape(-1, images.shape[-1]), np.result_type(images, self.right)
        narrowed = np.empty((len(rows), self.right.shape[1]), kind)
        for band in self._across:
            np.matmul(rows[:, band.inputs], band.transposed, out=narrowed[:, band.outputs])
        stack = narrowed.reshape(*images.shape[:-1], -1)
        output = np.empty((*images.shape[:-2], len(self.left), stack.shape[-1]), kind)
        for band in self._down:
            np.matmul(band.weights, stack[..., band.inputs, :], out=output[..., band.outputs, :])
        return output

    @cached_property
    def transposed(self) -> "Separable":
        return Separable(self.left.T, self.right.T)


def gaussian_weights(source: int, target: int, sigma: float) -> np.ndarray:
    """(target, source) weights of a 1-D Gaussian average. `sigma` is in target pixels, and each row sums to 1."""
    distances = (np.arange(source) + 0.5) * target / source - (np.arange(target)[:, None] + 0.5)
    # The tails are cut because subnormal numbers slow a matrix product down badly.
    weights = np.exp(-0.5 * (distances / sigma) ** 2) * (np.abs(distances) <= 4 * sigma)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@lru_cache(maxsize=16)
def gaussian(source: Size, target: Size, sigma: float) -> Separable:
    """A Gaussian blur, sampled on a grid of size `target`. `sigma` is in pixels of that grid."""
    rows, columns = (gaussian_weights(old, new, sigma) for old, new in zip(source, target, strict=True))
    return Separable(rows, columns.T)


@lru_cache(maxsize=16)
def bicubic(source: Size, target: Size) -> Separable:
    """The resampling of `images.resize`, without its rounding and clipping."""
    rows, columns = (
        np.asarray(Image.fromarray(np.eye(old, dtype=np.float32)).resize((old, new), Image.Resampling.BICUBIC))
        for old, new in zip(source, target, strict=True)
    )
    return Separable(rows, columns.T)


def reflected_weights(length: int, taps: np.ndarray, centres: np.ndarray | None = None) -> np.ndarray:
    """(centres, length) weights that apply an odd number of `taps` along an axis padded as numpy.pad "reflect"."""
    centres = np.arange(length) if centres is None else centres
    padded = np.pad(np.arange(length), len(taps) // 2, "reflect")
    weights = np.zeros((len(centres), length), taps.dtype)
    np.add.at(weights, (np.arange(len(centres))[:, None], padded[centres[:, None] + np.arange(len(taps))]), taps)
    return weights


def gaussian_taps(sigma: float) -> np.ndarray:
    radius = ceil(3 * sigma)
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return taps / taps.sum()


@lru_cache(maxsize=16)
def reflected_gaussian(size: Size, sigma: float) -> Separable:
    """A Gaussian blur of radius ceil(3σ), with reflected borders."""
    rows, columns = (reflected_weights(side, gaussian_taps(sigma)).astype(np.float32) for side in size)
    return Separable(rows, columns.T)
