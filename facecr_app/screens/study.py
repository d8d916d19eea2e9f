"""The panels of the Study screen."""

from functools import partial

import streamlit as st

from facecr_app.ui import controls, datasets, methods, results, running, show, studies, uploads
from facecr_app.ui.resources import on_worker
from facecr_core.errors import FaceCRError, SpecError
from facecr_core.formats.result import Result
from facecr_core.formats.study import MAX_EXPERIMENTS, Study, results_of, unchecked
from facecr_core.reporting.phrases import dataset_title, listing
from facecr_core.reporting.protocol import protocol_of
from facecr_core.reporting.sharing import result_from_json
from facecr_core.reporting.studies import by_dataset

TITLE, OPENED_TITLE, ASKED, UNTITLED = "study-title", "study-opened-title", "study-asked", "My study"


def study() -> Study | None:
    if not studies.collected():
        return None
    return Study(title=" ".join(st.session_state.get(TITLE, "").split()) or UNTITLED, results=studies.collected())


def title() -> None:
    if OPENED_TITLE in st.session_state:
        st.session_state[TITLE] = st.session_state.pop(OPENED_TITLE)
    st.text_input("Title", max_chars=200, key=TITLE, placeholder=UNTITLED, persist_state="session")


def runner() -> None:
    """Chosen methods over chosen datasets. Each result joins the study as it finishes."""
    offered = datasets.titles()
    with st.container(border=True):
        seen = st.session_state.get("study-seen", [])
        fresh = [key for key in offered if key not in seen and not key.startswith(datasets.OFFERED)]
        st.session_state["study-sets"] = [
            key for key in [*st.session_state.get("study-sets", []), *fresh] if key in offered
        ]
        st.session_state["study-seen"] = list(offered)
        help = "Load more on the Dataset screen."
        keys = st.multiselect(
            "Datasets", offered, format_func=offered.__getitem__, key="study-sets", help=help, **controls.KEEP
        )
        chosen = methods.choose(key="study-methods")
        first, second, third, fourth = st.columns([4, 3, 2, 2], vertical_alignment="bottom")
        with first:
            sizes = controls.training_sizes([2, 3, 5], "study-sizes")
        with second:
            dims = controls.dimensions("study-dims")
        with third:
            repeats = controls.repeats(None, 5)
        with st.expander("Advanced settings"):
            split = controls.kind_for_sweep()
            entries = [methods.adjustable_entry(key, dims, False) for key in chosen]
        if fourth.button("Run and add", type="primary", width="stretch", disabled=not (keys and chosen)):
            st.session_state[ASKED] = keys, {"methods": entries, "split": split, "repeats": repeats}, sizes
            st.session_state.pop(running.STOPPED, None)
    if ASKED in st.session_state:
        _run(*st.session_state[ASKED])


def _run(keys: list[str], fields: dict, sizes: list[int]) -> None:
    for faces in (datasets.faces_of(key) for key in keys if key in datasets.titles()):
        most = controls.most_per_person(faces.dataset)
        possible = [size for size in sizes if size <= most]
        if len(possible) < len(sizes):
            show.notice(f"{faces.name} has too few images of each person to train on more than {most}.", "warning")
        if not possible:
            continue
        with (heading := st.empty()):
            show.label(faces.name)
        try:
            result = running.run(
                faces.experiment(**fields, sweep={"train_per_person": possible}), faces.key, preview=False
            )
        except FaceCRError as error:
            show.notice(str(error), "error")
            continue
        heading.empty()
        if not result.complete:
            return
        studies.add(result, faces.name)
    del st.session_state[ASKED]


def contents() -> None:
    """What was added, each with its own figures a click away."""
    st.subheader("What is in it", anchor=False)
    for index, result in enumerate(each for group in by_dataset(studies.collected()) for each in group):
        key = f"{result.split_digest}-{hash(result.spec.model_dump_json())}-{index}"
        with st.container(border=True):
            left, right = st.columns([3, 1], vertical_alignment="center")
            with left:
                show.text(protocol_of(result))
                show.quiet(f"#{index + 1}: {listing(result.spec.titles)}")
            with right, st.container(horizontal=True, vertical_alignment="center"):
                shown = st.toggle("Details", key=f"details-{key}")
                st.button(
                    "Remove", f"drop-{key}", on_click=_remove, args=(result,), type="tertiary", icon=":material/delete:"
                )
            if shown:
                results.figures(result, f"part-{index}", addable=False)


def _remove(result: Result) -> None:
    studies.collected()[:] = [each for each in studies.collected() if each is not result]


def opener() -> None:
    with st.expander("Open a saved study"):
        uploader = uploads.result_file("A result file (.json), whose results join this study", "upload-study")
        show.quiet(
            "Its figures are marked as not checked. The Review screen runs them again, and can add them from there."
        )
        for _, data in uploader.files:
            try:
                stored = on_worker(partial(result_from_json, data, to_show=True))
                if len(studies.collected()) + len(results_of(stored)) > MAX_EXPERIMENTS:
                    raise SpecError(f"A study holds {MAX_EXPERIMENTS} results. Remove some first.")
            except FaceCRError as error:
                uploader.finish(error)
            if isinstance(stored, Study) and not studies.collected():
                st.session_state[OPENED_TITLE] = stored.title
            for result in (result for result in results_of(stored) if not studies.holds(result)):
                studies.add(unchecked(result), dataset_title(result))
            uploader.finish()
