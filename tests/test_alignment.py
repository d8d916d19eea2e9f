"""Cropping faces from photos: by a table everywhere, and by the real detector where FACECR_DATA has it."""

import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PIL import Image
from scipy.ndimage import map_coordinates

from facecr_core import DatasetError, load_dataset, run
from facecr_core.data import DatasetWarning, read_files, read_path
from facecr_core.data.limits import LIMITS
from facecr_core.data.photos import detector as detection
from facecr_core.data.photos.geometry import CROP, Place
from facecr_core.data.photos.positions import EYE_COLUMNS
from facecr_core.errors import MissingError
from facecr_core.evaluation import revisions
from facecr_core.reporting.sharing import make_link, read_link
from facecr_core.reporting.verification import compare, rerun_of
from tests.photos import scene, write_photos, write_table

HEADER = ["file", *EYE_COLUMNS]
SPEC = {"methods": ["regional_crc", "nn"], "split": {"train_per_person": 2}, "repeats": 2}


@pytest.fixture(scope="module")
def album(tmp_path_factory, orl):
    folder = tmp_path_factory.mktemp("album") / "photos"
    rows = write_photos(folder, orl)
    return folder, rows, write_table(folder.parent / "eyes.csv", HEADER, rows)


@pytest.fixture(scope="module")
def by_table(album):
    return load_dataset(album[0], align=True, table=album[2])


def uploaded(folder, *more):
    return [(f"photos/{path.relative_to(folder)}", path.read_bytes()) for path in folder.rglob("*.jpg")] + [*more]


def kinds(faces):
    return {(issue.kind, *issue.files) for issue in faces.issues}


def test_a_cut_is_the_photo_sampled_on_a_turned_grid():
    rng = np.random.default_rng(1)
    photo = Image.fromarray(rng.integers(0, 256, (8, 10), np.uint8)).resize((900, 700), Image.BICUBIC)
    down, across = np.indices(CROP.size) + 0.5
    for _ in range(30):  # small and large, turned any way, and hanging over the edge
        place = Place(complex(*rng.uniform(0, 700, 2)), rng.uniform(20, 450) * np.exp(2j * np.pi * rng.random()))
        points = CROP.to_photo(across + 1j * down, place) - (0.5 + 0.5j)
        expected = map_coordinates(np.asarray(photo, float), [points.imag, points.real], order=1, mode="nearest")
        assert np.abs(CROP.cut(photo, place) - expected).mean() < 1.5


def test_a_table_undoes_the_turn_scale_and_shift(by_table, orl):
    assert by_table.size == (112, 92) and not by_table.attributes and not by_table.issues
    originals = orl.images.reshape(40, 10, 112, 92)[:4, :4].reshape(16, 112, 92)
    assert np.abs(by_table.images.astype(int) - originals)[:, 6:-6, 6:-6].mean() < 4


def test_tables_as_people_save_them_give_the_same_faces(album, by_table, tmp_path):
    folder, rows, _ = album
    swapped = [[name.replace("/", "\\"), *row[2:], *row[:2]] for name, *row in rows[::-1]]
    commas = [[name, *(str(value).replace(".", ",") for value in row)] for name, *row in rows]
    book = openpyxl.Workbook()
    for row in [["Marked by eye"], [], HEADER, *rows]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    lines = ["16", "lefteye_x lefteye_y righteye_x righteye_y", *("  ".join(map(str, row)) for row in rows)]
    (tmp_path / "list_landmarks.txt").write_text("\r\n".join(lines))
    for table in (
        write_table(tmp_path / "a.csv", ["Image", "LX", "LY", "RX", "RY"], swapped, encoding="utf-8-sig"),
        write_table(tmp_path / "b.csv", ["file", "Left eye X", "Left eye Y", *EYE_COLUMNS[2:]], commas, ";"),
        tmp_path / "a.xlsx",
        tmp_path / "list_landmarks.txt",
    ):
        source = read_files(uploaded(folder, (f"photos/{table.name}", table.read_bytes())), align="auto")
        faces = source.dataset(align=True)
        assert np.array_equal(faces.images, by_table.images), table.name
        assert (faces.fingerprint, faces.issues) == (by_table.fingerprint, ()), table.name


def test_boxes_by_size_and_by_corners_agree(album, tmp_path):
    folder, rows, _ = album
    boxes = [[name, round(x) - 20, round(y) - 40, 78, 102] for name, x, y, *_ in rows]
    corners = [[name, x, y, x + w, y + h] for name, x, y, w, h in boxes]
    first, second = (
        load_dataset(folder, align=True, table=write_table(tmp_path / "t.csv", ["file", *header.split()], each))
        for header, each in (("x y width height", boxes), ("xmin ymin xmax ymax", corners))
    )
    _, x, y, *_ = boxes[0]
    expected = np.asarray(Image.open(folder / "s1/1.jpg").convert("L").crop((x - 7, y - 10, x + 85, y + 102)))
    assert np.array_equal(first.images, second.images) and np.abs(first.images[0] - expected.astype(int)).mean() < 3


def test_no_photo_is_dropped_and_no_face_chosen_in_silence(album, by_table, tmp_path):
    folder, rows, _ = album
    rows = [*rows[3:], ["s1/2.jpg", "", "", "", ""], ["s1/3.jpg", 900, 900, 940, 900], ["s2/1.jpg", 20, 20, 30, 20]]
    faces = load_dataset(folder, align=True, table=write_table(tmp_path / "t.csv", HEADER, rows))
    assert kinds(faces) == {*(("No face", f"s1/{shot}.jpg") for shot in (1, 2, 3)), ("Several faces", "s2/1.jpg")}
    assert np.array_equal(faces.images[3:], by_table.images[3:]) and faces.fingerprint != by_table.fingerprint
    assert faces.alignment.pictured(0).shape == (168, 224, 3)


def test_a_faulty_table_names_its_line(album, tmp_path):
    folder, rows, _ = album
    table = write_table(tmp_path / "t.csv", HEADER, [rows[0], ["s1/2.jpg", 1, "two", 3, 4]])
    with pytest.raises(DatasetError, match=r"t\.csv: Line 3 has 'two'"):
        load_dataset(folder, align=True, table=table)
    with pytest.raises(DatasetError, match="only three of the columns"):
        load_dataset(folder, align=True, table=write_table(table, HEADER[:-1], [row[:-1] for row in rows]))


def test_an_upload_keeps_both_forms_if_there_is_room(album, by_table):
    files = uploaded(album[0], ("photos/eyes.csv", album[2].read_bytes()), ("photos/s1/9.jpg", b"\xff\xd8\xff cut"))
    assert read_files(files, align="auto").dataset().fingerprint == read_files(files).dataset().fingerprint
    cramped = read_files(files, limits=replace(LIMITS, kept_pixels=500_000), align="auto")
    assert cramped.dataset(align=True).fingerprint == by_table.fingerprint
    assert kinds(cramped.dataset(align=True)) == {("Unreadable", "s1/9.jpg")}
    with pytest.raises(DatasetError, match="Only the cropped"):
        cramped.dataset()
    turned = cramped.dataset(align=True, mirror=True)
    assert np.array_equal(turned.images, by_table.images[:, :, ::-1]) and turned.fingerprint != by_table.fingerprint


def test_without_the_detector_all_else_works(album, tmp_path, monkeypatch):
    monkeypatch.setenv("FACECR_MODELS", str(tmp_path))
    with pytest.raises(MissingError, match=f"face_detection_yunet_2023mar.onnx .* put it in {tmp_path}"):
        load_dataset(album[0], align=True)
    with pytest.warns(DatasetWarning, match="Faces not cropped"):
        assert load_dataset(album[0], align="auto").fingerprint == load_dataset(album[0]).fingerprint
    code = f"import facecr_core as f, sys; f.load_dataset({str(album[0])!r}, align=True, table={str(album[2])!r})"
    subprocess.run([sys.executable, "-c", f"{code}; f.make_method('nn'); assert 'cv2' not in sys.modules"], check=True)


def test_arrays_cannot_be_aligned(small, tmp_path):
    np.savez(tmp_path / "a.npz", images=small.images, labels=small.labels)
    with pytest.raises(DatasetError, match="needs image files"):
        load_dataset(tmp_path / "a.npz", align=True)


def test_a_link_records_the_alignment_and_its_revision(by_table, monkeypatch):
    sent = read_link(make_link(run(SPEC, by_table), "http://x"))
    assert (sent.spec.align, sent.spec.revisions.alignment, sent.spec.table) == (True, 1, None)
    assert compare(sent, run(sent.spec, by_table)).agrees
    monkeypatch.setitem(revisions.CHANGES, "alignment", ("the crop is wider",))
    assert "the crop is wider" in str(compare(sent, run(sent.spec, by_table)))


def test_the_commands_crop_export_and_verify(album, by_table, facecr, tmp_path):
    folder = shutil.copytree(album[0], tmp_path / "photos")
    assert facecr("inspect", folder, "--align", "--table", album[2], "--positions", folder / "found.csv")[0] == 0
    assert np.array_equal(load_dataset(folder, align=True).images, by_table.images)
    (tmp_path / "s.toml").write_text('dataset = "photos"\nalign = true\nmethods = ["nn"]\nsplit.train_per_person = 2')
    assert "cropped from its photo" in facecr("run", "s.toml", "--out", "r.json")[1]
    assert facecr("verify", "r.json", "--dataset", folder)[0] == 0


@pytest.fixture(scope="module")
def detected(album, real_data):
    return load_dataset(album[0], align="auto")


def test_the_detector_finds_the_true_places(detected, by_table):
    found, true = (each.alignment.eyes.view(complex) for each in (detected, by_table))
    assert np.abs(found - true).mean() < 0.3 * np.abs(np.diff(true)).mean() and not detected.issues  # ORL's eyes vary


def test_found_positions_replace_the_detector_exactly(album, detected, facecr, tmp_path):
    facecr("inspect", album[0], "--align", "--positions", "found.csv")
    assert np.array_equal(load_dataset(album[0], align=True, table=tmp_path / "found.csv").images, detected.images)


def test_the_detector_reports_none_several_and_copies(album, real_data, orl, tmp_path):
    folder, rng = shutil.copytree(album[0], tmp_path / "photos"), np.random.default_rng(5)
    Image.linear_gradient("L").save(folder / "s1/wall.png")
    pair = Image.new("RGB", (800, 300))
    for left, face in ((0, 4), (400, 55)):
        pair.paste(scene(orl.images[face], rng)[0], (left, 0))
    pair.save(folder / "s1/pair.jpg")
    Image.open(folder / "s2/1.jpg").resize((320, 240)).save(folder / "s2/copy.jpg", quality=60)
    far = Image.new("L", (4000, 3000), 60)
    far.paste(Image.fromarray(orl.images[25]).resize((138, 168)), (2900, 700))
    exif = Image.Exif()
    exif[274] = 6  # as a phone that was held upright stores it
    far.rotate(90, expand=True).save(folder / "s3/far.jpg", exif=exif)
    faces = load_dataset(folder, align=True)
    expected = {("No face", "s1/wall.png"), ("Several faces", "s1/pair.jpg"), ("Duplicate", "s2/1.jpg", "s2/copy.jpg")}
    assert kinds(faces) == expected
    assert np.abs(faces.alignment.eyes[faces.files == "s3/far.jpg"] - [2943, 775, 2995, 775]).max() < 12


def test_other_faces_in_one_scene_are_no_copies(real_data, orl, tmp_path):
    for index in (0, 1, 10, 11, 20, 21):
        (tmp_path / orl.labels[index]).mkdir(exist_ok=True)
        photo = scene(orl.images[index], np.random.default_rng(0), (1200, 900))[0]
        photo.save(tmp_path / orl.labels[index] / f"{index}.jpg")
    assert not load_dataset(tmp_path, align=True).issues


def test_tight_crops_are_left_alone_at_any_size(real_data, orl, tmp_path):
    for index in range(20):
        Image.fromarray(orl.images[index]).resize((276, 336)).save(tmp_path / f"{orl.labels[index]}_{index}.png")
    assert read_path(tmp_path, align="auto").photos is None


@pytest.mark.parametrize("noise", [1e-4, 1e-2])
def test_a_link_verifies_where_the_detector_rounds_differently(real_data, monkeypatch, noise):
    sent = run(SPEC, load_dataset(real_data / "photos/IMM", align=True))
    rng, place = np.random.default_rng(0), detection._place
    monkeypatch.setattr(detection, "_place", lambda row: place(row + rng.normal(0, noise, row.shape)))
    here = load_dataset(real_data / "photos/IMM", align=True)
    verdict = compare(sent, run(rerun_of(sent, here).spec, here))
    assert here.crops_digest != sent.crops_digest and verdict.agrees, verdict
    wrong = sent.model_copy(update={"rows": [sent.rows[0].model_copy(update={"score": (50, 40, 60)}), sent.rows[1]]})
    assert compare(wrong, run(sent.spec, here)).outcome == "differs"
