"""The Gaussian bilateral filter on stacks of images: the exact sum, and a shiftable constant-time form.

Tomasi & Manduchi, "Bilateral filtering for gray and color images", ICCV 1998.
Ghosh & Chaudhury, "On fast bilateral filtering using Fourier kernels", IEEE SPL 2016: the least-squares cosines.
Khaji et al. use an earlier shiftable form with raised cosines (Chaudhury, IEEE TIP 2013).
"""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from facecr_core.errors import FaceCRError, require_positive, unknown
from facecr_core.images import as_stack
from facecr_core.steps.filters.separable import Band, bands, gaussian_taps, reflected_weights
from facecr_core.threads import blas_for

Algorithm = Literal["auto", "exact", "shiftable"]

SPAN = 255  # the grey-level differences on which the cosines are fitted
MAX_SIGMA_SPATIAL = 32
MAX_TERMS = 96
CHUNK_PIXELS = 80_000  # enough for long products, while the dozen work arrays stay in the processor's cache
TERM_COST = 3.5  # one cosine term takes as long as this many pairs of taps of the exact sum


@blas_for()
def bilateral_filter(
    images: ArrayLike, sigma_spatial: float = 3, sigma_range: float = 30, algorithm: Algorithm = "auto"
) -> np.ndarray:
    """Smooth each image while keeping its edges.

    Parameters
    ----------
    images : (n, height, width), grey levels on a scale of 0–255.
    sigma_spatial : in pixels. The window is a square of radius ceil(3 σs); borders are as numpy.pad "reflect".
    sigma_range : in grey levels.
    algorithm : "exact" sums over the window. "shiftable" is within one grey level of that, at a cost that
        hardly grows with the window. "auto" takes the faster. Where cosines cannot keep that promise (a tiny
        σr, or an image that spans more than 255 levels), the exact sum is used.

    Returns
    -------
    (n, height, width) float32. No image affects another.
    """
    stack = as_stack(images)
    require_positive(sigma_spatial=sigma_spatial, sigma_range=sigma_range)
    if sigma_spatial > MAX_SIGMA_SPATIAL:
        raise FaceCRError(f"sigma_spatial is {sigma_spatial} pixels; the limit is {MAX_SIGMA_SPATIAL}.")
    if algorithm not in ("auto", "exact", "shiftable"):
        raise FaceCRError(unknown("algorithm", algorithm, ("auto", "exact", "shiftable")))

    series = None if algorithm == "exact" else _fit_series(float(sigma_spatial), float(sigma_range))
    if series and algorithm == "auto" and TERM_COST * len(series.sines) > len(gaussian_taps(sigma_spatial)) ** 2 // 2:
        series = None
    filtered = np.empty(stack.shape, np.float32)
    step = max(1, CHUNK_PIXELS // stack[0].size)
    for start in range(0, len(stack), step):
        chunk, out = stack[start : start + step].astype(np.float32), filtered[start : start + step]
        direct = np.ptp(chunk, axis=(1, 2)) > SPAN if series else np.ones(len(chunk), bool)
        if series:
            out[:] = _shiftable(chunk, sigma_spatial, series)
        if direct.any():
            out[direct] = _exact(chunk[direct], sigma_spatial, sigma_range)
    return filtered


def _exact(images: np.ndarray, sigma_spatial: float, sigma_range: float) -> np.ndarray:
    radius = len(gaussian_taps(sigma_spatial)) // 2
    padded = np.pad(images, ((0, 0), (radius, radius), (radius, radius)), "reflect")
    # Flat, so that a neighbour is a contiguous shifted view. Only padding ever pairs across a row's end.
    flat = padded.reshape(-1)
    shift, total = np.zeros_like(flat), np.ones_like(flat)
    sharpness = np.float32(-0.5 / max(sigma_range, 1e-12) ** 2)
    for down in range(radius + 1):
        for right in range(-radius if down else 1, radius + 1):  # half the window: a pair shares its weight
            offset = down * padded.shape[2] + right
            difference = flat[offset:] - flat[:-offset]
            weight = np.square(difference)
            weight *= sharpness
            weight -= (down**2 + right**2) / (2 * sigma_spatial**2)
            np.exp(np.maximum(weight, -60, out=weight), out=weight)  # the floor avoids slow subnormal numbers
            total[offset:] += weight
            total[:-offset] += weight
            weight *= difference
            shift[offset:] -= weight
            shift[:-offset] += weight
    return (flat + shift / total).reshape(padded.shape)[:, radius:-radius, radius:-radius]


class _Series(NamedTuple):
    """g(t) ≈ constant + Σ cosines[k] cos((k+1) ω t) and t g(t) ≈ Σ sines[k] sin((k+1) ω t)."""

    frequency: float
    constant: float
    cosines: list[float]
    sines: list[float]


@lru_cache(maxsize=256)
def _fit_series(sigma_spatial: float, sigma_range: float) -> _Series | None:
    """The shortest least-squares series that keeps the filter within one grey level, if there is one."""
    t = np.linspace(0, SPAN, 2 * SPAN + 1)
    kernel = np.exp(-0.5 * (t / sigma_range) ** 2)
    # The worst case is a pixel unlike all its neighbours: its own tap is the whole denominator.
    allowed = 0.9 * gaussian_taps(sigma_spatial).max() ** 2
    for terms in range(max(1, int(0.4 * SPAN / sigma_range)), MAX_TERMS + 1):
        for margin in (3.0, 3.5, 4.0, 4.5, 5.5):  # the next period's peak lies this many σr past the span
            frequency = 2 * np.pi / (SPAN + margin * sigma_range)
            phases = np.outer(t, frequency * np.arange(terms + 1))
            cosines, cosine_error = _fit(np.cos(phases), kernel)
            sines, sine_error = _fit(np.sin(phases[:, 1:]), t * kernel)
            if sine_error + 0.75 * min(sigma_range, SPAN / 3) * cosine_error < allowed:
                return _Series(frequency, cosines[0], cosines[1:], sines)
    return None


def _fit(basis: np.ndarray, target: np.ndarray) -> tuple[list[float], float]:
    weights = np.linalg.solve(basis.T @ basis + 1e-9 * np.eye(basis.shape[1]), basis.T @ target)
    rounding = 2e-7 * np.abs(weights).sum()
    return weights.tolist(), np.abs(basis @ weights - target).max() + rounding


@lru_cache(maxsize=32)
def _blur_bands(length: int, sigma: float) -> list[Band]:
    """The 1-D blur with reflected borders."""
    return bands(reflected_weights(length, gaussian_taps(sigma)).astype(np.float32))


def _shiftable(images: np.ndarray, sigma_spatial: float, series: _Series) -> np.ndarray:
    """cos(a − b) and sin(a − b) split into products, which turns the filter into plain blurs of cos and sin."""
    count, height, width = images.shape
    grey = np.ascontiguousarray(images.transpose(1, 0, 2))  # with height first, each blur is a few large products
    phase = (grey - images.min(axis=(1, 2))[:, None]) * series.frequency
    wave, previous, half, blurred = np.empty((4, 2, *grey.shape), np.float32)
    twice_cosine = 2 * np.cos(phase, out=wave[0])
    np.sin(phase, out=wave[1])
    previous[0], previous[1] = 1, 0
    total, shift = np.full_like(grey, series.constant), np.zeros_like(grey)
    by_rows, by_columns = (2, height, count * width), (-1, width)
    for term, (cosine, sine) in enumerate(zip(series.cosines, series.sines, strict=True)):
        if term:  # Chebyshev's recurrence gives the next harmonic without another sine or cosine.
            np.subtract(np.multiply(wave, twice_cosine, out=half), previous, out=previous)
            wave, previous = previous, wave
        for outputs, inputs, block, _ in _blur_bands(height, sigma_spatial):
            np.matmul(block, wave.reshape(by_rows)[:, inputs], out=half.reshape(by_rows)[:, outputs])
        for outputs, inputs, _, transposed in _blur_bands(width, sigma_spatial):
            np.matmul(half.reshape(by_columns)[:, inputs], transposed, out=blurred.reshape(by_columns)[:, outputs])
        first, second = np.multiply(wave, blurred, out=half)
        first += second
        first *= cosine
        total += first
        np.multiply(wave[0], blurred[1], out=first)
        first -= np.multiply(wave[1], blurred[0], out=second)
        first *= sine
        shift += first
    shift /= total
    shift += grey
    return shift.transpose(1, 0, 2)
