"""A face's cells cut into patches, and a whitening of each patch that is learnt from training faces."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import eigh

from facecr_core.steps.gradients import GRID, mirror

PATCH = (4, 4)  # cells
LAYOUT = (GRID[0] // PATCH[0], GRID[1] // PATCH[1])
PATCHES = LAYOUT[0] * LAYOUT[1]
CORNERS = np.indices(LAYOUT).reshape(2, -1).T * PATCH

DIMENSIONS = 64
WITHIN_SHARE = 0.5  # of the covariance that is whitened; the rest is that of all faces
FLOOR = 0.5  # added to each variance, in units of the mean variance

Shift = tuple[int, int]  # cells down and across


def patches(cells: np.ndarray, shifts: Sequence[Shift] = ((0, 0),)) -> np.ndarray:
    """Cells (n, *GRID, channels) as (PATCHES, shifts, n, features), each patch read that far from its place."""
    margin = np.abs(shifts).max()
    padded = np.pad(cells, ((0, 0), (margin, margin), (margin, margin), (0, 0)), "edge")
    windows = sliding_window_view(padded, PATCH, (1, 2)).transpose(1, 2, 0, 4, 5, 3)
    corners = CORNERS[:, None] + shifts + margin
    return windows[corners[..., 0], corners[..., 1]].reshape(PATCHES, len(shifts), len(cells), -1)


def whitened_patches(cells: np.ndarray, shifts: Sequence[Shift], whitenings: np.ndarray) -> np.ndarray:
    """`patches` times their `whitenings`, as (shifts, PATCHES, dimensions, n), without a copy of each in each shift.

    With the cells of a row of patches stored column by column, a patch lies in one piece wherever it starts.
    """
    margin = np.abs(shifts).max()
    padded = np.pad(np.moveaxis(cells, 0, -1), ((margin, margin), (margin, margin), (0, 0), (0, 0)), "edge")
    dimensions = whitenings.shape[-1]
    by_columns = whitenings.reshape(*LAYOUT, *PATCH, -1, dimensions).swapaxes(2, 3).reshape(*LAYOUT, -1, dimensions)
    whitened = np.empty((len(shifts), *LAYOUT, dimensions, len(cells)), np.float32)
    for down in {shift[0] for shift in shifts}:
        rows = padded[margin + down : margin + down + GRID[0]]
        strips = rows.reshape(LAYOUT[0], PATCH[0], *rows.shape[1:]).swapaxes(1, 2).copy()
        for output, shift in zip(whitened, shifts, strict=True):
            if shift[0] == down:
                moved = strips[:, margin + shift[1] : margin + shift[1] + GRID[1]]
                np.matmul(by_columns.mT, moved.reshape(*LAYOUT, -1, len(cells)), out=output)
    return whitened.reshape(len(shifts), PATCHES, dimensions, -1)


def normalised(vectors: np.ndarray) -> np.ndarray:
    """Scale to length 1 along the last axis, in place. A zero vector stays zero."""
    vectors /= np.sqrt(np.einsum("...i,...i->...", vectors, vectors))[..., None] + np.float32(1e-12)
    return vectors


def learnt_whitenings(cells: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(PATCHES, features, DIMENSIONS), from training faces and their mirror images."""
    sides, whitenings = (cells, mirror(cells)), []
    for y, x in CORNERS:
        samples = np.stack([side[:, y : y + PATCH[0], x : x + PATCH[1]] for side in sides])
        whitenings.append(_whitening(normalised(samples.reshape(len(sides), len(cells), -1)), classes))
    return np.stack(whitenings)


def _whitening(samples: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(features, DIMENSIONS) for one patch, from its `samples` (sides, n, features) and their n `classes`.

    It keeps the leading directions, and shrinks most those in which all faces agree or one person's images differ.
    """
    rows = samples.reshape(-1, samples.shape[-1])
    variances, axes = eigh(rows.T @ rows / len(rows), driver="evd", check_finite=False)
    variances, axes = variances[-DIMENSIONS:], axes[:, -DIMENSIONS:].copy()
    members = (classes == np.unique(classes)[:, None]).astype(np.float32)
    sums = members @ (samples.mean(axis=0) @ axes)
    between = sums.T @ (sums / members.sum(axis=1, keepdims=True)) / len(classes)
    variances, turn = np.linalg.eigh(np.diag(variances) - WITHIN_SHARE * between)
    return axes @ turn / np.sqrt(variances + FLOOR / rows.shape[1])
