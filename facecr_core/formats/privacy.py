"""Taking paths and imports out of a spec. They mean nothing elsewhere, and may say who wrote it."""

import re
from collections.abc import Callable
from math import isfinite
from typing import Any

from facecr_core.formats.model import PRIVATE, validated
from facecr_core.formats.protocol import PICTURES
from facecr_core.formats.spec import FrozenSpec


def for_result(spec: FrozenSpec) -> FrozenSpec:
    """Without what a run opens or imports. An outside estimator's arguments stay, as far as a file can hold them."""
    return _without_paths(spec, lambda text: True)


def for_link(spec: FrozenSpec) -> FrozenSpec:
    """Of the texts among an outside estimator's arguments, only plain words such as "rbf" stay."""
    return _without_paths(spec, lambda text: re.fullmatch(r"[\w +-]{0,40}", text) is not None)


def _without_paths(spec: FrozenSpec, may_stay: Callable[[str], bool]) -> FrozenSpec:
    def kept(value: Any) -> bool:
        if isinstance(value, dict):
            return all(isinstance(key, str) and kept(key) and kept(each) for key, each in value.items())
        if isinstance(value, list | tuple):
            return all(map(kept, value))
        if isinstance(value, float):
            return isfinite(value)
        return may_stay(value) if isinstance(value, str) else isinstance(value, int)

    def stored(value: Any) -> Any:
        value = value.tolist() if getattr(value, "shape", None) == () else value  # one of NumPy's numbers
        if not kept(value):
            return PRIVATE
        return list(value) if isinstance(value, tuple) else value

    data = spec.model_dump(exclude_none=True)
    data["dataset"] = spec.dataset if spec.dataset == "orl" else PRIVATE
    for key in ("table", "embeddings"):  # they are part of the data, so whoever checks the result adds them
        data.pop(key, None)
    if spec.corruption.picture not in PICTURES:
        data["corruption"]["picture"] = PRIVATE
    if "files" in data["split"]:
        data["split"]["files"] = PRIVATE
    for entry, method in zip(data["methods"], spec.methods, strict=True):
        entry.update({key: PRIVATE for key in ("estimator", "predictions") if key in entry})
        if method.arguments:
            entry["arguments"] = {key: stored(value) for key, value in method.arguments.items()}
    for axis, values in spec.sweep.items():
        data["sweep"][axis] = [value if kept(value) else f"{PRIVATE} {at}" for at, value in enumerate(values, 1)]
    return validated(FrozenSpec, data)
