from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from facecr_core.fitting.store import ENTRY_BYTES, Store
from facecr_core.stopping import stopped_by
from facecr_core.threads import blas_for


@given(st.lists(st.tuples(st.integers(0, 15), st.integers(0, 700_000))))
def test_it_keeps_to_its_budget_and_its_books(requests):
    store = Store(1_000_000)
    for key, size in requests:
        store.get(("a", key), lambda size=size: np.empty(size, np.uint8))
        kept = [value for key in range(16) if (value := store.peek(("a", key))) is not None]
        assert store.used == sum(value.nbytes + ENTRY_BYTES for value in kept) <= store.budget
    store.release("a")
    assert store.used == len(store) == 0


def test_a_shared_array_counts_once_and_a_view_counts_as_its_base():
    store, array = Store(10**6), np.empty(200_000, np.uint8)
    store.get(("a",), lambda: {"x": array[:10]})
    store.get(("b",), lambda: [array])
    assert store.used == array.nbytes + 2 * ENTRY_BYTES
    store.release("a")
    assert (store.used, store.peek(("a",))) == (array.nbytes + ENTRY_BYTES, None)


def test_large_models_do_not_push_out_small_cells():
    store = Store(10**6)
    store.get("cell", lambda: "done")
    for key in range(9):
        store.get(key, lambda: np.empty(400_000, np.uint8))
    assert (store.peek("cell"), store.peek(0)) == ("done", None)


@pytest.mark.parametrize("fails", [False, True])
def test_a_second_thread_waits_for_a_value_and_computes_it_only_if_the_first_fails(fails):
    store, started, calls = Store(10), Event(), []  # too small to keep it

    def first():
        started.set()
        assert second_waits.wait(30)
        return 1 / (not fails)

    class Watching(Event):
        def is_set(self):
            second_waits.set()

    second_waits = Event()
    with ThreadPoolExecutor() as threads:
        threads.submit(store.get, "key", first)
        assert started.wait(30)
        with stopped_by(Watching()):
            assert store.get("key", lambda: calls.append(True) or 2) == (2 if fails else 1)
    assert len(calls) == fails


def test_the_limit_on_blas_threads_is_lifted_by_the_last_to_leave():
    def counts():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with blas_for():
        pass
    before, first, second = counts(), blas_for(), blas_for()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert set(counts()) == {1}
    second.__exit__(None, None, None)
    assert counts() == before
