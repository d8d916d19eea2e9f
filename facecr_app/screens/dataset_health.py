"""The Dataset screen's health report."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from facecr_app.screens.dataset import thumbnails
from facecr_app.screens.dataset_faces import before_and_after
from facecr_app.ui import show
from facecr_core.data import Dataset, Issue
from facecr_core.data.report import NO_FACE, SERIOUS, SEVERAL_FACES, by_kind, listed
from facecr_core.reporting.table import Table

MOST_ROWS = 300
MOST_PICTURED = 12


def report(dataset: Dataset) -> None:
    st.subheader("Health report", anchor=False)
    if not dataset.issues:
        show.text("Nothing is wrong: nothing unreadable, blank, garbled or repeated, and nobody with just one sample.")
    for kind, found in by_kind(dataset.issues).items():
        is_open = len(found) <= 5 and kind not in SERIOUS  # those already stand at the top of the screen
        with st.expander(f"{kind} ({len(found):,})", expanded=is_open, icon=":material/warning:"):
            if kind in (NO_FACE, SEVERAL_FACES):
                _photos(dataset, [issue.files[0] for issue in found], kind)
            else:
                named = [file for issue in found[:8] for file in issue.files[:3]]
                thumbnails(dataset, np.flatnonzero(np.isin(dataset.files, named)), dataset.files)
            _list(found)
    if dataset.clutter:
        with st.expander(f"Left out, as not samples ({len(dataset.clutter):,})"):
            _list(dataset.clutter)


def _photos(dataset: Dataset, files: list[str], kind: str) -> None:
    """Page by page, so that every one can be checked."""
    pages = range(0, len(files), MOST_PICTURED)
    start = 0
    if len(pages) > 1:
        start = st.selectbox(
            "Photos", pages, 0, lambda at: f"{at + 1} to {min(at + MOST_PICTURED, len(files))}", key=kind, width=180
        )
    before_and_after(dataset, np.flatnonzero(np.isin(dataset.files, files[start : start + MOST_PICTURED])))


def _list(issues: Sequence[Issue]) -> None:
    show.table(Table(["File", "Finding"], [[listed(issue.files, 20), issue.cause] for issue in issues[:MOST_ROWS]]))
    if len(issues) > MOST_ROWS:
        show.quiet(f"The first {MOST_ROWS}. The command 'facecr inspect --all' lists them all.")
