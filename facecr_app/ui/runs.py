"""An experiment's cells, worked through in the background for as long as someone watches."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from math import inf
from threading import Event, Lock
from time import monotonic
from typing import TYPE_CHECKING

from facecr_core.evaluation.background import background_control, finished_control
from facecr_core.evaluation.cost import estimate
from facecr_core.evaluation.experiment import Experiment, Task
from facecr_core.evaluation.runner import run_cell
from facecr_core.formats.result import Background, Cell
from facecr_core.stopping import Stopped, checkpoint
from facecr_core.threads import blas_for

if TYPE_CHECKING:
    from facecr_app.ui.server import Server

GRACE = 0.8  # seconds unwatched: enough for a script that starts again to take the run up where it is
TURN = 1.5  # seconds, after which a run queues for its memory again, behind whoever is waiting
WORTH_SHARING = 0.5  # estimated seconds from which more cores help


class _Lapse(Event):
    """An event that also counts as set once a time has passed."""

    due = inf

    def is_set(self) -> bool:
        if monotonic() > self.due:
            self.set()
        return super().is_set()


class Run:
    """Goes repeat by repeat, quickest method first, so that there is soon something to show of every method."""

    def __init__(self, host: "Server", experiment: Experiment, cells: dict[Task, Cell], needs: float) -> None:
        self.experiment, self.cells, self.changed = experiment, cells, Event()
        self.background: Background | None = finished_control(experiment, host.store)
        self.working = 0  # lanes that have their memory
        self.current: list[Task] = []
        self._host, self._needs, self._lock, self._stop, self._watchers = host, needs, Lock(), _Lapse(), 0
        self._stop.due = monotonic() + GRACE
        seconds = [estimate(experiment, [method]).seconds for method in experiment.spec.methods]
        waiting = (task for task in experiment.tasks() if task not in cells)
        self._waiting = sorted(waiting, key=lambda task: (task.repeat, seconds[task.method], task.method))
        self._control_due = self.background is None
        lanes = min(host.settings.cores, len(self._waiting) + 1, int(host.account.limit() // max(needs, 1)))
        self._lane_count = lanes = max(lanes, 1) if sum(seconds) >= WORTH_SHARING else 1
        self._lanes: list[Future] = [host.threads.submit(self._lane, number) for number in range(lanes)]
        for lane in self._lanes:
            lane.add_done_callback(partial(_tell, self.changed))

    @property
    def halted(self) -> bool:
        return self._stop.is_set()

    def halt(self) -> None:
        self._stop.set()

    def is_over(self) -> bool:
        """Raises what a cell raised."""
        over = [lane for lane in self._lanes if lane.done()]
        for lane in over:
            lane.result()
        return len(over) == len(self._lanes)

    @contextmanager
    def watched(self) -> Iterator[None]:
        with self._lock:
            self._watchers, self._stop.due = self._watchers + 1, inf
        try:
            yield
        finally:
            with self._lock:
                self._watchers -= 1
                self._stop.due = inf if self._watchers else monotonic() + GRACE

    def _lane(self, number: int) -> None:
        try:
            with suppress(Stopped):
                while self._waiting or self._control_due:
                    self._host.work(partial(self._turn, number), self._needs, self._stop, self._granted)
        except Exception:
            self.halt()
            raise

    def _granted(self, granted: bool) -> None:
        with self._lock:
            self.working += 1 if granted else -1

    def _turn(self, lane: int) -> None:
        end = monotonic() + TURN
        while task := self._next(lane):
            try:
                checkpoint()
                self._host.account.settle()
                is_shared = self._lane_count > 1 and (self._waiting or len(self.current) > 1)
                with blas_for() if is_shared else nullcontext():  # lanes have the cores, even for large products
                    self.cells[task] = run_cell(self.experiment, task, self._host.store)
            finally:
                with self._lock:
                    self.current.remove(task)
                    if task not in self.cells:
                        self._waiting.insert(0, task)
            self.changed.set()
            if monotonic() > end:
                return
        with self._lock:
            due, self._control_due = self._control_due, False
        if due:
            try:
                self.background = background_control(self.experiment, self._host.store)
            except Stopped:
                self._control_due = True
                raise

    def _next(self, lane: int) -> Task | None:
        """Neighbouring cells share their work, so lanes keep apart. In the first repeat, others take the slowest."""
        with self._lock:
            if not self._waiting:
                return None
            first = [task for task in self._waiting if not task.repeat]
            busy = {task.repeat for task in self.current}
            if first:
                task = first[-1 if lane else 0]
            else:
                apart = next((task for task in self._waiting if task.repeat not in busy), None)
                task = apart or self._waiting[-1 if lane else 0]
            self._waiting.remove(task)
            self.current.append(task)
            return task


def _tell(changed: Event, _: Future) -> None:
    changed.set()
