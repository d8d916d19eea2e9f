"""What earlier releases stored opens whole, and is told apart from what has changed since."""

import json
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from facecr_app.exports import EXPORTS
from facecr_core import METHODS, SpecError, load_spec, run
from facecr_core.classifiers.coding import CodingClassifier
from facecr_core.classifiers.collaborative import CRC
from facecr_core.errors import FaceCRError
from facecr_core.evaluation import revisions, statistics
from facecr_core.evaluation.local import execute
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.study_spec import specs_of
from facecr_core.formats.model import validated
from facecr_core.formats.study import results_of
from facecr_core.reporting import tables, wording
from facecr_core.reporting.sharing import make_link, read_link, result_from_json, result_to_json
from facecr_core.reporting.verification import compare, is_data_of, rerun_of
from facecr_core.steps.parameters import parameter
from facecr_core.steps.registry import STEPS
from tests.stored import faces as stored_faces

STORED = Path(__file__).with_name("stored")
V1 = sorted(path.stem for path in (STORED / "v1").glob("*.json"))
V2 = sorted(path.stem for path in (STORED / "v2").glob("*.json"))
SINCE_V2 = sorted((path.parent.name, path.stem) for path in STORED.glob("v[23]/*.json"))


@pytest.fixture(scope="module")
def lab(orl):
    return stored_faces.lab_faces(orl)


def opened(name):
    return read_link((STORED / f"v1/{name}.link").read_text())


def verdict_on(sent, faces):
    return compare(sent, execute(rerun_of(sent, faces)))


@pytest.mark.parametrize("name", V1)
def test_version_1_opens_whole_without_the_registry(name, monkeypatch):
    for step in list(STEPS):
        monkeypatch.delitem(STEPS, step)
    data = (STORED / f"v1/{name}.json").read_bytes()
    raw, filed = json.loads(data), result_from_json(data)
    assert opened(name) == filed.model_copy(update={"cells": []})
    assert filed.spec.titles == json.loads((STORED / "v1-titles.json").read_text("utf-8"))[name]
    dumped = json.loads(result_to_json(filed))
    assert all(dumped[key] == value for key, value in raw.items() if key not in ("version", "spec", "rows"))
    for row, old in zip(filed.rows, raw["rows"], strict=True):
        assert (row.model_dump(mode="json") | {"note": row.note}).items() >= old.items()
    for method, old in zip(filed.spec.methods, raw["spec"]["methods"], strict=True):
        assert (method.model_dump(mode="json") | method.parameters).items() >= old.items()
    assert list(filed.spec.sweep.values()) == list(map(tuple, raw["spec"]["sweep"].values()))
    assert all(EXPORTS[kind].render(filed) for kind in (".csv", ".tex", ".html", ".toml", ".txt"))


@pytest.mark.parametrize("name", V1)
def test_version_1_verifies_and_its_spec_gives_the_same_predictions(orl, lab, name):
    filed = result_from_json((STORED / f"v1/{name}.json").read_bytes())
    spec, fresh = (
        load_spec(STORED / f"v1/{name}.toml"),
        execute(rerun_of(filed, orl if filed.spec.dataset == "orl" else lab)),
    )
    assert spec == validated(Spec, filed.spec)
    revised = {method for change in revisions.changes_since(spec) for method in change.methods}
    for then, now in zip(filed.cells, fresh.cells, strict=True):
        if then.method not in revised and not spec.methods[then.method].external:
            assert np.not_equal(then.predicted, now.predicted).sum() <= 1  # a tie may fall the other way
    assert compare(filed, fresh).outcome == ("changed" if revised else "agrees")


def test_the_version_1_files_cover_every_method_split_and_damage_of_their_time():
    specs = [tomllib.loads((STORED / f"v1/{name}.toml").read_text()) for name in V1]
    assert len({method["name"] for spec in specs for method in spec["methods"]} & METHODS.keys()) == 13
    assert (
        len({spec["split"]["kind"] for spec in specs}) == 5 and len({spec["corruption"]["kind"] for spec in specs}) == 6
    )


@pytest.mark.parametrize(("version", "name"), SINCE_V2)
def test_later_versions_open_whole_without_the_registry(version, name, monkeypatch):
    for step in list(STEPS):
        monkeypatch.delitem(STEPS, step)
    data = (STORED / f"{version}/{name}.json").read_bytes()
    filed, linked = result_from_json(data), read_link((STORED / f"{version}/{name}.link").read_text())
    assert holds(json.loads(result_to_json(filed)), json.loads(data) | {"version": filed.version})
    assert results_of(linked) == [each.model_copy(update={"cells": []}) for each in results_of(filed)]
    titles = json.loads((STORED / f"{version}-titles.json").read_text("utf-8"))[name]
    assert [each.spec.titles for each in results_of(filed)] == titles
    assert all(EXPORTS[kind].render(filed) for kind in (".csv", ".tex", ".html", ".toml", ".txt"))


def holds(new, old):
    """Whether `new` has everything that `old` has."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    return len(new) == len(old) and all(map(holds, new, old)) if isinstance(old, list) else new == old


@pytest.mark.parametrize(("version", "name"), SINCE_V2)
def test_later_versions_verify_and_their_specs_give_the_same_predictions(
    orl, lab, version, name, tmp_path, monkeypatch
):
    monkeypatch.setenv("FACECR_MODELS", str(tmp_path))
    (tmp_path / "rows.onnx").write_bytes(stored_faces.row_means())
    sets = [orl, stored_faces.lab_embeddings(lab), stored_faces.lab_vectors(lab), stored_faces.lab_photos(orl)]
    stored = result_from_json((STORED / f"{version}/{name}.json").read_bytes())
    for filed, spec in zip(results_of(stored), specs_of(load_spec(STORED / f"{version}/{name}.toml")), strict=True):
        faces = next(each for each in sets if is_data_of(filed, each))
        fresh = execute(rerun_of(filed, faces, splits=[stored_faces.lab_splits(lab)]))
        assert spec == validated(Spec, filed.spec)
        revised = {method for change in revisions.changes_since(spec) for method in change.methods}
        for then, now in zip(filed.cells, fresh.cells, strict=True):
            if then.method not in revised and not spec.methods[then.method].external:
                assert np.not_equal(then.predicted, now.predicted).sum() <= 1
        assert compare(filed, fresh).outcome == ("changed" if revised else "agrees")


def test_the_version_2_files_cover_every_step_method_and_split_of_their_time():
    specs = [spec for name in V2 for spec in specs_of(load_spec(STORED / f"v2/{name}.toml"))]
    methods = [method for spec in specs for method in spec.methods]
    assert len({step.step for method in methods for step in method.steps or ()}) == 24
    assert len({method.name for method in methods} & METHODS.keys()) == 15
    assert len({spec.split.kind for spec in specs}) == 7


def test_a_short_version_1_spec_gets_the_defaults_of_version_1(monkeypatch):
    @dataclass(eq=False)
    class Later(CRC):
        lam: float = parameter(5.0, "Another default.", (5.0,))

    monkeypatch.setitem(STEPS, "crc", Later)
    old, new = (validated(Spec, {**version, "methods": ["crc_rls"]}) for version in ({"version": 1}, {}))
    assert (old.methods[0].parameters["lam"], new.methods[0].parameters["lam"]) == (0.001, 5)


@pytest.fixture(params=["version 1", "today's"])
def sent(request, lab):
    """A result that sweeps CRC's λ, beside other methods."""
    old = opened("shared-gamma")
    return old if request.param == "version 1" else read_link(make_link(run(old.spec, lab), "http://x"))


def test_a_later_release_adds_a_parameter(sent, lab, monkeypatch):
    @dataclass(eq=False)
    class Later(CRC):
        upside_down: bool = parameter(True, "A new default.", before=False)
        dims: int = parameter(1, "A name that other steps have.", (1,))

        def _score(self, probes):
            return -super()._score(probes) if self.upside_down else super()._score(probes)

    monkeypatch.setitem(STEPS, "crc", Later)
    assert verdict_on(sent, lab).agrees
    assert "upside_down" not in EXPORTS[".toml"].render(sent).decode()
    assert run({"methods": ["kcrc"]}, lab).rows[0].score[0] < 10
    swept = validated(
        Spec, opened("by-shot").spec.replace(methods=[opened("shared-gamma").spec.methods[0]], sweep={"dims": [5]})
    )
    assert list(swept.sweep) == ["kpca.dims"]


def test_a_later_release_renames_a_parameter(sent, lab, monkeypatch):
    @dataclass(eq=False)
    class Later(CodingClassifier):
        ridge: float = parameter(0.001, "Once lam.", (1e-3, 1e-4, 0.01, 0.1, 1.0), formerly="lam")

        def _fit(self):
            self.inner_ = CRC(self.ridge).fit(self.atoms_, self._atom_classes())

        def _score(self, probes):
            return self.inner_.class_scores(probes)

    monkeypatch.setitem(STEPS, "crc", Later)
    assert "crc.ridge,procrc.lam" in rerun_of(sent, lab).spec.sweep
    assert verdict_on(sent, lab).agrees


def test_a_later_release_revises_an_algorithm(sent, lab, monkeypatch):
    class Later(CRC):
        changes = ("it names the worst match",)

        def _score(self, probes):
            return -super()._score(probes)

    monkeypatch.setitem(STEPS, "crc", Later)
    fresh = execute(rerun_of(sent, lab))
    verdict = compare(sent, fresh)
    assert verdict.outcome == "changed" and "CRC has been revised: it names the worst match." in str(verdict)
    assert fresh.spec.methods[0].steps[-1].revision == 2 and sent.spec.methods[0].steps[-1].revision == 1
    *_, then, now = tables.side_by_side(sent, fresh).rows[0]
    assert float(then) == sent.rows[0].score[0] > 90 > float(now) == fresh.rows[0].score[0]
    assert wording.headline(verdict.marked(sent)).startswith("As sent, before a change")
    forged = sent.rows[-1].model_copy(update={"score": (50, 40, 60)})  # of a method that was not revised
    assert compare(sent.model_copy(update={"rows": [*sent.rows[:-1], forged]}), fresh).outcome == "differs"


def test_a_later_release_drops_a_step(sent, lab, monkeypatch):
    monkeypatch.delitem(STEPS, "procrc")
    assert "ProCRC" in read_link(make_link(sent, "http://x")).spec.titles
    with pytest.raises(FaceCRError, match=r"cannot be checked.*Unknown step 'procrc'"):
        rerun_of(sent, lab)


def test_a_revised_test_agrees_unless_it_concludes_otherwise(lab, monkeypatch):
    sent = run({"methods": [{"name": "nn", "dims": dims} for dims in (2, 30)]}, lab)
    assert wording.lead_is_real(sent)
    monkeypatch.setitem(revisions.CHANGES, "statistics", (*revisions.CHANGES["statistics"], "it is another"))
    monkeypatch.setattr(statistics, "paired_p", lambda *tables: 0.04)
    verdict = verdict_on(sent, lab)
    assert verdict.agrees and "The statistical test has been revised: it is another." in str(verdict)
    assert verdict.has_other_figures and "(p\u00a0=\u00a00.04)" in str(verdict)
    monkeypatch.setattr(statistics, "paired_p", lambda *tables: 0.5)
    verdict = verdict_on(sent, lab)
    assert verdict.outcome == "changed" and "could be chance" in str(verdict) and "still the same" in str(verdict)


@pytest.mark.parametrize(
    ("part", "name", "outcome"),
    [("split", "gender", "changed"), ("damage", "folds", "changed"), ("damage", "training-sizes", "agrees")],
)
def test_a_revised_split_or_damage_matters_where_it_is_used(orl, lab, monkeypatch, part, name, outcome):
    monkeypatch.setitem(revisions.CHANGES, part, ("it is another",))
    assert verdict_on(opened(name), orl if name == "gender" else lab).outcome == outcome


def test_a_later_reader_finds_more_attributes(sent, lab):
    more = replace(lab, attributes=lab.attributes | dict.fromkeys(("age", "camera"), lab.labels))
    assert more.fingerprint != sent.fingerprint and verdict_on(sent, more).agrees
    with pytest.raises(FaceCRError, match="not the sender's data"):
        rerun_of(sent, replace(more, labels=np.roll(lab.labels, 1)))


def test_a_later_reader_finds_other_copies(sent, lab):
    verdict = verdict_on(sent, replace(lab, copies=np.arange(len(lab))))
    assert verdict.outcome == "changed" and "copies of one photo" in str(verdict)


def test_a_link_cannot_pass_other_steps_off_as_a_named_method(lab):
    honest = run({"methods": [{"steps": ["regional_crc"]}]}, lab)
    method = honest.spec.methods[0].model_copy(update={"name": "kcrc"})
    forged = read_link(make_link(honest.model_copy(update={"spec": honest.spec.replace(methods=[method])}), "http://x"))
    assert "sent as KCRC is Regional CRC" in str(verdict_on(forged, lab))


def test_a_result_keeps_an_estimators_texts_and_a_link_drops_only_paths(small, tmp_path):
    (tmp_path / "m.py").write_text("from sklearn.svm import SVC\ndef make(kernel, weights): return SVC(kernel=kernel)")
    method = {"name": "Mine", "estimator": f"{tmp_path}/m.py:make", "kernel": "linear", "weights": "/home/ann/w.pt"}
    result = run({"methods": [method], "sweep": {"weights": ["a/1.pt", "C:\\b", "none"]}}, small)
    filed, linked = result_from_json(result_to_json(result).encode()), read_link(make_link(result, "http://x"))
    assert filed.spec.methods[0].arguments == {"kernel": "linear", "weights": "/home/ann/w.pt"}
    assert linked.spec.methods[0].arguments == {"kernel": "linear", "weights": "own"}
    assert linked.spec.sweep == {"weights": ("own 1", "own 2", "none")} and str(tmp_path) not in result_to_json(result)
    with pytest.raises(SpecError, match="'Mine' cannot run"):
        run(filed.spec, small)


def test_a_leak_that_version_1_did_not_know_is_named(lab):
    sent = opened("own-split")
    verdict = verdict_on(sent, lab)
    assert verdict.agrees and "kept among the test images (4)" in str(verdict)
    assert b"kept among the test images (4)" in EXPORTS[".tex"].render(verdict.marked(sent))


def test_a_version_1_axis_moves_estimators_whose_names_hold_commas():
    methods = [{"name": f"Ridge, {kind}", "estimator": "own", "alpha": 1} for kind in ("weak", "strong")]
    spec = validated(Spec, {"version": 1, "methods": methods, "sweep": {"alpha": [5]}})
    assert [method.arguments_at(spec.points[0]) for method in spec.methods] == [{"alpha": 5}] * 2
