import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import (
    check_get_params_invariance,
    check_no_attributes_set_in_init,
    check_parameters_default_constructible,
)

from facecr_core import METHODS, make_method
from facecr_core.errors import FaceCRError
from facecr_core.fitting import tuning
from facecr_core.fitting.folds import make_folds
from facecr_core.steps.registry import STEPS

VARIANTS = [
    *((name, {}) for name in METHODS),
    ("src", {"identity": True}),
    ("svm", {"pairwise": True}),
    ("bf_crc", {"sigma_spatial": 3, "sigma_range": 30, "unit_first": True}),
    ("kcrc", {"center": True, "lam": "cv"}),
    ("rrc", {"eigenfaces": True, "dims": 30, "rounds": 2}),
]


@pytest.mark.parametrize(("name", "parameters"), VARIANTS)
def test_it_recognises_and_no_test_image_affects_another(small, name, parameters):
    model = make_method(name, **parameters).fit(small.images[::2], small.labels[::2])
    probes = small.images[1::2].copy()
    probes[::3, 8:16] = 255
    scores, order = model.class_scores(probes), np.random.default_rng(0).permutation(len(probes))
    assert scores.shape == (40, 8)
    assert model.score(small.images[1::2], small.labels[1::2]) >= 0.85
    together = model.classes_[scores.argmax(axis=1)]
    assert (model.predict(probes[order]) == together[order]).all()
    assert [model.predict(probe[None])[0] for probe in probes] == together.tolist()


@pytest.mark.parametrize("name", METHODS)
def test_a_blank_training_image_does_no_harm(small, name):
    images = small.images[::2].copy()
    images[0] = 0
    model = make_method(name).fit(images, small.labels[::2])
    assert np.isfinite(model.class_scores(small.images[1::2])).all()
    assert model.score(small.images[1::2], small.labels[1::2]) >= 0.8


def test_it_works_in_scikit_learns_own_search(small):
    search = GridSearchCV(make_method("crc_rls"), {"dims": [2, 30]}, cv=2).fit(small.images, small.labels)
    assert search.best_params_ == {"dims": 30}
    assert clone(search.best_estimator_).get_params()["eigenfaces__dims"] == 30
    steps = make_method(["gamma", "kpca", "procrc"])
    grid = {"kpca__gamma": [1e4, 0.1], "procrc__gamma": [0.5], "power": [0.7]}
    chosen = GridSearchCV(steps, grid, cv=2).fit(small.images, small.labels).best_estimator_.parameters_
    assert (chosen["kpca__gamma"], chosen["procrc__gamma"], chosen["power"]) == (0.1, 0.5, 0.7)


def test_it_keeps_scikit_learns_contract(small):
    model = make_method("kcrc", dims=20)
    for check in (check_get_params_invariance, check_no_attributes_set_in_init, check_parameters_default_constructible):
        check("Recognizer", model)
    assert clone(model).set_params(**model.get_params() | {"lam": 1.0}).get_params()["crc__lam"] == 1.0
    assert model.get_params()["lam"] == 0.001
    with pytest.raises(ValueError, match="Did you mean 'lam'"):
        model.set_params(lamb=1)
    with pytest.raises(NotFittedError):
        model.predict(small.images)
    tags = get_tags(model)
    assert (tags.estimator_type, tags.input_tags.three_d_array, tags.input_tags.two_d_array) == (
        "classifier",
        True,
        False,
    )


def test_cross_validation_picks_what_scikit_learns_search_picks_on_the_same_folds(orl):
    images, labels = orl.images[:200, ::6, ::6], np.arange(200) // 10
    grid = {"lam": STEPS["crc"].parameters()["lam"].grid}
    search = GridSearchCV(make_method("crc_rls", dims=300), grid, cv=make_folds(labels, np.arange(200), 5, 0)).fit(
        images, labels
    )
    assert search.best_params_["lam"] != grid["lam"][0]
    assert (
        make_method("crc_rls", dims=300, lam="cv").fit(images, labels).parameters_["lam"] == search.best_params_["lam"]
    )


def test_cross_validation_keeps_people_whole(small, monkeypatch):
    folds = []
    monkeypatch.setattr(tuning, "make_folds", lambda *given: folds.extend(make_folds(*given)) or folds)
    make_method("crc_rls", lam="cv").fit(small.images, small.attributes["gender"], groups=small.labels)
    assert len(folds) == 5
    assert not any(set(small.labels[train]) & set(small.labels[test]) for train, test in folds)


def test_cross_validation_passes_over_settings_that_are_undefined(orl):
    model = make_method("lrc", dims="cv").fit(orl.images[:120, ::4, ::4], np.arange(120) // 60)
    assert model.parameters_["dims"] > 48  # fewer are spanned by the 48 images of a class in a fold


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda x, y: make_method("crc"), "Unknown method 'crc'. Did you mean"),
        (lambda x, y: make_method("crc_rls", dim=3), "Did you mean 'dims'"),
        (lambda x, y: make_method("crc_rls", lam=0), "lam must be positive"),
        (lambda x, y: make_method("crc_rls", lam=float("nan")), "lam must be positive"),
        (lambda x, y: make_method("crc_rls", dims=2.5), "whole number"),
        (lambda x, y: make_method("bf_crc", sigma_range=-1), "sigma_range must be positive"),
        (lambda x, y: make_method("nn").fit(x[:10], y[:10]), "one class only"),
        (lambda x, y: make_method("nn").fit(x, y[:5]), "80 images, but labels"),
        (lambda x, y: make_method("nn").fit(x * np.nan, y), "NaN"),
        (lambda x, y: make_method("nn").fit(x * 0, y), "all the same"),
        (lambda x, y: make_method("nn").fit(x, y).predict(x[:, :9]), "fitted on images of size"),
        (lambda x, y: make_method("nn").fit(x, y).predict(x * 0), "Image 0 is blank"),
        (lambda x, y: make_method("nn", dims="cv").fit(x[::10], y[::10]), "Cross-validation needs"),
    ],
)
def test_bad_input_names_its_cause(small, attempt, cause):
    with pytest.raises(FaceCRError, match=cause):
        attempt(small.images, small.labels)
