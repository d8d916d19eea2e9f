"""How an upload is read: the Dataset screen's question while it is not clear who is who, and its controls after."""

from functools import partial

import streamlit as st

from facecr_app.screens import dataset_faces, dataset_labels, dataset_shape, dataset_tables
from facecr_app.ui import datasets, show, uploads
from facecr_app.ui.controls import Fields
from facecr_app.ui.resources import on_worker, server, visitor
from facecr_app.ui.visitors import Draft, Upload
from facecr_core.data import ChoiceError, DatasetError
from facecr_core.data.labels.choice import Labelling


def question(draft: Draft) -> None:
    """The set joins the others as soon as it has labels."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Who is who?", anchor=False)
        st.button("Discard", icon=":material/delete:", on_click=_discard)
    message, choices = st.container(), st.container()
    try:
        reading, labelling, widget = _controls(draft)
        uploads.adopt(draft, reading)
    except ChoiceError as error:
        with message:
            show.notice(f"{draft.name}: {error.doubt}", "warning")
        with choices:
            dataset_labels.previews(draft.source, labelling, widget, reading)
    except DatasetError as error:
        with message:
            show.notice(str(error), "error")
    else:
        st.rerun()


def _discard() -> None:
    server().discard_draft(visitor())


def controls(upload: Upload) -> None:
    st.subheader("How it is read", anchor=False)
    message = st.container()
    try:
        datasets.reread(upload, **_controls(upload)[0])
    except ChoiceError:  # its table has been taken out, say
        visitor().draft = Draft(upload.name, upload.source, upload.id)
        datasets.remove(upload.id)
        st.rerun()
    except DatasetError as error:
        with message:
            show.notice(f"{error} The set is still read as before.", "error")


def _controls(held: Upload | Draft) -> tuple[Fields, Labelling, str]:
    """The options that are set. Every control is drawn even if one is at fault, so that the visitor can mend it."""
    source, key, faults = held.source, held.id, []
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            cropping = dataset_faces.switch(source, key)
            if isinstance(held, Upload):
                dataset_faces.export(held.dataset)
        *naming, top = st.columns([1, 3] if isinstance(held, Upload) else 1)
        *names, tables, shape = st.tabs([*(["Names"] if source.paths() else []), "Tables", "Shape and crop"])
    if isinstance(held, Upload):
        with naming[0]:
            _name(held)
    with top:
        reading = cropping | dataset_labels.encoding(source, key)
    with shape:
        try:
            reading |= dataset_shape.controls(source, key, bool(cropping.get("align")))
        except DatasetError as error:
            faults.append(error)
    with tables:
        dataset_tables.files(held)
        reading |= dataset_tables.columns(on_worker(partial(source.labelling, **cropping)).tables.layouts, key)
    if names:
        with names[0]:
            reading |= dataset_labels.pattern(source, key)
    labelling = on_worker(partial(source.labelling, **reading))
    with tables:
        dataset_tables.first_rows(labelling.tables.layouts)
    with top:
        labels, widget = dataset_labels.choice(labelling, key)
    if faults:
        raise faults[0]
    return {name: value for name, value in (reading | labels).items() if value is not None}, labelling, widget


def _name(upload: Upload) -> None:
    key = f"name-{upload.id}"
    st.session_state[key] = upload.name
    help = "What tables and links call it."
    st.text_input("Name", max_chars=60, key=key, on_change=_rename, args=(upload.id,), help=help)


def _rename(key: str) -> None:
    upload, typed = visitor().uploads.get(key), " ".join(st.session_state[f"name-{key}"].split())
    if upload and typed and typed != upload.name:
        upload.name, upload.named = visitor().unused_name(typed), True
