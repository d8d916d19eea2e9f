"""Each classifier against its textbook definition, computed one probe at a time."""

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.special import expit
from sklearn.linear_model import LassoLars
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from facecr_core.classifiers import base, baselines
from facecr_core.classifiers.baselines import LRC, SVM, NearestNeighbour
from facecr_core.classifiers.collaborative import CRC, NRC, ProCRC
from facecr_core.classifiers.robust import RRC
from facecr_core.classifiers.sparse import SRC
from facecr_core.errors import UndefinedError
from facecr_core.steps.base import unit_length
from facecr_core.steps.projections import Eigenfaces


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [NearestNeighbour(), LRC(strict=False), SVM(), SVM(pairwise=True), CRC(), ProCRC(), NRC(), SRC(0.05), RRC()]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module", params=[20, 60], ids=["more atoms than dimensions", "fewer"])
def data(request, small):
    features = unit_length(Eigenfaces(request.param).fit_transform(small.images.reshape(80, -1).astype(float)))
    train = np.random.default_rng(0).permutation(80)[:44]  # shuffled, with classes of unequal size
    return features[train], np.unique(small.labels, return_inverse=True)[1][train], np.delete(features, train, 0)[::3]


def residuals(atoms, labels, target, code):
    return np.array([np.linalg.norm(target - code[labels == k] @ atoms[labels == k]) for k in np.unique(labels)])


def test_crc(data, monkeypatch):
    atoms, labels, probes = data
    monkeypatch.setattr(base, "CHUNK_VALUES", 300)
    for probe, scores in zip(probes, CRC(0.01).fit(atoms, labels).class_scores(probes), strict=True):
        code = np.linalg.solve(atoms @ atoms.T + 0.01 * np.eye(len(atoms)), atoms @ probe)
        np.testing.assert_allclose(
            -scores, residuals(atoms, labels, probe, code) / np.sqrt(np.bincount(labels, code**2))
        )


def test_procrc(data):
    atoms, labels, probes = data
    others = [atoms * (labels != k)[:, None] for k in range(8)]
    system = atoms @ atoms.T + 0.01 * np.eye(len(atoms)) + 0.5 / 8 * sum(rest @ rest.T for rest in others)
    for probe, scores in zip(probes, ProCRC(0.01, 0.5).fit(atoms, labels).class_scores(probes), strict=True):
        code = np.linalg.solve(system, atoms @ probe)
        np.testing.assert_allclose(-scores, residuals(atoms, labels, code @ atoms, code), atol=1e-8)


def test_nrc_tends_to_non_negative_least_squares(data):
    atoms, labels, probes = data
    model = NRC(rounds=3000).fit(atoms, labels)
    assert model.code(probes).min() >= 0
    np.testing.assert_allclose(
        model.code(probes) @ model.atoms_, [nnls(atoms.T, y)[0] @ atoms for y in probes], atol=1e-4
    )


def test_lrc(data):
    atoms, labels, probes = data
    for k, scores in enumerate(LRC().fit(atoms, labels).class_scores(probes).T):
        np.testing.assert_allclose(scores**2, np.linalg.lstsq(atoms[labels == k].T, probes.T)[1], atol=1e-10)


def test_lrc_is_undefined_when_a_class_spans_everything(data):
    with pytest.raises(UndefinedError, match="span all 3 dimensions"):
        LRC().fit(data[0][:, :3], data[1])


def test_nearest_neighbour(data):
    atoms, labels, probes = data
    expected = KNeighborsClassifier(1).fit(atoms, labels).predict(probes)
    assert (NearestNeighbour().fit(atoms, labels).predict(probes) == expected).all()


def test_svm(data, monkeypatch):
    atoms, labels, probes = data
    machine = SVC(C=100, kernel="linear")
    against_rest = OneVsRestClassifier(machine).fit(atoms, labels).decision_function(probes)
    np.testing.assert_allclose(SVM().fit(atoms, labels).class_scores(probes), against_rest, atol=0.01)
    pairwise = machine.fit(atoms, labels).decision_function(probes)
    np.testing.assert_allclose(SVM(pairwise=True).fit(atoms, labels).class_scores(probes), pairwise, atol=0.01)
    monkeypatch.setattr(baselines, "KERNEL_SAMPLES", 1)
    monkeypatch.setattr(baselines, "RIVALS", 2)
    np.testing.assert_allclose(SVM().fit(atoms, labels).class_scores(probes), against_rest, atol=0.02)


@pytest.mark.parametrize("identity", [False, True])
@pytest.mark.parametrize("lam", [5e-4, 0.02])
def test_src_reaches_the_objective_of_an_exact_lasso(data, identity, lam):
    atoms, labels, probes = data
    model = SRC(lam, identity).fit(atoms, labels)
    dictionary = np.vstack([model.atoms_, np.eye(atoms.shape[1])]) if identity else model.atoms_
    exact = LassoLars(lam / atoms.shape[1], fit_intercept=False).fit(dictionary.T, probes.T).coef_

    def objective(codes):
        return 0.5 * ((probes - codes @ dictionary) ** 2).sum(axis=1) + lam * np.abs(codes).sum(axis=1)

    np.testing.assert_allclose(objective(model._solve(probes)), objective(exact), rtol=0.005)


@pytest.mark.parametrize(("dims", "rounds"), [(None, 2), (None, 50), (15, 1), (15, 50)])
def test_rrc_is_reweighted_ridge_regression(small, dims, rounds):
    pixels, labels = small.images.reshape(80, -1).astype(float), small.labels[::2]
    raw, probes = pixels[::2], pixels[1::10].copy()
    probes[::2, :150] = 0
    atoms, axes = unit_length(raw), np.linalg.svd(raw - raw.mean(axis=0))[2][:dims]

    def weigh(errors):
        delta = np.sort(errors**2)[int(0.6 * len(errors)) - 1]
        return expit(8 - 8 * errors**2 / delta)

    def seen(rows, weights):
        return unit_length((rows * weights) @ axes.T) if dims else rows * weights

    model = RRC(tau=0.6, dims=dims or 1, eigenfaces=bool(dims), rounds=rounds, tol=1e-8).fit(raw, labels)
    for probe, code, scores in zip(probes, model.code(probes), model.class_scores(probes), strict=True):
        weights, unit = weigh(probe - raw.mean(axis=0)), unit_length(probe[None])
        for _ in range(min(rounds, 2) if dims else rounds):
            X, y = seen(atoms, weights), seen(unit, weights)[0]
            expected = np.linalg.solve(X @ X.T + 1e-3 * np.eye(40), X @ y)
            weights, old = weigh(unit[0] - expected @ atoms), weights
            if not dims and np.linalg.norm(weights - old) <= 0.01 * np.linalg.norm(old):
                break
        if not dims:
            X, y = seen(atoms, weights), seen(unit, weights)[0]
        np.testing.assert_allclose(code, expected[model.order_], atol=1e-5)
        np.testing.assert_allclose(-scores, residuals(X, labels, y, expected), atol=1e-5)


@pytest.mark.parametrize("dims", [None, 15])
@pytest.mark.parametrize("scale", [2.0**-30, -1, 2.0**30])
def test_rrc_takes_signed_and_blank_samples_on_any_scale(small, dims, scale):
    samples = small.images.reshape(80, -1).astype(np.float32) - 100
    samples[:2] = 0
    plain, scaled = (
        RRC(dims or 1, eigenfaces=bool(dims)).fit(x[::2], small.labels[::2]) for x in (samples, samples * scale)
    )
    scores = scaled.class_scores(samples[1::2] * scale)
    assert np.isfinite(scores).all()
    np.testing.assert_allclose(scores, plain.class_scores(samples[1::2]), atol=1e-4)
    assert plain.score(samples[1::2], small.labels[1::2]) >= 0.8


def test_rrc_scores_a_probe_alone_as_it_does_in_a_batch(small):
    pixels = small.images.reshape(80, -1).astype(np.float32)
    model, probes = RRC().fit(pixels[::2], small.labels[::2]), pixels[1::2]
    alone = [model.class_scores(probe[None])[0] for probe in probes]
    np.testing.assert_allclose(alone, model.class_scores(probes), rtol=1e-6)
