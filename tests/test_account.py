"""The server's account of memory, its settings, and its visitors' belongings."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event, current_thread
from time import sleep

import numpy as np
import psutil
import pytest

from facecr_app import account as books
from facecr_app.account import IDLE, KEPT, LEAST_STORE, Account, NoRoomError
from facecr_app.settings import Settings, read_settings
from facecr_app.ui import runs, server
from facecr_app.ui.runs import Run
from facecr_app.ui.server import AWAY_SECONDS, Server
from facecr_app.ui.visitors import Upload, Visitor
from facecr_core import run
from facecr_core.data import read_files
from facecr_core.evaluation.cost import MB
from facecr_core.evaluation.experiment import Experiment
from facecr_core.evaluation.spec import Spec
from facecr_core.evaluation.summary import summarise
from facecr_core.stopping import Stopped, checkpoint


class WouldWaitError(Exception):
    pass


def never():
    raise WouldWaitError


def until(condition):
    for _ in range(3000):
        if condition():
            return
        sleep(0.01)
    raise AssertionError("it never came about")


@pytest.fixture
def account():
    return Account(IDLE + LEAST_STORE + 300 * MB)


def test_what_is_held_counts_once_and_only_while_it_lives(account):
    first, second = Visitor(), Visitor()
    account.hold(first, {1: 50 * MB, 2: 10 * MB})
    account.hold(second, {1: 50 * MB})
    assert (account.limit(), account.limit(firm=True)) == (240 * MB, 240 * MB - KEPT)
    with pytest.raises(NoRoomError, match=r"241 MB.*240 MB"):
        account.take(241 * MB, never)
    del first
    assert account.take(999 * MB, never, or_less=True).bytes == 250 * MB


def test_the_store_gives_up_what_work_reserves(account):
    for key in range(4):
        account.store.get(key, lambda: np.empty(25 * MB, np.uint8))
    with account.reserve(250 * MB, never):
        assert [account.store.peek(key) is not None for key in range(4)] == [False, False, True, True]
    assert account.store.can_keep(100 * MB)


def test_the_store_makes_up_for_a_program_that_has_grown(account, monkeypatch):
    for key in range(4):
        account.store.get(key, lambda: np.empty(25 * MB, np.uint8))
    for growth, kept in [(0, 4), (100 * MB, 2)]:
        monkeypatch.setattr(books, "resident", lambda growth=growth: IDLE - books.SLACK + growth + account.store.used)
        with account.reserve(150 * MB, never):
            assert len(account.store) == kept
    monkeypatch.setattr(books, "resident", lambda: IDLE - books.SLACK)
    account.give_back(account.take(MB, never))
    with account.reserve(150 * MB, never):
        assert account.store.can_keep(100 * MB)


def test_work_that_cannot_give_way_leaves_room_for_small_work(account):
    account.take(150 * MB, never, firm=True)
    with pytest.raises(WouldWaitError):
        account.take(60 * MB, never, firm=True)
    account.take(KEPT, never)


def test_large_work_queues_in_order_and_small_work_goes_ahead(account):
    running, order, waiting = account.take(200 * MB, never), [], {"first": Event(), "second": Event()}

    def ask(name, size):
        with account.reserve(size, waiting[name].set):
            order.append(name)

    with ThreadPoolExecutor() as threads:
        for name, size in [("first", 290 * MB), ("second", 150 * MB)]:
            threads.submit(ask, name, size)
            assert waiting[name].wait(30)
        account.give_back(account.take(KEPT, never))
        account.give_back(running)
    assert order == ["first", "second"] and not running.wanted_back.is_set()


def test_reservations_never_add_up_to_more_than_there_is(account):
    def visit(seed):
        random, most = np.random.default_rng(seed), 0
        for _ in range(30):
            firm = random.random() < 0.3
            with account.reserve(random.uniform(1, 200 if firm else 300) * MB, int, firm):
                most = max(most, account.reserved)
                sleep(0.001)
        return most

    with ThreadPoolExecutor(6) as threads:
        assert 200 * MB < max(threads.map(visit, range(6))) <= 300 * MB
    assert account.reserved == 0


def test_large_work_gives_way_to_small_and_then_starts_again(monkeypatch):
    monkeypatch.setattr(books, "PATIENCE", 0)
    monkeypatch.setattr(server, "RETRY_SECONDS", 0)
    host, starts = Server(Settings()), []

    def large():
        starts.append(True)
        while len(starts) == 1:
            checkpoint()
            sleep(0.001)
        return "large"

    going = host.threads.submit(host.work, large, host.account.limit(), Event())
    until(lambda: starts)
    assert (host.work(lambda: "small", KEPT, Event()), going.result(30), len(starts)) == ("small", "large", 2)


@pytest.mark.parametrize("memory", [450, 650, 2700, 16_000])
def test_the_largest_upload_allowed_fits_an_empty_server(memory):
    host = Server(Settings(memory_mb=memory))
    size = host.limits.upload_bytes
    assert 2 * size + server.READING <= host.account.limit(firm=True) and size <= host.room_for_faces()
    assert memory < 650 or size > 60 * MB  # Yale B, zipped


def test_only_an_app_on_loopback_takes_the_computer(monkeypatch):
    assert read_settings(address=None) == read_settings(address="0.0.0.0") == Settings(memory_mb=650, cores=1)
    own = read_settings(address="127.0.0.1")
    assert own.memory_mb >= 650 and (own.memory_mb == 650 or own.memory_mb * MB < psutil.virtual_memory().total)
    assert own.run_minutes > 60
    monkeypatch.setenv("FACECR_MEMORY_MB", "700")
    assert read_settings(address="localhost").memory_mb == 700


@pytest.fixture
def owner(small, zipped):
    """A server, and a visitor with an upload."""
    host, guest = Server(Settings()), Visitor()
    source = host.covered(lambda: read_files([("a.zip", zipped(small.images, small.labels))]), Event())
    upload = Upload("a", source, source.dataset(), {})
    host.visitors[guest.key], guest.uploads[upload.id] = guest, upload
    host.store.get((upload.id, "model"), lambda: upload.dataset.images)
    return host, guest, weakref.ref(upload.dataset)


def test_an_absent_visitors_faces_go_after_the_idle_time(owner):
    host, guest, faces = owner
    guest.seen -= 29 * 60
    host.tidy()
    assert faces() and host.account.held > 80 * 28 * 23
    guest.seen -= 2 * 60
    host.tidy()
    gc.collect()
    assert (faces(), host.visitors, len(host.store), host.account.held) == (None, {}, 0, 0)


def test_they_go_sooner_only_if_the_memory_is_needed(owner):
    host, guest, faces = owner
    host.make_room(lambda: False)
    guest.seen -= 2 * AWAY_SECONDS
    host.make_room(lambda: True)
    assert faces()
    host.make_room(lambda: False)
    assert faces() is None


@pytest.fixture
def experiment(small):
    return Experiment(Spec(methods=["regional_crc", "nn", "src"], repeats=4), small)


@pytest.mark.parametrize("cores", [1, 3])
def test_a_run_gives_the_figures_of_the_api_on_any_cores_and_never_on_the_callers(experiment, cores, monkeypatch):
    threads, run_cell = set(), runs.run_cell
    monkeypatch.setattr(runs, "run_cell", lambda *given: threads.add(current_thread()) or run_cell(*given))
    monkeypatch.setattr(runs, "WORTH_SHARING", 0)
    going = Run(Server(Settings(cores=cores)), experiment, {}, KEPT)
    with going.watched():
        until(going.is_over)
    result, fresh = (
        summarise(experiment, going.cells.values(), going.background),
        run(experiment.spec, experiment.dataset),
    )
    assert [row.by_repeat for row in result.rows] == [row.by_repeat for row in fresh.rows]
    assert result.background == fresh.background
    assert len(threads) == cores and current_thread() not in threads
    assert cores > 1 or [task.repeat for task in going.cells] == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_a_run_that_nobody_watches_stops_inside_its_cell(experiment, monkeypatch):
    def endless(*_):
        while True:
            checkpoint()
            sleep(0.001)

    monkeypatch.setattr(runs, "run_cell", endless)
    host = Server(Settings())
    going = Run(host, experiment, {}, KEPT)
    with going.watched():
        monkeypatch.setattr(runs, "GRACE", 0)
        until(lambda: going.current)
        assert not going.halted
    until(going.is_over)
    assert (going.cells, host.account.reserved) == ({}, 0)


def test_queued_work_can_be_stopped():
    host, stop = Server(Settings()), Event()
    host.account.take(host.account.limit(), never)
    stop.set()
    with pytest.raises(Stopped):
        host.work(never, 2 * KEPT, stop)
