"""The order in which a run does its cells, so that each finds the work that it shares with others still stored."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from facecr_core.digests import digest
from facecr_core.evaluation.experiment import Experiment, Task
from facecr_core.evaluation.runner import STORE_BYTES, run_cell
from facecr_core.fitting.store import Store
from facecr_core.formats.result import Cell
from facecr_core.steps.registry import STEPS

SPARE_BYTES = 64 * 2**20  # kept of what the latest round did not use


class Job(NamedTuple):
    round: tuple[int, ...]  # the cells of a round train on the same images, after the same first steps
    experiment: int
    task: Task

    @property
    def dataset(self) -> int:
        return self.round[0]


def planned(experiments: Sequence[Experiment], tasks: Iterable[Iterable[Task]]) -> list[Job]:
    """Dataset by dataset; within one, a kind of features at a time; within that, a training set at a time."""
    seen: dict[tuple[int, Hashable], int] = {}
    jobs = []
    for index, (experiment, own) in enumerate(zip(experiments, tasks, strict=True)):
        for task in own:
            ranks = (seen.setdefault(each, len(seen)) for each in enumerate(_shared_work(experiment, task)))
            jobs.append(Job((*ranks, task.repeat), index, task))
    return sorted(jobs)


def _shared_work(experiment: Experiment, task: Task) -> tuple[Hashable, ...]:
    method, point = experiment.spec.methods[task.method], experiment.points[task.point]
    trial = experiment.trials(point, task.repeat)[0]
    entries = [] if method.external else method.entries_at(point)
    alone = list(takewhile(lambda entry: STEPS[entry["step"]].alone, entries))
    first_fitted = entries[len(alone)]["step"] if entries else ""
    sizes = trial.size, method.size
    return experiment.dataset.fingerprint, sizes, repr(alone), first_fitted, digest(trial.part.train)


class JobRunner:
    """Runs jobs through a store of its own, which lets go of each round's work once the rounds have moved on."""

    def __init__(self) -> None:
        self._store = Store(STORE_BYTES)
        self._round: tuple[int, ...] = ()

    def __call__(self, experiment: Experiment, job: Job) -> Cell:
        if job.round != self._round:
            self._round = job.round
            self._store.drop_unused(SPARE_BYTES)
        return run_cell(experiment, job.task, self._store)
