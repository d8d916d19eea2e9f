"""Run an experiment while a visitor watches."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from time import monotonic

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from facecr_app.charts.results import charts_of
from facecr_app.ui import internals, show
from facecr_app.ui.resources import BUSY, PATIENCE, needs_of, on_worker, server, settings, visitor
from facecr_app.ui.runs import Run
from facecr_core.evaluation.background import background_control, control_bytes, finished_control
from facecr_core.evaluation.experiment import Experiment, Task
from facecr_core.evaluation.runner import finished_cell
from facecr_core.evaluation.summary import summarise
from facecr_core.formats.result import Background, Cell, Result
from facecr_core.reporting.phrases import counted

STOPPED = "stopped"  # the runs that wait for Continue
MOST_STOPPED = 50
PREVIEW_SECONDS = 0.8  # at least, between previews
PREVIEW_SHARE = 0.04  # of a run's time, the most that previews may take
# The browser that draws these may share the cores with the run.
PREVIEW_PAUSE = 0.5  # of the time so far
WORDS_SECONDS = 0.5


def run(experiment: Experiment, name: str = "run", preview: bool = True, seconds: float | None = None) -> Result:
    """Finished cells come from the store, so a run that is stopped or interrupted keeps them.

    An estimate can be wrong, so the run also stops by itself after `seconds`, by default twice the server's limit.
    """
    store, tasks, status = server().store, experiment.tasks(), st.empty()
    cells = {task: cell for task in tasks if (cell := finished_cell(experiment, task, store))}
    identity = hash((experiment.data_key, experiment.spec.model_dump_json()))
    if len(cells) == len(tasks):
        return summarise(experiment, cells.values(), _background(experiment))
    if identity in st.session_state.get(STOPPED, ()):
        with status.container(horizontal=True, vertical_alignment="center"):
            show.notice(_stopped_after(experiment, cells.values()), "warning")
            st.button("Continue", key=f"continue-{name}", on_click=_resume, args=(identity,))
        return summarise(experiment, cells.values())

    watch = _Watch(status, name, preview, partial(_stop, identity))
    deadline = monotonic() + (seconds or 120 * settings().run_minutes)
    while True:
        going = _going(experiment, identity, cells)
        with going.watched():
            while not going.is_over():
                if monotonic() > deadline:
                    _stop(identity)
                    st.rerun()
                watch.update(going)
                going.changed.wait(0.15)
                going.changed.clear()
        if not going.halted:
            break
        cells |= going.cells  # it lapsed just as this script took it up
    status.empty()
    return summarise(experiment, going.cells.values(), going.background)


def so_far(experiment: Experiment, result: Result) -> tuple[Experiment, Result]:
    """A stopped run as a shorter one: the repeats that every method has finished, or else what the first has."""
    if result.complete or not result.cells:
        return experiment, result
    shorter, cells = _finished_part(experiment, result.cells)
    planned = experiment.spec.repeats if shorter.spec.repeats < experiment.spec.repeats else None
    return shorter, summarise(shorter, cells, _background(shorter)).model_copy(update={"planned_repeats": planned})


def _whole_repeats(experiment: Experiment, cells: Collection[Cell]) -> int:
    counts, each = Counter(cell.repeat for cell in cells), len(experiment.spec.methods) * len(experiment.points)
    return next((repeat for repeat in range(experiment.spec.repeats) if counts[repeat] < each), len(counts))


def _finished_part(experiment: Experiment, cells: Collection[Cell]) -> tuple[Experiment, list[Cell]]:
    repeats = max(_whole_repeats(experiment, cells), 1)
    if repeats < experiment.spec.repeats:
        experiment = replace(experiment, spec=experiment.spec.replace(repeats=repeats))
    return experiment, [cell for cell in cells if cell.repeat < repeats]


def _stopped_after(experiment: Experiment, cells: Collection[Cell]) -> str:
    if repeats := _whole_repeats(experiment, cells):
        return f"Stopped after {repeats} of {experiment.spec.repeats} repeats."
    return f"Stopped after {len(cells)} of {len(experiment.tasks())} steps."


def _background(experiment: Experiment) -> Background | None:
    store = server().store
    job = partial(background_control, experiment, store)
    return finished_control(experiment, store) or on_worker(job, needs=control_bytes(experiment))


def _going(experiment: Experiment, identity: int, cells: dict[Task, Cell]) -> Run:
    """The run that an interrupted script left going, if it is this one. Any other gives way to a new one."""
    runs, key = visitor().runs, (internals.session_id(), identity)
    for other, each in list(runs.items()):
        if other[0] == key[0] and not (other == key and _same_inputs(each.experiment, experiment)):
            each.halt()
    if not (going := runs.get(key)) or going.halted:
        going = runs[key] = Run(server(), experiment, cells, needs_of(experiment))
    return going


def _same_inputs(first: Experiment, second: Experiment) -> bool:
    """Beyond the spec and the faces. Predictions are changed in place, so a run that has any starts afresh."""
    same_files = all(
        getattr(first, name) == getattr(second, name) for name in ("given_digest", "embeddings_digests", "owner")
    )
    return same_files and first.own_picture is second.own_picture and not any(m.external for m in first.spec.methods)


def _stop(identity: int) -> None:
    st.session_state[STOPPED] = [*st.session_state.get(STOPPED, ()), identity][-MOST_STOPPED:]
    if going := visitor().runs.get((internals.session_id(), identity)):
        going.halt()


def _resume(identity: int) -> None:
    st.session_state[STOPPED] = [each for each in st.session_state.get(STOPPED, ()) if each != identity]


class _Watch:
    """A progress bar, a stop button and the chart so far, which appear only if the run is not over at once."""

    def __init__(self, status: DeltaGenerator, name: str, preview: bool, stop: partial) -> None:
        self._status, self._name, self._preview, self._stop = status, name, preview, stop
        self._start = self._worked = self._words_due = monotonic()
        self._due = self._worked + PATIENCE
        self._drawn, self._open, self._said = 0, False, ""

    def update(self, going: Run) -> None:
        st.session_state.get(STOPPED)  # reading state is where Streamlit can interrupt without drawing
        if going.working:
            self._worked = monotonic()
        if not self._open and monotonic() < self._due:
            return
        if not self._open:
            self._open = True
            with self._status.container(key=f"progress-{self._name}"):
                with st.container(horizontal=True, vertical_alignment="center"):
                    self._bar = st.progress(0.0)
                    st.button("Stop", key=f"stop-{self._name}", on_click=self._stop)
                self._words, self._chart = st.empty(), st.empty()
        experiment, cells = going.experiment, list(going.cells.values())
        spec = experiment.spec
        total = len(spec.methods) * len(experiment.points) * spec.repeats
        title = next((f" {spec.titles[task.method]}" for task in going.current[:1]), "")
        is_queued = monotonic() - self._worked > PATIENCE
        words = BUSY if is_queued else f"Running{title}: step {min(len(cells) + 1, total)} of {total}"
        if words != self._said and monotonic() >= self._words_due:
            self._said, self._words_due = words, monotonic() + WORDS_SECONDS
            self._bar.progress(len(cells) / total)
            with self._words:
                (show.notice if is_queued else show.quiet)(words)
        if self._preview and self._drawn < len(cells) < total and monotonic() >= self._due:
            self._draw(experiment, cells)

    def _draw(self, experiment: Experiment, cells: list[Cell]) -> None:
        start, repeats = monotonic(), _whole_repeats(experiment, cells)
        if self._drawn >= (usable := sum(cell.repeat < max(repeats, 1) for cell in cells)):
            return
        if first := next(charts_of(summarise(*_finished_part(experiment, cells))), None):
            title = f"{first.title}, so far" + (f" ({counted(repeats, 'repeat')})" if repeats else "")
            with self._chart:
                show.chart(first._replace(title=title, stamp=""), f"{self._name}-{usable}")
        pause = max((monotonic() - start) / PREVIEW_SHARE, PREVIEW_PAUSE * (start - self._start)) if repeats else 0
        self._drawn, self._due = usable, monotonic() + max(PREVIEW_SECONDS, pause)
