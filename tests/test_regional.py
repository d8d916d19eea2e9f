import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from facecr_core import load_dataset
from facecr_core.classifiers.regional import COARSE, FINE_VIEWS, RegionalCRC
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.corruptions import bundled_picture, corrupt
from facecr_core.images import resize
from facecr_core.steps import gradients
from facecr_core.steps.filters.impulse import ImpulseFilter, noise_level
from facecr_core.steps.filters.separable import bicubic, gaussian
from facecr_core.steps.gradients import coarsen, mirror, orientation_cells, working_size


def damaged(images, kind, level):
    return corrupt(images, range(len(images)), kind, level, (0,), bundled_picture("temple"))


@pytest.fixture(scope="module")
def faces(orl):
    return resize(orl.images, (78, 64))


@pytest.fixture(scope="module")
def model(faces, orl):
    return RegionalCRC().fit(faces[::2], orl.labels[::2])


@pytest.fixture(scope="module")
def probes(faces, orl):
    return faces[1::10], orl.labels[1::10]


def test_gaussian_is_scipys_away_from_the_border(faces):
    image = faces[0].astype(np.float32)
    blurred = gaussian(image.shape, image.shape, 2.0)(image)
    np.testing.assert_allclose(blurred[8:-8, 8:-8], gaussian_filter(image, 2.0)[8:-8, 8:-8], atol=1e-3)


@pytest.mark.parametrize("size", [(30, 40), (100, 90)])
def test_bicubic_is_resize_but_for_rounding(faces, size):
    np.testing.assert_allclose(bicubic((78, 64), size)(faces[:2].astype(np.float32)), resize(faces[:2], size), atol=1.2)


def test_cells_match_a_direct_computation(faces):
    def average(image, row, column, sigma):
        near = [np.arange(side) - centre for side, centre in zip(image.shape[-2:], (row, column), strict=True)]
        weights = np.outer(*(np.exp(-0.5 * (d / sigma) ** 2) * (abs(d) <= 4 * sigma) for d in near))
        return (image * weights).sum(axis=(-2, -1)) / weights.sum()

    def blur(image, sigma):
        return gaussian_filter(image, sigma, mode="constant") / gaussian_filter(0 * image + 1, sigma, mode="constant")

    image = resize(faces[:1], (84, 60))
    logarithm = np.log(image[0] + 2.0)
    dy, dx = np.gradient(blur(logarithm, (0, 0.5)), axis=0), np.gradient(blur(logarithm, (0.5, 0)), axis=1)
    strength = np.hypot(dx, dy) / (blur(np.hypot(dx, dy), 2) + 0.01)
    apart = np.angle((dx + 1j * dy) * np.exp(-2j * np.pi * np.arange(12) / 12)[:, None, None])
    votes = strength * np.maximum(1 - abs(apart) / (2 * np.pi / 12), 0)
    cells = orientation_cells(image)[0]
    for row, column in [(0, 0), (9, 4), (14, 10), (27, 19)]:
        roots = np.sqrt(average(votes, 3 * row + 1, 3 * column + 1, 1.35))
        np.testing.assert_allclose(cells[row, column], roots - roots.mean(), atol=5e-3)


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((8, 8), (84, 60)),
        ((96, 84), (84, 60)),
        ((112, 92), (112, 80)),
        ((165, 120), (140, 100)),
        ((900, 900), (140, 100)),
    ],
)
def test_larger_images_keep_more_detail(size, expected):
    assert working_size(size) == expected


def test_mirrored_cells_are_those_of_the_mirrored_image(faces):
    np.testing.assert_allclose(mirror(orientation_cells(faces[:3])), orientation_cells(faces[:3, :, ::-1]), atol=5e-3)


def test_coarsening_blurs_each_orientation_alone(faces):
    cells = orientation_cells(faces[:2])
    expected = gaussian(gradients.GRID, (12, 8), gradients.CELL_SIGMA)(cells.transpose(0, 3, 1, 2))
    np.testing.assert_allclose(coarsen(cells, (12, 8)), expected.transpose(0, 2, 3, 1), atol=1e-5)


def brute_force_scores(train, labels, image, views, lam):
    """One least-squares problem per region and pose, from the definition."""
    classes, fused = np.unique(labels), 0
    for view in views:
        gallery, probe = (coarsen(orientation_cells(x), view.grid).astype(float) for x in (train, image[None]))
        evidence = []
        for rows, columns in view.windows():
            X = gallery[:, rows, columns].reshape(len(train), -1).T
            X = X / np.linalg.norm(X, axis=0)
            best = np.zeros(len(classes))
            for side in [probe, mirror(probe)][: 1 + view.mirrored]:
                for down, across in view.shifts:
                    moved = side[0].take(np.r_[rows] + down, 0, mode="clip")
                    y = moved.take(np.r_[columns] + across, 1, mode="clip").ravel()
                    y /= np.linalg.norm(y)
                    code = np.linalg.solve(X.T @ X + lam * np.eye(len(train)), X.T @ y)
                    shares = np.array([X[:, labels == k] @ code[labels == k] @ y for k in classes])
                    best = np.maximum(best, shares * (X @ code @ y) ** view.trust_power)
            evidence.append(best)
        fused += (view.weight * np.mean(evidence, axis=0)) ** 5
    scores = fused**0.2 / np.unique(labels, return_counts=True)[1] ** 0.75
    return scores / np.linalg.norm(scores)


@pytest.mark.parametrize(
    ("switches", "views", "count"),
    [
        ({}, [FINE_VIEWS["strips"], COARSE], 35),
        ({"fine": "off", "shifts": False}, [COARSE._replace(shifts=((0, 0),))], 380),  # more images than features
        ({"fine": "off", "mirror": False}, [COARSE._replace(mirrored=False)], 35),
        ({"fine": "squares", "coarse": False, "trust": False}, [FINE_VIEWS["squares"]._replace(trust_power=0)], 35),
    ],
)
def test_scores_match_brute_force_with_unequal_unsorted_classes(faces, orl, switches, views, count):
    rows = np.random.default_rng(0).permutation(max(60, count + 19))[:count]
    fitted = RegionalCRC(lam=0.3, **switches).fit(faces[rows], orl.labels[rows])
    expected = brute_force_scores(faces[rows], orl.labels[rows], faces[399], views, 0.3)
    np.testing.assert_allclose(fitted.class_scores(faces[399:])[0], expected, atol=2e-4)


@pytest.mark.parametrize("view", [*FINE_VIEWS.values(), COARSE])
def test_regions_cover_the_face(view):
    covered = np.zeros(view.grid, bool)
    for window in view.windows():
        assert covered[window].shape == view.region
        covered[window] = True
    assert covered.all()


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: x * np.linspace(0.1, 1, x.shape[2]),
        lambda x: np.roll(x, (5, -5), axis=(1, 2)),
        lambda x: x[:, :, ::-1],
        lambda x: damaged(x, "block", 0.2),
        lambda x: damaged(x, "eyes", 0.2),
        lambda x: damaged(x, "pixels", 0.6),
    ],
    ids=["clean", "side light", "shifted", "mirrored", "block", "eyes hidden", "impulses"],
)
def test_recognises_changed_faces(model, probes, change):
    assert model.score(change(probes[0]), probes[1]) >= 0.9


def test_a_probe_is_scored_alone_whatever_the_batch(model, probes, monkeypatch):
    mixed = np.concatenate([probes[0][:3], damaged(probes[0][:3], "pixels", 0.5), 0 * probes[0][:1]])
    before = pickle.dumps(model)
    with ThreadPoolExecutor(3) as pool:
        alone = np.concatenate(list(pool.map(model.class_scores, mixed[:, None])))
    np.testing.assert_allclose(model.class_scores(mixed), alone, atol=2e-3)
    monkeypatch.setattr("facecr_core.classifiers.cells.CHUNK_IMAGES", 4)
    np.testing.assert_allclose(model.class_scores(mixed), alone, atol=2e-3)
    assert pickle.dumps(model) == before


def test_one_threshold_tells_strangers_from_occluded_members(faces, orl):
    fitted = RegionalCRC().fit(faces[:200:2], orl.labels[:200:2])
    members = fitted.class_scores(damaged(faces[1:200:10], "mouth", 0.3)).max(axis=1)
    strangers = fitted.class_scores(faces[201::10]).max(axis=1)
    assert (members[:, None] > strangers).mean() > 0.9


def test_one_image_per_class(faces, orl):
    assert RegionalCRC().fit(faces[:100:10], orl.labels[:100:10]).score(faces[1:100:10], orl.labels[1:100:10]) >= 0.8


def test_people_with_many_images_do_not_swallow_the_rest(faces, orl):
    person, shot = np.divmod(np.arange(400), 10)
    train, test = shot < np.where(person % 2, 8, 2), (shot >= 8) & (person % 2 == 0)
    assert RegionalCRC().fit(faces[train], orl.labels[train]).score(faces[test], orl.labels[test]) >= 0.85


def test_a_small_class_beside_a_large_one(faces):
    women = np.isin(np.arange(400) // 10 + 1, [8, 10, 32, 35])
    right = RegionalCRC().fit(faces[::2], women[::2]).predict(faces[1::2]) == women[1::2]
    assert min(right[women[1::2]].mean(), right[~women[1::2]].mean()) >= 0.9


def test_two_large_classes(faces):
    groups = np.arange(400) // 10 % 2
    fitted = RegionalCRC().fit(faces[::2], groups[::2])
    assert np.mean((fitted.decision_function(faces[1::10]) > 0) == groups[1::10]) >= 0.9


@pytest.mark.parametrize("size", [(8, 8), (8, 200), (150, 9), (32, 32), (200, 300)])
def test_any_size(faces, size):
    images, labels = resize(faces[:60:5], size), np.arange(12) // 2
    fitted = RegionalCRC().fit(images, labels)
    assert fitted.score(images, labels) == 1
    assert fitted.trust_map(images[0]).shape == size
    assert np.isfinite(fitted.class_scores(damaged(images[:2], "pixels", 0.9))).all()


def test_floats_score_as_bytes_do(model, probes):
    images = np.concatenate([probes[0][:2], damaged(probes[0][:2], "pixels", 0.5)])
    np.testing.assert_array_equal(model.class_scores(images.astype(float)), model.class_scores(images))


@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_blank_image_matches_nobody(model, grey):
    blank = np.full((1, 78, 64), grey, np.uint8)
    assert not model.class_scores(blank).any()
    assert not model.trust_map(blank[0]).any()


@pytest.mark.parametrize("lam", [1e-12, 1e9])
def test_degenerate_training_sets_give_finite_scores(faces, lam):
    for train in (np.zeros_like(faces[:4]), faces[[0, 0, 0, 0]], faces[[0, 0, 10, 10]]):
        fitted = RegionalCRC(lam=lam).fit(train, [0, 0, 1, 1])
        assert np.isfinite(fitted.class_scores(np.concatenate([faces[:1], damaged(faces[:1], "pixels", 0.5)]))).all()
    assert fitted.predict(faces[[0, 10]]).tolist() == [0, 1]


def test_trust_is_low_on_the_occluder(model, probes):
    for image in probes[0][:5].copy():
        image[39:] = resize(bundled_picture("temple")[None], (39, 64))[0]
        trust = model.trust_map(image)
        assert 0 <= trust.min() <= trust.max() <= 1
        assert trust[45:].mean() < 0.7 * trust[:33].mean()


def test_noise_level_reads_gaussian_noise():
    noise = np.random.default_rng(0).normal(128, 20, (2, 100, 100))
    np.testing.assert_allclose(noise_level(noise), 20, rtol=0.05)


def test_restore_cleans_noisy_images_only(model, probes):
    clean = probes[0][:4]
    given = np.concatenate([clean, damaged(clean, "pixels", 0.7)])
    kept = given.copy()
    restored = model.restore(given)
    np.testing.assert_array_equal(given, kept)
    np.testing.assert_array_equal(restored[:4], clean)
    assert restored.dtype == np.uint8
    assert np.abs(restored[4:] - clean.astype(int)).mean() < 12


def test_noisy_floats_beyond_the_grey_range_are_cleaned(model, probes):
    restored = model.restore(damaged(probes[0][:2], "pixels", 0.5) * 1.2 - 20)
    assert 0 <= restored.min() <= restored.max() <= 255


def test_the_detail_of_thumbnails_is_not_noise(faces):
    thumbnails = faces[:, ::5, ::5]
    restored = ImpulseFilter().fit(thumbnails[::2]).transform(thumbnails[1::2])
    np.testing.assert_array_equal(restored, thumbnails[1::2])


def test_bad_input_is_refused(model, faces):
    with pytest.raises(NotFittedError):
        clone(model).predict(faces[:1])
    with pytest.raises(FaceCRError, match="lam must be"):
        RegionalCRC(lam=0).fit(faces[:4], [0, 0, 1, 1])
    with pytest.raises(ValueError, match="inconsistent numbers"):
        RegionalCRC().fit(faces[:4], [0, 0, 1])
    with pytest.raises(FaceCRError, match="stack of grey images"):
        model.predict(faces[0])
    with pytest.raises(FaceCRError, match="one image"):
        model.trust_map(faces[:2])


def test_ar_in_disguise(real_data):
    ar = load_dataset(real_data / "AR")
    shots = ar.attributes["shot"].astype(int)
    train, test = np.isin(shots, [1, 5, 6]), np.isin(shots, [8, 11, 21, 24])
    assert RegionalCRC().fit(ar.images[train], ar.labels[train]).score(ar.images[test], ar.labels[test]) >= 0.99


def test_yale_in_extreme_light(real_data):
    yale = load_dataset(real_data / "CroppedYale")
    images, subsets = resize(yale.images, (96, 84)), yale.attributes["light_subset"]
    fitted = RegionalCRC().fit(images[subsets == "1"], yale.labels[subsets == "1"])
    assert fitted.score(images[subsets == "5"], yale.labels[subsets == "5"]) >= 0.95
