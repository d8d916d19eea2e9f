"""A method in a spec: its steps with every parameter written out, or an outside method."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from facecr_core.errors import SpecError
from facecr_core.formats.addresses import Entry, by_address, named_by, parameter_of, short_names, with_values
from facecr_core.formats.model import Keyed, Model, Name, Revision, Several, Side, Text, Value
from facecr_core.titles import METHOD_TITLES, harmless, method_title, parameter_title, show_value, step_title

MAX_STEPS = 12


class StepSpec(Model):
    """Every further key is a parameter."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[Name, Value] = Field(init=False)

    step: Name
    revision: Revision


class MethodSpec(Model):
    name: Name | None = None  # of a named or an outside method
    label: Name | None = None
    size: tuple[Side, Side] | None = None  # resized to this after any damage
    embeddings: Name | None = None  # its input, in place of the images: the name of some that the dataset has
    steps: Annotated[Several[StepSpec], Field(min_length=1, max_length=MAX_STEPS)] | None = None
    estimator: Text | None = None  # outside: "module:Class" or "file.py:Class"
    arguments: Keyed[Name, Any] | None = None  # of the estimator's constructor
    predictions: Text | None = None  # outside: the path of a CSV file

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(source is not None for source in (self.steps, self.estimator, self.predictions)) != 1:
            raise SpecError("A method needs exactly one of steps, an estimator or predictions.")
        if self.external and self.name is None:
            raise SpecError("An external method needs a name.")
        if self.arguments and self.estimator is None:
            raise SpecError("Only an estimator takes arguments.")
        if self.embeddings and (self.external or self.size):
            raise SpecError("A method on embeddings is a list of steps, and takes no size.")
        if self.embeddings and re.search(r"[/\\]|\.(np[yz]|mat|csv)$", self.embeddings):
            raise SpecError(
                'A method names its embeddings, as in embeddings = "dlib". Their file goes beside the dataset, as '
                'in embeddings = "dlib.npz", above every [table].'
            )
        if self.predictions is not None and self.size:
            raise SpecError("A method given by its predictions takes no size.")
        return self

    @property
    def external(self) -> bool:
        return self.steps is None

    @property
    def entries(self) -> list[Entry]:
        return [{"step": each.step, "revision": each.revision, **(each.model_extra or {})} for each in self.steps or ()]

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter by its address. An outside estimator's start with its name."""
        if self.external:
            return {f"{self.name}.{key}": value for key, value in (self.arguments or {}).items()}
        return by_address(self.entries)

    @property
    def parameters(self) -> dict[str, Any]:
        """Every parameter by its shortest name."""
        values = self.values
        return {name: values[address] for address, name in short_names(values).items()}

    def moved_by(self, axis: str) -> list[str]:
        """The addresses that an axis of a sweep moves. It is one name or several with commas, and each may start with
        the method's own name or label."""
        names = {axis, *(name.strip() for name in axis.split(","))}
        names |= {name.removeprefix(f"{own}.") for name in names for own in (self.name, self.label) if own}
        values = self.values
        whole = {address for address in values if f",{address}," in f",{axis},"}  # a method's name may hold a comma
        return sorted(whole | {address for name in names for address in named_by(name, values)})

    def moved_at(self, point: Mapping[str, Any]) -> dict[str, Any]:
        return {address: value for axis, value in point.items() for address in self.moved_by(axis)}

    def entries_at(self, point: Mapping[str, Any]) -> list[Entry]:
        """The steps at one point of a sweep."""
        return with_values(self.entries, self.moved_at(point))

    def arguments_at(self, point: Mapping[str, Any]) -> dict[str, Any]:
        moved = self.moved_at(point)
        return {key: moved.get(f"{self.name}.{key}", value) for key, value in (self.arguments or {}).items()}

    def at(self, point: Mapping[str, Any]) -> Self:
        """The method with the values of one point of a sweep."""
        if self.external:
            return self.model_copy(update={"arguments": self.arguments_at(point)})
        return self.model_copy(update={"steps": tuple(StepSpec(**entry) for entry in self.entries_at(point))})

    @property
    def recipe(self) -> str:
        return " + ".join(step_title(each.step) for each in self.steps or ())


def distinct_titles(methods: Sequence[MethodSpec], axes: Collection[str]) -> list[str]:
    """Twins are told apart by the parameters and the size in which they differ, or else numbered."""
    families: dict[tuple, list[MethodSpec]] = {}
    for method in methods:
        for key in (_family(method), (*_family(method), _name(method))):
            families.setdefault(key, []).append(method)
    varied = {key: _varied(members) for key, members in families.items()}
    titles = [harmless(_title(method, varied, axes) + _input_of(method)) for method in methods]
    seen: Counter[str] = Counter()
    for index, title in enumerate(titles):
        while seen[titles[index]]:
            seen[title] += 1
            titles[index] = f"{title} #{seen[title]}"
        seen[titles[index]] += 1
    return titles


def _input_of(method: MethodSpec) -> str:
    return f" on {method.embeddings} embeddings" if method.embeddings else ""


def _family(method: MethodSpec) -> tuple:
    return method.name, method.recipe, method.embeddings


def _varied(methods: list[MethodSpec]) -> set[str]:
    """The addresses, and "size", at which these methods do not all agree."""
    first, *others = [method.values | {"size": method.size} for method in methods]
    return {key for other in others for key in first | other if first.get(key) != other.get(key)}


def _title(method: MethodSpec, varied: Mapping[tuple, set[str]], axes: Collection[str]) -> str:
    """A method with a name of its user's choice needs telling apart only from others of that name."""
    title, is_plain = _name(method), not (method.external or method.label) and method.name in (None, *METHOD_TITLES)
    shown = varied[_family(method) if is_plain else (*_family(method), title)]
    swept = {address for axis in axes for address in method.moved_by(axis)}
    differences = [
        f"{parameter_title(parameter_of(address))} {show_value(value)}"
        for address, value in method.values.items()
        if address in shown and address not in swept
    ]
    differences += [show_value(method.size)] if method.size and "size" in shown else []
    return f"{title} ({', '.join(differences)})" if differences else title


def _name(method: MethodSpec) -> str:
    if method.external:
        return f"{method.label or method.name} (external)"
    if method.name in METHOD_TITLES:  # a label must not pass one method off as another
        return f"{method.label} ({method_title(method.name)})" if method.label else method_title(method.name)
    if given := harmless(method.label or method.name or ""):
        taken = any(given.casefold().strip() == each.casefold() for each in METHOD_TITLES.values())
        return f"{given} ({method.recipe})" if taken else given
    return method.recipe
