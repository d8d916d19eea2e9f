"""Histograms of edges and lines on a grid of cells, made to ignore lighting."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from facecr_core.images import Picture, Size, as_stack, stretched
from facecr_core.steps.base import Cost, Describer, FeatureStep, Form, Load, Sample
from facecr_core.steps.filters.separable import Separable, bicubic, gaussian, gaussian_weights
from facecr_core.stopping import batches

GRID = (28, 20)
CELL_PIXELS = (3, 5)  # the least and the most pixels along a cell's side
ORIENTATIONS = 12
DARK_LEVEL = 2  # grey levels added before the logarithm, so that it does not blow up sensor noise in shadows
GRADIENT_SIGMA = 0.5  # pixels
CONTRAST_SIGMA = 2.0  # pixels
CONTRAST_FLOOR = 0.01
ROUNDING = 1e-5  # a smaller gradient is float32 error on a flat area
CELL_SIGMA = 0.45  # cells
BATCH_PIXELS = 45_000  # so that the votes fit the processor's cache

LINE_DIRECTIONS = 4
LINE_SIGMA = 0.25  # cells
LINE_FLOOR = 0.003
LINE_WEIGHT = 0.5  # against edges
CHANNELS = ORIENTATIONS + 2 * LINE_DIRECTIONS

# The odd powers of a minimax polynomial for arctan from −1 to 1. It errs by 4e-8.
_ARCTAN = 0.999999336, -0.333298608, 0.199465654, -0.139086281, 0.096421935, -0.055912274, 0.02186292, -0.004054557

_MIRRORED_EDGES = (ORIENTATIONS // 2 - np.arange(ORIENTATIONS)) % ORIENTATIONS
_MIRRORED_LINES = -np.arange(LINE_DIRECTIONS) % LINE_DIRECTIONS
_MIRRORED = np.r_[_MIRRORED_EDGES, ORIENTATIONS + _MIRRORED_LINES, ORIENTATIONS + LINE_DIRECTIONS + _MIRRORED_LINES]


@dataclass(eq=False)
class GradientCells(FeatureStep):
    """Regional CRC's features, for the whole face: see `orientation_cells`."""

    takes = Form.GREY

    def transform(self, X: ArrayLike) -> np.ndarray:
        images = as_stack(X)
        return orientation_cells(images).reshape(len(images), -1)

    def output(self, load: Load) -> Sample:
        return (prod(GRID) * ORIENTATIONS,)

    def cost(self, load: Load) -> Cost:
        return Cost(super().cost(load).bytes, load.samples * 4e-4)

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        angles = 2 * np.pi * np.arange(ORIENTATIONS) / ORIENTATIONS
        return [Picture("edges in each cell", strokes(np.maximum(after, 0).reshape(*GRID, -1), angles))]


def working_size(size: Size) -> Size:
    """The size at which gradients are taken: larger where images of this `size` have the pixels for it."""
    side = int(np.clip(np.sqrt(np.prod(size) / np.prod(GRID)), *CELL_PIXELS))
    return side * GRID[0], side * GRID[1]


def orientation_cells(images: np.ndarray) -> np.ndarray:
    """Describe a stack (n, height, width) in grey levels 0–255 as float32 (n, *GRID, ORIENTATIONS).

    Light multiplies a face, so gradients are taken of the logarithm and divided by their local mean size. Each
    votes for its two nearest signed orientations. A cell holds the square roots of its votes, less their mean.
    """
    return _cells(images, {_edge_votes: ORIENTATIONS})


def edge_and_line_cells(images: np.ndarray) -> np.ndarray:
    """`orientation_cells`, each followed by its dark and its bright lines: float32 (n, *GRID, CHANNELS).

    A line is a second derivative of the logarithm, in one of four directions. It is scaled and pooled as edges are.
    """
    return _cells(images, {_edge_votes: ORIENTATIONS, _line_votes: 2 * LINE_DIRECTIONS})


EDGES = Describer(orientation_cells, (*GRID, ORIENTATIONS))
EDGES_AND_LINES = Describer(edge_and_line_cells, (*GRID, CHANNELS))


def _cells(images: np.ndarray, voters: dict[Callable[[np.ndarray], np.ndarray], int]) -> np.ndarray:
    """Each voter turns the logarithms of some images into that many maps of votes."""
    size = working_size(images.shape[1:])
    shrink, pool = bicubic(images.shape[1:], size), gaussian(size, GRID, CELL_SIGMA)
    cells = np.empty((len(images), *GRID, sum(voters.values())), np.float32)
    for batch in batches(len(images), BATCH_PIXELS // (size[0] * size[1])):
        logarithm = np.log(np.maximum(shrink(images[batch].astype(np.float32)), 0) + DARK_LEVEL)
        roots = [np.sqrt(pool(voter(logarithm))) for voter in voters]
        cells[batch] = np.moveaxis(np.concatenate([each - each.mean(axis=0) for each in roots]), 0, -1)
    return cells


@lru_cache(maxsize=16)
def _slope(side: int) -> np.ndarray:
    return np.gradient(np.eye(side, dtype=np.float32))[0]


@lru_cache(maxsize=16)
def _gradient_filters(size: Size) -> tuple[Separable, Separable]:
    rows, columns = (gaussian_weights(side, side, GRADIENT_SIGMA) for side in size)
    return Separable(_slope(size[0]), columns.T), Separable(rows, _slope(size[1]).T)


@lru_cache(maxsize=16)
def _curvature_filters(size: Size) -> list[Separable]:
    """The second derivatives across, mixed and down."""
    rows, columns = (
        [
            np.linalg.matrix_power(_slope(side), order) @ gaussian_weights(side, side, LINE_SIGMA * size[0] / GRID[0])
            for order in range(3)
        ]
        for side in size
    )
    return [Separable(down, across.T) for down, across in zip(rows, columns[::-1], strict=True)]


def _local_mean(values: np.ndarray) -> np.ndarray:
    return gaussian(values.shape[1:], values.shape[1:], CONTRAST_SIGMA)(values)


def _edge_votes(logarithm: np.ndarray) -> np.ndarray:
    dy, dx = (derive(logarithm) for derive in _gradient_filters(logarithm.shape[1:]))
    strength = np.maximum(np.sqrt(dx * dx + dy * dy) - ROUNDING, 0)
    strength /= _local_mean(strength) + CONTRAST_FLOOR
    return _votes(angle(dy, dx), strength)


def angle(dy: np.ndarray, dx: np.ndarray) -> np.ndarray:
    """`np.arctan2` to float32's precision, which NumPy computes one number at a time on most processors."""
    rise, run = np.abs(dy), np.abs(dx)
    slope = rise - run  # the tangent of the angle from the diagonal
    rise += run
    slope /= np.maximum(rise, np.float32(1e-30), out=rise)
    square = np.square(slope, out=run)
    series = np.multiply(square, _ARCTAN[-1], out=rise)
    for coefficient in _ARCTAN[-2:0:-1]:
        series += coefficient
        series *= square
    series += _ARCTAN[0]
    series *= slope
    from_upright = np.copysign(np.pi / 4 - series, dx, out=series)
    return np.copysign(np.pi / 2 - from_upright, dy, out=series)


def _line_votes(logarithm: np.ndarray) -> np.ndarray:
    xx, xy, yy = (derive(logarithm) for derive in _curvature_filters(logarithm.shape[1:]))
    level = (xx + yy) / 2
    votes = np.empty((2, LINE_DIRECTIONS, *logarithm.shape), np.float32)
    np.stack([xx, level + xy, yy, level - xy], out=votes[0])
    np.negative(votes[0], out=votes[1])
    votes = votes.reshape(-1, *logarithm.shape)
    votes -= ROUNDING
    np.maximum(votes, 0, out=votes)
    votes *= LINE_WEIGHT / (_local_mean(votes.sum(axis=0)) / LINE_DIRECTIONS + LINE_FLOOR)
    return votes


def _votes(angles: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """(ORIENTATIONS, *angles.shape): each strength, split linearly between the two orientations around its angle."""
    position = angles.ravel() * np.float32(ORIENTATIONS / (2 * np.pi))
    below = np.floor(position)
    upper_share = (position - below) * strength.ravel()
    # A negative angle gives a negative index, which wraps round just as angles do.
    index = below.astype(np.intp) * angles.size + np.arange(angles.size)
    votes = np.zeros(ORIENTATIONS * angles.size, np.float32)
    votes[index] = strength.ravel() - upper_share
    votes[index + angles.size] = upper_share
    return votes.reshape(ORIENTATIONS, *angles.shape)


def coarsen(cells: np.ndarray, grid: Size) -> np.ndarray:
    """Pool cells onto a `grid` of fewer, larger ones."""
    if cells.shape[1:3] == grid:
        return cells
    pool = gaussian(cells.shape[1:3], grid, CELL_SIGMA)
    lowered = pool.left @ cells.reshape(*cells.shape[:2], -1)
    return pool.right.T @ lowered.reshape(len(cells), grid[0], *cells.shape[2:])


def mirror(cells: np.ndarray) -> np.ndarray:
    """The cells of the same images flipped left to right."""
    return cells[:, :, ::-1].take(_MIRRORED[: cells.shape[3]], axis=3)


def strokes(cells: np.ndarray, angles: np.ndarray, side: int = 13) -> np.ndarray:
    """Cells (rows, columns, orientations) as a picture, with a stroke along the edge that each gradient crosses."""
    down, across = np.indices((side, side)) - side // 2
    distances = np.abs(np.multiply.outer(np.sin(angles), down) + np.multiply.outer(np.cos(angles), across))
    glyphs = np.maximum(1 - distances, 0) * (np.hypot(down, across) < side / 2)
    drawn = (cells[..., None, None] * glyphs).max(axis=2).transpose(0, 2, 1, 3)
    return stretched(drawn.reshape(len(cells) * side, -1) ** 0.7)
