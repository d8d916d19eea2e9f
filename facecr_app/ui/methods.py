"""The methods on offer to a visitor: the named ones, and those that they have built."""

from typing import Any

import streamlit as st

from facecr_app.ui import datasets, show
from facecr_app.ui.parameters import WIDTH, parameter
from facecr_core.errors import SpecError
from facecr_core.formats.addresses import Entry, by_address, parameter_of
from facecr_core.formats.model import Value
from facecr_core.methods import METHODS, declared, is_classifier, resolve, takes_vectors
from facecr_core.reporting.phrases import describe_settings
from facecr_core.steps.registry import STEPS
from facecr_core.titles import method_title, parameter_title, step_title

DEFAULTS = ("regional_crc", "crc_rls", "bf_crc", "kcrc", "src", "nn")
NEWS, GENERATION = "announced-methods", "own-values-generation"  # widgets start afresh with each generation
BUILT = "built:"  # starts the key of a built method
ON = "on:"  # starts that of a classifier on embeddings, as in "on:crc:dlib"


def built() -> dict[str, list[Entry]]:
    """By key. The steps hold only the parameters that the visitor set."""
    return st.session_state.setdefault("built-methods", {})


def on_offer() -> list[str]:
    return [*built(), *METHODS]


def _on_embeddings(names: list[str]) -> list[str]:
    classifiers = [step for step in STEPS if is_classifier(step) and takes_vectors([{"step": step}])]
    return [f"{ON}{step}:{name}" for name in names for step in classifiers]


def title(key: str) -> str:
    if key.startswith(ON):
        _, step, name = key.split(":", 2)
        return f"{step_title(step)} on {name} embeddings"
    return key.removeprefix(BUILT) if key.startswith(BUILT) else method_title(key)


def choose(default: tuple[str, ...] = DEFAULTS, key: str = "methods") -> list[str]:
    """A method that has been announced since joins the choice, and so does one on any new embeddings."""
    seen, news = st.session_state.get(f"{key}-seen", []), st.session_state.get(NEWS, [])
    names, known = datasets.embeddings_names(), st.session_state.get(f"{key}-embeddings", [])
    first_on_each = [_on_embeddings([name])[0] for name in names if name not in known]
    chosen = [*st.session_state.get(key, default), *news[len(seen) :], *first_on_each]
    offered = [*on_offer(), *_on_embeddings(names)]
    st.session_state[key] = [name for name in dict.fromkeys(chosen) if name in offered]
    st.session_state[f"{key}-seen"], st.session_state[f"{key}-embeddings"] = list(news), names
    return st.multiselect(
        "Methods", offered, format_func=title, key=key, placeholder="Choose methods", persist_state="session"
    )


def announce(key: str) -> None:
    """Put a method among the chosen ones of every screen."""
    st.session_state.setdefault(NEWS, []).append(key)


def _own() -> dict[tuple[str, str, Value], Value]:
    """The values that the visitor has set for named methods, by method, address and default."""
    return st.session_state.setdefault("own-values", {})


def own_values(key: str, attribute: bool) -> dict[str, Value]:
    defaults = by_address(resolve(key, attribute=attribute)) if key in METHODS else {}
    return {
        address: _own()[key, address, value] for address, value in defaults.items() if (key, address, value) in _own()
    }


def carry(key: str, values: dict[str, Value]) -> None:
    """Use these values for a named method from now on, on every screen."""
    defaults = by_address(resolve(key))
    for address, value in values.items():
        _set(key, address, defaults[address], value)
    st.session_state[GENERATION] = st.session_state.get(GENERATION, 0) + 1
    announce(key)


def _set(key: str, address: str, default: Value, value: Value) -> None:
    _own().pop((key, address, default), None)
    if value != default:
        _own()[key, address, default] = value


def _reset() -> None:
    _own().clear()
    st.session_state[GENERATION] = st.session_state.get(GENERATION, 0) + 1


def own_values_notice(keys: list[str], attribute: bool = False) -> None:
    said = []
    for key in keys:
        values = {parameter_of(address): value for address, value in own_values(key, attribute).items()}
        said += [f"{title(key)} has {describe_settings(values)}"] if values else []
    if said:
        with st.container(horizontal=True, vertical_alignment="center"):
            show.quiet(f"Your own settings: {'; '.join(said)}.")
            st.button("Back to the defaults", on_click=_reset, type="tertiary", icon=":material/undo:")


def require_some(keys: list[str]) -> list[str]:
    if not keys:
        raise SpecError("Choose at least one method.")
    return keys


def with_dims(steps: list[Entry], dims: int | None) -> list[Entry]:
    """`dims` for each step that has dimensions and no value of its own."""
    return [{"dims": dims, **step} if dims and "dims" in STEPS[step["step"]].parameters() else step for step in steps]


def entry(key: str, dims: int | None = None) -> dict[str, Any]:
    """The method for a spec, with its own settings."""
    if key in built():
        return {"label": title(key), "steps": with_dims(built()[key], dims)}
    if key.startswith(ON):
        _, step, name = key.split(":", 2)
        return {"embeddings": name, "steps": [step]}
    has_dims = "dims" in map(parameter_of, by_address(resolve(key)))
    return {"name": key, "dims": dims} if dims and has_dims else {"name": key}


def sized(fields: dict[str, Any], size: object) -> dict[str, Any]:
    return fields if "embeddings" in fields else fields | {"size": size}


def adjustable_entry(key: str, dims: int | None, attribute: bool, second: bool = False) -> dict[str, Any]:
    """The method for a spec, with a row of widgets for its parameters. Only a second copy has dimensions of its own."""
    fields = entry(key, dims)
    if key not in METHODS:
        return fields
    entries = resolve(key, attribute=attribute)
    values, slider = by_address(entries), ("slider",)
    shown = {at: kind for at, kind in declared(entries).items() if parameter_of(at) != "dims" or second}
    if not shown:
        return fields
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width=WIDTH):
            show.label(f"{title(key)}, second" if second else title(key))
        for address, kind in shown.items():
            name = parameter_of(address)
            widget = f"{key}-{'second' if second else 'first'}-{address}-{values[address]}"
            if not second:
                start = own_values(key, attribute).get(address, values[address])
                fields[address] = parameter(
                    parameter_title(name), kind, start, f"{widget}-{st.session_state.get(GENERATION, 0)}"
                )
                _set(key, address, values[address], fields[address])
            elif name != "dims":
                fields[address] = parameter(parameter_title(name), kind, values[address], widget)
            elif (own := parameter(parameter_title(name), kind, slider[0], widget, slider)) not in slider:
                fields["dims"] = own
    return fields
