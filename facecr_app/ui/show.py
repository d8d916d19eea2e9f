"""Put text, tables, faces and charts on the page. Users' text is safe in all of these."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app import markup
from facecr_app.charts.model import Chart
from facecr_app.charts.paper import INCHES, print_figure
from facecr_app.charts.screen import plotly_figure
from facecr_app.exports import FIGURES
from facecr_core.formats.result import Result
from facecr_core.images import Picture
from facecr_core.reporting.phrases import counted
from facecr_core.reporting.table import Table
from facecr_core.reporting.values import values_table


def text(words: str) -> None:
    st.html(markup.text(words))


def quiet(*lines: str) -> None:
    if lines:
        st.html(markup.quiet(*lines))


def notice(words: str, tone: markup.Tone = "info") -> None:
    st.html(markup.notice(words, tone))


def notices(said: Iterable[tuple[str, markup.Tone]]) -> None:
    st.html("".join(markup.notice(words, tone) for words, tone in said))


def conclusion(words: str, tone: markup.Tone, key: str) -> DeltaGenerator:
    """A notice, and the place beside it for buttons. The style sheet keeps that place wide enough for their labels."""
    left, right = st.container(key=f"conclusion-{key}").columns([5, 1], vertical_alignment="center")
    with left:
        notice(words, tone)
    return right.container(gap="xsmall")


def numbered(words: Iterable[str]) -> None:
    st.html(markup.numbered(words))


def table(content: Table) -> None:
    if content.rows:
        st.html(markup.table(content))


def values_used(results: list[Result]) -> None:
    if (used := values_table(results)).rows:
        with st.container(gap="xsmall"):
            label("Values used")
            st.html(f'<div class="fc-narrow">{markup.table(used)}</div>')
            quiet(f"{used.caption}.")


def faces(captioned: Iterable[tuple[np.ndarray, str]], side: int = 84) -> None:
    st.html(markup.faces(captioned, side))


def pictures(shown: Iterable[Picture], side: int = 84) -> None:
    faces(((markup.painted(picture), picture.caption) for picture in shown), side)


def label(words: str) -> None:
    st.html(f"<strong>{markup.escape(words)}</strong>")


def heading(words: str) -> None:
    st.html(f'<h3 class="fc-heading">{markup.escape(words)}</h3>')


def chart(drawn: Chart, key: str = "", clicked: Callable[[int], None] | None = None) -> None:
    """`clicked` gets the number of a heat map's cell, counted row by row."""
    key = f"chart-{drawn.heading}-{key}"

    def select() -> None:
        if clicked and (points := st.session_state[key].selection.points):
            clicked(points[0]["point_index"])

    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            label(drawn.heading)
            _save(drawn, key)
        options: dict[str, Any] = {"on_select": select, "selection_mode": "points"} if clicked else {}
        st.plotly_chart(plotly_figure(drawn), config={"displayModeBar": False}, key=key, alt=drawn.heading, **options)


def _save(drawn: Chart, key: str) -> None:
    name = "-".join("".join(letter if letter.isalnum() else " " for letter in drawn.heading.lower()).split())[:60]
    with st.popover("Save", type="tertiary", icon=":material/download:", key=f"save-{key}"):
        for columns, (suffix, mime) in product(INCHES, FIGURES.items()):
            title, file = (
                f"{suffix[1:].upper()}, {counted(columns, 'column')} wide",
                partial(print_figure, drawn, suffix[1:], columns),
            )
            st.download_button(
                title,
                file,
                f"facecr-{name}{suffix}",
                mime,
                f"{key}{suffix}{columns}",
                on_click="ignore",
                width="stretch",
            )
