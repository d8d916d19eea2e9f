"""Methods are lists of steps. These have names."""

from collections.abc import Mapping, Sequence
from typing import Any

from facecr_core.errors import SpecError, unknown
from facecr_core.formats.addresses import (
    CV,
    Entry,
    by_address,
    dotted,
    named_by,
    settings_of,
    short_names,
    step_names,
    with_values,
)
from facecr_core.formats.methods import MAX_STEPS
from facecr_core.steps.base import Form, Step
from facecr_core.steps.parameters import Parameter
from facecr_core.steps.preprocessing import SMOOTH_SIGMAS
from facecr_core.steps.registry import STEPS, find_step
from facecr_core.titles import METHOD_TITLES, method_title, step_title

Steps = Sequence[str | Mapping[str, Any]]

METHODS: dict[str, Steps] = {
    "nn": ["eigenfaces", "nn"],
    "lrc": ["eigenfaces", "lrc"],
    "svm": ["eigenfaces", "svm"],
    "src": ["eigenfaces", "src"],
    "crc_rls": ["eigenfaces", "crc"],
    "bf_crc": [{"step": "bilateral", **SMOOTH_SIGMAS}, "eigenfaces", "crc"],
    "bf_detail_crc": [{"step": "bilateral", "layer": "detail"}, "eigenfaces", "crc"],
    "kpca_nn": ["kpca", "nn"],
    "kcrc": ["kpca", "crc"],
    "fisherfaces": ["eigenfaces", "lda", {"step": "nn", "unit": False}],
    "procrc": ["eigenfaces", "procrc"],
    "nrc": ["eigenfaces", "nrc"],
    "rrc": ["rrc"],
    "regional_crc": ["regional_crc"],
    "elastic_kcrc": ["elastic_kcrc"],
}


def find_method(name: str) -> Steps:
    if name in METHODS:
        return METHODS[name]
    by_title = {title.lower(): key for key, title in METHOD_TITLES.items()}
    if name.lower() in by_title:
        raise SpecError(f"Unknown method '{name}'. Did you mean '{by_title[name.lower()]}'?")
    raise SpecError(unknown("method", name, METHODS))


def resolve(method: str | Steps, parameters: Mapping[str, Any] | None = None, attribute: bool = False) -> list[Entry]:
    """A method's steps, checked, with every parameter and revision written out.

    `method` is a name or a list of steps. `parameters` go by address, or by their name alone where one step has it.
    With `attribute`, the defaults are those for predicting an attribute.
    """
    steps = find_method(method) if isinstance(method, str) else method
    if not isinstance(steps, list | tuple) or not 1 <= len(steps) <= MAX_STEPS:
        raise SpecError(f'A method is a name or a list of 1 to {MAX_STEPS} steps, like ["gabor", "eigenfaces", "crc"].')
    entries = [_with_defaults(step, attribute) for step in steps]
    title = method_title(method) if isinstance(method, str) else "this method"
    given = {address_of(name, entries, title): value for name, value in dotted(parameters or {}).items()}
    entries = [_checked(entry) for entry in with_values(entries, given)]
    _require_fit(entries)
    return entries


def address_of(name: str, entries: list[Entry], title: str) -> str:
    """The one parameter that `name` stands for. scikit-learn's `kpca__gamma` serves as `kpca.gamma`."""
    addresses = by_address(entries)
    found = named_by(str(name).replace("__", "."), addresses)
    if len(found) > 1:
        raise SpecError(f"Several steps of {title} have a parameter '{name}'. Name one: {' or '.join(found)}.")
    if not found:
        raise SpecError(unknown(f"parameter of {title}", name, short_names(addresses).values()))
    return found[0]


def declared(entries: list[Entry]) -> dict[str, Parameter]:
    """What the steps say of their parameters, by address."""
    return {
        f"{name}.{key}": kind
        for name, entry in zip(step_names(entries), entries, strict=True)
        for key, kind in STEPS[entry["step"]].parameters().items()
    }


def build(entries: list[Entry]) -> list[Step]:
    """The steps that run, unfitted. No parameter may be "cv"."""
    return list(build_named(entries).values())


def build_named(entries: list[Entry]) -> dict[str, Step]:
    """The steps of `build`, by the first part of their addresses."""
    steps = [STEPS[entry["step"]](**settings_of(_checked(entry))) for entry in entries]
    named = zip(step_names(entries), steps, strict=True)
    return {name: step for name, step in named if not (step.projects and steps[-1].skips_projections())}


def ablations(entries: list[Entry]) -> dict[str, list[Entry]]:
    """The method with each step but the classifier left out, by that step's name."""
    return {name: entries[:index] + entries[index + 1 :] for index, name in enumerate(step_names(entries)[:-1])}


def is_classifier(name: str) -> bool:
    return STEPS[name]().gives(Form.GREY) is Form.SCORES


def takes_vectors(entries: list[Entry]) -> bool:
    return STEPS[entries[0]["step"]].takes is Form.VECTORS


def _with_defaults(step: Any, attribute: bool) -> Entry:
    step = {"step": step} if isinstance(step, str) else step
    if not isinstance(step, Mapping) or "step" not in step:
        raise SpecError(f'A step is a name, or a table like {{ step = "eigenfaces", dims = 80 }}, not {step!r:.60}.')
    kind, given = find_step(step["step"]), settings_of(dict(step))
    entry = {"step": step["step"], "revision": step.get("revision", kind.revision())}
    for name, parameter in kind.parameters().items():
        if name in given:
            entry[name] = given.pop(name)
        elif parameter.formerly in given:
            entry[name] = given.pop(parameter.formerly)
        elif "revision" in step and parameter.before is not None:  # stored before the parameter existed
            entry[name] = parameter.before
        else:
            entry[name] = CV if attribute and parameter.cv_for_attributes else parameter.default
    if given:
        raise SpecError(unknown(f"parameter of {step_title(step['step'])}", next(iter(given)), kind.parameters()))
    return entry


def _checked(entry: Entry) -> Entry:
    title, parameters = step_title(entry["step"]), STEPS[entry["step"]].parameters()
    return entry | {name: kind.check(f"{title}'s {name}", entry[name]) for name, kind in parameters.items()}


def _require_fit(entries: list[Entry]) -> None:
    form, previous = Form.GREY, ""
    for entry in entries:
        step, title = STEPS[entry["step"]](), step_title(entry["step"])
        if form is Form.SCORES:
            raise SpecError(f"{previous} is a classifier, so it must be the last step, but {title} follows it.")
        if form is Form.VECTORS and step.takes is not Form.VECTORS:
            raise SpecError(f"{title} needs images, but {previous} before it gives vectors of features.")
        form, previous = step.gives(form), title
    if form is not Form.SCORES:
        choices = ", ".join(filter(is_classifier, STEPS))
        raise SpecError(f"A method must end with a classifier, but ends with {previous}. Add one of: {choices}.")
