"""The frame of every screen. Each page calls it itself, so that any page can be a server's first request."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from facecr_app import markup
from facecr_app.ui import datasets, resources, returning, show
from facecr_core import __version__
from facecr_core.errors import FaceCRError

MAIN = {
    "Dataset": ("pages/Dataset.py", "photo_library"),
    "Compare": ("streamlit_app.py", "leaderboard"),
    "Identify": ("pages/Identify.py", "face"),
    "Study": ("pages/Study.py", "table_chart"),
    "Review": ("pages/Review.py", "link"),
}
FOLDED = {
    "More experiments": {
        "Recognition": ("pages/Recognition.py", "person_search"),
        "Gender": ("pages/Gender.py", "wc"),
        "Occlusion": ("pages/Occlusion.py", "masks"),
    },
    "Methods and papers": {
        "Build a method": ("pages/Build.py", "construction"),
        "Inspect": ("pages/Inspect.py", "frame_inspect"),
        "Bilateral filter": ("pages/Filter.py", "blur_on"),
        "Paper check": ("pages/Papers.py", "fact_check"),
    },
}
# Drawn here, because browsers would fetch a Material icon from Google.
ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="7" fill="#1F66A8"/>'
    '<path d="M11 11v3M21 11v3M10 20q6 6 12 0" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round"/>'
    "</svg>"
)
PAGES = {name: page for group in (MAIN, *FOLDED.values()) for name, page in group.items()}


@contextmanager
def screen(title: str, purpose: str) -> Iterator[None]:
    """Draw the navigation and heading, and turn any error of the body into a message."""
    st.set_page_config(f"{title} · FaceCR", ICON, layout="wide")
    st.html(markup.STYLE)
    with st.sidebar:
        st.header("FaceCR", anchor=False, help=f"Version {__version__}")
        with st.container(gap="xsmall", key="menu"):
            _links(MAIN)
            for heading, group in FOLDED.items():
                with st.expander(heading, expanded=title in group):
                    _links(group)
    with st.container(gap=None):
        st.title(title, anchor=False)
        show.quiet(purpose)
    with guarded(), resources.script():
        returning.recognise()
        yield


def _links(pages: dict[str, tuple[str, str]]) -> None:
    for name, (page, icon) in pages.items():
        st.page_link(page, label=name, icon=f":material/{icon}:", width="stretch")


@contextmanager
def guarded() -> Iterator[None]:
    try:
        yield
    except FaceCRError as error:
        show.notice(str(error), "error")
    except Exception:
        logging.getLogger(__name__).exception("A screen failed")
        show.notice("Something went wrong on our side. Try other settings; the server's log has the details.", "error")


def chosen_faces() -> datasets.Faces:
    faces = datasets.picker()
    with st.sidebar:
        show.quiet(faces.dataset.summary)
    return faces
