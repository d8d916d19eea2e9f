"""Naming new photos, and turning strangers away."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facecr_core import DatasetError, load_dataset
from facecr_core.data.photos.probe import Probe
from facecr_core.evaluation.corruptions import bundled_picture
from facecr_core.evaluation.identification import Gallery
from facecr_core.fitting.store import Store
from tests.photos import scene, write_photos

NON_FACES = [
    picture[top : top + 73, left : left + 60]
    for picture in map(bundled_picture, ("temple", "flower"))
    for top in (0, 25, 50)
    for left in (0, 30, 60)
]


def part(faces, rows):
    columns = {name: getattr(faces, name)[rows] for name in ("images", "labels", "files")}
    return replace(faces, **columns, copies=np.arange(len(rows)), attributes={})


def named(gallery, images):
    probes = [Probe.of(image if isinstance(image, Image.Image) else Image.fromarray(image)) for image in images]
    return np.array([found.person or "" for found in gallery.identify(probes)])


@pytest.fixture(scope="module")
def gallery(orl):
    """Five images each of 25 people."""
    return Gallery(part(orl, np.flatnonzero(np.arange(250) % 10 < 5)), Store(2**28))


def test_it_names_the_enrolled_and_turns_the_rest_away(gallery, orl):
    enrolled = np.flatnonzero(np.arange(250) % 10 >= 5)
    answers = named(gallery, orl.images[enrolled])
    assert (answers == orl.labels[enrolled]).mean() >= 0.9
    assert (named(gallery, orl.images[250:]) != "").mean() <= 0.05
    assert not any(named(gallery, [*NON_FACES, np.zeros((112, 92), np.uint8)]))
    assert [named(gallery, [orl.images[row]])[0] for row in enrolled[:4]] == answers[:4].tolist()


def test_two_people_are_too_few(orl):
    with pytest.raises(DatasetError, match="at least 3 people"):
        Gallery(part(orl, np.arange(20)), Store(0))


def test_the_command_prints_a_line_for_each_photo(small, orl, zipped, facecr, tmp_path):
    (tmp_path / "set.zip").write_bytes(zipped(small.images[::2], small.labels[::2]))
    Image.fromarray(small.images[21]).save(tmp_path / "known.png")
    Image.fromarray(NON_FACES[-1]).save(tmp_path / "flower.png")
    code, printed = facecr("identify", "set.zip", "known.png", "set.zip", "flower.png")
    assert printed.splitlines()[:2] == ["known.png: s3", "flower.png: no one in this set"]
    assert code == 2 and "set.zip: The file is not a readable image" in printed


def test_photos_are_framed_like_a_tightly_cropped_set(gallery, orl, real_data):
    rng, enrolled = np.random.default_rng(0), np.flatnonzero(np.arange(250) % 10 >= 7)
    answers = named(gallery, [scene(image, rng, (640, 480))[0] for image in orl.images[enrolled]])
    assert (answers == orl.labels[enrolled]).mean() >= 0.9
    outside = [*sorted(real_data.glob("photos/*/*/*.jpg"))[::40], *sorted(real_data.glob("AR/*.pgm"))[::50]]
    assert (named(gallery, map(Image.open, outside)) != "").mean() <= 0.05
    (found,) = gallery.identify([Probe.of(Image.fromarray(bundled_picture("flower")).resize((900, 700)))])
    assert found.person is None


def test_the_command_crops_a_gallery_of_photos(orl, real_data, facecr, tmp_path):
    write_photos(tmp_path / "photos", orl, 8, 5)
    for name, index in (("known", 26), ("stranger", 300)):
        scene(orl.images[index], np.random.default_rng(1))[0].resize((2400, 1800)).save(tmp_path / f"{name}.jpg")
    assert load_dataset(tmp_path / "photos", align="auto").alignment
    code, printed = facecr("identify", "photos", "known.jpg", "stranger.jpg")
    assert (code, printed.strip()) == (0, "known.jpg: s3\nstranger.jpg: no one in this set")
