"""A small host loses nothing, serves everybody, and refuses no default view."""

import re
import zipfile
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest

from facecr_app.screens.recognition import VIEWS
from facecr_app.ui.shell import PAGES
from facecr_core import run
from facecr_core.images import resize
from facecr_core.reporting.sharing import read_link
from tests.browser import CHROMIUM, SMALL_HOST, Visit, serving

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH, or its path in CHROMIUM")
ARCHIVE = "An archive"
# Lets a test drop the connection. With `late`, the page comes back as if the server had forgotten its session.
DROPPABLE = """
window.WebSocket = class extends WebSocket {
  constructor(url, protocols) { super(url, window.late ? protocols.slice(0, 2) : protocols); window.socket = this; }
};
"""


@pytest.fixture(scope="module")
def server():
    with serving(**SMALL_HOST) as server:
        yield server


@pytest.fixture
def user(browser):
    yield (user := Visit(browser))
    user.close()


def stop(user):
    user.do(user.page.get_by_role("button", name="Stop").click)  # which fails if there are two


def test_an_upload_and_its_settings_outlast_the_connection_for_this_tab_alone(user, server, small, zipped, tmp_path):
    (tmp_path / "mine.zip").write_bytes(zipped(small.images, small.labels))
    page, hosts = user.page, set()
    page.add_init_script(DROPPABLE)
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    user.do(lambda: page.goto(f"{server.url}/Dataset"))
    user.upload(ARCHIVE, tmp_path / "mine.zip")
    plain = page.get_by_text("Fingerprint:").inner_text()
    page.get_by_role("tab", name="Shape and crop").click()
    user.click("Mirror")
    mirrored = page.get_by_text("Fingerprint:").inner_text()
    user.go("Compare")
    user.enter("Repeats", 2)
    user.do(page.get_by_role("button", name="Add to study").click)

    for late in ("false", "true"):
        user.do(lambda late=late: page.evaluate(f"window.late = {late}; socket.close()"))
        page.get_by_role("button", name="In the study").wait_for()
        user.go("Dataset")
        page.get_by_text(mirrored).wait_for()
        user.go("Compare")
    page.reload()
    page.get_by_role("button", name="In the study").wait_for()  # the same faces, options and repeats
    link = user.link()
    assert read_link(link).spec.repeats == 2 and user.errors() == []
    assert hosts <= {"127.0.0.1", None} and page.get_attribute("link[rel*=icon]", "href").startswith("data:")

    key = page.evaluate("JSON.parse(sessionStorage['facecr-visitor']).key")
    assert key not in page.url + link + str(user.context.cookies())
    other = user.context.new_page()
    other.goto(link)
    other.get_by_text("Check them with the sender's face set").wait_for()
    other.close()

    user.go("Dataset")
    user.upload(ARCHIVE, tmp_path / "mine.zip")
    assert page.get_by_text("Fingerprint:").inner_text() == plain != mirrored
    assert "UploadedFileManager" not in page.request.get(f"{server.url}/_stcore/metrics").text()

    page.evaluate("sessionStorage['facecr-visitor'] = JSON.stringify({key: 'forgotten', uploads: true})")
    page.reload()
    page.get_by_text("your uploads were released. They are kept for 30 minutes").wait_for()


def test_runs_stop_show_what_they_have_and_continue(user, server):
    page = user.page
    user.do(lambda: page.goto(server.url))
    user.only_method("SRC")
    user.type("Repeats", 50)
    page.get_by_text(re.compile(r"so far \(\d+ repeat")).wait_for()
    assert page.get_by_role("button", name="Share").count() == 0  # it would share the previous result
    stop(user)
    repeats, sent = int(re.findall(r"Stopped after (\d+) of 50 repeats", user.text())[0]), read_link(user.link())
    assert sent.planned_repeats == 50 and f"it was stopped after {repeats} of 50 repeats" in user.text()
    assert sent.spec.repeats == repeats and sent.rows[0].score == run(sent.spec).rows[0].score

    dimensions = page.get_by_role("slider", name="Dimensions")
    dimensions.press("ArrowRight")
    page.get_by_text("Running SRC").wait_for()
    stop(user)
    user.do(lambda: dimensions.press("ArrowLeft"))
    assert "Stopped after" in user.text()  # the first has not started again
    user.do(page.get_by_role("button", name="Continue").dblclick)
    page.get_by_text("repeated 50 times").wait_for()
    assert "Stopped after" not in user.text() and read_link(user.link()).spec.repeats == 50


@pytest.fixture(scope="module")
def like_ar(tmp_path_factory, orl):
    """As many files as AR, with its names and size."""
    path, random = tmp_path_factory.mktemp("large") / "large.zip", np.random.default_rng(0)
    faces = resize(orl.images, (165, 120))
    with zipfile.ZipFile(path, "w") as archive:
        for person, shot in np.ndindex(100, 26):
            image = faces[person % 40 * 10 + shot % 10] // 2 + random.integers(0, 100, (165, 120), np.uint8)
            name = f"{'mw'[person // 50]}-{person % 50 + 1:03}-{shot + 1:02}.pgm"
            archive.writestr(name, b"P5 120 165 255\n" + image.tobytes())
    return path


def test_every_default_view_runs_on_a_set_as_large_as_ar(user, server, like_ar):
    """Each through its first cell, by which time all its memory is reserved. The benchmark runs them to the end."""
    page, process = user.page, psutil.Process(server.pid)
    user.do(lambda: page.goto(f"{server.url}/Dataset"))
    user.upload(ARCHIVE, like_ar)
    assert "2,600 images of 100 people" in user.text()

    def runs(name, action):
        before = user.finished
        action()
        going = page.locator('[class*="st-key-progress-"] [data-stale=false]')
        while user.finished == before and not going.filter(has_text=re.compile(r"step ([2-9]|\d\d)")).count():
            page.wait_for_timeout(50)
        assert user.errors() == [] and process.memory_info().rss < 650 * 2**20, name
        user.go("Review")

    for screen in (screen for screen in PAGES if screen not in ("Dataset", "Identify", "Study", "Review")):
        runs(screen, lambda screen=screen: user.start(screen))
    for view in VIEWS[1:]:
        user.start("Recognition")
        page.get_by_role("radio", name=view).wait_for()
        page.get_by_text("To name the person").wait_for()
        runs(view, page.get_by_role("radio", name=view).click)
    user.go("Study")
    runs("Study", page.get_by_role("button", name="Run and add").click)
