"""Regional CRC: one collaborative representation per region of a face, each trusted as far as it explains the probe."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky
from scipy.linalg.blas import strsm
from scipy.sparse import csr_array

from facecr_core.classifiers.cells import CellClassifier
from facecr_core.errors import UndefinedError, require_positive
from facecr_core.images import Picture, Size
from facecr_core.steps.base import RATE, Cost, Described, Describer, Load
from facecr_core.steps.filters.separable import bicubic
from facecr_core.steps.gradients import EDGES, GRID, ORIENTATIONS, coarsen, mirror
from facecr_core.steps.parameters import parameter
from facecr_core.steps.patches import normalised
from facecr_core.stopping import checkpoint
from facecr_core.threads import blas_for

FUSION_POWER = 5  # high, so that a view which singles out a class is not drowned by the other's guesses
CLASS_SIZE_POWER = 0.75  # evidence grows with a class's number of images, but less than in proportion


class View(NamedTuple):
    """One way to cut a face into regions. All sizes are (rows, columns)."""

    grid: Size  # cells in the face
    region: Size  # cells in a region
    layout: Size  # regions, evenly spread
    weight: float = 1  # against the other views
    trust_power: float = 5
    shifts: tuple[tuple[int, int], ...] = ((0, 0),)  # in cells, at most 1
    mirrored: bool = False

    def windows(self) -> list[tuple[slice, slice]]:
        spans = (
            [slice(start, start + side) for start in np.linspace(0, cells - side, count).round().astype(int)]
            for cells, side, count in zip(self.grid, self.region, self.layout, strict=True)
        )
        return [(rows, columns) for rows, columns in product(*spans)]

    def poses(self, cells: np.ndarray) -> list[np.ndarray]:
        """The cells on this view's grid, in every shift and reflection that it tries."""
        cells = coarsen(cells, self.grid)
        if self.shifts == ((0, 0),) and not self.mirrored:
            return [cells]
        padded = np.pad(cells, ((0, 0), (1, 1), (1, 1), (0, 0)), "edge")
        height, width = self.grid
        return [
            side[:, 1 + down : 1 + down + height, 1 + across : 1 + across + width]
            for side in ([padded, mirror(padded)] if self.mirrored else [padded])
            for down, across in self.shifts
        ]


FINE_VIEWS = {
    "strips": View(grid=GRID, region=(2, 8), layout=(27, 4)),
    "squares": View(grid=GRID, region=(4, 5), layout=(13, 6)),
    "whole": View(grid=GRID, region=GRID, layout=(1, 1)),
}
COARSE = View(
    grid=(12, 8),
    region=(6, 4),
    layout=(3, 3),
    weight=0.5,
    shifts=((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)),
    mirrored=True,
)


@dataclass(eq=False)
class RegionalCRC(CellClassifier):
    """Face recognition that withstands lighting, occlusion, impulse noise and loose alignment.

    Takes stacks (n, height, width) of any size, in grey levels 0–255. In each region, the probe's orientation
    histograms y are coded over the training images' X as in CRC_RLS (Zhang, Yang & Feng, ICCV 2011):
    α = (XᵀX + λI)⁻¹Xᵀy. Class k's share is ⟨Xₖαₖ, y⟩. The shares add up to the part of y that the training faces
    explain, and a power of that sum is the region's trust. A class's evidence is its mean trusted share,
    discounted for its number of training images.

    The fine view has many thin strips in fixed places, for occlusion and light. The coarse view has a few large
    regions that may each shift and flip, for pose. See docs/regional-crc.md.

    Attributes
    ----------
    views_ : the views in use.
    cells_ : for each view, (n_train, *grid, orientations).
    factors_ : for each view and region, a triangle whose side is at most 1.25 times the region's features.
    membership_ : sparse (n_classes, n_train), 1 where a training image belongs to a class.
    filter_ : the fitted `ImpulseFilter`.
    """

    lam: float = parameter(0.2, "Strength of the penalty on each region's code.", (0.2, 0.05, 1.0))
    denoise: bool = parameter(True, "Clean a probe that has impulse noise.")
    fine: str = parameter("strips", "The shape of the fixed regions.", tuple(FINE_VIEWS), words=(*FINE_VIEWS, "off"))
    coarse: bool = parameter(True, "Also use a few large regions that may move.")
    shifts: bool = parameter(True, "The large regions try five shifts.")
    mirror: bool = parameter(True, "The large regions try the mirror image.")
    trust: bool = parameter(True, "A region counts as far as the training faces explain it.")

    def views(self) -> list[View]:
        views = [] if self.fine == "off" else [FINE_VIEWS[self.fine]]
        if self.coarse:
            views.append(COARSE._replace(shifts=COARSE.shifts if self.shifts else ((0, 0),), mirrored=self.mirror))
        if not views:
            raise UndefinedError("Regional CRC needs its fine view, its coarse view or both.")
        return views if self.trust else [view._replace(trust_power=0) for view in views]

    def describer(self) -> Describer:
        return EDGES

    def cost(self, load: Load) -> Cost:
        side = min(load.train, prod(GRID) * ORIENTATIONS) if self.fine == "whole" else 0
        memory = 60e6 + 50e3 * load.train + 12 * side**2 + 54e3 * side
        return Cost(memory, load.samples * 7e-4 + (4.5e4 * load.train * load.test + side**3) / RATE)

    def pictures(self, before: np.ndarray, after: np.ndarray, size: Size | None) -> list[Picture]:
        return [
            Picture("any impulse noise removed", self.restore(before[None])[0]),
            Picture("ignored regions in red", before, self.trust_map(before)),
        ]

    def _fit(self, cells_of: Described, order: np.ndarray) -> None:
        require_positive(lam=self.lam)
        self.membership_ = csr_array((np.ones(len(order), np.float32), order, self.bounds_))
        cells = cells_of(np.arange(len(order)))
        self.views_ = self.views()
        self.cells_ = [coarsen(cells, view.grid) for view in self.views_]
        self.factors_ = [
            [_ridge_factor(_patches(gallery, window), self.lam) for window in view.windows()]
            for view, gallery in zip(self.views_, self.cells_, strict=True)
        ]

    def trust_map(self, image: ArrayLike) -> np.ndarray:
        """For one image (height, width), the fine regions' trust at each pixel, as a share of the highest."""
        cells, view = self._cells_of_one(image), self.views_[0]
        total, cover = np.zeros(view.grid), np.zeros(view.grid)
        regions = self._regions(0, cells)
        for window, (_, trust) in zip(view.windows(), regions, strict=True):
            total[window] += trust.max()
            cover[window] += 1
        total /= cover
        return bicubic(view.grid, np.shape(image))(total / total.max(initial=1e-300)).clip(0, 1)

    def _score(self, cells: np.ndarray) -> np.ndarray:
        fused = np.zeros((len(self.classes_), len(cells)))
        for index, view in enumerate(self.views_):
            evidence = np.zeros_like(fused)
            for shares, trust in self._regions(index, cells):
                evidence += np.maximum((shares * trust).max(axis=0), 0)
            fused += (view.weight * evidence / len(self.factors_[index])) ** FUSION_POWER
        return fused.T ** (1 / FUSION_POWER) / np.diff(self.bounds_) ** CLASS_SIZE_POWER

    def _regions(self, index: int, cells: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each region of a view: shares (n_poses, n_classes, n_images) and trust (n_poses, 1, n_images)."""
        view = self.views_[index]
        poses = view.poses(cells)
        for window, factor in zip(view.windows(), self.factors_[index], strict=True):
            checkpoint()
            atoms = _patches(self.cells_[index], window)
            shares = np.stack([self.membership_ @ _shares(atoms, factor, _patches(pose, window)) for pose in poses])
            # In float64, because with a large λ these powers are too small for float32.
            yield shares, shares.sum(axis=1, keepdims=True).astype(np.float64).clip(0, 1) ** view.trust_power


def _patches(cells: np.ndarray, window: tuple[slice, slice]) -> np.ndarray:
    return normalised(cells[:, window[0], window[1]].copy().reshape(len(cells), -1))


def _ridge_factor(atoms: np.ndarray, lam: float) -> np.ndarray:
    """L with LLᵀ = G + λI, for the cheaper of the atoms' two Gram matrices G: theirs saves `_shares` one product."""
    checkpoint()
    gram = atoms @ atoms.T if len(atoms) <= 1.25 * atoms.shape[1] else atoms.T @ atoms
    # A λ below the rounding error of G would leave the sum singular wherever two images are alike.
    gram.flat[:: len(gram) + 1] += max(lam, 1e-6 * len(atoms))
    with blas_for():
        return cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)


def _solved(factor: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """rows (LLᵀ)⁻¹. It is small work, and SciPy's threads would wait in the way of NumPy's."""
    with blas_for():
        return strsm(1, factor, strsm(1, factor, rows, side=1, lower=1, trans_a=1), side=1, lower=1, overwrite_b=1)


def _shares(atoms: np.ndarray, factor: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """(n_atoms, n_probes): αᵢ⟨xᵢ, y⟩ for the ridge code α of each probe y. A probe's shares add up to ⟨Xα, y⟩."""
    cosines = atoms @ probes.T
    codes = _solved(factor, cosines.T).T if len(factor) == len(atoms) else atoms @ _solved(factor, probes).T
    codes *= cosines
    return codes
