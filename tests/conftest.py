import io
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from facecr_app import cli
from facecr_core import load_dataset
from facecr_core.data import Dataset
from facecr_core.images import resize
from tests.browser import chromium

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
# No test reaches the hub or the user's own models by chance.
os.environ["FACECR_MODELS"] = str(Path(os.environ.get("FACECR_DATA", Path(__file__).parent)) / "models")


@pytest.fixture(autouse=True)
def small_process(monkeypatch):
    """A server inside this process must not take the other tests' memory for its own."""
    monkeypatch.setattr("facecr_app.account.resident", lambda: 0)


@pytest.fixture(scope="session")
def orl():
    return load_dataset("orl")


@pytest.fixture(scope="session")
def real_data():
    if "FACECR_DATA" not in os.environ:
        pytest.skip("needs AR and Extended Yale B, which may not be redistributed: set FACECR_DATA to their folder")
    return Path(os.environ["FACECR_DATA"])


@pytest.fixture(scope="session")
def small(orl):
    """Eight people of ORL at 28×23, two of them women: enough for every method, in milliseconds."""
    rows = np.flatnonzero(np.isin(orl.labels, [f"s{number}" for number in (1, 2, 3, 4, 5, 6, 8, 10)]))
    images, gender = resize(orl.images, (28, 23), rows), orl.attributes["gender"][rows]
    return Dataset("Small", images, orl.labels[rows], orl.files[rows], np.arange(len(rows)), {"gender": gender})


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser.new_context()


@pytest.fixture(scope="session")
def zipped():
    """Makes the bytes of a zip with one folder for each person."""

    def make(images, labels, extra=None):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for number, (image, label) in enumerate(zip(images, labels, strict=True)):
                with archive.open(f"faces/{label}/{number}.png", "w") as file:
                    Image.fromarray(image).save(file, "PNG")
            for name, content in (extra or {}).items():
                archive.writestr(f"faces/{name}", content)
        return data.getvalue()

    return make


@pytest.fixture
def facecr(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["facecr", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = capsys.readouterr()
        return stop.value.code, printed.out + printed.err

    return call
