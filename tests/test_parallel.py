import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from facecr_core import SpecError, run
from facecr_core.errors import FaceCRError
from facecr_core.evaluation import plan
from facecr_core.evaluation.journal import Journal
from facecr_core.evaluation.local import execute, execute_all, prepare
from facecr_core.evaluation.workers import started
from facecr_core.fitting import chain

SPEC = {
    "methods": ["crc_rls", "src", "kcrc"],
    "corruption": {"kind": "pixels"},
    "sweep": {"level": [0.2, 0.5, 0.8]},
    "repeats": 3,
    "curves": True,
}


def figures(result):
    timings = {"__all__": {"fit_seconds", "ms_per_image"}}
    return result.model_dump(exclude={"rows": timings, "cells": timings})


@pytest.fixture(scope="module")
def serial(small):
    return figures(execute(prepare(SPEC, small)))


def ready(workers):
    for worker in workers:
        worker.ask(None, [])
    return workers


def slowed_here(monkeypatch):
    """The tasks that this process runs, slowly enough for a worker to get its share."""
    ran, run_cell = [], plan.run_cell
    monkeypatch.setattr(plan, "run_cell", lambda *given: ran.append(given[1]) or time.sleep(0.05) or run_cell(*given))
    return ran


def test_local_workers_give_the_serial_results(small, serial, monkeypatch):
    other = SPEC | {"seed": 1, "methods": ["nn"]}
    expected, ran = [figures(execute(prepare(other, small))), serial], slowed_here(monkeypatch)
    with started(3) as workers:
        results = execute_all([prepare(other, small), prepare(SPEC, small)], ready(workers))
    assert [figures(result) for result in results] == expected
    assert len(ran) < 30 and all(worker.process.poll() is not None for worker in workers)


def test_a_run_never_waits_for_a_worker(small, serial):
    with started(2) as workers:
        workers[0].process.send_signal(signal.SIGSTOP)
        assert figures(execute(prepare(SPEC, small), workers)) == serial


def test_an_estimator_may_print_or_fail_in_a_worker(small, monkeypatch):
    class Homesick:
        home = os.getpid()

        def fit(self, X, y):
            print("fitting", flush=True)
            assert os.getpid() == self.home, "far from home"

        def predict(self, X):
            return [0] * len(X)

    slowed_here(monkeypatch)
    with started(2) as workers, pytest.raises(SpecError, match=r"Mine failed at .*far from home"):
        execute(prepare({"repeats": 50}, small, {"Mine": Homesick()}), ready(workers))


def test_a_killed_worker_is_one_clear_error(small, monkeypatch):
    slowed_here(monkeypatch)
    with started(2) as workers, pytest.raises(FaceCRError, match="worker process was killed"):
        execute(prepare(SPEC, small), workers, lambda done, total: done == 2 and workers[0].process.kill())


def test_workers_end_with_a_killed_parent():
    code = "from facecr_core.evaluation.workers import Worker; w = Worker(1); print(w.process.poll()); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", code], cwd=Path(__file__).parents[1], **pipes) as parent:
        assert parent.stdout.readline().strip() == b"None"  # the worker lives
        parent.kill()
        assert parent.communicate(timeout=60)[1] == b""  # the pipe stays open for as long as the worker lives


def test_running_out_of_memory_is_one_line(facecr, monkeypatch):
    monkeypatch.setattr(chain, "fit", lambda *given: bytearray(2**62))
    Path("s.toml").write_text('methods = ["nn"]')
    code, message = facecr("run", "s.toml")
    assert code == 2 and "not enough memory" in message


def test_a_cluster_survives_one_lost_worker_and_reports_the_loss_of_all(small, serial):
    local = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        victims = list(cluster.workers.values())

        def lose_one(done, total):
            if done == 2:
                cluster.sync(victims.pop().close, executor_wait=False)  # it hands nothing over

        assert figures(run(SPEC, small, scheduler=cluster.scheduler_address, progress=lose_one)) == serial
        assert len(victims) == 1
        with pytest.raises(FaceCRError, match="lost its workers"):
            run(SPEC | {"repeats": 30}, small, scheduler=cluster.scheduler_address, progress=lose_one)


def test_a_run_lets_go_of_finished_splits_but_not_of_features(small, monkeypatch):
    monkeypatch.setattr(plan, "SPARE_BYTES", 0)
    experiment = prepare({"methods": [["hog", "eigenfaces", "nn"], "nn", ["hog", "crc"]], "repeats": 12}, small)
    run_job, sizes, described = plan.JobRunner(), [], []
    hog = plan.STEPS["hog"]
    transform = hog.transform
    monkeypatch.setattr(hog, "transform", lambda step, images: described.append(len(images)) or transform(step, images))
    for job in plan.planned([experiment], [experiment.tasks()]):
        run_job(experiment, job)
        sizes.append(len(run_job._store))
    assert described == [80] and max(sizes) < 12


def test_an_interrupted_run_resumes(small, serial, tmp_path, monkeypatch):
    experiment = prepare(SPEC, small)
    journal = Journal(experiment, tmp_path / "r.json")

    def interrupt(done, total):
        if done == 20:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        execute_all([experiment], progress=interrupt, journals=[journal])
    journal.path.write_bytes(journal.path.read_bytes()[:-9])  # the last line was cut off
    ran, run_cell = [], plan.run_cell
    monkeypatch.setattr(plan, "run_cell", lambda *given: ran.append(given) or run_cell(*given))
    assert figures(execute_all([experiment], journals=[journal])[0]) == serial
    assert len(ran) == 27 - 19
    assert Journal(prepare({**SPEC, "seed": 1}, small), tmp_path / "r.json").read() == []
