"""What whoever deploys the app can set, through environment variables (or Streamlit's top-level secrets)."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

import psutil
from pydantic import BaseModel, Field, ValidationError

from facecr_core.errors import FaceCRError

PREFIX = "FACECR_"
LOCAL_ADDRESS = "http://localhost:8501"
LOOPBACK = ("127.0.0.1", "::1", "localhost")
OWN_SHARE = 0.7  # of a computer's memory
MOST_CORES = 8  # more threads would mostly wait for the interpreter
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class Settings(BaseModel):
    app_url: Annotated[str, Field(pattern=r"^https?://[^\s?#]+$")] | None = None  # where links point
    datasets: Path | None = None  # a folder whose every entry is offered as a dataset
    uploads: bool = True
    memory_mb: Annotated[int, Field(ge=450)] = 650
    cores: Annotated[int, Field(ge=1)] = 1  # that one run may use
    run_minutes: Annotated[float, Field(gt=0)] = 10
    idle_minutes: Annotated[float, Field(gt=0)] = 30  # for which the data of a visitor who has left is kept


@cache
def own_computer() -> dict[str, int]:
    """The defaults of an app that nobody else can reach."""
    memory = psutil.virtual_memory().total
    if CONTAINER_LIMIT.is_file() and (limit := CONTAINER_LIMIT.read_text().strip()).isdigit():
        memory = min(memory, int(limit))
    memory_mb = max(int(OWN_SHARE * memory / 2**20), Settings().memory_mb)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return {"memory_mb": memory_mb, "cores": min(cores, MOST_CORES), "run_minutes": 720, "idle_minutes": 720}


def read_settings(secrets: Mapping[str, object] | None = None, address: str | None = None) -> Settings:
    """Streamlit copies secrets to the environment, but not true and false, so they are read here too.

    `address` is where the server listens.
    """
    found = {**os.environ, **(secrets or {})}
    given = {name: value for name in Settings.model_fields if (value := found.get(PREFIX + name.upper(), "")) != ""}
    try:
        return Settings.model_validate({**(own_computer() if address in LOOPBACK else {}), **given})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "it must start with https:// or http://" if fault["loc"] == ("app_url",) else fault["msg"]
        raise FaceCRError(f"The setting {PREFIX}{str(fault['loc'][0]).upper()} is wrong: {cause}.") from None
