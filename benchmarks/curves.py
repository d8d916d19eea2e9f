"""Peak memory of runs with curves. Each has its own process."""

import numpy as np

from benchmarks.common import heading, in_own_process, megabytes, report, verdict
from facecr_core import run
from facecr_core.data import Dataset

SPEC = {"methods": ["nn", "crc_rls"], "curves": True}


def many_people(people: int = 5000) -> int:
    random = np.random.default_rng(0)
    own, noise = (random.integers(0, 128, (people, count, 32, 32), np.uint8) for count in (1, 2))
    rows = np.arange(2 * people)
    faces = Dataset("Synthetic", (own + noise).reshape(-1, 32, 32), (rows // 2).astype(str), rows.astype(str), rows)
    run(SPEC | {"split": {"train_per_person": 1}}, faces)
    return megabytes("self")


def many_repeats() -> int:
    run(SPEC | {"repeats": 200})
    return megabytes("self")


def main() -> None:
    heading("NN and CRC_RLS with curves", "Peak (MB)", "Target")
    for title, job, target in [
        ("5,000 people × 2 images", many_people, 700),
        ("200 repeats on ORL", many_repeats, 400),
    ]:
        peak = in_own_process(job)
        report(title, peak, verdict(target, peak <= target))


if __name__ == "__main__":
    main()
