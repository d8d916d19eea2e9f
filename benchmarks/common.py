"""What the benchmarks share."""

import os
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

from facecr_core.data import Dataset, load_dataset


def data_path(name: str) -> Path:
    if "FACECR_DATA" not in os.environ:
        sys.exit("Set FACECR_DATA to a folder that holds AR/ and CroppedYale/.")
    return Path(os.environ["FACECR_DATA"]) / name


@cache
def real_faces(name: str) -> Dataset:
    return load_dataset(data_path(name))


def best_time(job: Callable[[], Any], tries: int = 3) -> tuple[float, Any]:
    """The shortest of several runs in seconds, and the job's answer."""
    times = []
    for _ in range(tries):
        start = perf_counter()
        answer = job()
        times.append(perf_counter() - start)
    return min(times), answer


def megabytes(process: int | str, field: str = "VmHWM") -> int:
    """A process's peak memory, or with "VmRSS" its present one. Needs Linux."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1024


def report(*cells: object) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def verdict(target: object, met: bool) -> str:
    return f"{target}" if met else f"{target}, **missed**"


def heading(*titles: str) -> None:
    print()
    report(*titles)
    report(*["---"] * len(titles))
