"""The study that a visitor collects, and any study on the page."""

import streamlit as st

from facecr_app.charts.results import study_charts
from facecr_app.ui import sharing, show
from facecr_core.formats.result import Result
from facecr_core.formats.study import MAX_EXPERIMENTS, Study
from facecr_core.reporting import studies
from facecr_core.reporting.wording import cautions, provenance

RESULTS = "study-results"


def collected() -> list[Result]:
    return st.session_state.setdefault(RESULTS, [])


def _identity(result: Result) -> tuple:
    return result.fingerprint, result.split_digest, result.spec.model_dump_json(exclude={"name"})


def holds(result: Result) -> bool:
    """Whether the study has these figures, or measured ones that someone else's must not replace."""
    return any(
        (bool(result.mark) and not each.mark) or (each.mark, _scores(each)) == (result.mark, _scores(result))
        for each in collected()
        if _identity(each) == _identity(result)
    )


def _scores(result: Result) -> list:
    return [row.score for row in result.rows]


def named(result: Result, name: str) -> Result:
    return result.model_copy(update={"spec": result.spec.replace(name=name[:80]), "cells": []})


def add(result: Result, name: str) -> None:
    """It takes the place of an earlier run of the same experiment."""
    others = [each for each in collected() if _identity(each) != _identity(result)]
    if len(others) < MAX_EXPERIMENTS and not (result.mark and holds(result)):
        collected()[:] = [*others, named(result, name)]


def add_all(study: Study) -> None:
    for result in study.results:
        add(result, result.spec.name or "")


def add_button(result: Result, dataset: str, key: str) -> None:
    held, full = holds(result), len(collected()) >= MAX_EXPERIMENTS
    st.button(
        "In the study" if held else "Add to study",
        f"add-{key}",
        f"A study holds {MAX_EXPERIMENTS} results."
        if full
        else "The Study screen makes one table and one link of all that you add.",
        add,
        (result, dataset),
        icon=":material/check:" if held else ":material/playlist_add:",
        disabled=held or full,
        width="stretch",
    )


def figures(study: Study, name: str = "study") -> None:
    """The conclusion, the table and the comparison across datasets."""
    results = study.results
    doubtful = any(each.mark for each in results)
    with show.conclusion(studies.study_headline(results), "warning" if doubtful else "info", name):
        sharing.button(study, None, name)
    table = studies.study_table(results)
    show.table(table)
    show.quiet(f"{table.caption}.", *studies.about_each(results, provenance))
    for caveat in studies.study_caveats(results):
        show.notice(caveat, "warning")
    if found := studies.across(results):
        left, right = st.columns([3, 2], gap="large")
        with left:
            for chart in study_charts(results):
                show.chart(chart, name)
        with right:
            show.table(ranks := studies.rank_table(found))
            show.quiet(f"{ranks.caption}.", *studies.study_notes(results))
        with st.expander("Each pair of methods"):
            show.table(pairs := studies.pair_table(found))
            show.quiet(f"{pairs.caption}.")
    else:
        show.quiet(*studies.study_notes(results))
    show.values_used(results)
    with st.expander("Cautions and controls"):
        show.quiet(*studies.about_each(results, cautions))
