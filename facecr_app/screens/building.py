"""The panels of the Build a method screen."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app.ui import methods, show
from facecr_app.ui.parameters import parameter
from facecr_app.ui.resources import needs_of, on_worker, server
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.explanation import explain
from facecr_core.formats.addresses import Entry
from facecr_core.formats.methods import MAX_STEPS
from facecr_core.images import Picture
from facecr_core.methods import METHODS, ablations, is_classifier, resolve
from facecr_core.reporting.catalogue import ABOUT_STEPS
from facecr_core.steps.base import Form
from facecr_core.steps.registry import STEPS
from facecr_core.titles import parameter_title, step_title

DRAFT, NAME, START, ADDED, ABLATED = "draft", "draft-name", "draft-start", "draft-added", "draft-ablated"
SLIDER = "slider"  # as a step's dimensions: those that the screen's slider gives every method
MOST_BUILT = 12
SIDE = 92

Draft = dict[int, Entry]  # in order, by a number that stays with a step as it moves


def draft() -> Draft:
    if DRAFT not in st.session_state:
        _start_from("crc_rls")
    return st.session_state[DRAFT]


def _number() -> int:
    return next(st.session_state.setdefault("draft-numbers", count()))


def _start_from(key: str) -> None:
    steps = methods.built().get(key) or METHODS[key]
    st.session_state[DRAFT] = {_number(): {"step": step} if isinstance(step, str) else dict(step) for step in steps}
    st.session_state[NAME] = methods.title(key) if key in methods.built() else ""
    st.session_state[START] = key


def start() -> None:
    draft()
    st.selectbox(
        "Start from",
        methods.on_offer(),
        format_func=methods.title,
        key=START,
        on_change=lambda: _start_from(st.session_state[START]),
        persist_state="session",
    )


def adder() -> None:
    st.selectbox(
        "Add a step",
        STEPS,
        None,
        lambda name: f"{step_title(name)} ({_kind(name)})",
        key=ADDED,
        on_change=_add,
        placeholder="Choose a step",
        disabled=len(draft()) >= MAX_STEPS,
    )


def _kind(name: str) -> str:
    step = STEPS[name]()
    if is_classifier(name):
        return "classifier"
    if step.projects:
        return "projection"
    return "features" if step.gives(Form.GREY) is Form.VECTORS else "preprocessing"


def _add() -> None:
    """A step goes after the others of its kind. A classifier takes the place of the one before."""
    name, st.session_state[ADDED] = st.session_state[ADDED], None
    if name is None:
        return
    order = ["preprocessing", "features", "projection", "classifier"]
    steps = [pair for pair in draft().items() if not (is_classifier(name) and is_classifier(pair[1]["step"]))]
    later = [
        index for index, (_, step) in enumerate(steps) if order.index(_kind(step["step"])) > order.index(_kind(name))
    ]
    steps.insert(min(later, default=len(steps)), (_number(), {"step": name}))
    st.session_state[DRAFT] = dict(steps)


def _move(number: int, by: int) -> None:
    steps = list(draft().items())
    if number in draft():  # a second click may arrive after the step has gone
        index = list(draft()).index(number)
        steps.insert(max(index + by, 0), steps.pop(index))
    st.session_state[DRAFT] = dict(steps)


def _remove(number: int) -> None:
    draft().pop(number, None)


def steps() -> list[DeltaGenerator]:
    """A card for each step. Returns the places for the pictures: the face itself, then one for each step."""
    places = []
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="step-face"):
        places.append(st.container(width="content"))
        show.quiet("A test face. Each card below shows what it has become.")
    for index, (number, step) in enumerate(list(draft().items())):
        with st.container(border=True, horizontal=True, key=f"step-{number}"):
            places.append(st.container(width="content"))
            with st.container(gap="xsmall", key=f"step-settings-{number}"):
                _heading(number, index, step["step"])
                draft()[number] = _settings(number, step)
    return places


def _heading(number: int, index: int, name: str) -> None:
    title = step_title(name)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        show.label(f"{index + 1}. {title}")
        buttons = {
            "Up": ("arrow_upward", partial(_move, number, -1), index == 0),
            "Down": ("arrow_downward", partial(_move, number, 1), index == len(draft()) - 1),
            "Remove": ("close", partial(_remove, number), False),
        }
        with st.container(horizontal=True, width="content", gap="small"):
            for label, (icon, action, unused) in buttons.items():
                st.button(
                    label,
                    f"{label}-{number}",
                    on_click=action,
                    type="tertiary",
                    icon=f":material/{icon}:",
                    disabled=unused,
                )
    if about := ABOUT_STEPS.get(name):
        show.quiet(about.summary)


def _settings(number: int, step: Entry) -> Entry:
    """The step with the parameters that differ from their defaults, which may depend on the screen."""
    changed = {}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, kind in STEPS[step["step"]].parameters().items():
            default, extra = (SLIDER, (SLIDER,)) if name == "dims" else (kind.default, ())
            value = parameter(parameter_title(name), kind, step.get(name, default), f"draft-{number}-{name}", extra)
            if value != default:
                changed[name] = value
    return {"step": step["step"], **changed}


def pictures(experiment: Experiment, places: list[DeltaGenerator]) -> None:
    if experiment.dataset.vectors is not None:
        with places[0]:
            show.notice("These pictures need images, and this set holds feature vectors.")
        return
    trial, method, store = experiment.trials({}, 0)[0], experiment.spec.methods[0], server().store
    face = experiment.test_image(trial, 0)
    with places[0]:
        show.pictures([Picture("", face)], SIDE)
    found = on_worker(lambda: explain(experiment, method, trial, face, store), needs=needs_of(experiment))
    ran = list(found.steps)
    for place, entry in zip(places[1:], method.entries, strict=True):
        with place:
            if ran[0].step != entry["step"]:
                show.quiet("Skipped")
            elif shown := ran.pop(0).pictures:
                show.pictures(shown, SIDE)
            else:
                best = found.scores.argmax()
                show.faces([(experiment.dataset.images[found.nearest[best]], f"names {found.people[best]}")], SIDE)


def keeper() -> None:
    """Name the method and keep it, or let go of one that was kept."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name", max_chars=60, key=NAME, placeholder="My method", width=280, persist_state="session"
        )
        key = methods.BUILT + (" ".join(name.split()) or "My method")
        current, kept = list(draft().values()), methods.built()
        if kept.get(key) != current:
            st.button(
                "Save changes" if key in kept else "Save",
                type="primary",
                on_click=_save,
                disabled=key not in kept and len(kept) >= MOST_BUILT,
            )
        if key in kept:
            st.button("Delete", on_click=_delete, args=(key,))
    if kept.get(key) == current:
        show.notice(f"{methods.title(key)} is among the methods on every screen, until you close this tab.", "success")
    elif key not in kept and len(kept) >= MOST_BUILT:
        show.quiet(f"At most {MOST_BUILT} methods can be kept. Start from one and delete it.")


def _save() -> None:
    """The name is read here, as it may have been typed without Enter just before the click."""
    name = " ".join(st.session_state[NAME].split()) or "My method"
    methods.built()[methods.BUILT + name] = [dict(step) for step in draft().values()]
    methods.announce(methods.BUILT + name)


def _delete(key: str) -> None:
    methods.built().pop(key, None)
    if st.session_state.get(START) == key:
        st.session_state[START] = "crc_rls"


@contextmanager
def ending_on_faults(below_the_steps: DeltaGenerator) -> Iterator[None]:
    """If the steps do not fit together or cannot run, the screen says why where they are, and ends."""
    try:
        yield
    except FaceCRError as error:
        with below_the_steps:
            show.notice(str(error) if draft() else "This method has no steps. Add a classifier.", "error")
        st.stop()


def checked(dims: int | None) -> list[Entry]:
    """The draft for a spec."""
    entries = methods.with_dims(list(draft().values()), dims)
    resolve(entries)
    return entries


def contenders(entries: list[Entry]) -> list[dict[str, Any]]:
    """The method, and with one click its ablation."""
    name = " ".join(st.session_state.get(NAME, "").split())
    whole = {"label": name or None, "steps": entries}
    variants = ablations(entries)
    help = "The method beside itself with each step but the classifier left out."
    if not st.toggle("Run its ablation", key=ABLATED, help=help, disabled=not variants, persist_state="session"):
        return [whole]
    titles = {key: step_title(entries[index]["step"]) for index, key in enumerate(variants)}
    numbered = len(set(titles.values())) < len(titles)
    return [
        whole,
        *(
            {"label": f"Without {f'step {place}, ' if numbered else ''}{titles[key]}", "steps": rest}
            for place, (key, rest) in enumerate(variants.items(), 1)
        ),
    ]
