"""What one server holds for everybody: its account of memory, its threads, and its visitors."""

import gc
import logging
import weakref
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event, Thread
from time import monotonic, sleep
from typing import IO, TypeVar

from facecr_app.account import KEPT, LEAST_STORE, Account
from facecr_app.settings import Settings
from facecr_app.ui import internals
from facecr_app.ui.visitors import Visitor
from facecr_core.data import LIMITS, Dataset, Source
from facecr_core.data.limits import LOCAL_LIMITS, Limits
from facecr_core.evaluation.cost import MB
from facecr_core.fitting.store import memory_of
from facecr_core.stopping import Stopped, checkpoint, stopped_by

T = TypeVar("T")
HELD_SHARE = 0.45  # of the account, the most that face sets may fill; runs need the remainder
READING = 40 * MB  # to decode and examine a set, beside its file and its pixels
ROOMY = 4000 * MB  # from which an upload may be as large as a local set
THREADS = 128
ROUND_SECONDS = 3
AWAY_SECONDS = 120  # after which a visitor's data gives way to another's
MOST_AWAY = 200
RETRY_SECONDS = 3  # for work that gave way


class Either(Event):
    """Set when either of two events is."""

    def __init__(self, *events: Event) -> None:
        self._events = events

    def is_set(self) -> bool:
        return any(event.is_set() for event in self._events)


class Server:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.account = Account(settings.memory_mb * MB)
        self.store = self.account.store
        self.threads = ThreadPoolExecutor(THREADS + settings.cores, "facecr-worker")
        self.visitors: dict[str, Visitor] = {}  # by key
        self._gone: deque[str] = deque(maxlen=100)  # owners whose last cell may still be finishing
        Thread(target=_keep_house, args=(weakref.ref(self),), name="facecr-housekeeper", daemon=True).start()

    @property
    def limits(self) -> Limits:
        """What one upload may be. A set of grey pixels as large as its file fits an empty server."""
        room = self.account.total - LEAST_STORE - KEPT - READING
        base = LOCAL_LIMITS if room >= ROOMY else LIMITS
        most = int(min(room / 2, HELD_SHARE * self.account.total))
        return replace(
            base,
            upload_bytes=max(1, min(most, ROOMY // 2) // MB) * MB,
            kept_pixels=min(base.kept_pixels, int(HELD_SHARE * self.account.total)),
            array_bytes=min(base.array_bytes, most),
        )

    def reading_bytes(self, file_bytes: int) -> float:
        """To read a set, whose size is not known until it has been read."""
        return file_bytes + min(self.limits.kept_pixels, self.room_for_faces()) + 2 * READING

    def room_for_faces(self) -> float:
        return HELD_SHARE * self.account.total - self.account.held

    def work(self, job: Callable[[], T], needs: float, stop: Event, granted: Callable[[bool], object] = bool) -> T:
        """Do `job` on this thread once it has its memory. If it has to give way to small work, it starts again."""
        while True:
            with stopped_by(stop), self.account.reserve(needs, checkpoint) as reservation:
                granted(True)
                try:
                    return self.covered(job, Either(stop, reservation.wanted_back))
                except Stopped:
                    checkpoint()
                finally:
                    granted(False)
            stop.wait(RETRY_SECONDS)

    def covered(self, job: Callable[[], T], stop: Event) -> T:
        """Do `job`, whose memory is reserved. Faces that it returns are counted from then on."""
        try:
            with stopped_by(stop):
                checkpoint()
                answer = job()
        finally:
            if self._gone:
                self.store.release(*list(self._gone))
        if isinstance(answer, Dataset | Source):
            self.account.hold(answer, memory_of(answer))
        return answer

    def download(self, write: Callable[[IO[bytes]], object], needs: float) -> bytes:
        return self.threads.submit(self.work, lambda: internals.to_send(write), needs, Event()).result()

    def remove(self, visitor: Visitor, upload: str) -> None:
        if not (visitor.draft and visitor.draft.id == upload):  # which goes on, under the same id
            self._gone.append(upload)
        visitor.uploads.pop(upload, None)
        visitor.shown.clear()
        for run in list(visitor.runs.values()):
            run.halt()
        self.store.release(upload)
        self.threads.submit(gc.collect)  # an interrupted script leaves its variables in a cycle with its traceback

    def discard_draft(self, visitor: Visitor) -> None:
        if draft := visitor.draft:
            visitor.draft = None
            self.remove(visitor, draft.id)

    def farewell(self, visitor: Visitor) -> None:
        self.visitors.pop(visitor.key, None)
        self.discard_draft(visitor)
        self.store.release(visitor.id)
        if visitor.pictures:
            self.remove(visitor, visitor.id)
        for upload in list(visitor.uploads):
            self.remove(visitor, upload)
        for belongings in (visitor.pictures, visitor.splits, visitor.predictions, visitor.state):
            belongings.clear()
        self.account.hold(visitor, {})

    def make_room(self, enough: Callable[[], bool]) -> None:
        """Release what visitors who are away have brought, until there is `enough`."""
        while not enough() and self.release_longest_away():
            pass

    def release_longest_away(self) -> bool:
        """Whether there was anyone whose belongings are worth releasing."""
        away = [each for each in self._away(AWAY_SECONDS) if each.uploads or each.draft or each.other_bytes > MB]
        if away:
            self.farewell(away[0])
            gc.collect()
        return bool(away)

    def _away(self, seconds: float) -> list[Visitor]:
        away = (each for each in list(self.visitors.values()) if monotonic() - each.seen > seconds + ROUND_SECONDS)
        return sorted(away, key=lambda each: each.seen)

    def tidy(self) -> None:
        for visitor in list(self.visitors.values()):
            if visitor.changed:
                visitor.changed = False
                belongings = visitor.pictures, visitor.splits, visitor.predictions, visitor.state
                visitor.other_bytes = sum(memory_of(belongings).values())
                self.account.hold(visitor, {id(visitor): visitor.other_bytes})
            if any(map(internals.is_connected, list(visitor.sessions))):
                visitor.seen = monotonic()
        bare = [each for each in self._away(ROUND_SECONDS) if not each.uploads]
        for visitor in {*self._away(60 * self.settings.idle_minutes), *bare[:-MOST_AWAY]}:
            self.farewell(visitor)
        self.make_room(lambda: self.room_for_faces() >= 0)


def _keep_house(server: "weakref.ref[Server]") -> None:
    while host := server():
        try:
            host.tidy()
        except Exception:
            logging.getLogger(__name__).exception("Housekeeping failed")
        del host
        sleep(ROUND_SECONDS)
