"""Spread a run's cells over a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from functools import cache

from facecr_core.errors import FaceCRError
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.plan import Job
from facecr_core.evaluation.runner import STORE_BYTES, run_cell
from facecr_core.fitting.store import Store
from facecr_core.formats.result import Cell

PATIENCE = 10  # seconds, for the scheduler and for its first worker


@cache
def _worker_store() -> Store:
    return Store(STORE_BYTES)


def _work(experiment: Experiment, job: Job) -> tuple[Job, Cell]:
    return job, run_cell(experiment, job.task, _worker_store())


def on_cluster(experiments: Sequence[Experiment], jobs: list[Job], scheduler: str) -> Iterator[tuple[Job, Cell]]:
    """Yield cells as they finish. Each worker gets each experiment once."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise FaceCRError("A scheduler needs Dask: install FaceCR with its 'dask' extra.") from None
    with Client(scheduler, timeout=PATIENCE, set_as_default=False) as client:
        try:
            client.wait_for_workers(1, PATIENCE)
            held = client.scatter(list(experiments), broadcast=True, hash=False)
            futures = client.map(_work, [held[job.experiment] for job in jobs], jobs, pure=False)
            for future in as_completed(futures, loop=client.loop):
                yield future.result()
        except TimeoutError:
            raise FaceCRError(f"The Dask cluster at {scheduler} has no workers.") from None
        except (CancelledError, KilledWorker):
            raise FaceCRError(f"The Dask cluster at {scheduler} lost its workers or its scheduler.") from None
