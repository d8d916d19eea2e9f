import io
import struct
import zlib
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat

from facecr_core.data import LIMITS, DatasetError, read_files, read_image
from facecr_core.data.sources import image_files

h5py = pytest.importorskip("h5py", reason="h5py is not installed from Python 3.15 on")

PEOPLE = ("a/1", "a/2", "b/1", "b/2")


@pytest.mark.parametrize("container", ["zip", "tar"])
@pytest.mark.parametrize(
    ("limit", "most", "words"),
    [
        ("upload_bytes", 9, "for an upload"),
        ("unpacked_bytes", 30_000, "unpacked size"),
        ("files", 3, "3 files"),
        ("image_bytes", 9, "one image file"),
        ("pixels_per_image", 10_000, "10,000 pixels per image"),
        ("decoded_pixels", 40_000, "40,000 pixels in all"),
        ("kept_pixels", 40_000, "40,000 pixels in a dataset"),
    ],
)
def test_refusal_comes_before_decoding(make, monkeypatch, container, limit, most, words):
    limits = replace(LIMITS, **{limit: most})
    monkeypatch.setattr(image_files, "decode", lambda *_: pytest.fail("decoded"))
    with pytest.raises(DatasetError, match=f"limit of .*{words}"):
        read_files([(f"a.{container}", getattr(make, container)(make.files(*PEOPLE)))], limits=limits)


@pytest.mark.parametrize("side", [6000, 60_000])
def test_a_huge_png_is_refused_from_its_header(make, side):
    data = make.image(np.zeros((1, 1), np.uint8))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    data = data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    with pytest.raises(DatasetError, match="25,000,000 pixels per image"):
        read_image(data)
    assert [issue.kind for issue in make.dataset(*PEOPLE, extra=[("a/3", data)]).issues] == ["Too large"]


@pytest.mark.parametrize("form", ["v5", "v7.3", "npz"])
def test_compressed_arrays_count_at_their_full_size(form):
    stream, zeros = io.BytesIO(), np.zeros((400, 400))
    if form == "v5":
        savemat(stream, {"s": {"X": zeros}}, do_compression=True)
    elif form == "npz":
        np.savez_compressed(stream, X=zeros)
    else:
        with h5py.File(stream, "w") as file:
            file.create_dataset("X", (10**6, 10**6), "f8", chunks=(10, 10))
    with pytest.raises(DatasetError, match="limit of 1 MB for the unpacked arrays"):
        read_files(
            [("a.npz" if form == "npz" else "a.mat", stream.getvalue())], limits=replace(LIMITS, array_bytes=2**20)
        )


def test_long_paths(make):
    with pytest.raises(DatasetError, match="300 characters"):
        make.dataset(*PEOPLE, "a" * 301)
