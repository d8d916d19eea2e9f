"""The Dataset and Gender screens, from an upload that leaves questions open."""

import html
import io
import re
import shutil
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from facecr_core import run
from facecr_core.data import read_files
from facecr_core.data.photos.positions import EYE_COLUMNS
from facecr_core.reporting.sharing import make_link, read_link
from tests.photos import write_photos, write_table

ROOT = Path(__file__).parents[1]


def words(app):
    assert not app.exception
    bodies = (element.proto.body for element in app.get("html"))
    return html.unescape(re.sub("<[^>]+>", " ", "\n".join(each for each in bodies if "<style" not in each)))


def uploaded(name, data):
    app = AppTest.from_file(ROOT / "streamlit_app.py", default_timeout=200).switch_page("pages/Dataset.py")
    app.session_state["gender-methods"] = app.session_state["methods"] = ["nn", "bf_crc"]
    return drop(app.run(), name, data)


def drop(app, name, data):
    return app.file_uploader[0].set_value((name, data, "application/octet-stream")).run()


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


def test_a_question_then_a_table_then_two_of_three_genders(small):
    np.save(file := io.BytesIO(), small.images[:50].reshape(50, -1)[:, ::7] - 99.5)
    app = uploaded("set.npy", file.getvalue())
    assert "no labels that tell two people apart" in words(app)
    assert "50 feature vectors of 5 people" in words(press(app, "10 each"))
    drop(app, "g.csv", b"person,gender\n1,woman\n2,woman\n3,man\n4,man\n5,<b>F\n")
    assert "gender → attribute" in words(app) and "'<b>F' is neither" in words(app)
    shown = words(app.switch_page("pages/Gender.py").run())
    assert "10 of 50 images are left out: 10 with the value '<b>F'" in shown
    assert "NN scores" in shown and "needs images" in shown


def test_review_labels_an_upload_as_its_sender_did(small, zipped):
    data = zipped(small.images[:20], ["img"] * 20)
    sent = run({"methods": ["nn"], "labels": "each-10"}, read_files([("set.zip", data)]).dataset("each-10"))
    app = uploaded("set.zip", data).switch_page("pages/Review.py")
    app.query_params["r"] = make_link(sent, "http://x").partition("=")[2]
    assert "Agrees with a fresh run" in words(app.run())


def test_taking_out_the_table_asks_again(small, zipped):
    table = "".join(f"{number}.png,p{number // 10}\n" for number in range(20))
    app = uploaded("set.zip", zipped(small.images[:20], ["img"] * 20, {"labels.csv": table}))
    assert "20 images of 2 people" in words(app)
    assert "no labels that tell two people apart" in words(press(app, "Take out"))
    assert "20 images of 2 people" in words(drop(app, "again.csv", table.encode()))


def test_photos_are_cropped_by_default_and_embeddings_follow_the_switch(orl, tmp_path):
    rows = write_photos(tmp_path / "lab", orl)
    write_table(tmp_path / "lab/eyes.csv", ["file", *EYE_COLUMNS], rows[1:])
    app = uploaded("lab.zip", Path(shutil.make_archive(tmp_path / "lab", "zip", tmp_path, "lab")).read_bytes())
    assert "112×92 pixels" in words(app) and "No row of eyes.csv gives a face" in words(app)
    np.savez(file := io.BytesIO(), files=[row[0] for row in rows], vectors=np.eye(4, 9).repeat(4, axis=0))
    app.file_uploader[-1].set_value(("net.npz", file.getvalue(), "application/zip")).run()
    for is_on, size in ((False, "244×326"), (True, "112×92")):
        app.switch_page("pages/Dataset.py").run().toggle[0].set_value(is_on).run()
        assert f"{size} pixels" in words(app)
        app.switch_page("streamlit_app.py").run()
        sent = read_link(next(code.value for code in app.code if "/Review?r=" in code.value))
        assert (bool(sent.spec.align), sent.spec.titles[-1]) == (is_on, "NN on net embeddings")
        assert sent.rows[-1].score[0] == 100
