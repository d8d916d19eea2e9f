import base64
import csv
import io
import json
import random
import re
import subprocess
import sys
import tomllib
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.neighbors import KNeighborsClassifier

from facecr_app.charts.results import charts_of
from facecr_app.charts.screen import plotly_figure
from facecr_app.exports import EXPORTS
from facecr_core import run
from facecr_core.errors import FaceCRError, LinkError
from facecr_core.evaluation.local import execute
from facecr_core.formats.model import validated
from facecr_core.formats.spec import FrozenSpec
from facecr_core.formats.study import unchecked
from facecr_core.reporting import tables, wording
from facecr_core.reporting.sharing import make_link, read_link, result_from_json, result_to_json
from facecr_core.reporting.verification import compare, rerun_of, runnable
from tests.strategies import specs

ADDRESS = "https://faces.example"


def packed(fields):
    return "2." + base64.urlsafe_b64encode(zlib.compress(json.dumps(fields).encode())).decode().rstrip("=") + "z"


@pytest.fixture(scope="module")
def result(small):
    return run({"methods": ["nn", "crc_rls"], "corruption": {"kind": "block", "level": 0.3}, "curves": True}, small)


@pytest.fixture(scope="module")
def gender(small):
    return run({"methods": ["nn", "svm"], "target": "gender"}, small)


@settings(max_examples=25)
@given(specs(("nn", "lrc", "crc_rls")))
def test_files_and_links_round_trip(small, spec):
    result = run(spec, small)
    assert result_from_json(result_to_json(result).encode()) == result
    assert read_link(make_link(result, ADDRESS)) == result.model_copy(update={"cells": []})


def test_a_typical_link_is_short_and_names_nobody(small):
    private = replace(
        small, name="Secret", labels=np.char.add("Secret ", small.labels), files=np.char.add("Secret/", small.files)
    )
    methods = ["nn", "svm", "src", "crc_rls", "bf_crc", "kcrc"]
    result = run({"dataset": "/home/Secret", "methods": methods, "sweep": {"dims": [3, 5, 10, 20, 30, 39]}}, private)
    assert len(make_link(result, ADDRESS)) < 2000
    assert "Secret" not in result_to_json(result)


def test_a_result_too_large_for_a_link_says_so(result, monkeypatch):
    monkeypatch.setattr("facecr_core.reporting.sharing.LINK_CHARACTERS", 300)
    with pytest.raises(LinkError, match="result file instead"):
        make_link(result, ADDRESS)


def test_a_link_survives_mail(result):
    link = make_link(result, ADDRESS)
    assert read_link(f" <{link[:70]}\r\n {link[70:]}&utm_source=mail>\n") == read_link(link)


def test_no_cut_or_mistyped_link_gives_other_numbers(result):
    payload = make_link(result, ADDRESS).partition("=")[2]
    for at in range(len(payload)):
        with pytest.raises(LinkError):
            read_link(payload[:at])
        try:
            assert read_link(payload[:at] + "AB"[payload[at] == "A"] + payload[at + 1 :]) == read_link(payload)
        except LinkError as error:
            assert "cut short" in str(error)


def test_newer_and_swollen_links_are_refused(result):
    with pytest.raises(LinkError, match="newer FaceCR"):
        read_link("4.abcz")
    with pytest.raises(LinkError, match="cut short or edited"):
        read_link(packed(" " * 3_000_000))


@pytest.mark.parametrize(
    "change",
    [
        {"dataset": "/etc"},
        {"corruption": {"kind": "block", "level": 0.3, "picture": "/etc/passwd"}},
        {"methods": [{"name": "x", "estimator": "os:getcwd"}, {"name": "y", "estimator": "own"}]},
        {"methods": [{"name": "x", "predictions": "/etc/passwd"}, {"name": "y", "estimator": "own"}]},
        {"repeats": 10**9},
    ],
)
def test_a_link_cannot_name_a_path_an_import_or_endless_work(result, change):
    fields = json.loads(result_to_json(result, cells=False))
    with pytest.raises(LinkError):
        read_link(packed({**fields, "spec": fields["spec"] | change}))


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_swollen_results_stay_under_caps_on_memory_and_time():
    subprocess.run([sys.executable, "-m", "tests.fuzz", "40"], cwd=Path(__file__).parents[1], check=True)


@pytest.mark.parametrize(("row", "count"), [({}, 330_000), ([], 700_000), ({"method": 0, "point": 0}, 330_000)])
def test_a_flood_of_rows_is_refused_before_it_is_validated(result, row, count, monkeypatch):
    fields = json.loads(result_to_json(result, cells=False)) | {"rows": [row] * count}
    monkeypatch.setattr("facecr_core.reporting.sharing.validated", lambda *_: pytest.fail("validated"))
    with pytest.raises(LinkError):
        result_from_json(json.dumps(fields).encode(), to_show=True)


def test_fuzzed_links_are_refused_or_can_be_shown(result, gender):
    old = json.loads((Path(__file__).with_name("stored") / "v1/shared-gamma.json").read_text()) | {"cells": []}
    texts = [result_to_json(result, cells=False), result_to_json(gender, cells=False), json.dumps(old)]
    chance, opened = random.Random(0), 0
    odd = [None, -1, 0, 1, 2, 10**30, 0.5, float("nan"), True, "", "cv", "own", "\ud800", [], [[]], [1], {}, {"a": 1}]
    for attempt in range(2500):
        fields = json.loads(texts[attempt % 3])
        holder = fields
        while True:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not (isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.85):
                break
            holder = holder[key]
        if chance.random() < 0.2:
            del holder[key]
        else:
            holder[key] = chance.choice(odd)
        try:
            sent = read_link(packed(fields))
        except LinkError:
            continue
        opened += 1
        drawn = json.dumps([plotly_figure(chart) for chart in charts_of(sent)], allow_nan=False)
        said = [wording.headline(sent), *wording.warnings(sent), *wording.cautions(sent), *tables.notes(sent)]
        exported = [EXPORTS[suffix].render(sent).decode() for suffix in (".csv", ".tex", ".txt")]
        assert not re.search(r"\bnan\b|\binf\b", " ".join([drawn, *said, *exported]))
        assert len(list(csv.reader(io.StringIO(exported[0])))) == 1 + len(sent.rows)
        assert validated(FrozenSpec, tomllib.loads(EXPORTS[".toml"].render(sent).decode())) == sent.spec
        assert read_link(make_link(sent, ADDRESS)).rows == sent.rows
        with suppress(FaceCRError):  # refused as not runnable
            runnable(sent)
            assert not compare(sent, sent).differences or "corrected p-values" in str(compare(sent, sent))
    assert 50 < opened < 1000


@pytest.mark.parametrize(
    ("path", "change", "cause"),
    [
        (("rows", 0, "score", 0), 5, "% as sent"),
        (("rows", 0, "score", 1), 1, "intervals differ"),
        (("rows", 0, "curves", "eer", 0), 9, "curves differ"),
        (("sizes", "test"), 100, "split differs"),
        (("background", "borders"), -30, "background control differs"),
        (("p_values", 0, 0), None, "p is"),
    ],
)
def test_altered_figures_fail_verification(small, result, path, change, cause):
    fields = holder = json.loads(result_to_json(result))
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = holder[path[-1]] + change if change else holder[path[-1]] / 30
    fresh = execute(rerun_of(result, small))
    assert compare(result, fresh).agrees
    verdict = compare(read_link(packed(fields)), fresh)
    assert not verdict.agrees and cause in str(verdict)


def test_a_nudged_accuracy_does_not_free_the_p_values(small, result):
    fields = json.loads(result_to_json(result))
    fields["rows"][0]["score"][0] += 0.01
    fresh = execute(rerun_of(result, small))
    verdict = compare(read_link(packed(fields)), fresh)
    assert verdict.agrees and not verdict.identical
    assert not compare(read_link(packed(fields | {"p_values": [[1e-6]], "holm_p_values": [[1e-6]]})), fresh).agrees
    assert "do not follow" in str(compare(read_link(packed(fields | {"holm_p_values": [[1e-6]]})), fresh))


def test_other_data_is_not_accepted_for_verification(orl, result):
    with pytest.raises(FaceCRError, match="not the sender's data"):
        rerun_of(result, orl)


def test_external_figures_are_never_called_verified(small):
    sent = run({"methods": ["nn"]}, small, estimators={"Mine": KNeighborsClassifier(1)})
    verdict = compare(sent, execute(rerun_of(sent, small)))
    assert verdict.agrees and "Not checked, as it cannot be run here: Mine (external)" in str(verdict)
    marked = verdict.marked(sent)
    assert wording.headline(marked).startswith("Some methods not checked") and unchecked(marked).mark == "unchecked"
    assert all(b"not checked here" in EXPORTS[kind].render(marked) for kind in (".csv", ".tex", ".txt"))
