"""Finding and removing impulse noise: pixels whose value has been replaced by a random one."""

from typing import Self

import numpy as np

from facecr_core.images import Size
from facecr_core.steps.eigen import leading_eigenpairs
from facecr_core.steps.filters.separable import bicubic, gaussian
from facecr_core.stopping import batches

LEAST_NOISE = 15.0  # grey levels; below it, cleaning costs more detail than the noise does
NOISE_RATIO = 2.5
BATCH_PIXELS = 100_000

BASIS_SIZE = (84, 60)
SAMPLE_IMAGES = 200
BASIS_RANK = 60

BLOCK = 3  # pixels; the local mode and variance change slowly, so they are kept once per block
MODE_STEP = 8  # grey levels
MODE_RANGE = 12.0  # grey levels
MODE_SIGMA = 5.0  # pixels, as are the next three
SPREAD_SIGMA = 5.0
DETAIL_SIGMA = 1.5
FINAL_SIGMA = 0.7
BASIS_WEIGHT = 0.2  # the say of the basis in a pixel's estimate, where wholly intact neighbours have 1
ROUNDS = 8


def noise_level(images: np.ndarray) -> np.ndarray:
    """Each image's noise as a standard deviation in grey levels (Immerkær's mask, which cancels most edges)."""
    levels = np.zeros(len(images), np.float32)
    if min(images.shape[1:]) >= 3:
        for batch in batches(len(images), BATCH_PIXELS // images[0].size):
            response = np.diff(np.diff(images[batch].astype(np.float32), 2, axis=1), 2, axis=2)
            levels[batch] = np.sqrt(np.einsum("nij,nij->n", response, response) / response[0].size) / 6
    return levels


class ImpulseFilter:
    """Cleans the images that are much noisier than the training faces, each on its own.

    Attributes
    ----------
    limit_ : the `noise_level` above which an image is cleaned.
    sample_ : some of the training images, from which a basis of faces is learnt if an image needs cleaning.
    """

    def fit(self, images: np.ndarray) -> Self:
        self.sample_ = images[np.linspace(0, len(images) - 1, min(len(images), SAMPLE_IMAGES)).astype(int)]
        # In a thumbnail the face itself changes from pixel to pixel, which must not pass for noise.
        self.limit_ = max(LEAST_NOISE, NOISE_RATIO * float(np.median(noise_level(self.sample_))))
        return self

    def _basis(self) -> np.ndarray:
        """(at most BASIS_RANK, pixels of BASIS_SIZE), orthonormal rows that span the training faces best."""
        shrink = bicubic(self.sample_.shape[1:], BASIS_SIZE)
        faces = np.stack([shrink(image.astype(np.float32)).ravel() for image in self.sample_])
        values, vectors = leading_eigenpairs(faces @ faces.T, BASIS_RANK)
        return (vectors / np.sqrt(values)).T @ faces

    def noisy(self, images: np.ndarray) -> np.ndarray:
        return noise_level(images) > self.limit_

    def transform(self, images: np.ndarray) -> np.ndarray:
        """A copy of the stack, of the same dtype, in which only the noisy images differ."""
        cleaned, noisy = images.copy(), np.flatnonzero(self.noisy(images))
        if not len(noisy):
            return cleaned
        basis = self._basis()
        for batch in batches(len(noisy), BATCH_PIXELS // images[0].size):
            rows = noisy[batch]
            cleaned[rows] = np.rint(_clean(images[rows].astype(np.float32), basis)).clip(0, 255)
        return cleaned


def _clean(images: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """Expectation–maximisation: a pixel is either the face plus a small Gaussian error, or uniform in 0–255.

    The face is a combination of `basis`, plus whatever detail the intact pixels nearby agree on.
    """
    size = images.shape[1:]
    blocks = (-(-size[0] // BLOCK), -(-size[1] // BLOCK))
    spread, to_pixels = gaussian(size, blocks, SPREAD_SIGMA / BLOCK), gaussian(blocks, size, BLOCK / 2)
    detail, final = (gaussian(size, size, sigma) for sigma in (DETAIL_SIGMA, FINAL_SIGMA))
    own_weight = np.outer(detail.left.diagonal(), detail.right.diagonal())
    enlarge = bicubic(BASIS_SIZE, size)

    def towards(target: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """One steepest-descent step of the weighted least-squares fit of `basis` to `target`."""
        pull = weights * target
        codes = enlarge.transposed(pull).reshape(len(pull), -1) @ basis.T
        step = enlarge((codes @ basis).reshape(-1, *BASIS_SIZE))
        return step * (_dot(pull, step) / (_dot(weights * step, step) + 1e-8))

    estimate = _local_mode(images, blocks)
    face = towards(estimate, np.ones_like(images))
    share, variance = np.full_like(images[:, :1, :1], 0.5), np.full((len(images), *blocks), 20.0**2, np.float32)
    for _ in range(ROUNDS):
        errors = (images - estimate) ** 2
        # The odds that a pixel is an impulse. Capped, because subnormal weights slow a matrix product down.
        odds = np.exp(np.minimum(errors * to_pixels(0.5 / variance), 30))
        odds *= to_pixels(np.sqrt(2 * np.pi * variance) * (1 - share) / (256 * share))
        intact = 1 / (1 + odds)
        density = spread(intact)
        share = density.mean(axis=(1, 2), keepdims=True).clip(0.05, 0.95)
        # Shrunk a little, or the Gaussian widens round by round until it takes in the impulses too.
        variance = 0.9 * spread(intact * errors) / (density + 1e-4) + 4
        face += towards(images - face, intact)
        rest = intact * (images - face)
        # A pixel is left out of its own estimate, or an impulse would vouch for itself.
        estimate = face + (detail(rest) - own_weight * rest) / (detail(intact) - own_weight * intact + BASIS_WEIGHT)
    return estimate + final(intact * (images - estimate)) / (final(intact) + 0.05)


def _local_mode(images: np.ndarray, blocks: Size) -> np.ndarray:
    """The commonest grey level around each pixel. Unlike the median, it survives when most pixels are noise."""
    levels = np.arange(0, 256, MODE_STEP, dtype=np.float32) + (MODE_STEP - 1) / 2
    rows, columns = (np.arange(side) * count // side for side, count in zip(images.shape[1:], blocks, strict=True))
    shape = (len(levels), len(images), *blocks)
    block = np.ravel_multi_index(np.ix_(np.arange(len(images)), rows, columns), shape[1:])
    bins = (images.clip(0, 255) / MODE_STEP).astype(np.intp) * np.prod(shape[1:]) + block
    counts = np.bincount(bins.ravel(), minlength=np.prod(shape)).astype(np.float32).reshape(len(levels), -1)
    alike = np.exp(-0.5 * np.minimum(((levels[:, None] - levels) / MODE_RANGE) ** 2, 60))
    support = gaussian(blocks, blocks, MODE_SIGMA / BLOCK)((alike @ counts).reshape(shape))
    return levels[support.argmax(axis=0)].ravel()[block]


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("nij,nij->n", first, second)[:, None, None]
