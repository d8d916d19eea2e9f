"""Every screen through Streamlit's AppTest, on ORL and on awkward datasets."""

import gc
import html
import re
import weakref
import zipfile
from pathlib import Path

import pytest
import streamlit as st
from PIL import Image
from streamlit.testing.v1 import AppTest

from facecr_app.ui import resources, sharing
from facecr_app.ui.shell import PAGES
from facecr_core import run
from facecr_core.images import resize
from facecr_core.reporting.sharing import make_link, read_link, result_to_json

ROOT = Path(__file__).parents[1]
NASTY = ["<b>x<b>", "![a](b)", "=1+1"]


def open_screen(name, **state):
    app = AppTest.from_file(ROOT / "streamlit_app.py", default_timeout=200)
    app.session_state["methods"] = ["crc_rls", "nn"]
    for key, value in state.items():
        app.session_state[key] = value
    return app.switch_page(PAGES[name][0])


def markup(app):
    assert not app.exception
    return "\n".join(element.proto.body for element in app.get("html") if not element.proto.body.startswith("<style"))


def words(app):
    return html.unescape(re.sub("<[^>]+>", " ", markup(app)))


def errors(app):
    return [html.unescape(text) for text in re.findall('fc-error"[^>]*>([^<]*)', markup(app))]


def shared(app):
    return read_link(next(code.value for code in app.code if "/Review?r=" in code.value))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, orl, zipped):
    folder, faces = tmp_path_factory.mktemp("offered"), resize(orl.images[:60], (20, 16))
    genders = "person,gender\n" + "\n".join(f"{name},{NASTY[index % 2]}" for index, name in enumerate([*NASTY, "d"]))
    sets = {
        "two people": (faces[8:12], "aabb"),
        "some with one image": (faces[[0, 1, 2, 10, 11, 20, 30]], "aaabbcd"),
        "all with one image": (faces[::10], "abcdef"),
        "8x8": (resize(faces, (8, 8)), orl.labels[:60]),
        "odd names": (faces[:40], [name for name in [*NASTY, "d"] for _ in range(10)], {"labels.csv": genders}),
    }
    for name, contents in sets.items():
        (folder / f"{name}.zip").write_bytes(zipped(*contents))
    return folder


@pytest.fixture(autouse=True)
def offered(monkeypatch, folder):
    monkeypatch.setenv("FACECR_DATASETS", str(folder))


@pytest.mark.parametrize("name", PAGES)
def test_every_screen_opens_on_orl(name):
    app = open_screen(name).run()
    assert (app.title[0].value, errors(app)) == (name, [])
    assert name in ("Identify", "Review", "Study") or app.get("plotly_chart")


@pytest.mark.parametrize("dataset", ["two people", "some with one image", "8x8", "odd names"])
@pytest.mark.parametrize("name", [name for name in PAGES if name not in ("Identify", "Paper check", "Review", "Study")])
def test_every_screen_copes_with_awkward_data(name, dataset):
    app = open_screen(name, dataset=f"offered:{dataset}.zip", methods=["crc_rls", "regional_crc", "fisherfaces"]).run()
    if (name, dataset) in [("Bilateral filter", "two people"), ("Bilateral filter", "some with one image")]:
        assert "Cross-validation needs at least two different photos" in errors(app)[0]
    elif name == "Gender" and dataset != "odd names":
        assert "no attribute with two values" in words(app)
    else:
        assert errors(app) == [] and app.get("plotly_chart")
    assert "<b>" not in markup(app) + "".join(
        chart.proto.spec.replace("\\u003c", "<") for chart in app.get("plotly_chart")
    )
    assert not any(text in element.value for text in NASTY for element in [*app.markdown, *app.caption, *app.subheader])


def test_a_set_that_cannot_be_split_says_why():
    assert "none is left to test" in errors(open_screen("Compare", dataset="offered:all with one image.zip").run())[0]


@pytest.mark.parametrize("dataset", ["orl", "offered:8x8.zip"])
@pytest.mark.parametrize(
    ("study", "charts"), [("Training size", 1), ("Parameters", 1), ("Ranks and errors", 4), ("Open set", 2)]
)
def test_the_other_studies_of_recognition(study, charts, dataset):
    app = open_screen("Recognition", dataset=dataset, **{"view-5": study}).run()
    assert errors(app) == []
    assert len(app.get("plotly_chart")) == charts


def test_the_app_gives_the_numbers_of_the_api():
    app = open_screen("Compare", twins=["crc_rls"], damage="pixels").run()
    app.selectbox(key="crc_rls-second-crc.lam-0.001").select("0.1").run()
    sent = shared(app)
    fresh = run(sent.spec)
    assert sent.spec.titles == ["CRC_RLS (λ 0.001)", "NN", "CRC_RLS (λ 0.1)"]
    assert ([row.score for row in sent.rows], sent.p_values) == ([row.score for row in fresh.rows], fresh.p_values)
    assert all(f"{row.score[0]:.1f}" in words(app) for row in fresh.rows)


def test_the_first_screen_opens_on_five_repeats_with_their_control_in_view():
    app = open_screen("Compare").run()
    assert shared(app).spec.repeats == 5 and not app.expander[0].number_input("seed").value
    assert "repeats" not in [each.key for each in app.expander[0].number_input]
    app.number_input("repeats").set_value(2).run()
    assert shared(app.switch_page(PAGES["Occlusion"][0]).run()).spec.repeats == 2


def test_each_persons_first_carries_to_sweeps_of_training_size_and_back():
    app = open_screen("Compare", dataset="offered:8x8.zip", **{"view-5": "Training size"}).run()
    app.selectbox("split-kind").set_value("first").run()
    assert shared(app.switch_page(PAGES["Recognition"][0]).run()).spec.split.kind == "first"
    assert app.switch_page(PAGES["Study"][0]).run().selectbox("sweep-kind").value == "first"
    app.selectbox("sweep-kind").set_value("random").run()
    assert shared(app.switch_page(PAGES["Compare"][0]).run()).spec.split.kind == "random"


def test_a_second_copy_keeps_its_own_dimensions():
    app = open_screen("Compare", twins=["nn"], **{"repeats-chosen": 1}).run()
    next(box for box in app.selectbox if box.label == "Dimensions").set_value("30").run()
    app.select_slider[0].set_value(54).run()
    assert [method.parameters["dims"] for method in shared(app).spec.methods] == [54, 54, 30]


def test_a_wrong_result_file_takes_the_earlier_verdict_away():
    app = open_screen("Review").run()
    app.file_uploader[0].set_value(("r.json", result_to_json(run({"methods": ["nn"]})).encode(), "text/plain")).run()
    assert "Agrees" in words(app)
    app.file_uploader[0].set_value(("r.json", b"{}", "text/plain")).run()
    assert "Agrees" not in words(app) and "not a FaceCR result" in errors(app)[0]


def test_an_empty_selection_asks_for_a_method():
    assert errors(open_screen("Compare", methods=[]).run()) == ["Choose at least one method."]


def test_a_run_past_the_servers_limit_is_refused(monkeypatch):
    monkeypatch.setenv("FACECR_RUN_MINUTES", "0.0001")
    assert "This run would take" in errors(open_screen("Compare", seed=12345).run())[0]


def test_an_unforeseen_error_shows_no_traceback(monkeypatch):
    monkeypatch.setattr("facecr_app.ui.running.summarise", lambda *_: 1 / 0)
    app = open_screen("Compare").run()
    assert "on our side" in errors(app)[0] and "ZeroDivision" not in markup(app)


def test_uploads_can_be_turned_off_by_a_secret():
    app = open_screen("Dataset")
    app.secrets["FACECR_UPLOADS"] = False
    assert "turned off" in words(app.run()) and not app.get("file_uploader")


def test_a_visitors_faces_and_models_go_when_they_do(small, zipped):
    app = open_screen("Dataset").run()
    app.file_uploader[0].set_value(("faces.zip", zipped(small.images, small.labels), "application/zip")).run()
    assert "80 images of 8 people" in words(app)
    assert errors(app.switch_page(PAGES["Compare"][0]).run()) == [] and shared(app).sizes.people == 8
    host = resources.server()
    guest = host.visitors[app.session_state[resources.VISITOR]]
    faces, entries = weakref.ref(next(iter(guest.uploads.values())).dataset), len(host.store)
    host.farewell(guest)
    gc.collect()
    assert faces() is None and len(host.store) < entries
    assert "upload has been removed" in words(app.run())


def test_review_finds_an_offered_dataset_and_refuses_a_cut_link(folder):
    payload = make_link(run({"dataset": str(folder / "8x8.zip"), "methods": ["nn"]}), "http://x").partition("=")[2]
    app = open_screen("Review")
    app.query_params["r"] = payload
    assert "Agrees with a fresh run" in words(app.run())
    app.query_params["r"] = payload[:-9]
    assert "cut short" in errors(app.run())[0] and not app.get("plotly_chart")


@pytest.mark.parametrize(
    ("seen", "address"),
    [
        ("https://a.streamlit.app/~/+/Gender", "https://a.streamlit.app"),
        ("https://a.streamlit.app/~/+/", "https://a.streamlit.app/"),
        ("https://lab.example/faces", "https://lab.example/faces"),
        ("https://lab.example/faces/Review", "https://lab.example/faces"),
    ],
)
def test_links_point_at_the_apps_root(monkeypatch, seen, address):
    monkeypatch.setattr(type(st.context), "url", seen)
    assert sharing.app_address() == address


@pytest.fixture(scope="module")
def like_ar(folder, orl):
    """Four people with AR's file names."""
    with zipfile.ZipFile(folder / "part of AR.zip", "w") as archive:
        for index in range(104):
            with archive.open(f"{'mw'[index // 52]}-{index // 26 % 2 + 1:03}-{index % 26 + 1:02}.png", "w") as file:
                Image.fromarray(orl.images[index]).save(file, "PNG")
    return "offered:part of AR.zip"


def test_a_part_of_ar_gets_no_live_verdict(like_ar):
    app = open_screen("Paper check", dataset=like_ar).run()
    assert "4 people instead of 100" in words(app) and not any("live]" in each.value for each in app.subheader)


@pytest.mark.parametrize(("view", "curve"), [("Ranks and errors", "roc"), ("Open set", "open_set")])
def test_a_papers_protocol_takes_curves_and_the_visitors_settings(like_ar, view, curve):
    app = open_screen("Compare", dataset=like_ar, methods=["bf_crc"]).run()
    app.selectbox(key="bf_crc-first-bilateral.sigma_range-5.0-0").select("30").run()
    app.switch_page(PAGES["Recognition"][0]).run()
    app.button_group(key="preset-ar-recognition").set_value("ar_recognition").run()
    sent = shared(app.button_group(key="view-4").set_value(view).run())
    assert errors(app) == [] and all(curve in row.curves for row in sent.scored(0)) and len(sent.scored(0)) > 5
    assert next(each for each in sent.spec.methods if each.name == "bf_crc").parameters["sigma_range"] == 30


def test_published_splits_in_the_app_and_its_link(orl):
    lists = [("1.txt", "\n".join(orl.files[::5]).encode(), "text/plain")]
    app = open_screen("Compare", **{"split-kind": "given"}).run()
    app.file_uploader[0].set_value(lists).run()
    sent = shared(app)
    assert (sent.sizes.train, sent.spec.repeats, sent.spec.split.files) == (80, 1, "own")
    review = open_screen("Review")
    review.query_params["r"] = make_link(sent, "http://x").partition("=")[2]
    assert "give the sender's 1 file of published splits for ORL" in words(review.run())
    assert "Agrees with a fresh run" in words(review.file_uploader[0].set_value(lists).run())


def test_a_study_keeps_measured_figures_over_refuted_ones(orl):
    honest = run({"methods": ["nn"], "size": (14, 12)}, orl)
    forged = honest.model_copy(update={"rows": [honest.rows[0].model_copy(update={"score": (99, 98, 100)})]})
    app = open_screen("Review")
    app.query_params["r"] = make_link(forged, "http://x").partition("=")[2]
    app.run().button("add-checked").click().run().button("add-fresh-0").click().run()
    (kept,) = app.session_state["study-results"]
    assert (kept.mark, kept.rows[0].score) == (None, honest.rows[0].score) and app.button("add-checked").disabled
