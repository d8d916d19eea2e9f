"""A widget for any parameter of any step."""

from typing import Any

import streamlit as st

from facecr_core.errors import SpecError
from facecr_core.formats.addresses import CV
from facecr_core.formats.model import Value
from facecr_core.steps.parameters import Parameter
from facecr_core.titles import show_value

WIDTH = 136  # two fit side by side on a phone


def parameter(title: str, kind: Parameter, value: Value, key: str, extra: tuple[str, ...] = ()) -> Value:
    """`extra` are further words to choose from, which come back as they are."""
    if isinstance(value, bool):
        return st.checkbox(title, value, key=key, help=kind.meaning, persist_state="session")
    if (files := kind.offered()) is not None:
        return _file(title, files, value, key)
    numbers = sorted({each for each in (*kind.grid, kind.default, value) if not isinstance(each, str)})
    options = [*extra, *kind.words, *map(show_value, numbers), CV]
    how = "Type any number, or pick cv" if numbers else "Pick cv"
    typed = st.selectbox(
        title,
        options,
        options.index(show_value(value)),
        key=key,
        help=f"{kind.meaning} {how} to choose it by cross-validation inside the training set.",
        accept_new_options=bool(numbers),
        width=WIDTH,
        persist_state="session",
    )
    typed = typed or show_value(value)
    word = typed.strip().lower()
    if word in (CV, *kind.words, *extra) or kind.number_type is None:
        return word
    try:
        return kind.number_type(typed)
    except ValueError:
        raise SpecError(f"{title} must be a number such as {numbers[0]:g}, or cv, but is '{typed}'.") from None


def _file(title: str, files: dict[str, str], value: Value, key: str) -> str:
    """A visitor picks among the files that are here, and so never names one."""
    start = list(files).index(str(value)) if value in files else 0 if files else None
    options: dict[str, Any] = {"placeholder": "None is here", "width": 2 * WIDTH, "persist_state": "session"}
    help = "Whoever runs FaceCR adds models, with: facecr models --add FILE"
    return st.selectbox(title, files, start, files.__getitem__, key=key, help=help, **options) or ""
