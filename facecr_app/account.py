"""The one account of a server's memory. Datasets are held in it, work reserves from it, and the store gets the rest."""

import ctypes
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Condition, Event
from time import monotonic

import psutil

from facecr_core.errors import FaceCRError
from facecr_core.evaluation.cost import MB
from facecr_core.fitting.store import Store

KEPT = 100 * MB  # for small work, such as any screen's default on ORL, whatever else is held or running
STORE_SHARE, MOST_STORE, LEAST_STORE = 0.4, 2000 * MB, 10 * MB
SLACK = 25 * MB  # for the pages that are drawn while work goes on
PATIENCE = 0.5  # seconds that small work waits before large work is asked to give way
IDLE = 290 * MB  # the interpreter and its usual libraries


def resident() -> int:
    return psutil.Process().memory_info().rss


def close_holes() -> None:
    """glibc keeps freed arrays in its heap."""
    if sys.platform == "linux":
        getattr(ctypes.CDLL(None), "malloc_trim", int)(0)


class NoRoomError(FaceCRError):
    """The work would not fit even if nothing else ran."""


@dataclass(eq=False)
class Reservation:
    """Work that is not `firm` gives way to small work: it stops when `wanted_back` is set, and starts again later."""

    bytes: float
    firm: bool = False
    wanted_back: Event = field(default_factory=Event)
    since: float = field(default_factory=monotonic)

    @property
    def small(self) -> bool:
        return self.bytes <= KEPT


class Account:
    """Reservations are granted in the order of asking, except that one piece of small work can always run."""

    def __init__(self, memory: float) -> None:
        """`memory` is for the whole process."""
        self.total = total = memory - IDLE
        self.store = Store(int(min(STORE_SHARE * total, MOST_STORE)))
        self._growth = 0.0  # of the program beyond `IDLE`, as by libraries that it has loaded since
        self._held: dict[int, dict[int, int]] = {}
        self._granted: list[Reservation] = []
        self._queue: list[Reservation] = []
        self._changed = Condition()

    def hold(self, holder: object, blocks: dict[int, int]) -> None:
        """Count these blocks of memory, sizes by identity, while `holder` lives. One that is shared counts once."""
        if id(holder) not in self._held:
            weakref.finalize(holder, self._held.pop, id(holder), None)
        self._held[id(holder)] = blocks

    @property
    def held(self) -> int:
        return sum({block: size for each in list(self._held.values()) for block, size in each.items()}.values())

    @property
    def reserved(self) -> float:
        return sum(each.bytes for each in list(self._granted))

    def limit(self, firm: bool = False) -> float:
        """The most that one piece of work can get."""
        return self.total - LEAST_STORE - self.held - (KEPT if firm else 0)

    def take(
        self, size: float, waiting: Callable[[], object], firm: bool = False, or_less: bool = False
    ) -> Reservation:
        """Wait for `size` bytes, calling `waiting` now and then; it may raise. `or_less` settles for the limit."""
        asked = Reservation(size, firm)
        with self._changed:
            self._queue.append(asked)
        try:
            while not self._grant(asked, size, or_less):
                waiting()
        finally:
            with self._changed:
                if asked in self._queue:
                    self._queue.remove(asked)
                self._changed.notify_all()
        self._size_store()
        self.settle()
        return asked

    def give_back(self, reservation: Reservation) -> None:
        with self._changed:
            if reservation in self._granted:
                self._granted.remove(reservation)
            self._changed.notify_all()
        self._size_store()

    @contextmanager
    def reserve(
        self, size: float, waiting: Callable[[], object], firm: bool = False, or_less: bool = False
    ) -> Iterator[Reservation]:
        reservation = self.take(size, waiting, firm, or_less)
        try:
            yield reservation
        finally:
            self.give_back(reservation)

    def settle(self) -> None:
        """Before a piece of work starts: if the process as it really is leaves too little room, the store gives way."""
        if resident() + self.reserved + SLACK <= IDLE + self.total:
            self._growth = min(self._growth, self._unexplained())
            return
        close_holes()
        growth = self._unexplained()  # beside other work, part of it is what that has reserved
        self._growth = growth if len(self._granted) <= 1 else max(growth - self.reserved, self._growth)
        self._size_store()
        close_holes()

    def _unexplained(self) -> int:
        return max(resident() + SLACK - IDLE - self.held - self.store.used, 0)

    def _grant(self, asked: Reservation, size: float, or_less: bool) -> bool:
        with self._changed:
            limit = max(self.limit(asked.firm), 0)
            asked.bytes = min(size, limit) if or_less else size
            if asked.bytes > limit:
                raise NoRoomError(
                    f"This needs about {size / MB:,.0f} MB, and the server has {limit / MB:,.0f} MB beside the face "
                    "sets that it holds. Remove one of yours, try later, or run FaceCR on your own computer."
                )
            first_small = asked is next((each for each in self._queue if each.small), None)
            goes_ahead = first_small and not any(each.small and not each.firm for each in self._granted)
            if (goes_ahead or asked is self._queue[0]) and self._fits(asked):
                self._queue.remove(asked)
                self._granted.append(asked)
                return True
            large = [each for each in self._granted if not each.small and not each.firm]
            if goes_ahead and large and monotonic() - asked.since > PATIENCE and self._fits(asked, without=large):
                large[-1].wanted_back.set()  # the latest has the least to lose
            self._changed.wait(0.1)
            return False

    def _fits(self, asked: Reservation, without: list[Reservation] | None = None) -> bool:
        others = [each for each in self._granted if each not in (without or ())]
        if asked.firm and asked.bytes + sum(each.bytes for each in others if each.firm) > max(self.limit(True), 0):
            return False
        return asked.bytes + sum(each.bytes for each in others) <= max(self.limit(), 0)

    def _size_store(self) -> None:
        with self._changed:
            self.store.keep_within(int(max(self.total - self._growth - self.held - self.reserved, LEAST_STORE)))
