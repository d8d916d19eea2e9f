"""The main path of every screen, in Chromium, against real servers."""

import json
import re
import shutil

import pytest
from PIL import Image

from facecr_app.ui.shell import PAGES
from facecr_core import load_dataset, load_spec, run
from facecr_core.reporting.sharing import make_link, read_link
from tests.browser import CHROMIUM, SMALL_HOST, Visit, serving
from tests.test_external import answer

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH, or its path in CHROMIUM")
NASTY = ["<b>x</b>", "![a](b)", "=1+1", "001"]
ARCHIVE = "An archive"


@pytest.fixture(scope="module")
def server():
    with serving() as server:
        yield server


@pytest.fixture(scope="module")
def public():
    """Reviewers' server, which has done no work but theirs. Its first request is a link."""
    with serving(**SMALL_HOST) as server:
        yield server


@pytest.fixture
def visit(browser, server):
    """Opens a path on the authors' server, or a whole address."""
    visits = []

    def visit(path="", **options):
        visits.append(Visit(browser, path if "://" in path else f"{server.url}/{path}", **options))
        return visits[-1]

    yield visit
    for each in visits:
        each.close()


@pytest.fixture(scope="module")
def private(tmp_path_factory, small, zipped):
    path = tmp_path_factory.mktemp("private") / "secret.zip"
    table = "file,person\n" + "\n".join(f"{index}.png,{NASTY[index // 10]}" for index in range(40))
    path.write_bytes(zipped(small.images[:40], ["all"] * 40, {"labels.csv": table}))
    return path


def conclusion(visit):
    return (
        visit.page.locator('[data-testid="stColumn"] .fc-notice')
        .filter(has_text=re.compile("leads|tie at|scores"))
        .last.inner_text()
    )


def rehomed(link, server):
    return server.url + link[link.index("/Review") :]


# The path, the control of its main path, and what that leads to. The first is its server's first request.
MAIN_PATHS = {
    "Gender": (lambda v: v.select("Method", "NN"), "Only 4 of the tested people"),
    "": (lambda v: v.select("Damage to test faces", "Block"), "a picture hides 30%"),
    "Recognition": (lambda v: v.click("Ranks and errors"), "Most-confused pairs"),
    "Occlusion": (lambda v: v.select("Damage", "Band over the eyes"), "a band over the eyes"),
    "Inspect": (lambda v: v.select("Method", "KCRC"), "KCRC says"),
    "Filter": (lambda v: v.do(v.page.get_by_role("button", name="Use the best detail").click), "Your own settings"),
}


def test_each_screens_main_path_and_its_link_on_another_server(visit, server, public):
    author, reviewer = None, None
    for path, (act, expected) in MAIN_PATHS.items():
        if author:
            author.go(next(name for name, (page, _) in PAGES.items() if page.endswith(f"{path or 'app'}.py")))
        author = author or visit(path)
        act(author)
        assert expected in author.text() and author.errors() == [], path
        said, link = conclusion(author), rehomed(author.link(), public)
        assert len(link) < 2000
        if reviewer:
            if not reviewer.page.get_by_role("textbox", name="Paste a link").is_visible():
                reviewer.page.get_by_text("Open another result").click()
            reviewer.enter("Paste a link", link, "textbox")
        reviewer = reviewer or visit(link, width=390)
        assert conclusion(reviewer) == said and "the same split and the same accuracies" in reviewer.text(), path


def test_the_paper_check_and_its_link(visit):
    reader = visit("Papers")
    assert all(word in reader.text() for word in ("recorded", "within 1.5", "further", "misprint", "undefined"))
    reader.do(reader.page.get_by_role("tab", name="The testing kernel").click)
    assert "Try it live on ORL" in reader.text() and reader.errors() == []
    reader.do(reader.page.get_by_role("tab", name="Share").click)
    assert "the sender's figures, not checked here" in visit(reader.link()).text()


def test_a_private_result_before_and_after_verifying(visit, public, private):
    author = visit("Dataset")
    author.upload(ARCHIVE, private)
    author.go("Compare")
    said, link = conclusion(author), author.link()
    sent = read_link(link)
    forged = sent.model_copy(update={"rows": [sent.rows[0].model_copy(update={"score": (50, 40, 60)}), *sent.rows[1:]]})
    for address, outcome in [
        (rehomed(link, public), "Agrees with"),
        (make_link(forged, public.url), "Does not agree"),
    ]:
        reviewer = visit(address)
        assert "the sender's figures, not checked here" in reviewer.text()
        assert (conclusion(reviewer) == f"As sent, not checked: {said}") == (outcome == "Agrees with")
        reviewer.page.get_by_text("Check them with the sender's face set").click()
        reviewer.upload(ARCHIVE, private)
        assert outcome in reviewer.text() and "not checked here" not in reviewer.text()
        refuted = outcome != "Agrees with"
        assert conclusion(reviewer).startswith("As sent, and refuted") == refuted
        reviewer.page.get_by_role("button", name="Share").last.click()  # any fresh figures come first
        assert (b"does not agree with them" in reviewer.download("Report (HTML)")) == refuted


def test_an_upload_is_private_stays_text_and_survives_a_bad_one(visit, private, tmp_path):
    owner, other = visit("Dataset"), visit("Dataset")
    owner.upload(ARCHIVE, private)
    (tmp_path / "notes.zip").write_text("not an archive")
    owner.upload(ARCHIVE, tmp_path / "notes.zip")
    assert "Nothing has changed" in owner.errors()[0] and "40 images of 4 people" in owner.text()
    for screen in ("Compare", "Inspect", "Dataset"):
        owner.go(screen)
        assert all(name in owner.text() for name in NASTY)
        assert owner.page.locator('[data-testid="stMain"] :is(b, img:not([src^="data:"]))').count() == 0
    other.go("Compare")
    other.page.get_by_role("combobox", name="Faces", exact=True).click()
    assert other.page.get_by_role("option").all_inner_texts() == ["ORL (bundled)"]
    assert not any(name in other.text() for name in NASTY[:3])
    owner.select("Faces", "ORL")
    assert "400 images of 40 people" in owner.text()
    owner.select("Faces", "your upload")
    owner.click("Remove")
    assert "400 images of 40 people" in owner.text()


def test_a_folder_uploads_with_the_fingerprint_of_its_zip(visit, private, tmp_path):
    shutil.unpack_archive(private, tmp_path)
    owner = visit("Dataset")
    sent = []
    owner.page.on("request", lambda request: sent.append(request.method))
    owner.upload("whole folder", tmp_path / "faces")
    assert sent.count("PUT") == 1  # bundled
    assert load_dataset(private).fingerprint in owner.text()


def test_own_method_exports_and_the_offline_report(visit, tmp_path):
    author = visit()
    author.page.get_by_text("Add my own method").click()
    (tmp_path / "p.csv").write_text("\n".join(answer(author.download("Download the split"))))
    author.upload("Your predictions.csv", tmp_path / "p.csv")
    assert "My method (external)" in author.text()
    assert "1,000 predictions were taken" in author.text()
    author.page.get_by_role("button", name="Save").first.click()
    assert b"My method (external)" in author.download("SVG, 2 columns wide")
    author.page.keyboard.press("Escape")
    author.go("Occlusion")
    assert "(external)" not in author.text() and "Your method My method is not here" in author.text()
    author.go("Compare")
    author.open_share()
    assert b"My method (external)" in author.download("Table (LaTeX)")
    assert b"s1/" in author.download("Predictions (CSV)")
    (tmp_path / "r.json").write_bytes(author.download("Result (JSON)"))
    (tmp_path / "report.html").write_bytes(author.download("Report (HTML)"))
    author.click("Put sample faces in the report")
    assert author.download("Report (HTML)").count(b'<img src="data:image/png') == 8
    asked = []
    author.page.on("request", lambda request: asked.append(request.url))
    author.page.goto((tmp_path / "report.html").as_uri())
    assert author.page.locator(".js-plotly-plot").count() == 2 and author.page.locator("img").count() == 0
    assert not [url for url in asked if url.startswith("http")]

    reviewer = visit("Review")
    reviewer.upload("result file", tmp_path / "r.json")
    assert "Not checked, as it cannot be run here: My method (external)" in reviewer.text()
    assert len(json.loads((tmp_path / "r.json").read_text())["rows"]) == 7


def test_a_built_method_is_on_every_screen_and_in_its_spec_and_link(visit, tmp_path):
    user = visit("Build")
    user.select("Add a step", "Gabor")
    user.select("Add a step", "Equalisation")
    user.do(user.page.get_by_role("button", name="Down").first.click)
    assert "Equalisation needs images, but Gabor before it gives vectors" in user.errors()[0]
    user.do(user.page.get_by_role("button", name="Up").nth(1).click)
    user.select("Scales", "3")
    user.page.get_by_role("textbox", name="Name").fill("<b>Mine</b>")
    user.do(lambda: user.page.keyboard.press("Enter"))
    user.do(user.page.get_by_role("button", name="Save", exact=True).first.click)
    assert user.page.locator('[class*="st-key-step-"] img').count() == 5
    user.click("Run its ablation")
    assert all(f"Without {step}" in user.text() for step in ("Equalisation", "Gabor", "Eigenfaces"))
    sent = read_link(link := user.link())
    user.open_share()
    (tmp_path / "spec.toml").write_bytes(user.download("Spec (TOML)"))
    user.page.keyboard.press("Escape")
    assert sent.spec.methods[0].values["gabor.scales"] == 3
    assert [row.score for row in run(load_spec(tmp_path / "spec.toml")).rows] == [row.score for row in sent.rows]
    assert "the same split and the same accuracies" in visit(link[link.index("Review") :]).text()
    for screen in ("Compare", "Gender", "Occlusion"):
        user.go(screen)
        assert "<b>Mine</b>" in user.page.locator(".fc-table").first.inner_text() and user.errors() == []
    user.go("Inspect")
    user.select("Method", "Mine")
    assert "Gabor: 3 scales" in user.text()
    user.go("Build a method")
    user.click("Delete")
    user.go("Compare")
    assert "Mine" not in user.text() and user.errors() == []


def test_a_study_of_two_datasets_opens_on_another_server(visit, public, private, tmp_path):
    author = visit("Dataset")
    author.upload(ARCHIVE, private)
    author.page.get_by_role("textbox", name="Name").fill("<b>Lab</b>")
    author.do(lambda: author.page.keyboard.press("Enter"))
    author.go("Compare")
    author.do(author.page.get_by_role("button", name="Add to study").click)
    author.go("Study")
    assert "All of this is on one dataset" in author.text()
    author.page.get_by_role("spinbutton", name="Repeats").fill("2")
    author.do(lambda: author.page.keyboard.press("Enter"))
    author.click("Run and add")
    table, link = author.page.locator(".fc-table").first.inner_text(), author.link()
    assert "too few datasets for any conclusion" in author.text() and "Critical-difference" in author.text()
    author.open_share()
    (tmp_path / "study.json").write_bytes(author.download("Result (JSON)"))
    assert [result.spec.name for result in read_link(link).results] == ["<b>Lab</b>", "ORL", "<b>Lab</b>"]
    reviewer = visit(rehomed(link, public))
    assert "ORL: Agrees with" in reviewer.text() and "<b>Lab</b>: These are the sender's" in reviewer.text()
    reviewer.page.get_by_text("Check them with the sender's face set").click()
    reviewer.upload(ARCHIVE, private)
    assert "<b>Lab</b>: Agrees with a fresh run on your set “secret" in reviewer.text() and reviewer.errors() == []
    assert "ORL: Agrees with a fresh run on ORL (400 images of 40 people)" in reviewer.text()
    assert (reviewer.text().count("Agrees with"), reviewer.text().count("The full protocol")) == (2, 1)
    assert reviewer.page.locator(".fc-table").first.inner_text() == table
    reviewer.go("Study")
    reviewer.page.get_by_text("Open a saved study").click()
    reviewer.upload("whose results join", tmp_path / "study.json")
    assert "As sent, not checked" in reviewer.text() and reviewer.text().count("Details") == 3


def test_a_clicked_cell_goes_into_the_comparison(visit):
    user = visit("Filter", height=1700)
    cell = user.page.locator(".js-plotly-plot").first.locator(".scatterlayer .point").nth(6)
    cell.hover(force=True)
    user.page.wait_for_timeout(500)  # Plotly clicks on what it has last seen hovered
    user.do(lambda: cell.click(force=True, delay=100))
    user.go("Compare")
    (smoothing,) = [method for method in read_link(user.link()).spec.methods if method.name == "bf_crc"]
    assert (smoothing.parameters["sigma_spatial"], smoothing.parameters["sigma_range"]) == (3, 30)


def test_an_uploaded_face_is_named_and_removed(visit, orl, tmp_path):
    Image.fromarray(orl.images[65]).save(tmp_path / "face.jpg")
    user = visit("Identify")
    user.upload("Photos to name", tmp_path / "face.jpg")
    assert "face.jpg: s7" in user.text()
    user.click("Remove the photos")
    assert "face.jpg" not in user.text()


def test_a_link_with_an_own_picture_is_verified_with_that_picture(visit, small, tmp_path):
    Image.fromarray(small.images[0]).save(tmp_path / "mask.png")
    damage = {"kind": "block", "level": 0.3, "picture": str(tmp_path / "mask.png")}
    reviewer = visit(make_link(run({"methods": ["nn"], "corruption": damage}), "").lstrip("/"))
    assert "not checked here" in reviewer.text()
    reviewer.upload("upload the picture", tmp_path / "mask.png")
    assert "Agrees with" in reviewer.text()


@pytest.mark.parametrize(
    ("name", "expected"), [("AR", "2,600 images of 100 people"), ("CroppedYale", "2,414 images of 38")]
)
def test_the_real_sets_upload_zipped(visit, real_data, tmp_path, name, expected):
    owner = visit("Dataset")
    owner.upload(ARCHIVE, shutil.make_archive(tmp_path / name, "zip", real_data, name))
    assert expected in owner.text() and load_dataset(real_data / name).fingerprint in owner.text()
