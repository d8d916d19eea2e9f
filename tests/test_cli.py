import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from facecr_core import load_spec, run
from facecr_core.evaluation.journal import Journal
from facecr_core.reporting.sharing import result_from_json
from facecr_core.steps.registry import STEPS
from tests.test_external import answer

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_run_link_verify_and_export(facecr, tmp_path):
    code, table = facecr("run", EXAMPLES / "orl.toml", "--out", "r.json")
    assert [path.name for path in tmp_path.iterdir()] == ["r.json"]
    stored = result_from_json(Path("r.json").read_bytes())
    assert code == 0 and all(f"{row.score[0]:.1f}" in table for row in stored.rows)
    assert [row.score for row in stored.rows] == [row.score for row in run(load_spec(EXAMPLES / "orl.toml")).rows]
    link = facecr("link", "r.json", "--app-url", "https://faces.example/")[1].strip()
    assert link.startswith("https://faces.example/Review?r=3.")
    assert facecr("verify", link)[0] == 0
    assert facecr("export", "r.json", "r.json")[0] == 2
    assert facecr("export", link, "t.tex")[0] == 0 and r"\toprule" in Path("t.tex").read_text()


def test_own_faces_and_own_predictions(facecr, small, zipped):
    Path("faces.zip").write_bytes(zipped(small.images, ["[bold]x" if name == "s1" else name for name in small.labels]))
    assert "80 images of 8 people" in (summary := facecr("inspect", "faces.zip")[1]) and "[bold]x" in summary
    Path("s.toml").write_text('dataset = "faces.zip"\nmethods = ["nn", { name = "Mine", predictions = "p.csv" }]')
    assert facecr("split", "s.toml", "--out", "split.zip")[0] == 0
    Path("p.csv").write_text("\n".join(answer(Path("split.zip").read_bytes())))
    assert "NN and Mine (external) tie" in facecr("run", "s.toml", "--out", "r.json")[1]
    assert facecr("verify", "r.json")[0] == facecr("verify", "r.json", "--dataset", "orl")[0] == 2
    code, said = facecr("verify", "r.json", "--dataset", "faces.zip")
    assert code == 2 and "cannot be run here: Mine (external). The rest agrees" in said and "Agrees" not in said
    fields = json.loads(Path("r.json").read_text())
    fields["rows"][0]["score"] = [50, 40, 60]
    Path("r.json").write_text(json.dumps(fields))
    assert facecr("verify", "r.json", "--dataset", "faces.zip")[0] == 1


def test_the_custom_method_example(facecr):
    code, table = facecr("run", EXAMPLES / "my_method.toml")
    assert code == 0 and "Mean face (external)" in table and "undefined" not in table


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "missing.toml"], "missing.toml"),
        (["run", EXAMPLES / "orl.toml", "--out", "orl.toml"], "must end in .json"),
        (["run", EXAMPLES / "orl.toml", "--out", "no/r.json"], "no folder"),
        (["inspect", "nowhere"], "no folder or file"),
        (["link", EXAMPLES / "orl.toml"], "not a FaceCR result"),
        (["reproduce"], "Give --ar"),
    ],
)
def test_errors_are_one_clear_line(facecr, arguments, cause):
    code, message = facecr(*arguments)
    assert code == 2 and cause in message and "Traceback" not in message


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import facecr_app.cli", "numpy sklearn streamlit"),
        ("import facecr_app.exports, facecr_app.settings", "numpy scipy PIL matplotlib plotly"),
        ("import facecr_core as f; [getattr(f, name) for name in f.__all__]", "streamlit plotly facecr_app"),
    ],
)
def test_imports_stay_light(code, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(unwanted.split())


def test_an_exported_spec_whose_outside_method_cannot_run_is_an_error(facecr):
    assert (
        facecr("run", EXAMPLES / "my_method.toml", "--out", "r.json")[0] == facecr("export", "r.json", "s.toml")[0] == 0
    )
    code, message = facecr("run", "s.toml")
    assert code == 2 and "'Mean face' cannot run" in message


def test_verify_tells_a_revision_from_a_difference(facecr, monkeypatch):
    link = (EXAMPLES.parent / "tests/stored/v1/gender.link").read_text()
    assert facecr("verify", link)[0] == 0
    monkeypatch.setattr(STEPS["svm"], "changes", ("it has a new solver",))
    code, said = facecr("verify", link)
    assert code == 3 and "SVM has been revised: it has a new solver" in said and "As sent (%)" in said
    assert "SVM has been revised" in facecr("run", EXAMPLES.parent / "tests/stored/v1/gender.toml")[1]


def spec_with(seed):
    Path(f"{seed}.toml").write_text(f'methods = ["nn", "lrc"]\nsize = [14, 12]\nrepeats = 3\nseed = {seed}')
    return f"{seed}.toml"


def seed_in(name):
    return result_from_json(Path(name).read_bytes()).spec.seed


def test_two_runs_at_once_with_one_out_keep_both_results(facecr, monkeypatch):
    add, waiting = Journal.add, [spec_with(2)]

    def add_and_be_overtaken(journal, cell):
        add(journal, cell)
        if waiting:
            assert facecr("run", waiting.pop(), "--out", "r.json")[0] == 0 and journal.path.exists()

    monkeypatch.setattr(Journal, "add", add_and_be_overtaken)
    code, said = facecr("run", spec_with(1), "--out", "r.json")
    assert code == 2 and "Another run wrote 'r.json' meanwhile, so this run's result is in 'r-2.json'" in said
    assert (seed_in("r.json"), seed_in("r-2.json")) == (2, 1) and not list(Path().glob("*.partial"))


def test_another_experiments_result_is_kept_and_ones_own_is_replaced(facecr):
    assert facecr("run", spec_with(1), "--out", "r.json")[0] == facecr("run", "1.toml", "--out", "r.json")[0] == 0
    assert not Path("r.json.bak").exists()
    code, said = facecr("run", spec_with(2), "--out", "r.json")
    assert code == 0 and "now in 'r.json.bak'" in said and (seed_in("r.json"), seed_in("r.json.bak")) == (2, 1)


def test_a_full_disk_is_worded_and_the_run_resumes(facecr, monkeypatch):
    def full(*_):
        raise OSError(errno.EFBIG, "File too large")

    with monkeypatch.context() as patched:
        patched.setattr(os, "fsync", full)
        code, said = facecr("run", spec_with(1), "--out", "r.json")
        facecr("run", spec_with(2), "--out", "r.json")
    assert code == 2 and "'r.json' could not be written: File too large." in said and "resumes" in said
    assert "Errno" not in said and len(list(Path().glob("*.partial"))) == 2
    Path("2.toml").write_text('methods = ["nn"]\nsize = [14, 12]')  # its earlier journal is of no more use
    assert facecr("run", "2.toml", "--out", "r.json")[0] == 0 and len(list(Path().glob("*.partial"))) == 1
    monkeypatch.setattr("facecr_core.evaluation.plan.run_cell", lambda *_: pytest.fail("it ran again"))
    assert facecr("run", "1.toml", "--out", "r.json")[0] == 0 and seed_in("r.json") == 1
