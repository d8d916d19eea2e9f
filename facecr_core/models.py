"""Pretrained ONNX models. They live in one folder, and are known by the SHA-256 of their bytes."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from facecr_core.errors import FaceCRError, MissingError
from facecr_core.files import write_atomically

SETTING = "FACECR_MODELS"
DIGEST = re.compile(r"[0-9a-f]{16,64}")  # the start of a SHA-256 will do
SHORT_DIGEST = 16


class HubFile(NamedTuple):
    repository: str
    file: str
    sha256: str = ""

    @property
    def name(self) -> str:
        return self.file.rpartition("/")[2]


DETECTOR = HubFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)


def folder() -> Path:
    return Path(os.environ.get(SETTING) or "~/.cache/facecr/models").expanduser()


def at_hand() -> dict[str, Path]:
    """The folder's models, by SHA-256."""
    files = [path for path in sorted(folder().glob("*.onnx")) if path.is_file() and not path.name.startswith(".")]
    return {_sha256(path, path.stat().st_size, path.stat().st_mtime_ns): path for path in files}


def embedders() -> dict[str, Path]:
    """Those for the `onnx` step, by short digest."""
    return {sha256[:SHORT_DIGEST]: path for sha256, path in at_hand().items() if sha256 != DETECTOR.sha256}


def find(digest: str) -> Path:
    """Never downloads."""
    for sha256, path in at_hand().items():
        if sha256.startswith(digest):
            return path
    raise MissingError(
        f"The model whose SHA-256 starts with {digest[:SHORT_DIGEST]} is not here. Whoever runs FaceCR can add its "
        "file with 'facecr models --add FILE'."
    )


def detector() -> bytes:
    """From the hub at first use, unless a folder of models is set."""
    if DETECTOR.sha256 not in at_hand():
        try:
            if os.environ.get(SETTING):
                raise FaceCRError(f"It is not in the folder that {SETTING} names, or that copy is damaged.")
            _keep(DETECTOR.name, _download(DETECTOR))
        except (FaceCRError, OSError) as error:
            raise MissingError(
                f"Finding faces needs the YuNet detector. {error} Get {DETECTOR.name} from "
                f"https://huggingface.co/{DETECTOR.repository} and put it in {folder()}."
            ) from None
    return find(DETECTOR.sha256).read_bytes()


def add(source: str) -> Path:
    """Copy a local file, or OWNER/REPOSITORY/FILE of the hub, into the folder."""
    path, parts = Path(source).expanduser(), source.split("/")
    if path.suffix.lower() != ".onnx" or not (path.is_file() or (len(parts) > 2 and re.match(r"\w", source))):
        raise FaceCRError(
            f"'{source}' is neither an .onnx file here nor one on the hub, as OWNER/REPOSITORY/FILE.onnx."
        )
    if path.is_file():
        name, data = path.stem, path.read_bytes()
    else:
        name = parts[1] if path.stem == "model" else path.stem
        data = _download(HubFile("/".join(parts[:2]), "/".join(parts[2:])))
    sha256 = hashlib.sha256(data).hexdigest()
    if sha256 in at_hand():
        return find(sha256)
    is_taken = (folder() / f"{name}.onnx").exists()
    return _keep(f"{name}-{sha256[:8]}.onnx" if is_taken else f"{name}.onnx", data)


@cache
def _sha256(path: Path, size: int, changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(model: HubFile) -> bytes:
    from huggingface_hub import hf_hub_download

    with TemporaryDirectory() as scratch:
        try:
            data = Path(hf_hub_download(model.repository, model.file, cache_dir=scratch)).read_bytes()
        except Exception as error:  # its HTTP client's errors have no common class
            raise FaceCRError(
                f"The hub did not give {model.repository}/{model.file} ({type(error).__name__})."
            ) from error
    if model.sha256 not in ("", hashlib.sha256(data).hexdigest()):
        raise FaceCRError(f"The hub's {model.name} has another SHA-256 than expected, so it is not used.")
    return data


def _keep(name: str, data: bytes) -> Path:
    folder().mkdir(parents=True, exist_ok=True)
    write_atomically(folder() / name, data)
    return folder() / name
