"""A result records what ran, and every sentence is written from that record."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facecr_app.charts.results import charts_of
from facecr_app.exports import EXPORTS
from facecr_core import Spec, load_dataset, make_method, run
from facecr_core.evaluation.background import background_control
from facecr_core.evaluation.journal import Journal
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.runner import run_cell
from facecr_core.evaluation.summary import summarise
from facecr_core.fitting.store import Store
from facecr_core.formats.study import Study, results_of
from facecr_core.known_sets import FINGERPRINTS, passes_for_another
from facecr_core.reporting import protocol, studies, tables, wording
from facecr_core.reporting.per_image import predictions_csv
from facecr_core.reporting.sharing import make_link, read_link
from facecr_core.reporting.values import values_table
from facecr_core.reporting.verification import compare, rerun_of
from facecr_core.steps.projections import Eigenfaces

STORED = Path(__file__).with_name("stored")
TINY = {"size": (14, 12)}


def half(faces, start):
    """Four of the eight people, as a set of their own."""
    own = {key: getattr(faces, key)[start : start + 40] for key in ("images", "labels", "files")}
    return replace(faces, **own, copies=np.arange(40), attributes={})


def test_the_protocol_gives_the_dimensions_that_were_used_in_each_setting(small):
    methods = [{"name": name, "dims": 300} for name in ("nn", "crc_rls", "kcrc")]
    result = run({"methods": methods, "sweep": {"train_per_person": [2, 3, 5]}}, small)
    text = EXPORTS[".txt"].render(read_link(make_link(result, "http://x"))).decode()
    assert "Eigenfaces with 15, 23 or 39 dimensions" in text and "KPCA with 16, 24 or 40 dimensions" in text
    assert "300" not in text and "- 3 train: dimensions 23 (NN, CRC_RLS); dimensions 24 (KCRC)" in text
    table = values_table([result])
    assert table.rows == [["2 train", "15", "16"], ["3 train", "23", "24"], ["5 train", "39", "40"]]
    assert not tables.notes(result)


def test_the_values_that_cross_validation_chose_are_those_of_the_estimator(small):
    spec = {"methods": ["crc_rls"], "target": "gender", "split": {"kind": "disjoint", "folds": 3}}
    result, genders = run(spec, small), small.attributes["gender"]
    chosen = {
        make_method("crc_rls", lam="cv")
        .fit(small.images[train], genders[train], small.labels[train])
        .parameters_["lam"]
        for train, _ in (trial.part for trial in prepare(spec, small).all_trials)
    }
    assert result.rows[0].used == {"eigenfaces.dims": [49, 59], "crc.lam": sorted(chosen)}
    ((setting, dims, lam),) = values_table([result]).rows
    assert (setting, dims) == ("gender, 3 folds", "49 or 59")
    assert f"inside the training set ({lam})" in protocol.protocol_paragraph(result)


def test_swept_dimensions_that_could_not_be_used_say_so_everywhere(small):
    result = run({"methods": ["nn"], "sweep": {"dims": [5, 20, 300]}}, small)
    assert values_table([result]).rows == [["dimensions 5", "5"], ["dimensions 20", "20"], ["dimensions 300", "39"]]
    assert tables.grid_table(result).header[1:] == ["5", "20", "300 (39 used)"]
    assert tables.display_table(result).rows[2][0] == "300 (39 used)" and "300 (39 used)" in studies.setting(result, 2)
    assert list(next(charts_of(result)).series[0].x) == [5, 20, 39]
    assert wording.headline(result, 2).startswith("At dimensions 300 (39 used):")
    sweep = {"train_per_person": [2, 5], "dims": [20], "lam": [1.0]}
    assert [row[1] for row in tables.grid_table(run({"methods": ["crc_rls"], "sweep": sweep}, small)).rows] == [
        "20 (15 used)",
        "20",
    ]
    del sweep["lam"]
    assert tables.grid_table(run({"methods": ["crc_rls"], "sweep": sweep}, small)).header[1] == "20 (15 or 20 used)"


def test_a_value_that_ran_as_asked_stands_beside_one_that_did_not(small):
    spec = {"methods": [{"name": "nn", "dims": 30}]}
    results = [run(spec | {"name": "A"}, small), run(spec | {"name": "B"}, half(small, 0))]
    assert values_table(results).rows == [["A", "5 train", "30"], ["B", "5 train", "19"]]


@pytest.mark.parametrize(
    ("fields", "said", "unsaid"),
    [
        ({"split": {"kind": "first"}}, "variance over people.", "repeats"),
        ({"split": {"within_training": True}}, "We report accuracy inside the training set", "We train on"),
        ({"split": {"withhold": 0.25, "strangers_accepted": 0.01}}, "With only 10 images of strangers", "unfinished"),
        ({"split": {"withhold": 0.25}}, "40 test images, 10 of them of strangers", "cannot be measured"),
    ],
)
def test_the_protocol_claims_only_what_was_done(small, fields, said, unsaid):
    text = protocol.protocol_paragraph(run({"methods": ["nn"], **fields}, small))
    assert said in text and unsaid not in text


def test_a_sweep_that_leaves_the_values_alone_takes_one_row(small):
    result = run({"methods": ["kcrc"], "sweep": {"gamma": [0.1, 1.0], "lam": [0.1, 1.0]}}, small)
    assert values_table([result]).rows == [["5 train", "40"]]


@pytest.mark.parametrize(
    ("method", "described"),
    [
        ({"name": "src", "identity": True}, "SRC with λ = 0.0005 and identity block on"),
        ("rrc", "RRC with λ = 0.001, τ = 0.8 and 50 rounds"),
        (
            {"name": "rrc", "eigenfaces": True},
            "RRC with 39 dimensions, λ = 0.001, τ = 0.8, 2 rounds and on eigenfaces on",
        ),
        (["lda", "nn"], "LDA with shrinkage 0.1 and 7 directions, then NN"),
        (
            [{"step": "bilateral", "layer": "detail"}, "nn"],
            "Bilateral filter with layer detail, σs = 2.5 and σr = 10, then NN",
        ),
    ],
)
def test_only_what_ran_is_described(small, method, described):
    assert protocol.describe_method((run({"methods": [method]}, small), 0)) == described


def test_the_protocol_gives_the_folds_that_there_were(small):
    result = run({"methods": ["nn"], "target": "gender", "split": {"kind": "disjoint", "folds": 20}}, small)
    assert "in 8 folds" in protocol.protocol_of(result) and "in 8 folds" in protocol.protocol_paragraph(result)


@pytest.mark.parametrize(("train", "dims"), [(1, 39), (3, 100), (5, 120), (8, 192)])
def test_the_default_dimensions_follow_the_training_set_in_every_interface(orl, train, dims):
    spec = {"methods": ["crc_rls"], "size": (28, 23), "split": {"train_per_person": train}}
    experiment, result = prepare(spec, orl), run(spec, orl)
    (trial,) = experiment.all_trials
    images, probes = (side.load() for side in experiment.images(trial, Store(0)))
    assert result.rows[0].used == {"eigenfaces.dims": [dims]}
    assert Eigenfaces().fit_transform(images.reshape(len(images), -1)).shape[1] == dims
    for model in (make_method("crc_rls"), make_method("crc_rls", dims=dims)):
        predicted = model.fit(images, experiment.splitter.targets[trial.part.train]).predict(probes)
        assert predicted.tolist() == result.cells[0].predicted


def test_by_default_crc_is_no_weak_baseline_on_orl(orl):
    nn, crc = run({"methods": ["nn", "crc_rls"], "repeats": 5}, orl).rows
    assert crc.score[0] >= 92.5 > nn.score[0]


def test_by_default_ar_has_its_printed_300_dimensions(real_data):
    (row,) = run(
        {"methods": ["crc_rls"], "split": {"kind": "metadata"}}, load_dataset(real_data / "mat/AR_DAT.mat")
    ).rows
    assert row.used == {"eigenfaces.dims": [300]} and row.score[0] == pytest.approx(93.7, abs=0.3)


@pytest.mark.parametrize(
    ("pair", "titles"),
    [
        ([{"name": "crc_rls", "size": size} for size in ((4, 4), (28, 23))], ["CRC_RLS (4×4)", "CRC_RLS (28×23)"]),
        ([{"label": "Mine", "name": "nn", "dims": d} for d in (1, 9)], [f"Mine (NN) (Dimensions {d})" for d in (1, 9)]),
        ([{"label": "Mine", "steps": [step]} for step in ("nn", "lrc")], ["Mine", "Mine #2"]),
    ],
)
def test_a_study_matches_methods_by_their_steps_and_not_by_their_titles(small, pair, titles):
    first = run({"name": "A", "methods": pair, "split": {"train_per_person": 2}}, half(small, 0))
    second = run({"name": "B", "methods": pair[::-1], "split": {"train_per_person": 2}}, half(small, 40))
    expected = [
        [title, *(f"{row.score[0]:.1f}" for row in rows)]
        for title, *rows in zip(titles, first.rows, second.rows[::-1], strict=True)
    ]
    rows = studies.study_table([first, second]).rows
    assert [[cell.removesuffix("†") for cell in row] for row in rows] == expected
    lines = csv.DictReader(
        io.StringIO(EXPORTS[".csv"].render(Study(title="S", results=[first, second])).decode("utf-8-sig"))
    )
    scores = {(line["dataset"], line["method"]): float(line["accuracy"]) for line in lines}
    assert [scores["B", title] for title in titles] == [row.score[0] for row in second.rows[::-1]]


def test_one_method_is_one_row_under_any_label_and_other_settings_are_another(small):
    def rows(first, second):
        results = [run({"name": "A", **first}, half(small, 0)), run({"name": "B", **second}, half(small, 40))]
        return [row[0] for row in studies.study_table(results).rows], " ".join(studies.study_notes(results))

    assert rows({"methods": ["nn"]}, {"methods": [{"label": "Mine", "steps": ["eigenfaces", "nn"]}]}) == (["NN"], "")
    swept, fixed = {"methods": ["nn"], "sweep": {"dims": [2]}}, {"methods": [{"name": "nn", "dims": 9}]}
    assert rows(swept, swept | fixed) == (["NN"], "")
    assert rows(swept, fixed)[0] == ["NN (Dimensions swept)", "NN (Dimensions 9)"]
    titles, note = rows(*({"methods": [{"name": "nn", "dims": dims}]} for dims in (2, 9)))
    assert titles == ["NN (Dimensions 2)", "NN (Dimensions 9)"] and "settings of NN differ" in note


SPEC_CHANGES = [
    {},
    {"seed": 1},
    {"size": (8, 8)},
    {"curves": True},
    {"corruption": {"kind": "pixels", "level": 0.5}},
    {"corruption": {"kind": "block", "level": 0.5}},
    {"corruption": {"kind": "block", "level": 0.5, "picture": "flower"}},
    {"split": {"withhold": 0.25}},
    {"split": {"withhold": 0.25, "strangers_accepted": 0.5}},
    {"split": {"kind": "first", "separate_copies": True}},
    {"target": "light_position", "split": {"kind": "metadata"}},
    {"methods": [{"name": "crc_rls", "lam": "cv", "dims": 9}]},
    {"methods": [{"name": "crc_rls", "dims": 3}]},
    {"methods": [{"name": "crc_rls", "size": (5, 5)}]},
    {"methods": [{"steps": ["nn"], "embeddings": "own"}]},
]


def changed_sets(small):
    """Sets that differ in one thing each, which the fingerprint may or may not see."""
    sides = {"split": np.repeat(["train", "test"], 40)}
    lights = [sides | {"light_position": (np.arange(80) // run % 2).astype(str)} for run in (1, 5)]
    vectors = np.random.default_rng(0).random((2, 80, 5), np.float32)
    base = replace(small, images=small.images[:, ::2, ::2], attributes=lights[0], embeddings={"own": vectors[0]})
    return [
        base,
        replace(base, attributes=lights[1]),
        replace(base, copies=np.arange(80) - (np.arange(80) % 5 == 1)),
        replace(base, images=base.images[:, ::-1] // 2),
        replace(base, labels=base.labels[np.r_[10:40, :10, 40:80]]),
        replace(base, embeddings={"own": vectors[1]}),
    ]


def answers(experiment, store):
    cell = run_cell(experiment, experiment.tasks()[0], store)
    return cell.model_dump(exclude={"fit_seconds", "ms_per_image"}), background_control(experiment, store)


@settings(max_examples=30)
@given(st.lists(st.sampled_from(SPEC_CHANGES), min_size=1, max_size=3), st.sampled_from(SPEC_CHANGES))
def test_whatever_can_change_an_answer_changes_its_key(small, shared, other):
    base = {"methods": ["crc_rls"]} | {key: value for change in shared for key, value in change.items()}
    store, journals = Store(10**8), {}
    for spec in (base, base | other):
        if spec.get("target") and spec["split"] != {"kind": "metadata"}:
            continue
        for faces in changed_sets(small):
            experiment = prepare(spec, faces)
            alone = answers(experiment, Store(0))
            assert answers(experiment, store) == alone
            assert journals.setdefault(Journal(experiment, Path("r.json")).path, alone) == alone


def test_two_sets_with_one_fingerprint_do_not_share_a_cell(small):
    spec, store = {"methods": ["nn"], "target": "light_position", "split": {"kind": "metadata"}}, Store(10**8)
    first, second = (prepare(spec, faces) for faces in changed_sets(small)[:2])
    assert first.dataset.fingerprint == second.dataset.fingerprint
    assert answers(first, store) != answers(second, store) == answers(second, Store(0))


@pytest.mark.parametrize("share", [None, 0.2, 0.01])
def test_an_open_set_is_scored_at_a_stated_share_of_strangers(orl, share):
    spec = TINY | {"methods": ["crc_rls"], "split": {"withhold": 0.3, "strangers_accepted": share}}
    experiment, result, share = prepare(spec, orl), run(spec, orl), share or 0.1
    (trial,) = experiment.all_trials
    images, probes = (side.load() for side in experiment.images(trial, Store(0)))
    model = make_method("crc_rls").fit(images, orl.labels[trial.part.train])
    best, truth = model.class_scores(probes).max(axis=1), orl.labels[trial.part.test]
    known = np.isin(truth, model.classes_)
    lowest = min(level for level in best if np.mean(best[~known] > level) <= share)
    expected = 100 * np.mean(((model.predict(probes) == truth) & (best > lowest))[known])
    assert result.rows[0].score[0] == pytest.approx(expected, abs=0.01)
    assert expected < result.rows[0].curves["open_set"][-1]
    lines = csv.DictReader(io.StringIO(predictions_csv(result, experiment)))
    assert 100 * sum(line["truth"] == line["CRC_RLS"] for line in lines) / known.sum() == pytest.approx(expected)
    stated = f"{100 * share:g}% of strangers accepted"
    assert wording.headline(result) == f"With {stated}: CRC_RLS scores {expected:.1f}%."
    assert stated in tables.display_table(result).header[1] and stated.encode() in EXPORTS[".txt"].render(result)


def test_a_stored_open_set_says_that_every_stranger_was_accepted():
    sent = read_link((STORED / "v1/open-set.link").read_text())
    assert wording.headline(sent).startswith("With every stranger accepted")
    assert Spec(version=2, methods=["nn"], split={"withhold": 0.2}).split.strangers_accepted is None


def test_a_method_without_scores_cannot_turn_strangers_away(small):
    class Guess:
        def fit(self, X, y):
            self.label = y[0]

        def predict(self, X):
            return np.full(len(X), self.label)

    row = run({"methods": ["nn"], "split": {"withhold": 0.25}}, small, estimators={"Guess": Guess()}).rows[1]
    assert row.score is None and "no scores" in row.undefined


def test_a_sweeps_means_leave_no_leader_out(orl):
    result = run(TINY | {"methods": ["nn", "lrc", "fisherfaces"], "sweep": {"train_per_person": [1, 3, 5]}}, orl)
    means = {
        title: np.mean([row.score[0] for row in result.rows if row.method == method and row.point])
        for method, title in enumerate(result.spec.titles)
    }
    first, second, _ = (f"{means[title]:.1f}% for {title}" for title in sorted(means, key=means.get, reverse=True))
    assert wording.headline(result).endswith(
        f"Over the 2 settings with a score for Fisherfaces too, the highest means are {first} and {second}."
    )
    assert tables.notes(result)[0].startswith("Fisherfaces at 1 training image per person: LDA needs")


def test_the_background_control_speaks_of_damage_only_where_some_is_added(orl):
    clean, damaged = (
        " ".join(wording.remarks(run({"methods": ["nn"], "size": (56, 46), "corruption": damage}, orl)))
        for damage in ({}, {"kind": "eyes", "level": 0.1})
    )
    assert "Background control:" in clean and "damage" not in clean and "control, before the damage:" in damaged


def test_a_stopped_runs_protocol_says_so(small):
    experiment = prepare({"methods": ["nn", "lrc"], "repeats": 2}, small)
    whole = execute(experiment)
    lacking = summarise(experiment, [cell for cell in whole.cells if cell.method == 0])
    shortened = read_link(make_link(whole.model_copy(update={"planned_repeats": 5}), "http://x"))
    for result, words in [(lacking, "it has 1 of its 2 results"), (shortened, "it was stopped after 2 of 5 repeats")]:
        assert protocol.protocol_of(result).endswith(f"This run is unfinished: {words}.")
        assert all(words.encode() in EXPORTS[kind].render(result) for kind in (".txt", ".tex", ".csv", ".html"))
    assert "it has no result" in protocol.protocol_paragraph(lacking) and "unfinished" not in protocol.protocol_of(
        whole
    )


def test_a_verdict_says_which_data_it_ran_on(orl, small, facecr):
    honest = run(TINY | {"methods": ["nn"]}, orl)
    assert str(compare(honest, honest)).startswith("Agrees with a fresh run on ORL (400 images of 40 people):")
    renamed = honest.model_copy(update={"spec": honest.spec.replace(name="Extended Yale B")})
    assert "ORL (called “Extended Yale B”)" in protocol.protocol_of(renamed)
    yale = next(code for code, name in FINGERPRINTS.items() if name == "yaleb")
    for forged in (renamed, honest.model_copy(update={"fingerprint": yale})):
        code, said = facecr("verify", make_link(forged, "http://x"))
        assert code == 2 and "calls these faces “Extended Yale B”, but they are those of ORL" in said
        assert "Agrees" not in said and "in Extended Yale B," not in said
    private = run({"methods": ["nn"], "name": "AR"}, small)
    assert "on your set “Small” (80 images of 8 people, fingerprint" in str(compare(private, private, "Small"))


@pytest.mark.parametrize(
    ("name", "known", "passes"),
    [
        ("YaleB_32x32", "ORL", True),
        ("Yale B", "Yale", True),
        ("AR", "FERET", True),
        ("Yale", "Extended Yale B", False),
        ("CroppedYale", "Extended Yale B", False),
        ("ORL thumbnails", "ORL", False),
        ("Large war archive", "ORL", False),
    ],
)
def test_which_names_pass_for_another_set(name, known, passes):
    assert passes_for_another(name, known) is passes


def test_a_forged_record_of_values_is_replaced_by_the_fresh_one(small):
    fresh = run({"methods": ["nn"]}, small)
    forged = fresh.model_copy(update={"rows": [fresh.rows[0].model_copy(update={"used": {"eigenfaces.dims": [3]}})]})
    verdict = compare(forged, fresh)
    assert "took other values here" in str(verdict) and verdict.marked(forged).rows == fresh.rows


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("v[12]/*.link")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_stored_link_names_the_revision_of_its_statistics(path):
    stored, revision = read_link(path.read_text()), int(path.parent.name[1])
    words = f"those of revision {revision} of FaceCR's statistics"
    assert all(words in " ".join(wording.warnings(result)) for result in results_of(stored))
    text = EXPORTS[".txt"].render(stored).decode()
    assert words in text and "Korn and Graubard" not in text and "with 300 dimensions" not in text
    assert json.loads(EXPORTS[".json"].render(stored))["version"] == 2


def test_checking_a_stored_link_fills_in_the_values_that_ran(orl):
    sent = read_link((STORED / "v2/gender.link").read_text())
    verdict = compare(sent, execute(rerun_of(sent, orl)))
    marked = verdict.marked(sent)
    assert str(verdict).count("may not be about faces") == 1
    assert "at most" in protocol.protocol_paragraph(sent) and "at most" not in protocol.protocol_paragraph(marked)
