import pickle
import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.exceptions import NotFittedError

from facecr_core import load_dataset, run
from facecr_core.classifiers import elastic
from facecr_core.classifiers.elastic import ElasticKCRC
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.corruptions import bundled_picture, corrupt
from facecr_core.evaluation.local import prepare
from facecr_core.evaluation.runner import run_cell
from facecr_core.fitting.store import Store
from facecr_core.images import resize
from facecr_core.steps import gradients
from facecr_core.steps.base import Load
from facecr_core.steps.gradients import edge_and_line_cells, mirror, orientation_cells
from facecr_core.steps.patches import learnt_whitenings

PEOPLE = 12
LABELS, SHOTS = np.divmod(np.arange(10 * PEOPLE), 10)


def damaged(images, kind, level):
    return corrupt(images, range(len(images)), kind, level, (0,), bundled_picture("temple"))


@pytest.fixture(scope="module")
def faces(orl):
    return resize(orl.images[: 10 * PEOPLE], (84, 60))


@pytest.fixture(scope="module")
def model(faces):
    return ElasticKCRC().fit(faces[SHOTS < 4], LABELS[SHOTS < 4])


def test_angles_are_numpys():
    dy, dx = np.float32(np.random.default_rng(0).standard_normal((2, 5000)) * np.logspace(-9, 3, 5000))
    dy[:100], dx[100:200] = 0, 0
    np.testing.assert_allclose(gradients.angle(dy, dx), np.arctan2(dy, dx), atol=1e-6)


def test_lines_match_a_direct_computation(faces):
    def blur(image, sigma):
        return gaussian_filter(image, sigma, mode="constant") / gaussian_filter(0 * image + 1, sigma, mode="constant")

    dy, dx = np.gradient(blur(np.log(faces[0] + 2.0), 0.75))
    (yy, xy), xx = np.gradient(dy), np.gradient(dx, axis=1)
    angles = np.pi / 4 * np.arange(4)[:, None, None]
    lines = np.cos(angles) ** 2 * xx + np.sin(2 * angles) * xy + np.sin(angles) ** 2 * yy
    votes = 0.5 * np.maximum([*lines, *-lines], 0) / (blur(abs(lines).mean(axis=0), 2) + 0.003)
    roots = np.sqrt([blur(vote, 1.35)[1::3, 1::3] for vote in votes])
    cells = edge_and_line_cells(faces[:1])
    np.testing.assert_allclose(cells[0, ..., 12:], np.moveaxis(roots - roots.mean(axis=0), 0, -1), atol=0.02)
    np.testing.assert_array_equal(cells[..., :12], orientation_cells(faces[:1]))
    np.testing.assert_allclose(mirror(cells), edge_and_line_cells(faces[:1, :, ::-1]), atol=5e-3)


def test_whitening_evens_out_a_blend_of_total_and_within_class_covariance(faces):
    cells, labels = edge_and_line_cells(faces[:47]), LABELS[:47]
    rows = np.concatenate([cells, mirror(cells)])[:, 4:8, 8:12].reshape(94, -1).astype(float)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    within = rows - [rows[np.tile(labels, 2) == label].mean(axis=0) for label in np.tile(labels, 2)]
    blend = (rows.T @ rows + within.T @ within) / (2 * 94) + 0.5 / 320 * np.eye(320)
    whitening = learnt_whitenings(cells, labels)[7]
    np.testing.assert_allclose(whitening.T @ blend @ whitening, np.eye(64), atol=1e-3)


def brute_force_kernel(image, landmarks, whitenings, reach):
    corners = list(product(range(0, 28, 4), range(0, 20, 4)))

    def patch(cells, index, down=0, across=0):
        rows, columns = corners[index][0] + down + np.arange(4), corners[index][1] + across + np.arange(4)
        vector = cells.take(rows, 0, mode="clip").take(columns, 1, mode="clip").ravel() @ whitenings[index]
        return vector / np.linalg.norm(vector)

    near = np.array([[np.exp(-(np.hypot(y - v, x - u) ** 2) / 18) for v, u in corners] for y, x in corners])
    gallery, kernel = [[patch(cells, index) for index in range(35)] for cells in landmarks], 0
    for weight, side in [(1, image), (0.5, image[:, ::-1])]:
        cells, best = edge_and_line_cells(side[None])[0], 0
        for down, across in product(range(-3, 4), repeat=2):
            if np.hypot(down, across) <= reach:
                cosines = np.einsum("pf,gpf->pg", [patch(cells, index, down, across) for index in range(35)], gallery)
                match = near @ np.maximum(cosines, 0) / near.sum(axis=1, keepdims=True)
                best = np.maximum(best, match * np.exp(-0.1 * (down**2 + across**2) / max(reach, 1)))
        kernel += weight * np.average(best, axis=0, weights=best.max(axis=1) ** 2)
    return kernel


@pytest.mark.parametrize(("reach", "landmarks"), [(0, 6), (2, 6), (1.5, 3)])
def test_scores_match_the_definition(faces, monkeypatch, reach, landmarks):
    monkeypatch.setattr(elastic, "CHUNK_IMAGES", 4)
    monkeypatch.setattr(elastic, "SAMPLE_IMAGES", 2 * landmarks - 2)
    monkeypatch.setattr(elastic.elastic, "BATCH_PAIRS", 8)
    rows = np.array([20, 0, 10, 1, 21, 22])
    train, labels, probes = faces[rows], LABELS[rows], faces[[5, 25]]
    fitted = ElasticKCRC(reach=reach, landmarks=landmarks).fit(train, labels)
    cells = edge_and_line_cells(train[:landmarks])
    K, k = (np.array([brute_force_kernel(x, cells, fitted.whitenings_, reach) for x in xs]) for xs in (train, probes))
    codes = k @ K.T @ np.linalg.inv(K @ K.T + 0.01 * np.eye(6))
    scores = np.transpose([codes[:, labels == c].sum(axis=1) / (labels == c).sum() ** 0.4 for c in range(3)])
    np.testing.assert_allclose(fitted.class_scores(probes), scores / np.linalg.norm(scores, axis=1)[:, None], atol=3e-3)


@pytest.mark.parametrize(("kind", "level", "least"), [("block", 0, 0.95), ("block", 0.4, 0.85), ("pixels", 0.5, 0.9)])
def test_it_recognises_damaged_faces(model, faces, kind, level, least):
    assert model.score(damaged(faces[SHOTS > 6], kind, level), LABELS[SHOTS > 6]) >= least


def test_no_probe_affects_another(model, faces):
    probes = np.concatenate([faces[4:7], damaged(faces[14:16], "pixels", 0.6)])
    alone = np.concatenate([model.class_scores(probe[None]) for probe in probes])
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).class_scores(probes), alone, atol=1e-3)


def test_reach_follows_the_training_faces(faces):
    def reach(second):
        return ElasticKCRC(whiten=False).fit(np.concatenate([faces[::30], second]), [0, 1, 2, 3] * 2).reach_

    assert (reach(faces[::30]), reach(np.roll(faces[::30], 6, axis=1))) == (1, 3)


@pytest.mark.parametrize("counts", [(1, 1, 1), (1, 2, 8)])
def test_few_and_unequal_images(faces, counts):
    train = np.take(counts, LABELS % 3) > SHOTS
    assert ElasticKCRC().fit(faces[train], LABELS[train]).score(faces[SHOTS > 7], LABELS[SHOTS > 7]) >= 0.8


def test_two_large_classes(faces):
    fitted = ElasticKCRC(reach=1).fit(faces[::2], LABELS[::2] % 2)
    assert fitted.score(faces[1::4], LABELS[1::4] % 2) >= 0.95
    assert fitted.decision_function(faces[:3]).shape == (3,)


def test_duplicates_and_blank_images(faces):
    blank = np.full_like(faces[:1], 90)
    fitted = ElasticKCRC(lam=1e-30).fit(np.concatenate([faces[[0, 0, 10, 10]], blank]), list("aabbc"))
    assert list(fitted.predict(faces[[1, 11]])) == ["a", "b"]
    assert not fitted.class_scores(blank).any()
    assert all(np.isfinite(picture.pixels).all() for picture in fitted.pictures(blank[0], blank[0], None))
    assert not ElasticKCRC().fit(blank.repeat(2, axis=0), [0, 1]).class_scores(faces[:1]).any()


def test_strangers_score_lower(model, faces, orl):
    known, strangers = faces[SHOTS > 6], resize(orl.images[10 * PEOPLE :: 8], (84, 60))
    own, others = (model.class_scores(images).max(axis=1) for images in (known, strangers))
    assert np.quantile(own, 0.12) > np.quantile(others, 0.88)


def test_inspection_shows_movement_and_trust(faces):
    fitted = ElasticKCRC(reach=2).fit(faces[::20], LABELS[::20])
    assert not fitted.movements(faces[0]).any()
    assert (fitted.movements(np.roll(faces[0], (3, -3), (0, 1)))[1:-1, 1:-1] == (-1, 1)).all()
    masked = damaged(faces[:1], "mouth", 0.45)[0]
    _, moved, trusted = fitted.pictures(masked, masked, None)
    assert moved.pixels.max() == 255
    assert trusted.trust[60:].mean() < 0.3 * trusted.trust[:30].mean()


def test_every_switch_matters_and_runs_from_a_spec(small):
    switches = [
        {},
        {"reach": 0},
        {"landmarks": 9},
        {"whiten": True},
        *({name: False} for name in ("lines", "mirror", "trust")),
    ]
    switches = [{"reach": 1, "whiten": False} | switch for switch in switches]
    scores = {ElasticKCRC(**s).fit(small.images[:20:2], small.labels[:20:2]).weights_.tobytes() for s in switches}
    assert len(scores) == len(switches)
    assert run({"methods": [{"name": "elastic_kcrc", "landmarks": 16, "reach": 1}]}, small).rows[0].score[0] > 90


@pytest.mark.parametrize("method", [{"name": "elastic_kcrc", "reach": 0, "whiten": False}, "regional_crc"])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_splits_share_each_images_cells_and_answer_as_if_alone(small, monkeypatch, method, noise):
    spec = {"methods": [method], "repeats": 3, "curves": True, "corruption": {"kind": "pixels", "level": noise}}
    experiment, counts, cells = prepare(spec | {"size": (28, 23)}, small), [], gradients._cells
    alone = [run_cell(experiment, task, Store(0)) for task in experiment.tasks()]
    monkeypatch.setattr(gradients, "_cells", lambda images, voters: counts.append(len(images)) or cells(images, voters))
    store = Store(10**9)
    shared = [run_cell(experiment, task, store) for task in experiment.tasks()]
    trained = len(set().union(*(trial.part.train for trial in experiment.all_trials)))
    assert sum(counts) == (trained + 3 * 40 if noise else 80)
    assert [cell.predicted for cell in shared] == [cell.predicted for cell in alone]


def test_bad_input(model, faces):
    with pytest.raises(NotFittedError):
        ElasticKCRC().predict(faces[:1])
    with pytest.raises(FaceCRError, match="one image"):
        model.movements(faces[:2])
    with pytest.raises(FaceCRError, match="lam"):
        ElasticKCRC(lam=0).fit(faces, LABELS)


@pytest.mark.parametrize("whiten", [True, False])
def test_cost_covers_the_peak_memory(faces, whiten):
    step = ElasticKCRC(reach=3, whiten=whiten, mirror=False)
    tracemalloc.start()
    step.fit(faces[:40], LABELS[:40]).predict(faces[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < step.cost(Load(40, 1, 4, (84, 60))).bytes


def test_feret_from_three_images(real_data):
    faces = load_dataset(real_data / "mat/FERET_32x32.mat")
    images, labels, train = faces.images[:280], faces.labels[:280], np.arange(280) % 7 < 3
    assert ElasticKCRC().fit(images[train], labels[train]).score(images[~train], labels[~train]) > 0.97
