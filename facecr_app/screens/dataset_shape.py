"""The Dataset screen's controls for what the samples are: images or vectors, their size, turn and crop."""

from functools import partial

import numpy as np
import streamlit as st

from facecr_app.ui.controls import KEEP, Fields
from facecr_app.ui.resources import on_worker
from facecr_core.data import Source

FORMS = {False: "Images", True: "Feature vectors"}
TURNS = {0: "None", 90: "90° right", 180: "180°", 270: "90° left"}


def controls(source: Source, key: str, align: bool) -> Fields:
    reading: Fields = {"align": align or None}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        guess = source.samples.are_vectors
        are_vectors = not align and st.selectbox(
            "The samples are", FORMS, int(guess), FORMS.__getitem__, key=f"form-{key}", width=190, **KEEP
        )
        if are_vectors != guess:
            reading["vectors"] = are_vectors
        if are_vectors:
            return reading
        if sizes := source.sizes:
            size = st.selectbox(
                "Stored as", sizes, 0, lambda size: f"{size[0]} × {size[1]}", key=f"size-{key}", width=150, **KEEP
            )
            reading["image_size"] = None if size == sizes[0] else size
        reading["rotate"] = (
            st.selectbox("Turn", TURNS, 0, TURNS.__getitem__, key=f"rotate-{key}", width=150, **KEEP) or None
        )
        reading["mirror"] = st.checkbox("Mirror", key=f"mirror-{key}", **KEEP) or None
    height, width = on_worker(partial(source.preview, np.array([0]), **reading)).shape[1:]
    across, down = st.columns(2, gap="large")
    left, right = across.slider("Crop, left to right", 0, width, (0, width), key=f"across-{key}-{width}", **KEEP)
    top, bottom = down.slider("Crop, top to bottom", 0, height, (0, height), key=f"down-{key}-{height}", **KEEP)
    box = left, top, right, bottom
    return reading | {"crop": None if box == (0, 0, width, height) else box}
