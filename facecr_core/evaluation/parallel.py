"""Share a run's cells between this process and its workers.

This process starts on the whole plan at once. Whoever has nothing to do takes the second half of the longest share, so
each works through neighbouring cells, and little of what they share is computed twice. Nobody waits for a worker that
is slow to start: a short run ends without it.
"""

import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from queue import SimpleQueue
from threading import Event, Lock, Thread
from time import perf_counter

import cloudpickle

from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.plan import Job, JobRunner
from facecr_core.evaluation.workers import Worker
from facecr_core.formats.result import Cell
from facecr_core.stopping import Stopped, stopped_by
from facecr_core.threads import at_most

BATCH_SECONDS = 0.25  # quick cells go to a worker several at a time
MOST_IN_BATCH = 32

Parcel = tuple[bytes, list[pickle.PickleBuffer]]  # experiments by number; arrays are not copied until they are sent


def _parcels(experiments: Sequence[Experiment], jobs: list[Job]) -> dict[int, Parcel]:
    """One for each dataset."""
    parcels = {}
    for dataset, own in groupby(jobs, lambda job: job.dataset):
        arrays: list[pickle.PickleBuffer] = []
        needed = {job.experiment: experiments[job.experiment] for job in own}
        parcels[dataset] = cloudpickle.dumps(needed, protocol=5, buffer_callback=arrays.append), arrays
    return parcels


class Errand:
    """What a worker does with a request: it runs the first jobs, on the experiments that it was last sent."""

    def __init__(self) -> None:
        self._run = JobRunner()

    def __call__(self, parcel: Parcel | None, jobs: list[Job]) -> list[Cell]:
        if parcel:
            self._experiments = pickle.loads(parcel[0], buffers=parcel[1])
        cells, start = [], perf_counter()
        for job in jobs:
            cells.append(self._run(self._experiments[job.experiment], job))
            if perf_counter() - start > BATCH_SECONDS:
                break
        return cells


class Shares:
    """Who has which jobs to do. A job stays in its share until it is finished."""

    def __init__(self, jobs: list[Job], hands: int) -> None:
        self._shares = [deque(jobs), *(deque[Job]() for _ in range(hands - 1))]
        self._unfinished, self._lock = set(jobs), Lock()
        self.over = Event()

    def next_for(self, hand: int, most: int = 1) -> list[Job]:
        """Jobs on one dataset; none if all that remain are under way."""
        with self._lock:
            own = self._shares[hand]
            if not own:
                longest = max(self._shares, key=len)
                own.extendleft(longest.pop() for _ in range(len(longest) // 2))
            first = [own[index] for index in range(min(most, len(own)))]
            return [job for job in first if job.dataset == first[0].dataset]

    def under_way(self) -> list[Job]:
        with self._lock:
            return [share[0] for share in self._shares if share]

    def finish(self, job: Job) -> bool:
        """Whether nobody had finished it before."""
        with self._lock:
            if job not in self._unfinished:
                return False
            self._unfinished.remove(job)
            for share in self._shares:
                while share and share[0] not in self._unfinished:
                    share.popleft()
            if not self._unfinished:
                self.over.set()
            return True


def spread(experiments: Sequence[Experiment], jobs: list[Job], workers: Sequence[Worker]) -> Iterator[tuple[Job, Cell]]:
    """Cells as they finish. The workers set to at once. They serve one run, and are left for their owner to end."""
    shares, run = Shares(jobs, 1 + len(workers)), JobRunner()
    parcels = _parcels(experiments, jobs)
    arrived: SimpleQueue[tuple[Job, Cell] | Exception] = SimpleQueue()

    def attend(hand: int, worker: Worker) -> None:
        try:
            worker.ask(None, [])  # it takes no job until it is ready
            held = None
            while not shares.over.is_set() and (batch := shares.next_for(hand, MOST_IN_BATCH)):
                parcel = None if batch[0].dataset == held else parcels[batch[0].dataset]
                held = batch[0].dataset
                for job, cell in zip(batch, worker.ask(parcel, batch), strict=False):
                    if shares.finish(job):
                        arrived.put((job, cell))
        except Exception as error:
            arrived.put(error)
            shares.over.set()

    def work() -> None:
        """With nothing else left, race a worker for its last cell, whose features may be stored here but not there."""
        stoppable = (
            job for job in shares.under_way() if not experiments[job.experiment].spec.methods[job.task.method].external
        )
        if job := next(iter(shares.next_for(0) or stoppable), None):
            with suppress(Stopped), stopped_by(shares.over), at_most(workers[0].threads):
                cell = run(experiments[job.experiment], job)
                if shares.finish(job):
                    arrived.put((job, cell))

    def collect() -> Iterator[tuple[Job, Cell]]:
        for _ in jobs:
            if arrived.empty() and not shares.over.is_set():
                work()
            if isinstance(answer := arrived.get(), Exception):
                raise answer
            yield answer

    for hand, worker in enumerate(workers, 1):
        Thread(target=attend, args=(hand, worker), daemon=True).start()
    return collect()
