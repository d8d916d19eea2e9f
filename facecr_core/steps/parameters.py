"""A step's parameters. Each is a field of its dataclass, so its default stands once, in the constructor."""

from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from facecr_core import models
from facecr_core.errors import SpecError, unknown
from facecr_core.formats.addresses import CV
from facecr_core.formats.model import Value

AUTO = "auto"  # as a parameter's value: the step works it out from its input
DIMS_GRID, MOST_DIMS = (30, 54, 120, 300), 3000


@dataclass(frozen=True)
class Parameter:
    """It is a switch if its default is a bool. Otherwise it takes its `words`, and numbers of the type in its grid."""

    default: Value
    meaning: str
    grid: tuple[Value, ...] = (False, True)  # what cross-validation tries; the earliest of equals wins
    low: float = 1e-9
    high: float = 1e9
    words: tuple[str, ...] = ()
    cv_for_attributes: bool = False  # the default suits many small classes, not two large ones
    formerly: str | None = None  # its name in earlier releases
    before: Value | None = None  # what specs meant that were stored before it existed, if that is not the default

    @property
    def number_type(self) -> type | None:
        return next((type(value) for value in self.grid if type(value) in (int, float)), None)

    def offered(self) -> dict[str, str] | None:
        """If its values are files that whoever runs FaceCR provides: the titles of those at hand, by value."""
        return None

    def check(self, name: str, value: Any) -> Value:
        """The value as it is stored, or a `SpecError`."""
        if isinstance(value, str) and value.lower() in (CV, *self.words):
            return value.lower()
        if isinstance(self.default, bool):
            if not isinstance(value, bool | np.bool_):
                raise SpecError(f"{name} must be true or false, but is {value!r}.")
            return bool(value)
        kind, words = self.number_type, " or ".join(f'"{word}"' for word in (*self.words, CV))
        if kind is None:
            raise SpecError(f"{name} must be {words}, but is {value!r}.")
        if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
            raise SpecError(
                f"{name} must be a {'whole number' if kind is int else 'number'} or {words}, but is {value!r}."
            )
        if not self.low <= value <= self.high:  # type: ignore[operator]
            sign = "positive, " if self.low > 0 else ""
            raise SpecError(f"{name} must be {sign}from {self.low:g} to {self.high:g}, but is {value!r}.")
        return kind(value)


class ModelParameter(Parameter):
    """It names a file among the models at hand, and is stored as the start of that file's SHA-256."""

    def check(self, name: str, value: Any) -> Value:
        if value == "" or (isinstance(value, str) and models.DIGEST.fullmatch(value)):
            return value[: models.SHORT_DIGEST]
        digests = {title: digest for digest, title in self.offered().items()}
        if (digest := digests.get(str(value).removesuffix(".onnx"))) is None:
            raise SpecError(f"{unknown('model', value, digests)} 'facecr models --add' adds one.")
        return digest

    def offered(self) -> dict[str, str]:
        return {digest: path.stem for digest, path in models.embedders().items()}


def parameter(default: Value, meaning: str, *more: Any, **options: Any) -> Any:
    """Declares a field that specs, sweeps and the app can set. The arguments are those of `Parameter`."""
    return field(default=default, metadata={"parameter": Parameter(default, meaning, *more, **options)})


def model_parameter(meaning: str) -> Any:
    return field(default="", metadata={"parameter": ModelParameter("", meaning, ())})


def dimensions() -> Any:
    meaning = "Features kept, up to what the training images span; auto follows the number of training images."
    return parameter(AUTO, meaning, DIMS_GRID, 1, MOST_DIMS, (AUTO,))


def penalty(**options: Any) -> Any:
    return parameter(1e-3, "Strength of the penalty on the code.", (1e-3, 1e-4, 0.01, 0.1, 1.0), **options)
