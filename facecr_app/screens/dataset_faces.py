"""The Dataset screen's view of faces that were cropped from photos."""

import numpy as np
import streamlit as st

from facecr_app.ui import show
from facecr_app.ui.controls import KEEP, Fields
from facecr_core.data import LIMITS, Dataset, Source
from facecr_core.data.photos.positions import holds_positions, positions_csv
from facecr_core.data.sources.names import shown

SIDE = 96


def switch(source: Source, key: str) -> Fields:
    """Nothing, unless the set's faces were small enough to be cropped when it arrived."""
    used = source.photos.alignment.tables if source.photos else ()
    late = [name for name, data in source.tables.items() if name not in used and holds_positions(name, data, LIMITS)]
    if late and source.photos:
        show.notice(
            f"{shown(late[0])} says where the faces are, but the full-size photos are not kept. To crop by it, upload "
            "it together with them.",
            "warning",
        )
    if not source.photos:
        return {}
    is_fixed = source.photos.whole is None
    help = "This server has no room for the whole photos as well." if is_fixed else "Off: use the whole photos."
    is_on = st.toggle("Crop to the faces", True, key=f"align-{key}", disabled=is_fixed, help=help, **KEEP)
    return {"align": is_on or None}


def before_and_after(dataset: Dataset, rows: np.ndarray) -> None:
    if alignment := dataset.alignment:
        pairs = (
            [
                (alignment.pictured(row), dataset.files[row].rpartition("/")[2]),
                (dataset.images[row], dataset.labels[row]),
            ]
            for row in rows.tolist()
        )
        with st.container(horizontal=True, gap="medium"):
            for pair in pairs:
                with st.container(width=2 * SIDE + 24):
                    show.faces(pair, SIDE)


def export(dataset: Dataset) -> None:
    if dataset.alignment:
        st.download_button(
            "Download the positions",
            positions_csv(dataset.files.tolist(), dataset.alignment.eyes).encode("utf-8-sig"),
            "positions.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
            help="Each photo's eyes. To mend a crop, edit its row and upload the table together with the photos.",
        )
