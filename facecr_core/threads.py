"""Keep BLAS on one thread for small problems.

The usual experiment is thousands of small products. NumPy and SciPy each bring their own pool of BLAS threads,
which wait for work by spinning, so on a busy or shared machine those products run up to a hundred times slower
than on one thread. One thread also rounds alike in serial and parallel runs.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

LARGE = 3000  # training samples, from which products are long enough to gain from threads

_lock, _limits, _users = Lock(), ExitStack(), 0


@cache
def _pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (the controller knows only libraries that are loaded)

    return ThreadpoolController()


def at_most(threads: int) -> AbstractContextManager:
    """For large problems too, in a process that shares the cores with others."""
    blas = _pools().select(user_api="blas")
    return blas.limit(limits=min([threads, *(pool["num_threads"] for pool in blas.info())]))


@contextmanager
def blas_for(samples: int = 0) -> Iterator[None]:
    """The limit is one for the whole process, so the first thread to enter sets it and the last to leave lifts it."""
    global _users
    if samples >= LARGE:
        yield
        return
    with _lock:
        if not _users:
            _limits.enter_context(_pools().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
