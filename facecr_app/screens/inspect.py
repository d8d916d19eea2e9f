"""The panels of the Inspect screen."""

from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app.charts.model import GREY, Axis, Chart, Look, Series, categories, looks
from facecr_app.ui import controls, methods, show
from facecr_app.ui.resources import needs_of, on_worker, server
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.explanation import Explanation, explain
from facecr_core.evaluation.spec import Spec
from facecr_core.formats.model import validated
from facecr_core.images import Picture, resize
from facecr_core.reporting.catalogue import ABOUT_STEPS, COLOURS
from facecr_core.titles import method_title, step_title

SHOWN_PEOPLE = 8
MOST_BARS = 1500


def choose_face(experiment: Experiment, column: DeltaGenerator) -> tuple[np.ndarray, str]:
    """A test face with its true name."""
    trial, dataset = experiment.trials({}, 0)[0], experiment.dataset
    files, key = dataset.files[trial.part.test].tolist(), f"face-{experiment.split_digest}"
    at = column.selectbox("Test face", range(len(files)), len(files) // 11, files.__getitem__, key=key, **controls.KEEP)
    return experiment.test_image(trial, at), str(dataset.labels[trial.part.test[at]])


def explanation(experiment: Experiment, face: np.ndarray, truth: str, dims: int | None) -> None:
    method, trial, store = experiment.spec.methods[0], experiment.trials({}, 0)[0], server().store
    work = partial(on_worker, needs=needs_of(experiment))
    ((title, look),) = looks([experiment.spec]).items()
    coders = validated(Spec, {"methods": [methods.entry(name, dims) for name in ("crc_rls", "src")]}).methods
    pair = {each.name or "": method if each.name == method.name else each for each in coders}
    with st.spinner("Fitting…"):
        found = work(lambda: explain(experiment, method, trial, face, store))
        codes = work(lambda: {name: explain(experiment, each, trial, face, store) for name, each in pair.items()})
    _decision(found, title, truth)

    st.subheader("Step by step", anchor=False)
    pictures = [Picture("The face", face)]
    for step in found.steps:
        name = step_title(step.step)
        pictures += [
            each._replace(caption=f"{name}: {each.caption}" if each.caption else name) for each in step.pictures
        ]
    show.pictures(pictures + found.rebuilt, 130)
    show.quiet(
        *(
            f"{step_title(step.step)}: {ABOUT_STEPS[step.step].summary}"
            for step in found.steps
            if step.step in ABOUT_STEPS
        )
    )

    left, right = st.columns(2, gap="large")
    best = np.argsort(-found.scores, kind="stable")[:SHOWN_PEOPLE]
    with left:
        show.chart(_scores(found, best, look.colour))
    with right:
        show.label("Best matches")
        images = resize(experiment.dataset.images, experiment.size, found.nearest[best])
        show.faces(zip(images, (f"{place}. {name}" for place, name in enumerate(found.people[best], 1)), strict=True))
    _codes(codes)
    for step in (step for step in found.steps if step.gallery):
        st.subheader(f"What the step has learnt: {step_title(step.step)}", anchor=False)
        show.pictures(step.gallery)


def _decision(found: Explanation, title: str, truth: str) -> None:
    name = str(found.people[found.scores.argmax()])
    outcome = "That is right." if name == truth else f"That is wrong: this is {truth}."
    show.notice(f"{title} says this is {name}. {outcome}", "success" if name == truth else "warning")


def _scores(found: Explanation, best: np.ndarray, colour: str) -> Chart:
    residuals = (found.scores <= 0).all()
    sign = -1 if residuals else 1
    lengths, places = (sign * found.scores[best]).tolist(), range(len(best))
    series = [
        Series(Look(colour=colour), "bars", lengths[:1], places[:1]),
        Series(Look(), "bars", lengths[1:], places[1:]),
    ]
    people = categories("Person", found.people[best].tolist(), downwards=True)
    if not residuals:
        return Chart("Scores: longer is better", Axis("Score"), people, series, lying=True, height=320)
    # A class that took no part in the code has an all but infinite residual.
    far = Axis("Residual", limits=(0, 1.1 * min(max(lengths), 8 * lengths[0] + 1) or 1))
    return Chart("Residuals: shorter is better", far, people, series, lying=True, height=320)


def _codes(codes: dict[str, Explanation]) -> None:
    st.subheader("Who helped to rebuild this face", anchor=False)
    st.markdown(
        "Each bar is one training image's coefficient, person after person; the winner's are coloured. SRC works hard "
        "to keep most at zero. CRC lets everyone help, which takes one matrix product. The others then supply what "
        "all faces share, and what is special about this face is left to the right person, whose bars tend to "
        "stand out all the same. That is why CRC works without sparsity."
    )
    for column, (name, found) in zip(st.columns(2, gap="large"), codes.items(), strict=True):
        if found.code is None:
            continue
        drawn = np.sort(np.argsort(-np.abs(found.code))[:MOST_BARS])
        wins, width = found.owners[drawn] == found.scores.argmax(), max(1, len(found.code) / 300)
        series = [
            Series(
                Look(colour=colour),
                "bars",
                own.tolist(),
                found.code[own].tolist(),
                (),
                found.people[found.owners[own]].tolist(),
                width,
            )
            for colour, own in ((GREY, drawn[~wins]), (COLOURS[name], drawn[wins]))
        ]
        with column:
            title = f"{method_title(name)}: {np.count_nonzero(found.code)} of {len(found.code)} images take part"
            show.chart(Chart(title, Axis("Training image", grid=False), Axis("Coefficient"), series, height=260))
