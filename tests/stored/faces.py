"""The private data of the stored results, all made of ORL."""

from dataclasses import replace

import numpy as np

from facecr_core.data import read_files
from facecr_core.evaluation.given import read_split_files
from facecr_core.images import resize


def lab_faces(orl):
    """With shots, a ready split and copies across it."""
    rows = np.arange(120)
    copies = np.where(rows % 30 == 9, rows - 9, rows)
    attributes = {
        "gender": orl.attributes["gender"][rows],
        "shot": (rows % 10 + 1).astype(str),
        "split": np.where(rows % 10 < 3, "train", "test"),
    }
    images = resize(orl.images, (28, 23), copies)
    return replace(
        orl,
        name="Lab",
        images=images,
        labels=orl.labels[rows],
        files=orl.files[rows],
        copies=copies,
        attributes=attributes,
    )


def lab_embeddings(lab):
    return lab.with_embeddings({"net": lab.images[:, ::3, ::3].reshape(len(lab), -1).astype(np.float32) ** 2})


def lab_vectors(lab):
    return replace(
        lab, images=np.empty((len(lab), 0, 0), np.uint8), vectors=lab.images[:, ::2, ::2].reshape(120, -1) - 99.5
    )


def lab_splits(lab):
    """Published splits, as lists of names."""
    sides = {side: [np.arange(120) % 10 // 3 == n for n in (0, 1)] for side in ("train", "test")}
    sides["test"] = [~chosen for chosen in sides["test"]]
    lists = [
        (f"{side}_{number}.txt", "\n".join(lab.files[rows]).encode())
        for side, each in sides.items()
        for number, rows in enumerate(each, 1)
    ]
    return read_split_files(lists)


def lab_photos(orl):
    """Faces on a wall, with a table of their eyes."""
    files, table = [], "file,left_eye_x,left_eye_y,right_eye_x,right_eye_y\n"
    for row in np.flatnonzero(np.arange(60) % 10 < 4).tolist():
        left, top = 20 + 2 * row, 70 - row
        photo = np.pad(orl.images[row], [(top, 100 - top), (left, 200 - left)], constant_values=50)
        files.append((orl.files[row], b"P5 292 212 255\n" + photo.tobytes()))
        table += f"{orl.files[row]},{left + 28},{top + 48 + row % 3},{left + 64},{top + 49}\n"
    return read_files([*files, ("eyes.csv", table.encode())], align=True).dataset(align=True)


def row_means():
    """An ONNX model that gives the mean of each row of pixels."""
    return bytes.fromhex(
        "08083a6b0a300a0178120179220a5265647563654d65616e2a0b0a04617865734003a001072a0f0a086b65657064696d7318"
        "00a0010212016e5a1b0a017812160a14080112100a0208010a0208010a02081c0a02081762170a017912120a100801120c0a"
        "0208010a0208010a02081c42040a00100d"
    )
