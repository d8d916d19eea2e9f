"""How time and memory grow, up to 25,000 synthetic images of 1,000 people. Each figure has its own process."""

from time import perf_counter

import numpy as np

from benchmarks.common import heading, in_own_process, megabytes, report
from facecr_core import load_dataset, run
from facecr_core.data import Dataset
from facecr_core.images import resize

SIZE, EACH, TRAIN = (60, 43), 25, 20
METHODS = ["nn", "lrc", "svm", "src", "crc_rls", "bf_crc", "procrc", "nrc", "fisherfaces", "kcrc", "regional_crc"]
PEOPLE = (100, 300, 1000)


def synthetic(people: int) -> Dataset:
    """Each person is a blend of ORL's faces; each image blends a little more in, and has noise."""
    random = np.random.default_rng(0)
    faces = resize(load_dataset("orl").images, SIZE).reshape(400, -1).astype(np.float32)
    images = np.empty((people, EACH, *SIZE), np.uint8)
    for own in images:
        blends = (random.standard_normal(400) + 0.6 * random.standard_normal((EACH, 400))) / 30
        pixels = faces.mean(axis=0) + blends @ (faces - faces.mean(axis=0))
        own[:] = (pixels + random.normal(0, 3, pixels.shape)).clip(0, 255).reshape(own.shape)
    rows = np.arange(people * EACH)
    return Dataset("Synthetic", images.reshape(-1, *SIZE), (rows // EACH).astype(str), rows.astype(str), rows)


def measure(method: str, people: int) -> str:
    faces, start = synthetic(people), perf_counter()
    score = run({"methods": [method], "split": {"train_per_person": TRAIN}}, faces).rows[0].score[0]
    seconds, peak = perf_counter() - start, megabytes("self")
    cost = f"{seconds:.1f} s, {peak:,.0f} MB"
    return f"{cost}, {score:.0f}%" if people == PEOPLE[-1] else cost


def main() -> None:
    heading("Method", *(f"{people * EACH:,} images" for people in PEOPLE))
    for method in METHODS:
        report(f"`{method}`", *(in_own_process(measure, method, people) for people in PEOPLE))


if __name__ == "__main__":
    main()
