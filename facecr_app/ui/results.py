"""A result on the page."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app.charts.results import charts_of
from facecr_app.ui import datasets, running, sharing, show, studies
from facecr_core.evaluation.experiment import Experiment
from facecr_core.formats.methods import MethodSpec
from facecr_core.formats.result import Result
from facecr_core.formats.spec import Point
from facecr_core.reporting import tables, wording
from facecr_core.reporting.catalogue import ABOUT_STEPS
from facecr_core.reporting.phrases import dataset_title, describe_settings
from facecr_core.reporting.protocol import describe_method, protocol_of, protocol_sentence
from facecr_core.reporting.table import Table
from facecr_core.titles import step_title

Panel = Callable[[Experiment, Result], None]
Clicked = Callable[[MethodSpec, Point], None]  # a cell of a heat map


def live(experiment: Experiment, *panels: Panel, above: Panel | None = None, clicked: Clicked | None = None) -> None:
    """State the protocol, run it, and show the result with a screen's own panels."""
    with (protocol := st.empty()):
        show.text(protocol_sentence(experiment.spec, datasets.name_of(experiment)))
    experiment, result = running.so_far(experiment, running.run(experiment))
    with protocol:
        show.text(protocol_of(result, datasets.name_of(experiment)))
    if result.rows:
        with area():
            headline(result, experiment=experiment)
            if above:
                above(experiment, result)
            _charts_and_tables(result, "result", clicked)
            for panel in panels:
                panel(experiment, result)
            about_methods(result)


def area() -> DeltaGenerator:
    """The style sheet hides this while a run shows progress, so that nobody reads or shares the previous result."""
    return st.container(key="live-result")


def headline(result: Result, name: str = "result", experiment: Experiment | None = None, addable: bool = True) -> None:
    doubtful = result.mark or wording.background_warning(result)
    with show.conclusion(wording.headline(result), "warning" if doubtful else "info", name):
        sharing.button(result, experiment, name)
        if addable:
            studies.add_button(result, datasets.name_of(experiment) if experiment else dataset_title(result), name)
    for warning in wording.warnings(result):
        show.notice(warning, "warning")
    show.quiet(*wording.cautions(result))


def figures(result: Result, name: str, addable: bool = True) -> None:
    """A stored result: its conclusion, charts and tables, and ways to share them."""
    headline(result, name, addable=addable)
    _charts_and_tables(result, name)


def _charts_and_tables(result: Result, name: str, clicked: Clicked | None = None) -> None:
    spec, charts = result.spec, list(charts_of(result))

    def click(method: int, point: int) -> None:
        if clicked:
            clicked(spec.methods[method], spec.points[point])

    for start in range(0, len(charts), 2):
        for index, column in enumerate(st.columns(len(charts[start : start + 2]), gap="large"), start):
            with column:
                show.chart(charts[index], name, partial(click, index) if clicked and charts[index].cells else None)
    if result.mark:
        show.quiet(wording.MARKS[result.mark][1])
    if len(spec.sweep) != 2:  # a heat map is its own table
        for table in (tables.display_table(result), *tables.detail_tables(result)):
            show.table(table)
    show.values_used([result])
    show.quiet(*tables.notes(result))
    if result.spec.sweep and len(result.spec.methods) > 1:
        _one_point(result, name)


def _one_point(result: Result, name: str) -> None:
    with st.expander("Is the lead real at each setting?"):
        titles = [describe_settings(point) for point in result.spec.points]
        point = titles.index(
            st.selectbox("Setting", titles, len(titles) - 1, key=f"point-{name}-{hash(tuple(titles))}")
        )
        show.text(wording.headline(result, point))
        show.table(tables.ranking_table(result, point))


def about_methods(result: Result) -> None:
    panel = st.expander("What the methods and figures mean", key="about", on_change="rerun")
    if not panel.open:
        return
    with panel:
        st.markdown(
            "An **interval** covers the accuracy to expect on other people like these, 19 times in 20. **p** is the "
            "chance of so large a gap to the leader if the two methods were equally good, corrected for comparing "
            "many. Both allow for other people and other splits. Below, $y$ is the test face and $X_k$ holds "
            "person $k$'s training faces."
        )
        spec = result.spec
        rows = [[title, describe_method((result, method))] for method, title in enumerate(spec.titles)]
        show.table(Table(["Method", "Steps"], rows))
        for name in dict.fromkeys(step.step for method in spec.methods for step in method.steps or ()):
            if about := ABOUT_STEPS.get(name):
                st.markdown(f"**{step_title(name)}.** {about.summary}")
            if about and about.formula:
                st.latex(about.formula)
