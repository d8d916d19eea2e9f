"""A study: several results under one title. Each names its dataset, and several may have the same one."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from facecr_core.errors import SpecError
from facecr_core.formats.model import Many, Model, Title, Version
from facecr_core.formats.result import Result

MAX_EXPERIMENTS = 40


class Study(Model):
    version: Version = 3
    title: Title
    results: Annotated[Many[Result], Field(min_length=1, max_length=MAX_EXPERIMENTS)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(result.spec.name for result in self.results):
            raise SpecError("Every dataset of a study needs a name.")
        return self


Stored = Result | Study


def results_of(stored: Stored) -> list[Result]:
    return stored.results if isinstance(stored, Study) else [stored]


def with_results(stored: Stored, results: list[Result]) -> Stored:
    return stored.model_copy(update={"results": results}) if isinstance(stored, Study) else results[0]


def unchecked(result: Result) -> Result:
    """Someone else's result, until a fresh run says more."""
    return result.model_copy(update={"mark": result.mark if result.mark in ("differs", "changed") else "unchecked"})
