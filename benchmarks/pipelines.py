"""What each preprocessing and feature step adds: `python -m benchmarks.pipelines`."""

from typing import Any

from benchmarks.common import heading, real_faces, report
from facecr_core import run
from facecr_core.papers.presets import PRESETS

FIRST_STEPS: dict[str, list[Any]] = {
    "None": [],
    "Gamma": ["gamma"],
    "Equalisation": ["equalize"],
    "Tan–Triggs": ["tan_triggs"],
    "Bilateral, smooth": ["bilateral"],
    "Bilateral, detail": [{"step": "bilateral", "layer": "detail"}],
    "Gabor": ["gabor"],
    "LBP": ["lbp"],
    "HOG": ["hog"],
    "Gradient cells": ["gradients"],
}
CLASSIFIERS = {"NN": "nn", "CRC": "crc", "SRC": "src"}
PROTOCOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "AR": ("AR", {"size": (60, 43), "split": PRESETS["ar_recognition"].spec.split}),
    "Yale B": ("CroppedYale", {"size": (54, 48), "split": {"train_per_person": 5}, "repeats": 3}),
}


def main() -> None:
    heading("Before eigenfaces", *(f"{name}: {title}" for name in PROTOCOLS for title in CLASSIFIERS))
    for title, steps in FIRST_STEPS.items():
        methods = [[*steps, {"step": "eigenfaces", "dims": 300}, classifier] for classifier in CLASSIFIERS.values()]
        results = [run({"methods": methods, **protocol}, real_faces(name)) for name, protocol in PROTOCOLS.values()]
        report(title, *(f"{row.score[0]:.1f}" for result in results for row in result.rows))


if __name__ == "__main__":
    main()
