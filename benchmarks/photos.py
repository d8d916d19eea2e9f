"""python -m benchmarks.photos [accuracy] [speed] [identify]: cropping faces from photos, and naming new ones."""

import io
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.common import best_time, command, data_path, heading, real_faces, report, verdict
from benchmarks.protocols import cropped_lfw, lfw_files
from facecr_core import load_dataset
from facecr_core.data import Dataset
from facecr_core.data.photos.probe import Probe
from facecr_core.evaluation.corruptions import bundled_picture
from facecr_core.evaluation.identification import Gallery
from facecr_core.evaluation.local import execute, prepare
from facecr_core.evaluation.runner import STORE_BYTES
from facecr_core.evaluation.summary import Tested, predictions_of
from facecr_core.fitting.store import Store

FIRST_FIVE = {"split": {"kind": "first", "train_per_person": 5, "separate_copies": True}}
FIRST_ONE = {"split": {"kind": "first", "train_per_person": 1}}
METHODS = ["regional_crc", "elastic_kcrc", {"name": "crc_rls", "dims": 300}]
CANVAS = 640, 560


def imm_files() -> list[Path]:
    return sorted(data_path("photos/IMM").glob("*/*.jpg"), key=lambda file: file.name)


def write_set(folder: Path, photos: Mapping[Path, bytes]) -> Path:
    for file, data in photos.items():
        (folder / file.parent.name).mkdir(parents=True, exist_ok=True)
        (folder / file.parent.name / file.name).write_bytes(data)
    return folder


def moved(photo: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Turned by up to 20°, scaled by 0.7 to 1.6, and placed anywhere on a larger canvas."""
    scale = rng.uniform(0.7, 1.6)
    frame = photo.resize((round(scale * photo.width), round(scale * photo.height))).convert("RGBA")
    frame = frame.rotate(rng.uniform(-20, 20), Image.Resampling.BICUBIC, expand=True)
    canvas = Image.new("RGB", CANVAS, tuple(rng.integers(40, 200, 3).tolist()))
    canvas.paste(frame, tuple(rng.integers(0, np.subtract(CANVAS, frame.size) + 1).tolist()), frame)
    return canvas


def as_jpeg(photo: Image.Image) -> bytes:
    photo.save(stream := io.BytesIO(), "JPEG", quality=92)
    return stream.getvalue()


def scores(title: str, faces: Dataset, spec: dict[str, Any], has_unseen: bool = True) -> None:
    """Every second person of LFW, from the first, shaped the alignment. The others are in brackets."""
    experiment = prepare(spec | {"methods": METHODS}, faces)
    cells, tested = execute(experiment).cells, Tested(experiment, 0)
    unseen = tested.truth % 2 == 1
    rights = [100 * (predictions_of(cells, method, 0) == tested.truth) for method in range(len(METHODS))]
    figures = [f"{right.mean():.1f}" + (f" ({right[unseen].mean():.1f})" if has_unseen else "") for right in rights]
    report(title, f"{np.mean(faces.alignment.faces > 0):.1%}" if faces.alignment else "", *figures)


def accuracy(scratch: Path) -> None:
    heading("Accuracy (%)", "Faces found", "Regional CRC", "Elastic KCRC", "CRC_RLS")
    rng = np.random.default_rng(1)
    scores("LFW, centre crop", cropped_lfw(), FIRST_FIVE)
    for title, photos in {
        "LFW": {file: file.read_bytes() for file in lfw_files()},
        "LFW moved": {file: as_jpeg(moved(Image.open(file), rng)) for file in lfw_files()},
    }.items():
        folder = write_set(scratch / title, photos)
        scores(f"{title}, whole frames", load_dataset(folder), FIRST_FIVE)
        scores(f"{title}, aligned", load_dataset(folder, align=True), FIRST_FIVE)
    folder = write_set(scratch / "IMM", {Path(file.name[:2], file.name): file.read_bytes() for file in imm_files()})
    scores("IMM, whole frames", load_dataset(folder), FIRST_ONE, False)
    scores("IMM, aligned", load_dataset(folder, align=True), FIRST_ONE, False)


def speed(scratch: Path) -> None:
    heading("Loading with align=True", "Seconds", "Target")
    files = imm_files()
    phone = [as_jpeg(Image.open(file).resize((4000, 3000))) for file in files[:10]]
    for title, photos in {
        "1,000 photos of 640×480": [files[number % len(files)].read_bytes() for number in range(1000)],
        "200 photos of 12 megapixels": phone * 20,
    }.items():
        named = {Path(f"p{number % 10}", f"{number}.jpg"): data for number, data in enumerate(photos)}
        folder = write_set(scratch / str(len(photos)), named)
        seconds = best_time(partial(load_dataset, folder, align=True), 1, perf_counter)[0]
        report(title, f"{seconds:.1f}", verdict(15, seconds < 15) if len(photos) == 1000 else "")
    heading("`facecr identify`, one photo", "Seconds")
    for title, gallery in {"ORL": "orl", "AR": data_path("AR"), "Yale B": data_path("CroppedYale")}.items():
        report(title, f"{best_time(command('identify', gallery, files[0]), 1, perf_counter)[0]:.1f}")


def non_faces(rng: np.random.Generator) -> Iterator[Image.Image]:
    """Parts of two pictures: as crops, which go straight to the classifiers, and as photos."""
    for picture in map(bundled_picture, ["temple", "flower"] * 25):
        top, left = rng.integers(0, 50, 2)
        part = Image.fromarray(picture[top : top + 77, left : left + 63])
        yield from (part.resize((92, 112)), part.resize((630, 770)))


def rates(
    title: str, faces: Dataset, enrolled: np.ndarray, photos: list[Image.Image], outside: list[Image.Image]
) -> None:
    """`photos` holds one for each image of `faces`. Those that are not `enrolled` are identified."""
    rows = np.flatnonzero(enrolled)
    own = {name: getattr(faces, name)[rows] for name in ("images", "labels", "files")}
    alignment = faces.alignment and faces.alignment.take(rows, faces.alignment.options)
    gallery = Gallery(replace(faces, **own, attributes={}, alignment=alignment), Store(STORE_BYTES))

    def names(pictures: list[Image.Image]) -> np.ndarray:
        return np.array([each.person or "" for each in gallery.identify(list(map(Probe.of, pictures)))])

    rest = np.flatnonzero(~enrolled)
    said, truth = names([photos[row] for row in rest]), faces.labels[rest]
    known = np.isin(truth, gallery.people)
    shares = [
        (said == truth)[known],
        ((said != truth) & (said != ""))[known],
        said[~known] != "",
        names(outside) != "",
        names(list(non_faces(np.random.default_rng(0)))) != "",
    ]
    report(title, *(f"{100 * share.mean():.1f}" if len(share) else "" for share in shares))


def identify(scratch: Path) -> None:
    heading(
        "Gallery (%)",
        "Enrolled, named rightly",
        "Enrolled, misnamed",
        "Strangers of the same set named",
        "Of other sets",
        "Non-faces",
    )
    orl, rng = load_dataset("orl"), np.random.default_rng(2)
    crops, place = list(map(Image.fromarray, orl.images)), np.arange(400)
    ar = [Image.open(file).convert("L") for file in sorted(data_path("AR").glob("*.pgm"))[::27]]
    lfw, imm = ([Image.open(file).convert("RGB") for file in files] for files in (lfw_files(), imm_files()))
    outside = [*ar, *lfw[::16], *imm[::6]]
    rates("ORL, 40 people × 5", orl, place % 10 < 5, crops, outside)
    rates("The same, faces in photos", orl, place % 10 < 5, [moved(each, rng) for each in crops], outside)
    rates("ORL, 20 people × 5", orl, (place % 10 < 5) & (place >= 200), crops, outside)
    rates("ORL, 5 people × 5", orl, (place % 10 < 5) & (place >= 350), crops, outside)
    folder = write_set(scratch / "gallery", {Path(file.name[:2], file.name): file.read_bytes() for file in imm_files()})
    place = np.arange(240)
    enrolled = (place % 2 == 1) & (place >= 120)
    rates("IMM, 20 people × 3", load_dataset(folder, align=True), enrolled, imm, [*ar, *lfw[::16], *crops[::10]])
    folder = write_set(scratch / "wild", {file: file.read_bytes() for file in lfw_files()[-800:]})
    faces, place = load_dataset(folder, align=True), np.arange(800)
    photos: list[Image.Image] = [Image.open(folder / file) for file in faces.files]
    rates("LFW, 40 people × 7", faces, (place % 10 < 7) & (place < 400), photos, [*ar, *imm[::6], *crops[::10]])
    for title, name, people in [("AR, 80 people × 13", "AR", 80), ("Yale B, 30 people × 32", "CroppedYale", 30)]:
        faces = real_faces(name)
        place = np.arange(len(faces))
        half = faces.attributes["session"] == "1" if name == "AR" else place % 2 == 0
        enrolled = half & np.isin(faces.labels, np.unique(faces.labels)[:people])
        rates(title, faces, enrolled, list(map(Image.fromarray, faces.images)), [*lfw[::16], *imm[::6], *crops[::10]])


def main(sections: list[str] | None = None) -> None:
    with TemporaryDirectory() as scratch:
        for section in sections or ["speed"]:
            {"accuracy": accuracy, "speed": speed, "identify": identify}[section](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:] or ["accuracy", "speed", "identify"])
