"""A byte-bounded store of finished work."""

from collections import Counter, OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
ENTRY_BYTES = 4096  # charged for the Python objects of any entry, so that many small ones are bounded too
SMALL_BYTES = 100_000
SMALL_SHARE = 0.15


def arrays_in(value: object) -> dict[int, int]:
    """The size of each block of array memory that `value` keeps alive, by identity."""
    found, seen, waiting = {}, set(), [value]
    while waiting:
        item = waiting.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, np.ndarray):
            while isinstance(item.base, np.ndarray):
                item = item.base
            found[id(item)] = item.nbytes
        elif isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple):
            waiting += item
        elif hasattr(item, "__dict__") and not callable(item):
            waiting += vars(item).values()
    return found


class Store:
    """Keeps the most recently used values within `budget` bytes. An array that entries share counts once.

    Small entries, such as finished cells, outlive large ones while they fill no more than a small share of the
    budget: a single large model would otherwise push out thousands of them.

    Safe to share between threads. Values are shared too, so nobody may change them.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.used = 0
        self._entries: dict[Hashable, tuple[Any, dict[int, int]]] = {}
        self._small: OrderedDict[Hashable, int] = OrderedDict()  # key → bytes, least recently used first
        self._large: OrderedDict[Hashable, int] = OrderedDict()
        self._small_bytes = 0
        self._holders: Counter[int] = Counter()
        self._wanted: set[Hashable] = set()  # since the last `drop_unused`
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def can_keep(self, size: float) -> bool:
        return size <= self.budget * (1 - SMALL_SHARE)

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
        if (value := self.peek(key)) is None:
            value = compute()
            arrays = arrays_in(value)
            size = sum(arrays.values()) + ENTRY_BYTES
            with self._lock:
                if key not in self._entries and self.can_keep(size):
                    self._add(key, value, arrays, size)
        return value

    def release(self, owner: Hashable) -> None:
        """Drop every entry whose key is a tuple that starts with `owner`."""
        with self._lock:
            for key in [key for key in self._entries if isinstance(key, tuple) and key[0] == owner]:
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
        while self.used > self.budget:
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
