"""The elastic kernel: how alike two faces are when each region of one may move a little. All functions are pure."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import hypot

import numpy as np
from sklearn.utils import gen_batches

from facecr_core.steps.patches import CORNERS, PATCHES, Shift, normalised, patches, whitened_patches
from facecr_core.stopping import batches

REGION_SIGMA = 3.0  # cells; a region is the patches around one patch, with Gaussian weights
STIFFNESS = 0.1  # a shift by d cells scales a match by exp(−STIFFNESS · d² / reach)
REACHES = (1.0, 3.0)  # cells: the least and the most that is learnt
REACH_FACTOR = 2.5  # times the mean distance that regions move between two faces of one class
USUAL_REACH = 2.0  # where no class has two images to learn from
BATCH_PROBES = 32
BATCH_PAIRS = 8000  # so that the matches of all regions stay in the processor's cache

_nearness = np.exp(-0.5 * ((CORNERS[:, None] - CORNERS) ** 2).sum(axis=2) / REGION_SIGMA**2)
_nearness[_nearness < 1e-3] = 0
REGIONS = (_nearness / _nearness.sum(axis=1, keepdims=True)).astype(np.float32)  # (regions, patches)


def shifts_within(reach: float) -> list[Shift]:
    """The shortest first."""
    steps = range(-int(reach), int(reach) + 1)
    return sorted(((y, x) for y, x in product(steps, steps) if hypot(y, x) <= reach), key=lambda shift: hypot(*shift))


def learnt_reach(first: np.ndarray, second: np.ndarray) -> float:
    """How far regions need to move, judged by pairs of faces of one class, each given as cells."""
    if not len(first):
        return USUAL_REACH
    shifts, fixed = shifts_within(REACHES[1]), normalised(patches(second))[:, 0]
    cosines = [
        np.einsum("psnf,pnf->psn", normalised(patches(first[pairs], shifts)), fixed[:, pairs])
        for pairs in gen_batches(len(first), 4)
    ]
    best = np.tensordot(REGIONS, np.concatenate(cosines, axis=2), 1).argmax(axis=1)
    return float(np.clip(REACH_FACTOR * np.hypot(*np.transpose(shifts))[best].mean(), *REACHES))


def describe(cells: np.ndarray, whitenings: np.ndarray | None, shifts: list[Shift]) -> np.ndarray:
    """(PATCHES, shifts, n, dimensions): each patch whitened, at unit length."""
    if whitenings is None:
        return normalised(patches(cells, shifts))
    described = whitened_patches(cells, shifts, whitenings)
    described *= 1 / (np.sqrt(np.einsum("spdn,spdn->spn", described, described))[:, :, None] + np.float32(1e-12))
    return described.transpose(1, 0, 3, 2)


def as_gallery(chunks: Iterable[np.ndarray], count: int, whitenings: np.ndarray | None) -> np.ndarray:
    """(PATCHES, dimensions, count), for faces that come as several chunks of cells."""
    gallery, start = np.empty(0, np.float32), 0
    for cells in chunks:
        described = describe(cells, whitenings, [(0, 0)])[:, 0].transpose(0, 2, 1)
        if not start:
            gallery = np.empty((*described.shape[:2], count), np.float32)
        gallery[..., start : start + len(cells)] = described
        start += len(cells)
    return gallery


def matches(probes: np.ndarray, gallery: np.ndarray, reach: float) -> Iterator[np.ndarray]:
    """For each shift, (regions, n_probes, n_gallery): the mean over a region of its patches' positive cosines.

    `probes` are described in all `shifts_within(reach)`. `gallery` is (PATCHES, dimensions, n_gallery).
    """
    zeros = np.zeros((probes.shape[2], gallery.shape[2]), np.float32)  # NumPy is three times slower against a scalar
    for index, shift in enumerate(shifts_within(reach)):
        cosines = probes[:, index] @ gallery
        np.maximum(cosines, zeros, out=cosines)
        weights = REGIONS * np.float32(np.exp(-STIFFNESS * hypot(*shift) ** 2 / max(reach, 1)))
        yield (weights @ cosines.reshape(PATCHES, -1)).reshape(-1, *cosines.shape[1:])


def best_matches(probes: np.ndarray, gallery: np.ndarray, reach: float) -> np.ndarray:
    """The highest of `matches`."""
    best = np.zeros((len(REGIONS), probes.shape[2], gallery.shape[2]), np.float32)
    for part in gen_batches(gallery.shape[2], max(1, BATCH_PAIRS // probes.shape[2])):
        highest = best[..., part].copy()
        for match in matches(probes, gallery[..., part], reach):
            np.maximum(highest, match, out=highest)
        best[..., part] = highest
    return best


def trust_in(best: np.ndarray, power: float) -> np.ndarray:
    """(regions, n_probes), adding up to 1 for a probe: a region counts as far as any gallery face matches it."""
    trust = best.max(axis=2) ** power + np.float32(1e-12)
    return trust / trust.sum(axis=0)


def elastic_kernel(
    cells: np.ndarray, gallery: np.ndarray, whitenings: np.ndarray | None, reach: float, trust_power: float
) -> np.ndarray:
    """(n_probes, n_gallery), for probes given as cells. No probe affects another's row."""
    shifts, kernel = shifts_within(reach), np.empty((len(cells), gallery.shape[2]), np.float32)
    for batch in batches(len(cells), BATCH_PROBES):
        best = best_matches(describe(cells[batch], whitenings, shifts), gallery, reach)
        kernel[batch] = np.einsum("rp,rpg->pg", trust_in(best, trust_power), best)
    return kernel
