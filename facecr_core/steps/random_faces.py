"""Random projection."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import TransformerMixin
from sklearn.utils import Tags, gen_batches

from facecr_core.draws import Purpose, bits, uniform
from facecr_core.steps.base import RATE, Cost, Load, Sample, Step
from facecr_core.steps.parameters import DIMS_GRID, MOST_DIMS, parameter

BATCH_VALUES = 4_000_000


@dataclass(eq=False)
class RandomProjection(TransformerMixin, Step):
    """Random faces (Wright, Yang, Ganesh, Sastry & Ma, PAMI 2009): Gaussian directions of unit length.

    Direction i depends only on the seed, i and the number of features, so fewer dimensions are a part of more.
    """

    alone = True
    projects = True

    dims: int = parameter(300, "Directions drawn.", DIMS_GRID, 1, MOST_DIMS)
    seed: int = parameter(0, "Chooses the directions.", (0, 1, 2), 0, 2**32 - 1)

    def directions(self, width: int) -> np.ndarray:
        """(dims, width)."""
        directions = np.empty((self.dims, width), np.float32)
        for index, direction in enumerate(directions):
            draws = ndtri(uniform(bits(width, Purpose.PROJECTION, self.seed, index)))
            direction[:] = draws / np.linalg.norm(draws)
        return directions

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        rows = np.asarray(X)
        directions = self.directions(rows.shape[1]).T
        batches = gen_batches(len(rows), max(1, BATCH_VALUES // rows.shape[1]))
        return np.concatenate([rows[batch].astype(np.float32) @ directions for batch in batches])

    def output(self, load: Load) -> Sample:
        return (self.dims,)

    def cost(self, load: Load) -> Cost:
        memory = 4.0 * (self.dims * (load.width + 2 * load.samples) + BATCH_VALUES)
        return Cost(memory, self.dims * load.width * (3e-8 + load.samples / RATE))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
