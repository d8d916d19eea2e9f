import gc
import weakref
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from facecr_core import METHODS, SpecError, make_method, run
from facecr_core.classifiers.collaborative import CRC
from facecr_core.evaluation.answers import fitted_model
from facecr_core.evaluation.cost import estimate, require_within
from facecr_core.evaluation.explanation import explain
from facecr_core.evaluation.local import prepare
from facecr_core.evaluation.runner import run_cell
from facecr_core.fitting.store import Store
from facecr_core.images import resize
from facecr_core.reporting.wording import conclusion
from facecr_core.steps.base import Cost
from facecr_core.steps.preprocessing import Bilateral
from facecr_core.steps.projections import Eigenfaces


@pytest.fixture
def calls(monkeypatch):
    counts = Counter()
    for kind, name in [(Eigenfaces, "fit_transform"), (CRC, "fit"), (Bilateral, "transform")]:
        original = getattr(kind, name)

        def counted(self, *given, original=original):
            counts[type(self).__name__] += 1
            return original(self, *given)

        monkeypatch.setattr(kind, name, counted)
    return counts


def test_the_runner_and_the_estimators_give_the_same_predictions(small):
    methods = [*({"name": name} for name in METHODS), {"name": "kcrc", "lam": "cv"}, {"name": "nn", "size": (9, 8)}]
    spec = {"methods": methods, "corruption": {"kind": "block", "level": 0.3}}
    experiment, result = prepare(spec, small), run(spec, small)
    (trial,) = experiment.all_trials
    train, test = (images.load() for images in experiment.images(trial, Store(0)))
    for method, cell, row in zip(result.spec.methods, result.cells, result.rows, strict=True):
        size = method.size or small.size
        model = make_method(method.name, **method.parameters).fit(resize(train, size), small.labels[trial.part.train])
        predicted = model.predict(resize(test, size))
        assert (experiment.splitter.classes[cell.predicted] == predicted).all()
        assert row.score[0] == pytest.approx(100 * np.mean(predicted == small.labels[trial.part.test]), abs=0.005)


def test_shared_work_is_done_once(small, calls):
    run({"methods": ["nn", "src", "crc_rls", "bf_crc"], "sweep": {"dims": [10, 20, 30]}, "repeats": 2}, small)
    assert calls == {"Bilateral": 1, "Eigenfaces": 2 * 2, "CRC": 2 * 3 * 2}


def test_a_change_of_corruption_refits_nothing(small, calls):
    store = Store(10**8)
    for corruption in ({}, {"kind": "pixels", "level": 0.2}, {"kind": "block", "level": 0.5}):
        experiment = prepare({"methods": ["crc_rls", "bf_crc"], "corruption": corruption}, small)
        assert all(run_cell(experiment, task, store).predicted for task in experiment.tasks())
    assert (calls["Eigenfaces"], calls["CRC"]) == (2, 2)


def test_a_store_never_mixes_up_datasets_or_changes_an_answer(small):
    shared, spec = Store(10**8), {"methods": ["bf_crc"], "corruption": {"kind": "noise", "level": 0.4}}
    for dataset in (small, replace(small, images=small.images[::-1]), replace(small, labels=np.roll(small.labels, 3))):
        experiment = prepare(spec, dataset)
        kept, fresh = (run_cell(experiment, experiment.tasks()[0], store) for store in (shared, Store(0)))
        assert kept.predicted == fresh.predicted


def test_a_model_that_the_store_drops_is_freed_at_once(small):
    experiment = prepare({"methods": ["crc_rls"]}, small)
    gc.disable()
    try:
        model = fitted_model(experiment, experiment.spec.methods[0], {}, experiment.all_trials[0], Store(0))[0]
        alive = weakref.ref(model.classifier)
        del model
        assert alive() is None
    finally:
        gc.enable()


def test_tuning_never_sees_the_test_images(small):
    spec = {"methods": [{"name": "bf_crc", "lam": "cv", "sigma_range": "cv"}]}
    test = prepare(spec, small).all_trials[0].part.test
    images = small.images.copy()
    images[test[1:]] = np.random.default_rng(0).integers(0, 256, images[test[1:]].shape)
    clean, spoilt = run(spec, small).cells[0], run(spec, replace(small, images=images)).cells[0]
    assert clean.used["crc.lam"] and (clean.used, clean.predicted[0]) == (spoilt.used, spoilt.predicted[0])


def test_an_undefined_method_says_so_and_the_others_run(small):
    spec = {"target": "gender", "methods": [{"name": "lrc", "dims": 5}, "nn"]}
    experiment, result = prepare(spec, small), run(spec, small)
    undefined, scored = result.rows
    assert undefined.score is None and "span all 5 dimensions" in undefined.note
    truth = experiment.splitter.targets[np.concatenate([trial.part.test for trial in experiment.all_trials])]
    assert scored.score[0] == pytest.approx(100 * balanced_accuracy_score(truth, result.cells[1].predicted), abs=0.005)
    assert scored.confusion == confusion_matrix(truth, result.cells[1].predicted).tolist()


def test_more_dimensions_than_the_data_has(small):
    many, enough = run({"methods": [{"name": "crc_rls", "dims": dims} for dims in (900, 39)]}, small).rows
    assert many.score == enough.score and (many.used, enough.used) == ({"eigenfaces.dims": [39]}, {})


def test_a_blank_test_image_counts_as_an_error(small):
    images = small.images.copy()
    images[9] = 0
    result = run({"methods": ["nn"], "split": {"kind": "first"}, "curves": True}, replace(small, images=images))
    assert result.cells[0].predicted[4] == -1
    assert result.rows[0].curves["cmc"][0] == result.rows[0].score[0] < 100


def test_with_every_stranger_accepted_the_accuracy_is_that_of_the_known_people(orl):
    (row,) = run({"methods": ["nn"], "size": (14, 12), "split": {"withhold": 0.5, "strangers_accepted": 1}}, orl).rows
    assert row.curves["open_set"][-1] == row.score[0] > 85
    assert row.curves["open_set"] == sorted(row.curves["open_set"])


def test_the_conclusion_tells_a_real_lead_from_luck(orl):
    def said(dims):
        return conclusion(run({"methods": [{"name": "nn", "dims": each} for each in dims], "size": (14, 12)}, orl))

    assert "The lead is real" in said([2, 40])
    assert "could be chance" in said([25, 40])
    assert "tie at" in said([40, 40])


@pytest.mark.parametrize("name", METHODS)
def test_an_explanation_is_of_the_decision_that_was_made(small, name):
    experiment = prepare({"methods": [name]}, small)
    trial = experiment.all_trials[0]
    found = explain(experiment, experiment.spec.methods[0], trial, experiment.test_image(trial, 12), Store(0))
    assert found.scores.argmax() == run({"methods": [name]}, small).cells[0].predicted[12]
    assert (small.labels[found.nearest] == found.people).all()
    assert found.code is None or found.rebuilt[-1].pixels.mean() / 4 < (35 if name == "bf_detail_crc" else 25)


def test_a_run_too_large_is_refused_with_what_to_lower(orl):
    limit = Cost(250e6, 60)
    require_within(estimate(prepare({"methods": list(METHODS)}, orl)), limit)
    with pytest.raises(SpecError, match=r"needs about [\d,]+ MB.*image size"):
        require_within(estimate(prepare({"methods": ["nn"], "size": (1000, 1000)}, orl)), limit)
    damage = {"size": (300, 300), "corruption": {"kind": "noise", "level": 0.5}}
    for slow in ({"methods": ["rrc"]}, {"methods": [{"name": "nn", "size": (4, 4)}], **damage}):
        with pytest.raises(SpecError, match="Lower the repeats"):
            require_within(estimate(prepare({**slow, "repeats": 200}, orl)), limit)
