"""A real server on loopback and a Chromium to visit it. The benchmarks use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from playwright.sync_api import sync_playwright
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[1]
CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# These servers listen on loopback, where the app would otherwise take the whole computer.
SMALL_HOST = {"FACECR_MEMORY_MB": "650", "FACECR_CORES": "1", "FACECR_RUN_MINUTES": "10", "FACECR_IDLE_MINUTES": "30"}


@contextmanager
def serving(command=(sys.executable, "-m", "facecr_app.cli"), cwd=ROOT, **settings):
    """Yields a fresh server's process, with its address as `url`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    arguments = [*command, "app", "--no-browser", "--port", str(port)]
    process = subprocess.Popen(arguments, cwd=cwd, env=os.environ | settings, stdout=subprocess.DEVNULL)
    process.url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(1200):
            try:
                build_opener(ProxyHandler({})).open(f"{process.url}/_stcore/health").close()
                break
            except OSError:
                assert process.poll() is None, "the server did not start"
                time.sleep(0.05)
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


class Visit:
    """One visitor. It counts finished scripts, as the page's own state misses quick ones.

    `browser` may be a context, whose tabs are separate visitors but share a cache of the app's code.
    """

    def __init__(self, browser, url=None, width=1400, height=1000, theme="light"):
        self.page = browser.new_page()
        self.context = self.page.context
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.emulate_media(color_scheme=theme, reduced_motion="reduce")
        self.page.set_default_timeout(45_000)
        self.finished = 0
        self.page.on("websocket", lambda channel: channel.on("framereceived", self._received))
        if url:
            self.do(lambda: self.page.goto(url))

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        done = message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY
        self.finished += done

    def do(self, action, timeout=120):
        """Act, and wait for the script that it starts. Returns the seconds that took."""
        before, start = self.finished, time.perf_counter()
        action()
        return self.settle(before, start, timeout)

    def settle(self, before, start=None, timeout=120):
        """Wait until more than `before` scripts have finished."""
        start = start or time.perf_counter()
        while self.finished == before:
            assert time.perf_counter() - start < timeout, "the script never finished"
            self.page.wait_for_timeout(10)
        seconds = time.perf_counter() - start
        self.page.wait_for_selector('[data-test-script-state="notRunning"]', state="attached")
        self.page.wait_for_selector('[data-testid="stMain"] .fc-quiet')  # the code for HTML elements loads late
        self.page.wait_for_timeout(150)
        return seconds

    def start(self, screen):
        menu = self.page.get_by_test_id("stSidebar")
        for fold in menu.locator("details:not([open])").filter(has_text=screen).all():
            fold.locator("summary").click()
        menu.get_by_role("link", name=screen).click()

    def go(self, screen):
        return self.do(lambda: self.start(screen), 600)

    def type(self, label, value, role="spinbutton"):
        self.page.get_by_role(role, name=label).fill(str(value))
        self.page.keyboard.press("Enter")

    def enter(self, label, value, role="spinbutton"):
        return self.do(lambda: self.type(label, value, role), 600)

    def only_method(self, title):
        """Leave no method chosen, and start a run of this one."""
        box = self.page.get_by_test_id("stMultiSelect").filter(has_text="Methods").first
        self.do(box.get_by_label("Clear all").click)
        box.get_by_role("combobox").fill(title)
        self.page.get_by_role("option", name=title, exact=True).click()
        self.page.keyboard.press("Escape")

    def click(self, text):
        return self.do(self.page.get_by_text(text, exact=True).first.click)

    def select(self, label, option):
        box = self.page.get_by_role("combobox", name=label, exact=True).first
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(300)  # a list that opens while the page still scrolls closes again
        box.click()
        return self.do(self.page.get_by_role("option", name=option).first.click)

    def slide(self, label, key="ArrowRight"):
        return self.do(lambda: self.page.get_by_role("slider", name=label).first.press(key))

    def choose_files(self, label, path):
        zone = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        zone.locator("input[type=file]").set_input_files(path)

    def upload(self, label, path):
        return self.do(lambda: self.choose_files(label, path))

    def download(self, label):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).click()
        return Path(download.value.path()).read_bytes()

    def open_share(self):
        self.page.get_by_role("button", name="Share").first.click()

    def link(self):
        self.open_share()
        link = self.page.locator("code", has_text="/Review?r=").inner_text()
        self.page.keyboard.press("Escape")
        return link

    def text(self):
        return self.page.get_by_test_id("stMain").inner_text()

    def errors(self):
        return self.page.locator('.fc-error, [data-testid="stException"]').all_inner_texts()

    def close(self):
        self.page.close()
