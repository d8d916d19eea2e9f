"""An experiment with everything written out. It is only data: nothing here opens a file or looks up a step."""

from functools import cached_property
from itertools import product
from math import prod
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from facecr_core.errors import SpecError, unknown
from facecr_core.formats.addresses import parameter_of
from facecr_core.formats.methods import MethodSpec, distinct_titles
from facecr_core.formats.model import Keyed, M, Model, Name, Revision, Several, Side, Text, Value, Version, validated
from facecr_core.formats.protocol import PERSON, AnySplit, Corruption, PerPerson, Split
from facecr_core.formats.reading import ReadingOptions

MAX_CELLS = 20_000
PROTOCOL_AXES = ("level", "train_per_person", "size")  # every other axis moves parameters of methods

Point = dict[str, Any]
AxisValues = Annotated[Several[Value | Several[int]], Field(min_length=1, max_length=64)]


class Revisions(Model):
    """Of what decides the figures, beside the steps."""

    split: Revision
    damage: Revision
    statistics: Revision
    alignment: Revision | None = None  # if the faces were cropped from photos


class _Size(Model):
    size: tuple[Side, Side]


class FrozenSpec(ReadingOptions):
    version: Version = 3
    dataset: Text = "orl"
    name: Name | None = None  # what tables and links call the dataset
    target: Name = PERSON
    size: tuple[Side, Side] | None = None  # by default the dataset's own, reduced if that is large
    split: Split = PerPerson()
    corruption: Corruption = Corruption()
    methods: Annotated[Several[MethodSpec], Field(min_length=1, max_length=24)]
    sweep: Annotated[Keyed[Text, AxisValues], Field(max_length=16)] = {}
    curves: bool = False  # also measure CMC and ROC
    repeats: Annotated[int, Field(ge=1, le=200)] = 1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    revisions: Revisions

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.target == PERSON and self.split.kind == "disjoint":
            raise SpecError("A person-disjoint split cannot recognise people. Set target to an attribute, like gender.")
        if self.target != PERSON and (self.split.kind not in ("disjoint", "metadata") or self.split.withhold):
            raise SpecError(f"To predict {self.target}, use a disjoint or metadata split, and withhold nobody.")
        if self.split.strangers_accepted and not self.split.withhold:
            raise SpecError("strangers_accepted needs strangers. Set withhold to the share of people who are those.")
        if self.corruption.kind == "none" and (self.corruption.level or "level" in self.sweep):
            raise SpecError("A level of corruption needs its kind: pixels, block, noise, eyes or mouth.")
        if self.corruption.kind != "none" and "level" not in {*self.corruption.model_fields_set, *self.sweep}:
            raise SpecError(f"Corruption by {self.corruption.kind} needs a level from 0 to 1.")
        outside = [method.name for method in self.methods if method.external]
        if len(set(outside)) < len(outside):
            raise SpecError("Two external methods have the same name. Rename one.")
        cells = len(self.methods) * self.repeats * prod(map(len, self.sweep.values()))
        if cells > MAX_CELLS:
            raise SpecError(f"This experiment has {cells:,} cells; the limit is {MAX_CELLS:,}. Sweep fewer values.")
        for axis, values in self.sweep.items():
            self._check_axis(axis, values)
        return self

    def _check_axis(self, axis: str, values: tuple) -> None:
        own = [name for name in PROTOCOL_AXES if name != "train_per_person" or isinstance(self.split, PerPerson)]
        if axis not in own and not any(method.moved_by(axis) for method in self.methods):
            addresses = [address for method in self.methods for address in method.values]
            choices = sorted(addresses if "." in axis else map(parameter_of, addresses))
            raise SpecError(unknown("sweep axis", axis, dict.fromkeys([*choices, *own])))
        if len(set(values)) < len(values):
            raise SpecError(f"The sweep over {axis} repeats a value.")
        if axis in ("level", "train_per_person") and not all(type(value) in (int, float) for value in values):
            raise SpecError(f"The values of {axis} must be numbers, without quotes.")
        for value in values:
            self.split_at({axis: value})
            self.corruption_at({axis: value})
            self.size_at({axis: value})

    @cached_property
    def points(self) -> list[Point]:
        """Every combination of the sweep's values; without a sweep, one empty point."""
        return [dict(zip(self.sweep, values, strict=True)) for values in product(*self.sweep.values())]

    def split_at(self, point: Point) -> AnySplit:
        return _changed(self.split, "train_per_person", point)

    def corruption_at(self, point: Point) -> Corruption:
        return _changed(self.corruption, "level", point)

    def size_at(self, point: Point) -> tuple[int, int] | None:
        return validated(_Size, {"size": point["size"]}).size if "size" in point else self.size

    @property
    def damaged(self) -> bool:
        return any(self.sweep.get("level", [self.corruption.level]))

    @property
    def varies(self) -> bool:
        """Whether one repeat has another split or other damage than the next."""
        return self.split.is_random or (self.damaged and self.corruption.is_random)

    @cached_property
    def titles(self) -> list[str]:
        """A distinct display name for each method."""
        return distinct_titles(self.methods, self.sweep)

    def with_titles(self, titles: list[str]) -> Self:
        """A copy for display, whose methods have the titles that a study gives them."""
        copy = self.model_copy()
        vars(copy).update(titles=titles, has_study_titles=True)
        return copy

    @cached_property
    def has_study_titles(self) -> bool:
        return False

    def replace(self, **changes: Any) -> Self:
        return validated(type(self), {**self.model_dump(exclude_none=True), **changes})


def _changed(model: M, field: str, point: Point) -> M:
    if field in point and field in type(model).model_fields:
        return validated(type(model), {**model.model_dump(), field: point[field]})
    return model
