"""The panels of the Identify screen."""

from functools import partial

import numpy as np
import streamlit as st

from facecr_app.ui import datasets, show, uploads
from facecr_app.ui.resources import on_worker, room_for, server
from facecr_core.data import LIMITS, read_photo
from facecr_core.data.photos.probe import Probe
from facecr_core.errors import FaceCRError
from facecr_core.evaluation.identification import Gallery, Identified
from facecr_core.images import resize
from facecr_core.stopping import checkpoint

PHOTOS = "identify-photos"
MOST_PHOTOS = 24
FEW_PEOPLE = 15
SIDE = 96

Photos = list[tuple[str, Probe | str]]  # by file name; a text says why the file cannot be used


def photos() -> Photos:
    """A drop zone. New photos take the place of the earlier ones."""
    if not uploads.allowed():
        return []
    label, needs = f"Photos to name, up to {MOST_PHOTOS}", lambda size: size + 2 * uploads.PICTURE_BYTES
    uploader = uploads.Uploader(label, "upload-photos", needs, accept_multiple_files=True)
    if len(uploader.files) > MOST_PHOTOS:
        uploader.finish(f"These are {len(uploader.files)} files, and the limit is {MOST_PHOTOS}. Nothing has changed.")
    if uploader.files:
        with st.spinner("Finding the faces…"):
            st.session_state[PHOTOS] = on_worker(partial(_read, uploader.files))
        uploader.finish()
    with st.container(horizontal=True, vertical_alignment="center"):
        show.quiet("Any photo will do: its face is found and cropped. Only the face and a thumbnail are kept.")
        if st.session_state.get(PHOTOS):
            st.button("Remove the photos", icon=":material/delete:", on_click=st.session_state.pop, args=(PHOTOS, None))
    return st.session_state.get(PHOTOS, [])


def _read(files: uploads.Files) -> Photos:
    def probe(data: bytes) -> Probe | str:
        checkpoint()
        try:
            return Probe.of(read_photo(data, LIMITS))
        except FaceCRError as error:
            return str(error)

    return [(name, probe(data)) for name, data in files]


def answers(faces: datasets.Faces, given: Photos) -> None:
    gallery = Gallery(faces.dataset, server().store, faces.owner())
    if not given:
        show.notice(f"Add a photo, and it is compared with the {len(gallery.people):,} people of {faces.name}.")
        return
    probes = [probe for _, probe in given if isinstance(probe, Probe)]
    with st.spinner(f"Learning the {len(gallery.people):,} people of {faces.name}…"):
        found = iter(on_worker(partial(gallery.identify, probes), needs=room_for(gallery.cost())))
    for name, probe in given:
        with st.container(border=True):
            if isinstance(probe, Probe):
                _answer(name, probe, next(found), faces)
            else:
                show.notice(f"{name}: {probe}", "error")
    rough = " With so few people that is rough." if len(gallery.people) < FEW_PEOPLE else ""
    show.quiet(
        "Scores are Elastic KCRC's. A name needs one that this set's own people seldom reach when they are left out "
        f"of it.{rough}"
    )


def _answer(name: str, probe: Probe, found: Identified, faces: datasets.Faces) -> None:
    show.notice(f"{name}: {found}", "success" if found.person else "warning")
    left, right = st.columns([2, 4], vertical_alignment="bottom")
    with left:
        show.faces([(probe.shown, "The photo"), *([] if found.face is None else [(found.face, "Its face")])], SIDE)
    if found.face is not None:
        images = resize(faces.dataset.images, found.face.shape, np.array([match.image for match in found.best]))
        captions = (f"{place}. {match.person}\n{match.score:.3f}" for place, match in enumerate(found.best, 1))
        with right:
            show.quiet(f"Best matches. A name needs more than {found.threshold:.3f}.")
            show.faces(zip(images, captions, strict=True), SIDE)
