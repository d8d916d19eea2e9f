"""dlib's pretrained ResNet, through embeddings, beside our methods. It takes about ten minutes.

Needs `pip install dlib-bin face_recognition_models`.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.common import data_path, heading, real_faces, report
from benchmarks.photos import FIRST_FIVE, write_set
from benchmarks.protocols import lfw_files, preset
from facecr_core import load_dataset
from facecr_core.data import Dataset
from facecr_core.data.loading import with_embeddings_from
from facecr_core.evaluation.local import execute, prepare

METHODS = [
    {"embeddings": "dlib", "steps": ["nn"]},
    {"embeddings": "dlib", "steps": [{"step": "crc", "lam": "cv"}]},
    "elastic_kcrc",
    "regional_crc",
    {"name": "crc_rls", "dims": 300},
]
# The square that dlib's own detector would report, from the brows to the chin: left, top, right, bottom.
LFW_BOX, AR_BOX = (71, 80, 179, 188), (0, 32, 119, 151)
AR_SHOTS = [1, 5, 6, *range(8, 14), *range(21, 27)]


def embedder() -> Callable[[Path, tuple[int, ...]], np.ndarray]:
    """It gets each file as it is, in colour if it has any, and aligns it by dlib's five landmarks."""
    dlib = import_module("dlib")
    models = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    landmarks = dlib.shape_predictor(f"{models}/shape_predictor_5_face_landmarks.dat")
    network = dlib.face_recognition_model_v1(f"{models}/dlib_face_recognition_resnet_model_v1.dat")

    def embed(file: Path, box: tuple[int, ...]) -> np.ndarray:
        photo = np.array(Image.open(file).convert("RGB"))
        return np.array(network.compute_face_descriptor(photo, landmarks(photo, dlib.rectangle(*box))))

    return embed


def with_resnet(faces: Dataset, folder: Path, files: np.ndarray, box: tuple[int, ...], scratch: Path) -> Dataset:
    embed = embedder()
    np.savez(scratch / "dlib.npz", files=files, vectors=[embed(folder / file, box) for file in files])
    return with_embeddings_from(faces, {"dlib": str(scratch / "dlib.npz")})


def row(title: str, spec: dict[str, Any], faces: Dataset) -> None:
    result = execute(prepare(spec | {"methods": METHODS}, faces))
    report(title, *(f"{each.score[0]:.1f}" if each.score else each.undefined for each in result.rows))


def main() -> None:
    heading("Accuracy (%)", "ResNet + NN", "ResNet + CRC", "Elastic KCRC", "Regional CRC", "CRC_RLS")
    with TemporaryDirectory() as name:
        folder = write_set(Path(name) / "lfw", {file: file.read_bytes() for file in lfw_files()})
        lfw = load_dataset(folder, align=True)
        row("LFW, aligned", FIRST_FIVE, with_resnet(lfw, folder, lfw.files, LFW_BOX, Path(name)))
        ar = real_faces("AR")
        used = ar.files[np.isin(ar.attributes["shot"].astype(int), AR_SHOTS)]
        ar = with_resnet(ar, data_path("AR"), used, AR_BOX, Path(name))
        for disguise in ("sunglasses", "scarf"):
            row(f"AR {disguise}", preset(f"ar_{disguise}").spec, ar)


if __name__ == "__main__":
    main()
