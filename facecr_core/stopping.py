"""Let long work be stopped. Every loop that can last a second calls `checkpoint` as it goes round."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


class Stopped(BaseException):
    """Nobody wants this work any more. Like an interrupt, it is no fault, and passes every handler of errors."""


def checkpoint() -> None:
    if (stop := _stop.get()) and stop.is_set():
        raise Stopped


@contextmanager
def stopped_by(stop: Event) -> Iterator[None]:
    """Work in this context, on this thread, raises `Stopped` at its next checkpoint once `stop` is set."""
    token = _stop.set(stop)
    try:
        yield
    finally:
        _stop.reset(token)


def batches(total: int, size: int) -> Iterator[slice]:
    """Slices of `size` items, or of one at least, with a checkpoint before each."""
    size = max(1, size)
    for start in range(0, total, size):
        checkpoint()
        yield slice(start, min(start + size, total))
