"""Methods as lists of steps, in the API and in specs."""

import tracemalloc
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from facecr_app.exports import EXPORTS
from facecr_core import METHODS, Spec, SpecError, make_method, run
from facecr_core.evaluation.cost import estimate
from facecr_core.evaluation.explanation import explain
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.runner import run_cell
from facecr_core.evaluation.spec_file import spec_from_toml
from facecr_core.fitting.store import Store
from facecr_core.formats.model import validated
from facecr_core.methods import ablations, is_classifier, resolve
from facecr_core.reporting.sharing import make_link, read_link
from facecr_core.reporting.verification import compare, rerun_of
from facecr_core.steps.base import ImageStep
from facecr_core.steps.gabor import Gabor
from facecr_core.steps.hog import HOG
from facecr_core.steps.parameters import parameter
from facecr_core.steps.preprocessing import Equalize
from facecr_core.steps.registry import STEPS

PREPROCESSING = ["bilateral", {"step": "bilateral", "layer": "detail"}, "equalize", "gamma", "tan_triggs", "resize"]
FEATURES = ["gabor", "lbp", "hog", "gradients"]
PROJECTIONS = ["eigenfaces", "kpca", "lda", "random"]
CLASSIFIERS = ["nn", "lrc", "svm", "src", "crc", "procrc", "nrc", {"step": "rrc", "rounds": 2}]


def scores(result):
    return [row.score and row.score[0] for row in result.rows]


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from(PREPROCESSING), max_size=2),
    st.lists(st.sampled_from(FEATURES), max_size=1),
    st.lists(st.sampled_from(PROJECTIONS), max_size=2, unique=True),
    st.sampled_from(CLASSIFIERS),
)
def test_steps_that_fit_can_be_combined_run_and_pictured(small, preprocessing, features, projections, classifier):
    steps = [*preprocessing, *features, *projections, classifier]
    experiment = prepare({"methods": [{"steps": steps}]}, small)
    (trial,), (cell,) = experiment.all_trials, execute(experiment).cells
    if cell.undefined:
        assert "LRC is undefined" in cell.undefined
        return
    model = make_method(steps).fit(small.images[trial.part.train], experiment.splitter.targets[trial.part.train])
    assert np.mean(model.predict(small.images[trial.part.test]) == cell.predicted) >= 0.97
    assert np.mean(experiment.splitter.targets[trial.part.test] == cell.predicted) >= 0.2  # chance is 0.125
    found = explain(experiment, experiment.spec.methods[0], trial, experiment.test_image(trial, 0), Store(0))
    assert all(step.pictures for step in found.steps[:-1])
    assert all(
        each.pixels.ndim == 2 and np.isfinite(each.pixels).all() for step in found.steps for each in step.pictures
    )


@pytest.mark.parametrize("step", PREPROCESSING)
def test_any_preprocessing_fits_before_regional_crc(small, step):
    assert scores(run({"methods": [[step, "regional_crc"]]}, small))[0] > 80


def test_a_pipeline_is_its_steps_one_after_another(small):
    features = normalize(HOG(cell=4).transform(Equalize().transform(small.images)))
    expected = KNeighborsClassifier(1).fit(features[::5], small.labels[::5]).predict(features)
    model = make_method(["equalize", {"step": "hog", "cell": 4}, "nn"]).fit(small.images[::5], small.labels[::5])
    assert (model.predict(small.images) == expected).all()


@pytest.mark.parametrize("name", METHODS)
def test_a_name_is_a_list_of_steps(name):
    assert resolve(name) == resolve(METHODS[name]) and is_classifier(resolve(name)[-1]["step"])


@pytest.mark.parametrize(
    ("steps", "parameters", "cause"),
    [
        (["gabor", "equalize", "nn"], {}, "Equalisation needs images, but Gabor before it gives vectors"),
        (["eigenfaces", "regional_crc"], {}, "Regional CRC needs images, but Eigenfaces"),
        (["crc", "eigenfaces"], {}, "CRC is a classifier, so it must be the last"),
        (["gabor"], {}, "must end with a classifier, but ends with Gabor"),
        ([], {}, "list of 1 to 12 steps"),
        (["gabbor", "nn"], {}, "Did you mean 'gabor'"),
        ([{"name": "gabor"}, "nn"], {}, "A step is a name, or a table"),
        ([{"step": "hog", "cells": 4}, "nn"], {}, "Did you mean 'cell'"),
        ([{"step": "bilateral", "layer": "edges"}, "nn"], {}, 'layer must be "smooth" or "detail"'),
        (["kpca", "procrc"], {"gamma": 1}, "Name one: kpca.gamma or procrc.gamma"),
    ],
)
def test_steps_that_do_not_fit_say_why(steps, parameters, cause):
    with pytest.raises(SpecError, match=cause):
        make_method(steps, **parameters)
    with pytest.raises(SpecError, match=cause):
        validated(Spec, {"methods": [{"steps": steps, **parameters}]})


def test_a_step_that_comes_twice_has_two_addresses():
    entries = resolve(["gamma", "equalize", "gamma", "nn"], {"gamma.power": 2, "gamma2__power": 3})
    assert [entry.get("power") for entry in entries] == [2, None, 3, None]
    assert {name: len(rest) for name, rest in ablations(entries).items()} == {"gamma": 3, "equalize": 3, "gamma2": 3}


def test_every_parameter_can_be_set_swept_and_cross_validated():
    for name, kind in STEPS.items():
        steps = [name] if is_classifier(name) else [name, "nn"]
        for key, declared in kind.parameters().items():
            if declared.offered() is not None:  # a model's file
                continue
            address = f"{name}.{key}"
            spec = validated(Spec, {"methods": [{"steps": steps, address: "cv"}], "sweep": {address: declared.grid}})
            assert spec.methods[0].values[address] == "cv"
            assert [spec.methods[0].entries_at(point)[0][key] for point in spec.points] == list(declared.grid)
            assert declared.check(key, declared.default) == getattr(kind(), key)


def test_an_axis_moves_only_what_it_names(small):
    methods = [{"name": "kcrc", "dims": 8}, {"name": "procrc", "dims": 8}]
    with pytest.raises(SpecError, match=r"could mean kpca.gamma or procrc.gamma.*\"kpca.gamma,procrc.gamma\""):
        run({"methods": methods, "sweep": {"gamma": [0.1, 300]}}, small)
    plain = scores(run({"methods": methods}, small))
    for axis in ("kpca.gamma", "kpca__gamma", "kcrc.gamma"):
        kernel, moved, *rest = scores(run({"methods": methods, "sweep": {axis: [0.1, 300]}}, small))
        assert [kernel, *rest] == [plain[0], plain[1], plain[1]] and moved < kernel
    with pytest.raises(SpecError, match=r"both move crc\.lam"):
        validated(Spec, {"methods": ["kcrc"], "sweep": {"lam": [1], "crc.lam": [2]}})


def test_toml_may_write_an_address_without_quotes():
    spec = spec_from_toml(b'methods = [{ name = "kcrc", crc.lam = 0.5 }]\n[sweep]\nkpca.gamma = [1, 2]')
    assert (spec.methods[0].parameters["lam"], spec.points) == (0.5, [{"kpca.gamma": 1}, {"kpca.gamma": 2}])


def test_a_sweep_may_mix_numbers_and_cv_in_any_case(small):
    result = run({"methods": ["crc_rls"], "sweep": {"dims": [2, "CV"]}}, small)
    assert scores(result) == scores(run({"methods": [{"name": "crc_rls", "dims": d} for d in (2, "cv")]}, small))
    assert all(EXPORTS[kind].render(result) for kind in (".csv", ".tex", ".html", ".toml", ".txt"))
    assert b"2 dimensions or dimensions chosen by cross-validation inside the training set (39)" in EXPORTS[
        ".txt"
    ].render(result)


def test_the_image_size_can_be_swept(small):
    spec = {"methods": ["nn"], "corruption": {"kind": "block", "level": 0.2}}
    result = run(spec | {"sweep": {"size": [[4, 4], [28, 23]]}}, small)
    assert scores(result) == [scores(run(spec | {"size": size}, small))[0] for size in ([4, 4], [28, 23])]
    assert len(set(scores(result))) == 2 and b"NN,4\xc3\x974," in EXPORTS[".csv"].render(result)
    assert compare(read_link(make_link(result, "http://x")), execute(rerun_of(result, small))).agrees


@pytest.mark.parametrize("axis", ["alpha", "Ridge.alpha"])
def test_an_outside_estimators_parameters_can_be_swept(small, axis):
    expected = [
        scores(run({"size": (7, 6)}, small, estimators={"Ridge": RidgeClassifier(alpha)}))[0] for alpha in (1e5, 1e-9)
    ]
    sweep = {"size": (7, 6), "sweep": {axis: [1e5, 1e-9]}}
    assert scores(run(sweep, small, estimators={"Ridge": RidgeClassifier()})) == expected and len(set(expected)) == 2
    named = {"name": "Ridge", "estimator": "sklearn.linear_model:RidgeClassifier"}
    assert scores(run(sweep | {"methods": [named | {"alpha": 1} if axis == "alpha" else named]}, small)) == expected


def test_titles_of_pipelines():
    methods = [
        ["gabor", "crc"],
        {"label": "Mine", "steps": ["lbp", "nn"]},
        {"name": "Mine too", "steps": ["lbp", "nn"]},
        {"label": "regional crc", "steps": ["nn"]},
        {"name": "crc_rls", "steps": ["equalize", "eigenfaces", "crc"]},
    ]
    titles = ["Gabor + CRC", "Mine", "Mine too", "regional crc (NN)", "Equalisation + Eigenfaces + CRC"]
    assert validated(Spec, {"methods": methods}).titles == titles


def test_steps_that_treat_each_image_alone_run_once_whatever_the_splits(small, monkeypatch):
    images = Counter()
    for kind in (Equalize, Gabor):

        def counted(self, X, original=kind.transform):
            images[type(self)] += len(X)
            return original(self, X)

        monkeypatch.setattr(kind, "transform", counted)
    make_method(["gabor", "crc"]).fit(small.images[::5], small.labels[::5])  # anything that is imported on first use
    images.clear()
    methods = [
        ["equalize", "nn"],
        ["equalize", "gabor", "nn"],
        ["equalize", "gabor", "eigenfaces", {"step": "crc", "lam": "cv"}],
    ]
    run({"methods": methods, "repeats": 3, "sweep": {"train_per_person": [2, 5]}}, small)
    assert images == {Equalize: 80, Gabor: 80}


WIDE = [{"step": "gabor", "samples": 24}]


@pytest.mark.parametrize(
    "steps",
    [
        [*WIDE, *rest]
        for rest in (["nn"], ["crc"], ["procrc"], ["svm"], ["lda", "nn"], ["kpca", "crc"], ["random", "src"])
    ],
    ids=lambda steps: "+".join(steps[1:]),
)
def test_the_memory_estimate_covers_wide_features(orl, steps):
    experiment = prepare({"methods": [steps], "size": (32, 32)}, orl)
    tracemalloc.start()
    run_cell(experiment, experiment.tasks()[0], Store(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 30e6 < peak < estimate(experiment).bytes < 4 * peak


def test_a_new_step_is_one_class_and_one_line(small, monkeypatch):
    @dataclass(eq=False)
    class Posterize(ImageStep):
        levels: int = parameter(4, "Grey levels to keep.", (4, 2, 8), 2, 256)

        def _transform(self, images):
            return np.floor(images * self.levels / 256) * 255 / (self.levels - 1)

    monkeypatch.setitem(STEPS, "posterize", Posterize)
    result = run({"methods": [["posterize", "eigenfaces", "crc"]], "sweep": {"levels": [2, 256, "cv"]}}, small)
    assert result.spec.titles == ["Posterize + Eigenfaces + CRC"]
    assert scores(result)[1] == scores(run({"methods": ["crc_rls"]}, small))[0]
    sent = read_link(make_link(result, "http://x"))
    assert compare(sent, execute(rerun_of(sent, small))).agrees
    assert all(EXPORTS[kind].render(sent) for kind in (".csv", ".tex", ".html", ".toml", ".txt"))
    experiment = prepare({"methods": [["posterize", "nn"]]}, small)
    found = explain(experiment, experiment.spec.methods[0], experiment.all_trials[0], small.images[0], Store(0))
    assert set(np.unique(found.steps[0].pictures[0].pixels)) <= {0, 85, 170, 255} and estimate(experiment).bytes > 0


def test_sweep_values_from_numpy_keep_their_type_and_odd_ones_are_named(small):
    assert Spec(methods=["nn"], sweep={"dims": list(np.arange(1, 3))}).points == [{"dims": 1}, {"dims": 2}]
    with pytest.raises(SpecError, match="n_neighbors of sweep: This must be a list"):
        run({"sweep": {"n_neighbors": 5}}, small, estimators={"K": KNeighborsClassifier()})
    with pytest.raises(SpecError, match="must be numbers"):
        run({"methods": ["nn"], "corruption": {"kind": "eyes"}, "sweep": {"level": ["0.1", 0.2]}}, small)
