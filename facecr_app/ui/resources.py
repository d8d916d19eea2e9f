"""How a screen reaches the server: its visitor, and heavy work under a reservation of memory."""

from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Event
from time import monotonic
from typing import IO, TypeVar

import streamlit as st

from facecr_app.account import Reservation
from facecr_app.settings import Settings, read_settings
from facecr_app.ui import internals, show
from facecr_app.ui.server import Server
from facecr_app.ui.visitors import Visitor
from facecr_core.evaluation.cost import MB, estimate, require_within
from facecr_core.evaluation.experiment import Experiment
from facecr_core.steps.base import Cost

T = TypeVar("T")
LIGHT = 30 * MB  # for work that names no figure
VISITOR = "visitor"
BUSY = "The server is busy with other visitors' work. Yours is in the queue, and starts by itself."
PATIENCE = 0.5  # seconds before waiting is worth a word

_script: ContextVar[ExitStack] = ContextVar("script")
_reserved: ContextVar[Reservation | None] = ContextVar("reserved", default=None)


def settings() -> Settings:
    secrets = st.secrets.to_dict() if st.secrets.load_if_toml_exists() else None
    return read_settings(secrets, st.get_option("server.address"))


@st.cache_resource(show_spinner=False)
def server() -> Server:
    host = Server(settings())
    internals.limit_uploads(host.limits.upload_bytes // MB)
    internals.spare_memory_in_transit()
    return host


def visitor() -> Visitor:
    visitors = server().visitors
    if not (guest := visitors.get(st.session_state.get(VISITOR, ""))):
        guest = Visitor()
        visitors[guest.key], st.session_state[VISITOR] = guest, guest.key
    guest.seen = monotonic()
    guest.sessions.add(internals.session_id())
    return guest


@contextmanager
def script() -> Iterator[None]:
    """One run of a screen. However it ends, its reservations end, and its settings are kept for a reload."""
    guest = visitor()
    with ExitStack() as stack:
        _script.set(stack)
        try:
            yield
        finally:
            guest.state, guest.changed = internals.lasting_state(), True


def run_limit() -> Cost:
    return Cost(server().account.limit(), 60 * settings().run_minutes)


def needs_of(experiment: Experiment) -> float:
    """The memory for any one of its cells. Raises SpecError if the server cannot run it."""
    return room_for(estimate(experiment))


def room_for(cost: Cost) -> float:
    if cost.bytes <= server().account.total:
        server().make_room(lambda: cost.bytes <= run_limit().bytes)
    require_within(cost, run_limit())
    return cost.bytes


@contextmanager
def reserved(needs: float, or_less: bool = False) -> Iterator[float]:
    """Hold memory for a block of the script, queueing for it if need be. Work on the worker inside it needs no more.

    This never gives way, so it gets only what leaves room for small work. Yields the bytes that it got.
    """
    if outer := _reserved.get():
        yield outer.bytes
        return
    place, start = st.empty(), monotonic()
    with server().account.reserve(needs, lambda: _say_busy(place, start), True, or_less) as reservation:
        token = _reserved.set(reservation)
        try:
            place.empty()
            yield reservation.bytes
        finally:
            _reserved.reset(token)


def reserve_for_script(needs: float) -> float:
    """`reserved`, for as much of `needs` as there is, until the script ends."""
    return _script.get().enter_context(reserved(needs, or_less=True))


def on_worker(job: Callable[[], T], waiting: Callable[[], object] | None = None, needs: float = LIGHT) -> T:
    """Run `job` with `needs` bytes reserved for it, calling `waiting` now and then while it runs.

    When its visitor changes a control or leaves, it stops at its next checkpoint, which is why dragging a slider
    piles nothing up. Outside a `reserved` block it may also be stopped and started again to let small work through.
    """
    host, guest, stop, working = server(), visitor(), Event(), Event()
    is_covered = bool(_reserved.get())

    def in_turn() -> T:
        with guest.turn:  # a stopped script's job may still be using the same upload
            return job()

    def work() -> T:
        if is_covered:
            working.set()
            return host.covered(in_turn, stop)
        return host.work(in_turn, needs, stop, lambda granted: working.set() if granted else working.clear())

    place, start, future = st.empty(), monotonic(), host.threads.submit(work)
    try:
        while not wait([future], timeout=0.15).done:
            # Streamlit can only interrupt a script where it draws.
            if not working.is_set():
                _say_busy(place, start)
                continue
            place.empty()
            start = monotonic()
            if waiting:
                waiting()
    finally:
        stop.set()
        if is_covered:
            wait([future])
    place.empty()
    return future.result()


def _say_busy(place: st.delta_generator.DeltaGenerator, since: float) -> None:
    if monotonic() - since < PATIENCE:
        place.empty()
        return
    with place:
        show.notice(BUSY)


def download_job(
    write: Callable[[Experiment, IO[bytes]], object], experiment: Experiment, needs: float = LIGHT
) -> Callable[[], bytes]:
    """A download button's callback, which runs `write` under a reservation and keeps no faces alive."""
    host, guest = server(), visitor()
    guest.shown[:] = [experiment]
    return lambda: host.download(partial(write, guest.shown[0]), needs)
