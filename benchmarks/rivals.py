"""Our steps, as a careful user of OpenCV, scikit-image and SPAMS would write them."""

from functools import cache
from math import ceil

import cv2
import numpy as np
import spams
from skimage.feature import local_binary_pattern

from facecr_core.steps.gabor import Gabor


def opencv_filter(images: np.ndarray, sigma_spatial: float, sigma_range: float) -> np.ndarray:
    return np.stack(
        [cv2.bilateralFilter(each, 2 * ceil(3 * sigma_spatial) + 1, sigma_range, sigma_spatial) for each in images]
    )


def skimage_lbp(image: np.ndarray, blocks: int = 7) -> np.ndarray:
    bins = local_binary_pattern(image, 8, 1, "nri_uniform")[1:-1, 1:-1].astype(int)
    rows, columns = (np.arange(side) * blocks // side for side in bins.shape)
    bins += 59 * (blocks * rows[:, None] + columns)
    counts = np.bincount(bins.ravel(), minlength=blocks**2 * 59).reshape(-1, 59)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True))


@cache
def gabor_kernels() -> list[list[np.ndarray]]:
    return [
        [
            cv2.getGaborKernel((2 * ceil(3 * wave) + 1,) * 2, wave, np.pi * turn / 8, wave, 1, phase, cv2.CV_32F)
            for phase in (0, np.pi / 2)
        ]
        for wave in 4 * np.sqrt(2) ** np.arange(5)
        for turn in range(8)
    ]


def opencv_gabor(image: np.ndarray) -> np.ndarray:
    centred, grid = (image - image.mean()).astype(np.float32), np.ix_(*Gabor().grid(image.shape))
    bands = np.array([np.hypot(*(cv2.filter2D(centred, -1, part)[grid] for part in pair)) for pair in gabor_kernels()])
    return (bands - bands.mean(axis=(1, 2), keepdims=True)) / bands.std(axis=(1, 2), keepdims=True)


def least_residual(
    atoms: np.ndarray, labels: np.ndarray, probes: np.ndarray, codes: np.ndarray, crc: bool = False
) -> np.ndarray:
    residuals = []
    for own in (labels == label for label in np.unique(labels)):
        residual = np.linalg.norm(probes - codes[:, own] @ atoms[own], axis=1)
        residuals.append(residual / np.linalg.norm(codes[:, own], axis=1) if crc else residual)
    return np.argmin(residuals, axis=0)


def spams_src(atoms: np.ndarray, labels: np.ndarray, probes: np.ndarray, cholesky: bool = False) -> np.ndarray:
    """In float32, SPAMS stops short and changes one decision in forty.

    Without `cholesky` it is quicker, but on FERET it misses the lasso's minimum for one probe in ten.
    """
    signals, dictionary = (np.asfortranarray(each.T, float) for each in (probes, atoms))
    codes = spams.lasso(signals, D=dictionary, lambda1=5e-4, numThreads=1, cholesky=cholesky)
    return least_residual(atoms, labels, probes, codes.toarray().T)


def crc(atoms: np.ndarray, labels: np.ndarray, probes: np.ndarray) -> np.ndarray:
    """The ridge is solved in the smaller of the two spaces."""
    rows = atoms.astype(float)
    if len(rows) > rows.shape[1]:
        projection = np.linalg.solve(rows.T @ rows + 1e-3 * np.eye(rows.shape[1]), rows.T)
    else:
        projection = np.linalg.solve(rows @ rows.T + 1e-3 * np.eye(len(rows)), rows).T
    return least_residual(atoms, labels, probes, probes @ projection.astype(np.float32), crc=True)
