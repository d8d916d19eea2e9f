"""The preprocessing and feature steps, each against scikit-image or its formula."""

from itertools import product

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import correlate2d
from scipy.stats import rankdata
from skimage import exposure, feature

from facecr_core import bilateral_filter
from facecr_core.errors import UndefinedError
from facecr_core.images import resize
from facecr_core.steps.base import Form, Load
from facecr_core.steps.gabor import Gabor
from facecr_core.steps.hog import HOG
from facecr_core.steps.lbp import LBP
from facecr_core.steps.preprocessing import Bilateral, Equalize, Gamma, Resize, TanTriggs
from facecr_core.steps.registry import STEPS

IMAGE_STEPS = [name for name, kind in STEPS.items() if kind.alone and kind.takes is not Form.VECTORS and name != "onnx"]


@pytest.fixture(scope="module")
def faces(orl):
    return resize(orl.images[::80], (45, 37))


def test_equalisation_is_scikit_images(faces):
    np.testing.assert_allclose(Equalize().transform(faces), [255 * exposure.equalize_hist(f) for f in faces], atol=1e-3)


def test_equalisation_ranks_any_values(faces):
    signed = (faces // 3 - 40.5) / 7
    expected = [255 * rankdata(face, "max").reshape(face.shape) / face.size for face in signed]
    np.testing.assert_allclose(Equalize().transform(signed), expected, atol=1e-3)


def test_gamma_is_scikit_images(faces):
    np.testing.assert_allclose(Gamma(0.3).transform(faces), 255 * exposure.adjust_gamma(faces / 255, 0.3), atol=1e-3)


@pytest.mark.parametrize(("power", "inner", "outer", "alpha", "tau"), [(0.2, 1, 2, 0.1, 10), (0.5, 0.7, 3, 0.5, 2)])
def test_tan_triggs_is_its_formula(faces, power, inner, outer, alpha, tau):
    for face, ours in zip(faces, TanTriggs(power, inner, outer, alpha, tau).transform(faces), strict=True):
        blurs = [
            gaussian_filter(face ** float(power), s, mode="mirror", radius=int(np.ceil(3 * s))) for s in (inner, outer)
        ]
        band = blurs[0] - blurs[1]
        band /= np.mean(np.abs(band) ** alpha) ** (1 / alpha)
        band /= np.mean(np.minimum(tau, np.abs(band)) ** alpha) ** (1 / alpha)
        np.testing.assert_allclose(ours, tau * np.tanh(band / tau), atol=0.01)


def test_resize_is_pillows(faces):
    for images in (faces, faces.astype(np.float32) - 100):
        expected = [np.asarray(Image.fromarray(each).resize((11, 20), Image.Resampling.BICUBIC)) for each in images]
        np.testing.assert_allclose(Resize(20, 11).transform(images), expected, atol=1e-3)


def test_the_two_layers_add_up_to_the_image(faces):
    smooth, detail = (Bilateral(layer, 2, 20).transform(faces) for layer in ("smooth", "detail"))
    np.testing.assert_allclose(smooth, bilateral_filter(faces, 2, 20, "exact"), atol=1)
    np.testing.assert_allclose(smooth + detail, faces, atol=1e-4)


def test_the_detail_layers_reach_follows_the_image_size():
    small, large = (Bilateral("detail").sigmas(size) for size in ((60, 45), (180, 135)))
    assert large == pytest.approx((3 * small[0], small[1]), abs=0.16)


def test_gabor_is_direct_filtering_with_the_papers_wavelets(faces):
    step, face = Gabor(), faces[0] - faces[0].mean()
    rows, columns = step.grid(face.shape)
    ours = step.transform(faces[:1]).reshape(5, 8, len(rows), len(columns))
    for scale, orientation in [(0, 0), (0, 3), (1, 4), (2, 7), (4, 1)]:
        k, angle, sigma = np.pi / 2 / np.sqrt(2) ** scale, np.pi * orientation / 8, 2 * np.pi
        radius = int(np.ceil(3 * sigma / k))
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        wave = np.exp(1j * k * (x * np.cos(angle) + y * np.sin(angle))) - np.exp(-(sigma**2) / 2)
        wavelet = k**2 / sigma**2 * np.exp(-(k**2) * (x**2 + y**2) / (2 * sigma**2)) * wave
        band = np.abs(correlate2d(np.pad(face, radius, "reflect"), wavelet, "valid"))[np.ix_(rows, columns)]
        np.testing.assert_allclose(ours[scale, orientation], (band - band.mean()) / band.std(), atol=2e-3)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern`")
@pytest.mark.parametrize(("radius", "blocks"), [(1, 7), (2, 3)])
def test_lbp_is_scikit_images(faces, radius, blocks):
    # In a tie, rounding decides for scikit-image.
    face = faces[0] + np.random.default_rng(0).uniform(0, 50, faces[0].shape)
    step, inside = LBP(radius, blocks), (slice(radius, -radius),) * 2
    assert (step.patterns(face[None])[0] == feature.local_binary_pattern(face, 8, radius)[inside]).all()
    bins = feature.local_binary_pattern(face, 8, radius, "nri_uniform")[inside].astype(int)
    rows, columns = (np.arange(side) * blocks // side for side in bins.shape)
    counts = [
        np.bincount(bins[rows == r][:, columns == c].ravel(), minlength=59) for r, c in product(range(blocks), repeat=2)
    ]
    expected = np.sqrt(counts / np.sum(counts, axis=1, keepdims=True))
    ours = step.transform(face[None]).reshape(-1, 59)
    assert sorted(ours.T.round(4).tolist()) == sorted(
        expected.astype(np.float32).T.round(4).tolist()
    )  # bins in any order


def test_lbp_counts_an_equal_neighbour_as_brighter():
    assert (LBP().patterns(np.full((1, 9, 9), 201, np.float32)) == 255).all()


@pytest.mark.parametrize(("cell", "block", "orientations"), [(8, 2, 9), (4, 3, 12), (5, 1, 4)])
def test_hog_is_scikit_images(faces, cell, block, orientations):
    expected = [feature.hog(face, orientations, (cell, cell), (block, block)) for face in faces]
    np.testing.assert_allclose(HOG(cell, block, orientations).transform(faces), expected, atol=1e-5)


@pytest.mark.parametrize("name", IMAGE_STEPS)
def test_a_step_treats_each_image_alone_and_says_its_size(faces, name):
    images, step = np.concatenate([faces, faces[:1] * 0, faces[:1] * 0 + 77]), STEPS[name]()
    together = step.transform(images)
    assert np.isfinite(together).all()
    assert together.shape[1:] == step.output(Load(7, 0, 2, faces.shape[1:]))
    np.testing.assert_allclose(np.concatenate([step.transform(image[None]) for image in images]), together, atol=2e-3)


@pytest.mark.parametrize("step", [LBP(), HOG()])
def test_images_too_small_for_a_step_are_named(faces, step):
    with pytest.raises(UndefinedError, match=r"at least \d+ pixels a side, but gets 8×6"):
        step.transform(faces[:, :8, :6])
