"""What the benchmarks share."""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from time import process_time
from typing import Any

from facecr_core.data import Dataset, load_dataset


def data_path(name: str) -> Path:
    if "FACECR_DATA" not in os.environ:
        sys.exit("Set FACECR_DATA to a folder that holds AR/, CroppedYale/ and mat/.")
    return Path(os.environ["FACECR_DATA"]) / name


@cache
def real_faces(name: str) -> Dataset:
    return load_dataset(data_path(name))


def best_time(
    job: Callable[[], Any], budget: float = 1, clock: Callable[[], float] = process_time
) -> tuple[float, Any]:
    """The shortest of up to three runs in seconds, and the job's answer. None starts after `budget` seconds."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < budget:
        start = clock()
        answer = job()
        times.append(clock() - start)
    return min(times), answer


def command(*arguments: object) -> Callable[[], object]:
    """What runs `facecr` with these arguments."""
    line = [sys.executable, "-m", "facecr_app.cli", *map(str, arguments)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def in_own_process(job: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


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
