"""A spec as people write it, completed and checked against today's steps."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, model_validator

from facecr_core.errors import SpecError
from facecr_core.evaluation.revisions import todays_revisions
from facecr_core.formats.addresses import CV, SHARED, dotted, parameter_of, step_names, step_of
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.model import VERSION, validated
from facecr_core.formats.protocol import PERSON, Given
from facecr_core.formats.spec import PROTOCOL_AXES, FrozenSpec
from facecr_core.formats.version1 import migrate_spec
from facecr_core.methods import METHODS, declared, resolve, takes_vectors

STRANGERS_ACCEPTED = 0.1


class Spec(FrozenSpec):
    """An experiment that can run today. It takes names for methods, fills in defaults, and reads every stored form."""

    @model_validator(mode="before")
    @classmethod
    def _write_out(cls, data: Any) -> Any:
        data = data.model_dump(exclude_none=True) if isinstance(data, FrozenSpec) else data
        if not isinstance(data, dict):
            return data
        if isinstance(data.get("version"), int) and data["version"] > VERSION:
            raise SpecError(f"This spec has format version {data['version']}, from a newer FaceCR. Upgrade to open it.")
        data = migrate_spec(data) if data.get("version") == 1 else data
        attribute = data.get("target", PERSON) != PERSON
        data = {"revisions": todays_revisions(), **data}
        if attribute:
            data.setdefault("split", {"kind": "disjoint"})
        if isinstance(split := data.get("split"), Mapping) and split.get("kind") == "given":
            data["split"] = {"every_file": "repeats" not in data, **split}
        # Up to format version 2, an open set was scored with every stranger accepted.
        if isinstance(split, Mapping) and split.get("withhold") and data.get("version") != 2:
            share = split.get("strangers_accepted")
            data["split"] = {**data["split"], "strangers_accepted": STRANGERS_ACCEPTED if share is None else share}
        if not isinstance(data.get("methods"), list | tuple) or not isinstance(data.get("sweep", {}), Mapping):
            return data
        written = [_as_table(entry) for entry in data["methods"]]
        sweep = {axis: _listed(values) for axis, values in dotted(data.get("sweep", {})).items()}
        methods = [_with_swept_arguments(_method(entry, attribute), sweep) for entry in written]
        return data | {
            "methods": methods,
            "sweep": {_as_named_today(str(axis), written, methods): values for axis, values in sweep.items()},
        }

    def replace(self, **changes: Any) -> Self:
        if "repeats" in changes and isinstance(self.split, Given):
            changes.setdefault("split", self.split.model_copy(update={"every_file": False}))
        return super().replace(**changes)

    @model_validator(mode="after")
    def _check_parameter_axes(self) -> Self:
        taken: dict[tuple[int, str], str] = {}
        for axis, values in self.sweep.items():
            _require_unambiguous(axis, self.methods)
            for index, method in enumerate(self.methods):
                for address in method.moved_by(axis):
                    if taken.setdefault((index, address), axis) != axis:
                        raise SpecError(f"The axes '{taken[index, address]}' and '{axis}' both move {address}.")
                    if not method.external:
                        _check_values(method, address, axis, values)
        return self


def _check_values(method: MethodSpec, address: str, axis: str, values: tuple) -> None:
    kind = declared(method.entries)[address]
    for value in values:
        kind.check(axis, value)


def _require_unambiguous(axis: str, methods: tuple[MethodSpec, ...]) -> None:
    if "," in axis or axis in PROTOCOL_AXES:
        return
    moved = [method.moved_by(axis) for method in methods]
    addresses = sorted({address for own in moved for address in own})
    if any(len(own) > 1 for own in moved) or (len(addresses) > 1 and parameter_of(axis) not in SHARED):
        raise SpecError(
            f"The sweep axis '{axis}' could mean {' or '.join(addresses)}. Name one of them, or move them together "
            f'as "{",".join(addresses)}".'
        )


def _as_table(entry: Any) -> dict[str, Any]:
    if isinstance(entry, BaseModel):
        return entry.model_dump(exclude_none=True)
    if isinstance(entry, Mapping):
        return dict(entry)
    if isinstance(entry, list | tuple):
        return {"steps": entry}
    if not isinstance(entry, str):
        raise SpecError(f"A method is a name, a list of steps or a table, not {entry!r:.60}.")
    return {"name": entry}


def _listed(values: Any) -> Any:
    if isinstance(values, str) or not hasattr(values, "__iter__"):
        return values
    values = [value.tolist() if hasattr(value, "tolist") else value for value in values]  # from NumPy
    return [CV if isinstance(value, str) and value.lower() == CV else value for value in values]


def _method(entry: dict[str, Any], attribute: bool) -> MethodSpec:
    """Keys that are no field of a method are its parameters."""
    own = {key: value for key, value in entry.items() if key in MethodSpec.model_fields and value is not None}
    given = {key: value for key, value in entry.items() if key not in MethodSpec.model_fields}
    if "predictions" in own:
        if given or "estimator" in own:
            raise SpecError("A method given by its predictions takes no estimator or parameters.")
    elif "estimator" in own:
        if "steps" in own:  # as scikit-learn's Pipeline has
            given["steps"] = own.pop("steps")
        if given and isinstance(own.get("arguments", {}), Mapping):
            own["arguments"] = {**own.get("arguments", {}), **given}
    elif "steps" in own:
        own["steps"] = resolve(own["steps"], given, attribute)
        name = own.get("name")
        if isinstance(name, str) and name in METHODS and step_names(resolve(name)) != step_names(own["steps"]):
            del own["name"]  # other steps make another method
    elif isinstance(own.get("name"), str):
        own["steps"] = resolve(own["name"], given, attribute)
    else:
        raise SpecError("A method needs a name or steps.")
    method = validated(MethodSpec, own)
    if method.embeddings and not takes_vectors(method.entries):
        raise SpecError(f"{method.recipe} needs images, so it cannot run on the embeddings '{method.embeddings}'.")
    return method


def _with_swept_arguments(method: MethodSpec, sweep: Mapping[Any, Any]) -> MethodSpec:
    """An axis such as "Ridge.alpha" needs no `alpha` beside the estimator."""
    swept = {
        name.strip().removeprefix(f"{method.name}."): values[0]
        for axis, values in sweep.items()
        for name in str(axis).split(",")
        if method.estimator and name.strip().startswith(f"{method.name}.") and isinstance(values, list) and values
    }
    return method.model_copy(update={"arguments": swept | (method.arguments or {})}) if swept else method


def _as_named_today(axis: str, written: list[dict[str, Any]], methods: list[MethodSpec]) -> str:
    """The axis under a name that moves what it moved when the spec was stored, and nothing that was added since."""
    if axis in PROTOCOL_AXES:
        return axis
    if not any(method.moved_by(axis) for method in methods):
        axis = axis.replace("__", ".")
    names, same = [], True
    for entry, method in zip(written, methods, strict=True):
        today = method.moved_by(axis)
        then = _moved_when_stored(axis, entry, method) if _is_stored(entry) else today
        same = same and then == today
        only_this = method.name and not method.external and axis.startswith(f"{method.name}.")
        names += [f"{method.name}.{address}" if only_this else address for address in then]
    return axis if same or not names else ",".join(dict.fromkeys(names))


def _is_stored(entry: dict[str, Any]) -> bool:
    steps = entry.get("steps")
    return (
        not entry.get("estimator")
        and bool(steps)
        and all(isinstance(step, Mapping) and "revision" in step for step in steps or ())
    )


def _moved_when_stored(axis: str, entry: dict[str, Any], method: MethodSpec) -> list[str]:
    """Today's addresses of those parameters."""
    stored = validated(MethodSpec, {"name": method.name, "label": method.label, "steps": entry["steps"]})
    renamed = {
        f"{step_of(address)}.{kind.formerly}": address
        for address, kind in declared(method.entries).items()
        if kind.formerly
    }
    return sorted(renamed.get(address, address) for address in stored.moved_by(axis))
