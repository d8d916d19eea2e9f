"""How long a visitor waits, in Chromium."""

import shutil
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

from benchmarks.common import data_path, heading, report
from facecr_app.ui.shell import PAGES
from tests.browser import SMALL_HOST, Visit, chromium, serving


def first_chart(browser: Any, url: str) -> Visit:
    visit = Visit(browser)
    visit.page.goto(url, wait_until="commit")
    visit.page.wait_for_selector(".js-plotly-plot .point")
    return visit


def zipped(name: str, folder: str) -> str:
    path = data_path(name)
    return shutil.make_archive(str(Path(folder) / path.name), "zip", path.parent, path.name)


def on_orl(browser: Any) -> None:
    heading("On ORL", "Seconds", "Target")
    start = perf_counter()
    with serving(**SMALL_HOST) as server:
        visit = first_chart(browser, server.url)
        report("From starting the server to the first chart", f"{perf_counter() - start:.2f}", 6)
        visit.page.get_by_text("Faces on which two methods disagree").wait_for()
        visit.close()
        start = perf_counter()
        visit = first_chart(browser, server.url)
        report("The first chart on a warm server, with an empty browser cache", f"{perf_counter() - start:.2f}", 3)
        visit.page.wait_for_timeout(1500)
        visit.enter("Repeats", 1)
        seen = []
        for label in ("Dimensions", "Training images per person"):
            report(f"A changed control: {label.lower()}", f"{median(visit.slide(label) for _ in range(3)):.2f}", 1)
            seen += [visit.slide(label, "ArrowLeft") for _ in range(3)]
        for kind in ("Block", "Random pixels", "Gaussian noise"):
            visit.select("Damage to test faces", kind)
            report(
                f"A changed control: level of {kind.lower()}",
                f"{median(visit.slide('Level') for _ in range(3)):.2f}",
                1,
            )
        report("A setting already seen", f"{median(seen):.2f}", 0.3)
        visit.close()


def _opening(visit: Visit, screen: str) -> str:
    """Seconds until there is something to read about the run, until the first figures, and until the end."""
    visit.go("Review")  # which shows neither
    before, start, times = visit.finished, perf_counter(), []
    visit.start(screen)
    for wanted in (".fc-text, .fc-notice", ".js-plotly-plot, .fc-table, .fc-faces"):
        while visit.finished == before and not visit.page.locator(wanted).count():
            visit.page.wait_for_timeout(20)
        times.append(perf_counter() - start)
    times.append(visit.settle(before, start, 600))
    return " ".join([", ".join(f"{seconds:.1f}" for seconds in times), *visit.errors()])


def screens(browser: Any, archives: dict[str, str]) -> None:
    columns, running = [], [screen for screen in PAGES if screen not in ("Dataset", "Identify", "Study", "Review")]
    for archive in (None, *archives.values()):
        with serving(**SMALL_HOST) as server:
            visit = Visit(browser, f"{server.url}/Dataset")
            if archive:
                visit.upload("An archive", archive)
            columns.append([_opening(visit, screen) for screen in running])
            visit.close()
    heading("Words, first figures, end (s)", "ORL", *archives)
    for screen, row in zip(running, zip(*columns, strict=True), strict=True):
        report(screen, *row)


def cores(browser: Any, archives: dict[str, str]) -> None:
    heading("Compare on one's own computer (s)", "One core", "Two cores", "Ratio")
    for name, archive, repeats in [("ORL", None, 4), ("ORL", None, 50), ("AR", archives["AR"], 6)]:
        times = []
        for count in (1, 2):
            with serving(FACECR_CORES=str(count)) as server:
                visit = Visit(browser, f"{server.url}/Dataset")
                if archive:
                    visit.upload("An archive", archive)
                visit.go("Compare")
                visit.enter("Repeats", repeats)
                visit.page.get_by_text("Advanced settings").click()
                times.append(visit.enter("Seed", 1))
                visit.close()
        report(f"{name}, {repeats} repeats", *(f"{seconds:.1f}" for seconds in times), f"{times[0] / times[1]:.2f}×")


def uploads(browser: Any, archives: dict[str, str]) -> None:
    heading("Upload, with the health report (s)", "Zip", "Folder")
    for name, archive in archives.items():
        times, prints = [], set()
        for label, path in [("An archive", archive), ("whole folder", data_path(name))]:
            with serving() as server:
                visit = Visit(browser, f"{server.url}/Dataset")
                visit.page.set_default_timeout(300_000)
                times.append(f"{visit.do(partial(visit.choose_files, label, path), 600):.1f}")
                prints.add(visit.page.get_by_text("Fingerprint:").inner_text())
                visit.close()
        report(name if len(prints) == 1 else f"{name}: **different fingerprints**", *times)


def main() -> None:
    with chromium() as browser, TemporaryDirectory() as folder:
        archives = {name: zipped(name, folder) for name in ("AR", "CroppedYale")}
        on_orl(browser)
        screens(browser, archives)
        cores(browser, archives)
        uploads(browser, archives)
