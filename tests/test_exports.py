import csv
import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from facecr_app.exports import EXPORTS
from facecr_core import run
from facecr_core.evaluation.local import prepare
from facecr_core.reporting.latex import results_latex
from facecr_core.reporting.per_image import predictions_csv
from facecr_core.reporting.phrases import percent
from facecr_core.reporting.protocol import protocol_paragraph

LABELS = ["=1+1", "</script><b>x</b>", r"[1] \input{x} 50% & $_#^~ λ Zoë 顔"]
SPEC = {
    "methods": [{"name": "nn", "dims": dims, "label": label} for dims, label in zip((1, 30, 2), LABELS, strict=True)]
}


@pytest.fixture(scope="module")
def result(small):
    return run(SPEC, small)


def test_csv_holds_the_figures_and_no_formula(result):
    rows = list(csv.DictReader(io.StringIO(EXPORTS[".csv"].render(result).decode("utf-8-sig"))))
    assert [row["method"] for row in rows] == [f"{label} (NN)" for label in (LABELS[1], LABELS[2], "'=1+1")]
    assert float(rows[0]["accuracy"]) == result.rows[1].score[0]


def test_predictions_add_up_to_the_accuracy(small, result):
    dataset = replace(small, labels=np.char.add("=", small.labels))
    rows = list(csv.DictReader(io.StringIO(predictions_csv(run(SPEC, dataset), prepare(SPEC, dataset)))))
    assert 100 * np.mean([row["truth"] == row[f"{LABELS[2]} (NN)"] for row in rows]) == pytest.approx(
        result.rows[2].score[0]
    )
    assert all(row["truth"] == "'=" + row["file"].partition("/")[0] for row in rows)


def test_the_report_holds_no_face_and_no_users_markup(result):
    page = EXPORTS[".html"].render(result).decode()
    body = page.partition("</head>")[2]
    assert "<b>x" not in body and "&lt;/script&gt;&lt;b&gt;x" in body
    assert "<img" not in body and "<script src" not in body


def test_latex_marks_the_best_and_escapes(result):
    text = results_latex(result)
    assert text.count(r"\textbf") == 1 and rf"\textbf{{{result.rows[1].score[0]:.1f}}}" in text
    assert r"\input" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("sweep", [{}, {"dims": [5, 10]}])
def test_latex_compiles(small, sweep, tmp_path):
    (tmp_path / "t.tex").write_bytes(EXPORTS[".tex"].render(run({**SPEC, "sweep": sweep}, small)))
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "t.tex"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-1500:]


def test_the_protocol_in_words(small):
    shots = replace(small, attributes={"shot": (np.arange(80) % 10).astype(str)})
    split = {"kind": "metadata", "train": {"shot": [0, 1, 2, 5]}, "test": {"shot": [7, 8]}}
    result = run({"methods": ["crc_rls"], "split": split, "corruption": {"kind": "block", "level": 0.25}}, shots)
    text = protocol_paragraph(result)
    assert "We train on shot 0–2, 5 and test on shot 7, 8." in text and "A picture hides 25% of each test" in text
    assert "8 people, 28×23 pixels, 32 training and 16 test images" in text and "λ = 0.001" in text


def test_only_a_perfect_score_reads_as_100():
    assert [percent(value) for value in (93.57, 99.96, 100)] == ["93.6", "99.96", "100.0"]
