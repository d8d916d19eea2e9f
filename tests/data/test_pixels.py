"""Grey ranges, packed files, framing, and frames that are not copies."""

import bz2
import gzip
import io
import lzma
import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facecr_core.data import LIMITS, DatasetError, read_files, read_image

NAMES = ("a/1", "a/2", "b/1", "b/2")


@pytest.fixture(scope="module")
def images(orl):
    """The second is so dark that it would pass for fewer bits by itself."""
    return orl.images[[0, 1, 10, 11]] // np.array([1, 20, 1, 1], np.uint8)[:, None, None]


@pytest.mark.parametrize(("kind", "white"), [("PNG", 1023), ("TIFF", 4095), ("PPM", 4095), ("PNG", 65535), ("TIFF", 1)])
def test_the_grey_range_is_the_sets(make, images, kind, white):
    deep = (images / 255).astype("f4") if white == 1 else np.rint(images * (white / 255)).astype("u2")
    expected = images.copy()
    deep[0, 0, 0], expected[0, 0, 0] = 1.002 if white == 1 else white, 255
    faces = read_files([(name, make.image(image, kind)) for name, image in zip(NAMES, deep, strict=True)]).dataset()
    assert np.array_equal(faces.images, expected)


def retagged(data, tag, old, new):
    return data.replace(struct.pack("<HHIH", tag, 3, 1, old), struct.pack("<HHIH", tag, 3, 1, new))


@pytest.mark.parametrize(("dtype", "scale"), [("u1", 1), ("u2", 257), ("f4", 1 / 255)])
def test_white_is_zero(make, images, dtype, scale):
    data = retagged(make.image((255 - images[0]).astype(dtype) * scale, "TIFF"), 262, 1, 0)
    assert np.array_equal(read_image(data), images[0])


def test_a_valid_file_of_a_rare_kind_is_not_called_damaged(make, images):
    with pytest.raises(DatasetError, match="a kind of TIFF that cannot be read"):
        read_image(retagged(make.image(images[0].astype("f4"), "TIFF"), 258, 32, 64))


def test_heic(images):
    stream = io.BytesIO()
    pytest.importorskip("pillow_heif").from_pillow(Image.fromarray(images[0]).convert("RGB")).save(stream, quality=95)
    assert np.abs(read_image(stream.getvalue()) - images[0].astype(int)).mean() < 2


@pytest.mark.parametrize(("ending", "pack"), [("bz2", bz2.compress), ("xz", lzma.compress), ("gz", gzip.compress)])
def test_packed_images_and_archives(make, ending, pack):
    files = make.files("a_1.ppm", "a_2.ppm", "b_1.ppm", "b_2.ppm")
    packed = [(f"{name}.{ending}", pack(data)) for name, data in files]
    for upload in (packed, [(f"a.tar.{ending}", pack(make.tar(files)))], [("a.tar", make.tar(packed))]):
        assert read_files(upload).dataset().fingerprint == read_files(files).dataset().fingerprint
    (issue,) = read_files([*packed, (f"b_3.ppm.{ending}", packed[0][1][:-99])]).dataset().issues
    assert "truncated" in issue.cause
    with pytest.raises(DatasetError, match=r"Found no readable.*for one image file"):
        read_files(packed, limits=replace(LIMITS, image_bytes=10_000))


def test_turning_mirroring_and_cropping(make):
    source = read_files(make.files(*NAMES))
    picture = Image.fromarray(source.dataset().images[0])
    for degrees in (0, 90, 180, 270):
        expected = picture.rotate(-degrees, expand=True).transpose(Image.Transpose.FLIP_LEFT_RIGHT).crop((5, 9, 60, 80))
        assert np.array_equal(source.dataset(rotate=degrees, mirror=True, crop=(5, 9, 60, 80)).images[0], expected)
    with pytest.raises(DatasetError, match="92 wide and 112 high"):
        source.dataset(crop=(0, 0, 112, 92))


def test_a_blink_is_not_a_copy(make, orl):
    shut = orl.images[0].copy()
    shut[50:53, 27:33] = shut[50:53, 27:33] // 2 + shut[60:63, 27:33] // 2
    extra = [("a/3", make.image(shut)), ("b/3", make.image(orl.images[20], "JPEG", quality=40))]
    found = [(issue.kind, issue.files) for issue in make.dataset(*NAMES, extra=extra).issues]
    assert found == [("Near-identical", ("a/1", "a/3")), ("Duplicate", ("b/1", "b/3"))]


def test_an_empty_file_among_images_without_extensions(make):
    assert [issue.kind for issue in make.dataset(*NAMES, extra=[("a/3", b"")]).issues] == ["Unreadable"]
