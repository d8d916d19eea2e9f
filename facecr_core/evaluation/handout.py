"""An experiment's exact images, for a method that runs elsewhere."""

import zipfile
from collections.abc import Callable, Iterator
from math import prod
from typing import IO

import numpy as np
from PIL import Image

from facecr_core.csv_text import to_csv
from facecr_core.evaluation.experiment import Experiment, Trial
from facecr_core.fitting.store import Store
from facecr_core.stopping import checkpoint

NAME_BYTES = 300  # for one image's label, or its entry in a zip
RULES = """\
For each trial, fit on its training images alone and name each test image without looking at the others.
In predictions.csv, give the labels as they are spelt here, or '?' for no answer.
"""
FOLDERS = f"""\
Each trial folder holds one split: train.csv lists its training images with their labels, and test/ holds its
test images, already resized and damaged. predictions.csv has a line to fill in for each test image.

{RULES}"""
ARRAYS = f"""\
Trial 1 is train_images_1 (images x height x width), train_labels_1, test_images_1 and test_ids_1; `trials` is
their number. predictions.csv needs the columns 'image' and 'prediction', with a line for each test id.

{RULES}"""


def handout_bytes(experiment: Experiment) -> tuple[float, float]:
    """At most: the size of any of these files, and the memory that writing it takes, a trial at a time."""
    counts = [sum(map(len, trial.part)) for trial in experiment.all_trials]
    pixels = [count * prod(trial.size) for count, trial in zip(counts, experiment.all_trials, strict=True)]
    names, each = NAME_BYTES * sum(counts), experiment.dataset.samples.itemsize
    return names + each * sum(pixels), 3 * names + 5 * each * max(pixels)


def split_archive(experiment: Experiment, archive: IO[bytes], store: Store) -> None:
    """A zip of pictures, with a predictions file to fill in."""
    experiment.dataset.require_images("A zip of pictures, unlike a .npz or .mat file,")
    template, written = [], set()
    with zipfile.ZipFile(archive, "w") as folder:

        def save(path: str, image: np.ndarray) -> None:
            checkpoint()
            if path not in written:
                written.add(path)
                with folder.open(path, "w") as file:
                    Image.fromarray(image).save(file, "PNG", compress_level=1)

        folder.writestr("README.txt", FOLDERS)
        for number, trial in enumerate(experiment.all_trials, 1):
            train, labels, test, ids = _sides(experiment, trial, store)
            # Trials of one size share their training images, which are numbered by their place in the dataset.
            home = "train-{}x{}".format(*trial.size) if "size" in experiment.spec.sweep else "train"
            paths, name = [f"{home}/{index + 1:05}.png" for index in trial.part.train], f"trial-{number:03}"
            for path, image in zip(paths, train, strict=True):
                save(path, image)
            folder.writestr(f"{name}/train.csv", to_csv(["image", "label"], zip(paths, labels.tolist(), strict=True)))
            for image_id, image in zip(ids.tolist(), test, strict=True):
                save(f"{name}/test/{image_id}.png", image)
                template.append((f"{name}/test/{image_id}.png", ""))
        folder.writestr("predictions.csv", to_csv(["image", "prediction"], template))


def split_npz(experiment: Experiment, file: IO[bytes], store: Store) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, values in _arrays(experiment, store):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)


def split_mat(experiment: Experiment, file: IO[bytes], store: Store) -> None:
    from scipy.io import savemat

    for name, values in _arrays(experiment, store):
        # As objects, texts become cell arrays; otherwise they would be padded with spaces. Only the first has a header.
        is_text = values.dtype.kind == "U" and values.ndim
        savemat(file, {name: values.astype(object) if is_text else values}, oned_as="column")


HANDOUTS: dict[str, Callable[..., None]] = {".zip": split_archive, ".npz": split_npz, ".mat": split_mat}


def _arrays(experiment: Experiment, store: Store) -> Iterator[tuple[str, np.ndarray]]:
    """A trial at a time, so that only the file holds them all."""
    yield from {"readme": np.array(ARRAYS), "trials": np.array(len(experiment.all_trials))}.items()
    for number, trial in enumerate(experiment.all_trials, 1):
        names = (f"{name}_{number}" for name in ("train_images", "train_labels", "test_images", "test_ids"))
        yield from zip(names, _sides(experiment, trial, store), strict=True)


def _sides(experiment: Experiment, trial: Trial, store: Store) -> tuple[np.ndarray, ...]:
    """Training images and labels, then test images and ids, in the order of the ids, which tells nothing."""
    checkpoint()
    train, test = (images.load() for images in experiment.images(trial, store))
    ids = np.array(experiment.image_ids(trial))
    order = np.argsort(ids)
    return train, experiment.splitter.classes[experiment.splitter.targets[trial.part.train]], test[order], ids[order]
