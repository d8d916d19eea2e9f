"""The record against the printed figures and the docs, and, given the real data, against a fresh run."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.preprocessing import normalize

from facecr_app.account import Account
from facecr_app.settings import Settings
from facecr_core import METHODS, SpecError, load_dataset, run
from facecr_core.classifiers.collaborative import CRC
from facecr_core.evaluation.cost import estimate
from facecr_core.evaluation.local import execute, prepare
from facecr_core.fitting.store import Store
from facecr_core.known_sets import FINGERPRINTS
from facecr_core.papers import check, grading
from facecr_core.papers.findings import findings, headline_table
from facecr_core.papers.grading import Grade
from facecr_core.papers.presets import OURS, PRESETS
from facecr_core.papers.printed import LATER_TABLES, TABLES
from facecr_core.papers.record import grid_spec, literal_figures, presets_for, recorded
from facecr_core.papers.testing_kernel import LiteralKCRC, literal_scores
from facecr_core.papers.whole_sets import what_is_missing, whole_set
from facecr_core.reporting.verification import compare
from facecr_core.steps.registry import STEPS

ROOT = Path(__file__).parents[1]
FOLDERS = {"ar": "AR", "yaleb": "CroppedYale"}
HALVES = {"methods": ["nn"], "split": {"kind": "first"}, "size": (28, 23)}


@pytest.fixture(scope="module")
def real(real_data):
    return {name: load_dataset(real_data / folder) for name, folder in FOLDERS.items()}


@pytest.mark.parametrize(
    ("printed", "score", "luck", "grade"),
    [
        (932.5, 23, 0, Grade.MISPRINT),
        (27.3, None, 0, Grade.UNDEFINED),
        (99.4, 97.9, 0, Grade.NEAR),
        (93.7, 91.0, 0, Grade.FAIR),
        (93.7, 91.0, 1.3, Grade.NEAR),
        (75, 70, 0, Grade.FURTHER),
        (47, 80, 2, Grade.FURTHER),
    ],
)
def test_the_rule(printed, score, luck, grade):
    assert grading.grade(printed, score, luck) is grade


def test_a_fixed_split_gets_no_allowance_and_each_measurement_counts_once():
    results = recorded().results
    (crc,) = [cell for cell in grading.check(TABLES[0], results) if cell.method == "crc_rls"]
    assert crc.row.score[1] < crc.printed < crc.row.score[2] and crc.grade is Grade.FAIR
    assert len(grading.baselines(results)) == 46
    assert [len(grading.own_figures(results, name)) for name in ("bf_crc", "bf_detail_crc", "kcrc")] == [7, 7, 17]


def test_the_record_covers_every_cell_with_todays_presets():
    record = recorded()
    for name in presets_for(TABLES + LATER_TABLES, FOLDERS):
        assert record.results[name].spec.model_dump() == PRESETS[name].spec.model_dump()
    assert all(check.bound_table(table, record.results, record.bounds).rows for table in TABLES)
    assert len(check.literal_table(record).rows) == 17


def test_the_papers_tables_need_none_of_our_own_method():
    def without_ours(result):
        rows = [row for row in result.rows if result.spec.methods[row.method].name != OURS]
        return result.model_copy(update={"rows": rows})

    results = recorded().results
    published = {name: without_ours(result) for name, result in results.items()}
    assert all(check.cell_table(table, published) == check.cell_table(table, results) for table in TABLES)
    assert PRESETS["ar_block"].published.methods == PRESETS["ar_block"].spec.methods[:-1]


def test_the_recorded_baselines_of_recognition_are_near_the_printed_ones():
    for table in TABLES[1:3]:
        assert all(
            cell.grade is Grade.NEAR for cell in grading.check(table, recorded().results) if cell.method != "bf_crc"
        )


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_docs_tell_the_records_story(page):
    text = " ".join((ROOT / page).read_text("utf-8").split())
    assert all(finding in text for finding in findings(recorded()).values())
    assert all(f"| {' | '.join(row)} |" in text for row in headline_table(recorded()).rows)


def test_the_literal_reading_is_its_formula(orl):
    train, test = (orl.images[start::2, ::4, ::4].reshape(200, -1).astype(float) for start in (0, 1))
    test = test[np.random.default_rng(0).permutation(200)] + test
    squared = euclidean_distances(train, squared=True)
    gamma = 1 / np.median(squared[np.triu_indices(200, 1)])
    values, vectors = np.linalg.eigh(rbf_kernel(train, gamma=gamma))
    atoms, probes = (
        normalize(rbf_kernel(each, gamma=gamma) @ vectors[:, -60:] / np.sqrt(values[-60:])) for each in (train, test)
    )
    expected = CRC().fit(atoms, orl.labels[::2]).predict(probes)
    assert np.mean(LiteralKCRC(1, 60).fit(train, orl.labels[::2]).predict(test) == expected) >= 0.99


def test_the_literal_reading_scores_by_the_order_of_the_test_images(orl):
    scores = literal_scores(prepare(HALVES, orl), 0, 10, Store(0))
    assert scores.in_order == scores.noise == 100 and scores.shuffled < 8
    with pytest.raises(SpecError, match="as many test images as training images"):
        literal_scores(prepare(HALVES | {"split": {"train_per_person": 3}}, orl), 0, 10, Store(0))


def test_as_an_outside_estimator_the_literal_reading_is_caught_and_nobody_can_select_it(orl):
    row = run(HALVES, orl, estimators={"Literal": LiteralKCRC()}).rows[1]
    assert row.score is None and "depend on the other test images" in row.note
    assert LiteralKCRC not in STEPS.values() and not any("literal" in name for name in METHODS)


def test_the_detail_layer_loses_on_orl(orl):
    plain, detail = run({"methods": ["crc_rls", "bf_detail_crc"], "size": (56, 46), "repeats": 3}, orl).rows
    assert detail.score[0] < plain.score[0]


def test_only_a_whole_set_counts_as_the_papers(orl):
    people, shots = np.repeat(np.arange(100), 26).astype(str), np.tile(np.arange(26), 100).astype(str)
    attributes = {"shot": shots, "number": people, "disguise": shots}
    whole = replace(orl, images=np.broadcast_to(np.uint8(0), (2600, 165, 120)), labels=people, attributes=attributes)
    assert (whole_set(whole), what_is_missing(whole), what_is_missing(orl)) == ("ar", "", "")
    for change, lack in [
        ({"labels": np.minimum(people.astype(int), 9).astype(str)}, "10 people instead of 100"),
        ({"attributes": attributes | {"shot": np.minimum(shots.astype(int), 13).astype(str)}}, "1,400 different shots"),
        ({"images": whole.images[:, :60, :43]}, "60×43 pixels instead of 165×120"),
        ({"attributes": {}}, "none of the file names"),
    ]:
        assert whole_set(replace(whole, **change)) is None and lack in what_is_missing(replace(whole, **change))


@pytest.mark.parametrize(("file", "title"), [("AR_DAT.mat", "AR"), ("YaleB_32x32.mat", "Extended Yale B")])
def test_a_mat_copy_is_recognised(real_data, file, title):
    assert what_is_missing(load_dataset(real_data / "mat" / file)).startswith(f"This looks like {title},")


@pytest.mark.parametrize("name", presets_for(TABLES + LATER_TABLES, FOLDERS))
def test_the_record_is_not_stale(real, name):
    faces = real[PRESETS[name].face_set]
    sent, experiment = recorded().results[name], prepare(PRESETS[name].spec, faces)
    assert sent.fingerprint == faces.fingerprint and FINGERPRINTS[faces.fingerprint] == whole_set(faces)
    assert compare(sent, execute(experiment)).agrees
    then = [each.scores for each in recorded().literal if each.preset == name]
    np.testing.assert_allclose(
        [each.scores for each in literal_figures(name, experiment, Store(10**9))], then, atol=0.6
    )


def test_the_recorded_upper_bounds_are_reached(real):
    for bound in recorded().bounds[::4]:
        preset = PRESETS[bound.preset]
        spec = grid_spec(bound.preset, bound.method, {})
        point = {name: [value] for name, value in (preset.spec.points[bound.point] | bound.parameters).items()}
        assert run(spec.replace(sweep=point), real[preset.face_set]).rows[0].score[0] == pytest.approx(
            bound.score, abs=0.3
        )


@pytest.mark.parametrize("name", [name for name, preset in PRESETS.items() if preset.topic])
def test_every_preset_on_offer_fits_the_default_memory_beside_its_upload(real, name):
    faces = real[PRESETS[name].face_set]
    assert (
        estimate(prepare(PRESETS[name].spec, faces)).bytes
        < Account(Settings().memory_mb * 2**20).limit() - faces.images.nbytes
    )


def test_crc_on_the_authors_own_mat_file(real_data):
    spec = {"methods": ["crc_rls"], "split": {"kind": "metadata"}}
    assert run(spec, load_dataset(real_data / "mat/AR_DAT.mat")).rows[0].score[0] == pytest.approx(93.8, abs=0.3)


def test_every_reading_has_its_tally_and_the_allowance_stands_beside_the_count():
    said = " ".join(findings(recorded()).values())
    assert "meets 8 of those 17 figures within 1.5 points and 2 more within 3" in said and "fits" not in said
    assert "32 of their 46 figures within 1.5 points and 2 more within 3, allowing for" in said
    assert "without that allowance, 29 within 1.5" in said
