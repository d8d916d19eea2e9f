"""What the reader is told."""

import json
from dataclasses import replace

import numpy as np
import pytest

from facecr_app.charts.results import charts_of
from facecr_app.charts.screen import plotly_figure
from facecr_app.exports import EXPORTS
from facecr_core import Spec, run
from facecr_core.evaluation import statistics
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.mistakes import Mistakes, spread
from facecr_core.evaluation.summary import summarise
from facecr_core.reporting import protocol, wording
from facecr_core.reporting.sharing import make_link, read_link, result_from_json
from facecr_core.reporting.verification import compare

TEXTS = (".csv", ".tex", ".txt", ".html")
TINY = {"size": (14, 12)}


def test_a_sweep_of_one_method_names_no_setting_from_test_images(orl):
    spec = TINY | {"methods": ["kcrc"], "sweep": {"dims": [2, 5, 40]}}
    result = run(spec, orl)
    low, middle, high = (row.score[0] for row in result.rows)
    said = f"KCRC scores from {low:.1f}% to {high:.1f}% over 3 settings, with a median of {middle:.1f}%."
    assert wording.headline(result) == said
    inside = run(spec | {"split": {"within_training": True}}, orl)
    assert wording.headline(inside).startswith("Inside the training set, KCRC does best at dimensions 40,")


def test_a_sweep_of_several_methods_is_summed_up_whatever_its_order(orl):
    methods = [{"name": "nn", "dims": 6}, {"name": "crc_rls", "dims": 60}]
    said = [
        wording.headline(run(TINY | {"methods": methods, "sweep": {"crc_rls.dims": dims}}, orl))
        for dims in ([2, 3, 60], [60, 3, 2])
    ]
    assert said[0] == said[1]
    assert said[0].startswith(
        "Of the 3 settings compared, NN leads in 2 settings (2 beyond chance) and CRC_RLS leads in 1 setting ("
    )


def test_holm_corrects_unrounded_p_values_and_rounding_never_turns_a_verdict(small, monkeypatch):
    spec = {"methods": [{"name": "nn", "dims": dims} for dims in (1, 2, 30)]}
    for p, real in [(0.01666, True), (0.0167, False)]:
        monkeypatch.setattr(statistics, "paired_p", lambda *tables, p=p: p)
        result = run(spec, small)
        assert result.p_values == [[0.017] * 3] and wording.lead_is_real(result) == real


def test_a_fresh_run_with_another_conclusion_does_not_agree(orl):
    fresh = run(TINY | {"methods": [{"name": "nn", "dims": dims} for dims in (12, 40)]}, orl)

    def with_p(p, nudge=0.0):
        row = fresh.rows[0].model_copy(update={"score": (fresh.rows[0].score[0] + nudge, *fresh.rows[0].score[1:])})
        return fresh.model_copy(update={"rows": [row, fresh.rows[1]], "p_values": [[p]], "holm_p_values": [[p]]})

    assert compare(with_p(0.08, 0.1), with_p(0.06)).agrees
    assert "conclusion here is another" in str(compare(with_p(0.04, 0.1), with_p(0.06)))
    assert not compare(with_p(0.049), with_p(0.051)).agrees


@pytest.mark.parametrize(
    ("mark", "words"), [("unchecked", "not checked here"), ("differs", "does not agree with them")]
)
def test_a_mark_goes_wherever_the_figures_do(small, mark, words):
    marked = run({"methods": ["nn", "lrc"]}, small).model_copy(update={"mark": mark})
    for result in (marked, read_link(make_link(marked, "http://x")), result_from_json(EXPORTS[".json"].render(marked))):
        assert wording.headline(result).startswith("As sent")
        assert all(words in EXPORTS[kind].render(result).decode() for kind in TEXTS)
        assert all("As sent" in json.dumps(plotly_figure(chart)) for chart in charts_of(result))


@pytest.mark.parametrize("sweep", [{}, {"dims": [5, 10]}])
def test_a_stopped_run_says_so_and_names_no_best(small, sweep):
    experiment = prepare({"methods": ["nn", "lrc", "svm"], "sweep": sweep}, small)
    stopped = summarise(experiment, [cell for cell in execute(experiment).cells if cell.method < 2])
    assert "none can be called the best" in wording.headline(stopped)
    assert all(b"unfinished" in EXPORTS[kind].render(stopped) for kind in TEXTS)
    assert rb"\textbf" not in EXPORTS[".tex"].render(stopped) and b"not run" in EXPORTS[".tex"].render(stopped)


def test_the_number_of_test_images_follows_the_training_size(small):
    result = run({"methods": ["nn"], "sweep": {"train_per_person": [1, 7]}}, small)
    assert protocol.tested_on(result) == "24 to 72 images, by training size"


@pytest.mark.parametrize(
    ("fields", "ending"),
    [
        ({}, "repeated 3 times."),
        ({"split": {"kind": "first"}}, "test on the rest."),
        ({"split": {"kind": "metadata"}, "corruption": {"kind": "eyes", "level": 0.2}}, "of each test image."),
        ({"split": {"kind": "first"}, "corruption": {"kind": "block", "level": 0.2}}, "the damage is drawn 3 times."),
        ({"split": {"kind": "first", "withhold": 0.2}}, "repeated 3 times."),
    ],
)
def test_only_what_is_drawn_afresh_is_said_to_be_repeated(fields, ending):
    assert protocol.protocol_sentence(Spec(methods=["nn"], repeats=3, **fields), "it").endswith(ending)


def test_the_errors_shown_are_a_fair_sample_and_add_up(orl):
    faces = replace(orl, attributes={"group": np.where(np.arange(400) < 260, "early", "late")})
    experiment = prepare(TINY | {"methods": ["nn"], "target": "group", "repeats": 3}, faces)
    result = execute(experiment)
    mistakes, confusion = Mistakes(experiment, result), result.rows[0].confusion
    wrong = mistakes.wrong(0)
    assert mistakes.errors(0) == confusion[0][1] + confusion[1][0] > len(wrong)
    shares = [np.mean([mistakes.truth(at) == "late" for at in each]) for each in (wrong, spread(wrong, 16))]
    assert 0.2 < shares[0] < 0.8 and shares[1] == pytest.approx(shares[0], abs=1 / 16)
