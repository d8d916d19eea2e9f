"""What every stored value shares: strict validation, with faults worded for the user."""

import reprlib
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from facecr_core.errors import SpecError, unknown

VERSION = 3
Version = Literal[2, 3]  # version 3 only adds keys, and version 1 is migrated to 2
PRIVATE = "own"  # stands for a path or an import in a spec that leaves its author's machine

Text = Annotated[str, Field(max_length=1000)]
Name = Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]+$")]
Title = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Side = Annotated[int, Field(ge=4, le=1024)]
Revision = Annotated[int, Field(ge=1, le=10_000)]
Value = bool | int | float | Text
M = TypeVar("M", bound=BaseModel)
K = TypeVar("K")
T = TypeVar("T")
# Stored values arrive from strangers, and a list of every fault in one would take far more memory than it does.
Many = Annotated[list[T], Field(fail_fast=True)]
Several = Annotated[tuple[T, ...], Field(fail_fast=True)]
Keyed = Annotated[dict[K, T], Field(fail_fast=True)]
MOST_KEYS = 100

_CAUSES = {
    "missing": "This is missing",
    "string_too_short": "This cannot be empty",
    "string_too_long": "This can have at most {max_length} characters",
    "string_pattern_mismatch": "This has characters that cannot be used",
    "too_short": "This needs at least {min_length}",
    "too_long": "There can be at most {max_length:,}",
    "tuple_type": 'This must be a list, like ["nn", "src"] or [32, 32] (in TOML, [[methods]] also makes one)',
}


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # In TOML, a key that is written below a [table] lands in it.
    keys_of_the_top: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and len(data) > MOST_KEYS:
            raise SpecError(f"A table can have at most {MOST_KEYS} keys.")
        if not isinstance(data, dict) or cls.model_config["extra"] != "forbid":
            return data
        strange = [key for key in data if key not in cls.model_fields]
        if strange and strange[0] in cls.keys_of_the_top:
            raise SpecError(f"'{strange[0]}' belongs at the top of the spec, above every [table].")
        if strange:
            raise SpecError(unknown("key", strange[0], cls.model_fields))
        return data


def validated(model: type[M], data: Any) -> M:
    """`data` as a `model`, or a `SpecError` that names the place and the cause of the first fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "This must")
        if fault["type"] in _CAUSES:
            cause = _CAUSES[fault["type"]].format(**fault.get("ctx", {}))
        if fault["type"] != "value_error":
            is_quoted = fault["type"] not in ("missing", "string_too_short", "too_short", "too_long")
            cause += f", but is {reprlib.repr(fault['input']):.60}." if is_quoted else "."
        place = _place(fault["loc"])
        raise SpecError(f"{place}: {cause}" if place else cause) from None


def _place(path: tuple[int | str, ...]) -> str:
    """("methods", 1, "size") as "size of method 2"."""
    parts: list[str] = []
    for index, part in enumerate(path):
        if isinstance(part, int) and parts:
            is_plural = parts[-1] in ("methods", "steps", "rows", "cells", "results", "specs")
            parts[-1] = f"{parts[-1][:-1]} {part + 1}" if is_plural else f"value {part + 1} of {parts[-1]}"
        elif not _is_type_tag(part, path[index - 1] if index else ""):
            parts.append(str(part)[:80])
    return " of ".join(reversed(parts))


def _is_type_tag(part: int | str, before: int | str) -> bool:
    """pydantic names the branch of a union that it tried."""
    is_kind = before == "split" and part in ("random", "first", "metadata", "shared", "given", "kfold", "disjoint")
    return is_kind or part in ("bool", "int", "float") or "[" in str(part)
