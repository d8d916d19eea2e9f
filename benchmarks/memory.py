"""The peak memory of a small host under real use, and under the worst that visitors can do with it."""

import base64
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.app import zipped
from benchmarks.common import heading, megabytes, report
from benchmarks.photos import imm_files
from facecr_app.screens.recognition import VIEWS
from facecr_app.ui.shell import PAGES
from facecr_core import run
from facecr_core.reporting.sharing import read_link, result_to_json
from tests.browser import SMALL_HOST, Visit, chromium, serving

ARCHIVE = "An archive"
SETS = {"AR": "AR", "Yale B": "CroppedYale", "LFW": "photos/LFW", "IMM": "photos/IMM"}


class Host:
    """A fresh small server, and its visitors."""

    def __init__(self, browser: Any, url: str, archive: Callable[[str], str], folder: Path) -> None:
        self.browser, self.url, self.archive, self.folder = browser, url, archive, folder
        self.visits: list[Visit] = []
        self.notes: list[str] = []

    def visit(self, path: str = "Dataset", *sets: str) -> Visit:
        self.visits.append(visit := Visit(self.browser, f"{self.url}/{path}"))
        visit.page.set_default_timeout(300_000)
        for name in sets:
            visit.upload(ARCHIVE, self.archive(name))
            self.check(visit)
        return visit

    def check(self, visit: Visit) -> None:
        self.notes += [f"**{error}**" for error in visit.errors()]

    def upload_at_once(self, archives: list[str]) -> None:
        visits = [self.visit() for _ in archives]
        before = [visit.finished for visit in visits]
        for visit, archive in zip(visits, archives, strict=True):
            visit.choose_files(ARCHIVE, archive)
        for visit, count in zip(visits, before, strict=True):
            visit.settle(count, timeout=600)
        busy = sum("server is busy" in "".join(visit.errors()) for visit in visits)
        taken = sum(not visit.errors() for visit in visits)
        self.notes.append(f"{taken} taken" + (f", {busy} told that the server is busy" if busy else ""))
        if taken + busy < len(visits):
            self.notes += [f"**{error}**" for visit in visits for error in visit.errors()]
        self.check(self.visit(""))
        self.notes.append("then ORL ran")


Use = Callable[[Host], None]


def every_screen(name: str) -> Use:
    def use(host: Host) -> None:
        visit = host.visit("Dataset", name)
        for screen in PAGES:
            visit.go(screen)
            host.check(visit)
            for view in VIEWS[1:] if screen == "Recognition" else ():
                visit.do(visit.page.get_by_role("radio", name=view).click, 600)
                host.check(visit)

    return use


def _bloated(rows: int) -> bytes:
    fields = json.loads(result_to_json(run({"methods": ["nn"]}), cells=False))
    return json.dumps(fields | {"rows": [{}] * rows}, separators=(",", ":")).encode()


def bloated_link(host: Host) -> None:
    payload = base64.urlsafe_b64encode(zlib.compress(_bloated(330_000), 9)).decode().rstrip("=")
    host.notes.append("refused" if host.visit(f"Review?r=2.{payload}z").errors() else "**not refused**")


def bloated_files(host: Host) -> None:
    visit = host.visit("Review")
    for rows in (330_000, 3_300_000):
        (path := host.folder / "bloated.json").write_bytes(_bloated(rows))
        visit.upload("result file", path)
        host.notes.append("refused" if visit.errors() else "**not refused**")


def three_uploads(host: Host) -> None:
    host.upload_at_once([host.archive(name) for name in ("AR", "Yale B", "LFW")])


def _bitmaps(folder: Path, size: int) -> str:
    """A zip of about `size` MB, of grey noise, all of which the server must keep."""
    random, path = np.random.default_rng(0), folder / f"bitmaps-{size}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(size * 10**6 // 41_300):
            Image.fromarray(random.integers(0, 256, (200, 200), np.uint8)).save(file := io.BytesIO(), "BMP")
            archive.writestr(f"person{number // 20}/{number}.bmp", file.getvalue())
    return str(path)


def too_large(host: Host) -> None:
    visit = host.visit()
    visit.choose_files(ARCHIVE, _bitmaps(host.folder, 190))
    visit.page.get_by_test_id("stFileUploader").locator("[aria-invalid=true], [role=alert]").first.wait_for(
        state="attached"
    )
    host.notes.append("refused before it is sent")


def largest_uploads(count: int) -> Use:
    def use(host: Host) -> None:
        limit = int(host.visit().text().partition("Limits: ")[2].split()[0])
        host.notes.append(f"{limit} MB each")
        host.upload_at_once([_bitmaps(host.folder, limit)] * count)

    return use


def _one_method(host: Host, title: str) -> Visit:
    """On AR, under way."""
    visit = host.visit("")
    visit.enter("Repeats", 1)
    visit.only_method(title)
    visit.go("Dataset")
    visit.upload(ARCHIVE, host.archive("AR"))
    return visit


def downloads(host: Host) -> None:
    visit = _one_method(host, "NN")
    visit.go("Compare")
    visit.select("Damage to test faces", "Gaussian noise")
    visit.enter("Repeats", 6)
    visit.page.get_by_text("Add my own method").click()
    sizes = [len(visit.download(label)) for label in ("Download the split",) * 2 + ("As one .npz", "As one .mat")]
    host.notes.append(f"twice as a zip of {sizes[0] / 2**20:.0f} MB, then as .npz and .mat")


def aged(use: Use) -> Use:
    """On a server that has loaded its libraries for photos and print figures, which then stay."""

    def after_others(host: Host) -> None:
        visit = host.visit("Dataset", "IMM")
        visit.click("Remove")
        visit.go("Compare")
        visit.open_share()
        for label in ("Everything for a paper", "Report (HTML)"):
            visit.download(label)
        use(host)

    return after_others


def long_run(host: Host) -> None:
    other, visit = host.visit(""), _one_method(host, "RRC")
    other.enter("Repeats", 1)
    other.page.get_by_text("Advanced settings").click()
    alone = other.enter("Seed", 1)
    visit.start("Compare")
    visit.page.get_by_text("Running RRC").wait_for()
    beside = other.enter("Seed", 2)
    visit.page.close()
    after = other.enter("Seed", 3)
    host.check(other)
    host.notes.append(f"another's new seed on ORL: {alone:.1f} s before, {beside:.1f} s meanwhile, {after:.1f} s after")


def elastic(host: Host) -> None:
    visit = _one_method(host, "Elastic KCRC")
    visit.go("Compare")
    host.check(visit)


def gabor(host: Host) -> None:
    visit = host.visit("Dataset", "AR")
    visit.go("Build a method")
    visit.select("Add a step", "Gabor")
    host.check(visit)
    visit.click("Run its ablation")
    host.check(visit)


def alignment(host: Host) -> None:
    visit = host.visit("Dataset", "AR", "IMM")
    if not visit.page.get_by_text("Crop to the faces").count():
        host.notes.append("**not cropped**")
    visit.go("Compare")
    host.check(visit)


def identify(host: Host) -> None:
    visit = host.visit("Dataset", "AR")
    visit.go("Identify")
    Image.open(imm_files()[0]).resize((4000, 3000)).save(path := host.folder / "phone.jpg")
    visit.upload("Photos to name", [path] * 24)
    host.check(visit)


def phone_photos(host: Host) -> None:
    """At a quality that keeps 200 of them within the limit on an upload."""
    with zipfile.ZipFile(path := host.folder / "phone.zip", "w") as archive:
        for number, file in enumerate(imm_files()[:200]):
            Image.open(file).resize((4000, 3000)).save(photo := io.BytesIO(), "JPEG", quality=60)
            archive.writestr(f"person{file.name[:2]}/{number}.jpg", photo.getvalue())
    visit = host.visit()
    visit.upload(ARCHIVE, path)
    host.check(visit)
    host.notes.append("cropped" if "in 200 of 200 photos" in visit.text() else "**not cropped**")


def study(host: Host) -> None:
    visit = host.visit("Dataset", "AR", "Yale B")
    visit.go("Study")
    visit.enter("Repeats", 2)
    visit.do(visit.page.get_by_role("button", name="Run and add").click, 900)
    host.check(visit)
    host.notes.append(f"{len(read_link(visit.link()).results)} results")


def ten_visitors(host: Host) -> None:
    visits = [host.visit("") for _ in range(10)]
    for seed, visit in enumerate(visits, 1):
        visit.page.get_by_text("Advanced settings").click()
        visit.page.get_by_label("Seed").fill(str(seed))
    before = [visit.finished for visit in visits]
    for visit in visits:
        visit.page.keyboard.press("Enter")
    for visit, count in zip(visits, before, strict=True):
        visit.settle(count)
        host.check(visit)
    own = sum(
        result.spec.seed == seed and [row.score for row in result.rows] == [row.score for row in run(result.spec).rows]
        for seed, result in enumerate((read_link(visit.link()) for visit in visits), 1)
    )
    host.notes.append(f"{own} of 10 got their own result")


def many_settings(host: Host) -> None:
    visit = host.visit("")
    visit.enter("Repeats", 1)
    visit.page.get_by_text("Advanced settings").click()
    for seed in range(1, 201):
        visit.enter("Seed", seed)
    host.check(visit)


USES: dict[str, Use] = {
    "Every screen and view on Yale B": every_screen("Yale B"),
    "Every screen and view on AR, after photos were cropped and a paper exported": aged(every_screen("AR")),
    "Gabor CRC and its ablation on AR": gabor,
    "Elastic KCRC on AR": elastic,
    "The IMM photos cropped to their faces and compared, beside AR": alignment,
    "200 photos of 12 megapixels": phone_photos,
    "Identify on AR, with 24 such photos": identify,
    "A study of ORL, AR and Yale B": study,
    "The split of AR with noise and 6 repeats, downloaded": downloads,
    "The same, after photos were cropped and a paper exported": aged(downloads),
    "RRC on AR, whose tab is then closed": long_run,
    "AR, Yale B and LFW uploaded at once": three_uploads,
    "A 190 MB zip of bitmaps": too_large,
    "The largest zip of bitmaps allowed": largest_uploads(1),
    "Two of those at once": largest_uploads(2),
    "A link with 330,000 empty rows": bloated_link,
    "Result files of 1 and 9.9 MB of empty rows": bloated_files,
    "10 visitors at once on ORL": ten_visitors,
    "200 different settings": many_settings,
}


@contextmanager
def measured(title: str, browser: Any, archive: Callable[[str], str], folder: Path) -> Iterator[Host]:
    with serving(**SMALL_HOST) as server:
        yield (host := Host(browser, server.url, archive, folder))
        report(title, megabytes(server.pid), "; ".join(host.notes))
        for visit in host.visits:
            visit.close()


def main(uses: dict[str, Use] = USES) -> None:
    heading("Use", "Peak (MB)", "Notes")
    with chromium() as browser, TemporaryDirectory() as folder:
        archive = cache(lambda name: zipped(SETS[name], folder))
        for title, use in uses.items():
            with measured(title, browser, archive, Path(folder)) as host:
                use(host)
