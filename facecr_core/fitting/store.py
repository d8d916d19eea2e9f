"""A byte-bounded store of finished work."""

import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, wait
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from facecr_core.stopping import checkpoint

T = TypeVar("T")
ENTRY_BYTES = 4096  # charged for the Python objects of any entry, so that many small ones are bounded too
SMALL_BYTES = 100_000
SMALL_SHARE = 0.15


def _reachable(value: object) -> Iterator[object]:
    """All that `value` keeps alive, each once. A view stands for its base."""
    seen, waiting = set(), [value]
    while waiting:
        item = waiting.pop()
        while isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            item = item.base
        if id(item) in seen:
            continue
        seen.add(id(item))
        yield item
        if isinstance(item, dict):
            waiting += item.values()
            waiting += item.keys()
        elif isinstance(item, list | tuple):
            waiting += item
        elif hasattr(item, "__dict__") and not callable(item):
            waiting.append(vars(item))


def arrays_in(value: object) -> dict[int, int]:
    """The size of each block of array memory that `value` keeps alive, by identity."""
    return {id(item): item.nbytes for item in _reachable(value) if isinstance(item, np.ndarray)}


def memory_of(value: object) -> dict[int, int]:
    """`arrays_in`, and all its other objects as one more block."""
    others = sum(sys.getsizeof(item) for item in _reachable(value) if not isinstance(item, np.ndarray))
    return arrays_in(value) | {id(value): others}


class Store:
    """Keeps the most recently used values within `budget` bytes. An array that entries share counts once.

    Small entries, such as finished cells, outlive large ones while they fill no more than a small share of the
    budget: a single large model would otherwise push out thousands of them.

    Safe to share between threads, which wait for a value that another is computing. Values are shared too, so nobody
    may change them.
    """

    def __init__(self, budget: int) -> None:
        self.budget = self._room = budget
        self.used = 0
        self._entries: dict[Hashable, tuple[Any, dict[int, int]]] = {}
        self._small: OrderedDict[Hashable, int] = OrderedDict()  # key → bytes, least recently used first
        self._large: OrderedDict[Hashable, int] = OrderedDict()
        self._small_bytes = 0
        self._holders: Counter[int] = Counter()
        self._wanted: set[Hashable] = set()  # since the last `drop_unused`
        self._computing: dict[Hashable, Future] = {}
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def can_keep(self, size: float) -> bool:
        return size <= self._room * (1 - SMALL_SHARE)

    def peek(self, key: Hashable) -> Any:
        """The value under `key`, or None."""
        with self._lock:
            if key not in self._entries:
                return None
            (self._small if key in self._small else self._large).move_to_end(key)
            self._wanted.add(key)
            return self._entries[key][0]

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value under `key`, computed and kept if it is not there."""
        while (value := self.peek(key)) is None:
            with self._lock:
                if key in self._entries:
                    return self._entries[key][0]
                own: Future = Future()
                coming = self._computing.setdefault(key, own)
            if coming is own:
                return self._compute(key, compute, own)
            while not wait([coming], 0.1).done:
                checkpoint()
            if (value := coming.result()) is not None:
                break
        return value

    def _compute(self, key: Hashable, compute: Callable[[], T], promised: Future) -> T:
        """Those who wait get None if this fails or is stopped, and then try for themselves."""
        value = None
        try:
            value = compute()
            arrays = arrays_in(value)
            size = sum(arrays.values()) + ENTRY_BYTES
            with self._lock:
                if self.can_keep(size):
                    self._add(key, value, arrays, size)
            return value
        finally:
            with self._lock:
                del self._computing[key]
            promised.set_result(value)

    def keep_within(self, room: int) -> None:
        """Use no more than `room` of the budget until told otherwise."""
        with self._lock:
            self._room = min(room, self.budget)
            self._evict()

    def release(self, *owners: Hashable) -> None:
        """Drop every entry whose key is a tuple that starts with one of `owners`."""
        gone = set(owners)
        with self._lock:
            for key in [key for key in self._entries if isinstance(key, tuple) and key and key[0] in gone]:
                self._drop(key)

    def drop_unused(self, spare: int) -> None:
        """Drop what has not been asked for since the last call, oldest first, until `spare` bytes are left."""
        with self._lock:
            for key in [key for key in (*self._large, *self._small) if key not in self._wanted]:
                if self.used > spare:
                    self._drop(key)
            self._wanted.clear()

    def _add(self, key: Hashable, value: object, arrays: dict[int, int], size: int) -> None:
        self._wanted.add(key)
        self._entries[key] = value, arrays
        if size <= SMALL_BYTES:
            self._small[key] = size
            self._small_bytes += size
        else:
            self._large[key] = size
        self.used += ENTRY_BYTES + sum(size for block, size in arrays.items() if not self._holders[block])
        self._holders.update(arrays.keys())
        self._evict()

    def _evict(self) -> None:
        while self.used > self._room:
            crowded = self._small_bytes > SMALL_SHARE * self.budget or not self._large
            self._drop(next(iter(self._small if crowded else self._large)))

    def _drop(self, key: Hashable) -> None:
        self._small_bytes -= self._small.pop(key, 0)
        self._large.pop(key, None)
        self._wanted.discard(key)
        self.used -= ENTRY_BYTES
        for block, size in self._entries.pop(key)[1].items():
            self._holders[block] -= 1
            if not self._holders[block]:
                del self._holders[block]
                self.used -= size
