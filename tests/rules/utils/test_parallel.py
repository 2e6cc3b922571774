"""Chunked thread parallelism and prefetching."""

import itertools
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rules import FunctionClassifier, compare
from rules.utils.parallel import map_chunks, map_items, prefetch_items


@pytest.fixture
def two_thread_barrier():
    """A barrier for two threads, which guarantees that a worker processes a chunk."""
    original_count = pa.cpu_count()
    pa.set_cpu_count(2)
    yield threading.Barrier(2, timeout=30)
    pa.set_cpu_count(original_count)


def run_script(code, **environment):
    imports = (
        "import os, threading, time\nfrom rules.utils.parallel import map_chunks, prefetch_items\n"
    )
    process = subprocess.run(
        [sys.executable, "-c", imports + code],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=60,
        check=True,
    )
    return process.stdout.strip()


@pytest.mark.parametrize("row_count", [0, 1, 7, 700])
def test_map_chunks_preserves_order(row_count):
    chunks = map_chunks(lambda chunk: np.arange(row_count)[chunk], row_count, 7)
    assert np.concatenate(chunks).tolist() == list(range(row_count))


def test_worker_inherits_numpy_error_state(two_thread_barrier):
    def process_chunk(_):
        two_thread_barrier.wait()
        return np.geterr()["over"]

    with np.errstate(over="ignore"):
        assert map_chunks(process_chunk, 2, 1) == ["ignore", "ignore"]


def test_worker_exception_propagates_to_caller(two_thread_barrier):
    caller = threading.current_thread()

    def process_chunk(_):
        two_thread_barrier.wait()
        if threading.current_thread() is not caller:
            raise MemoryError

    with pytest.raises(MemoryError):
        map_chunks(process_chunk, 2, 1)


def test_caller_exception_stops_workers(two_thread_barrier):
    caller, started = threading.current_thread(), []

    def process_chunk(chunk):
        started.append(chunk)
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        time.sleep(0.01)

    with pytest.raises(KeyboardInterrupt):
        map_chunks(process_chunk, 1_000, 1)
    time.sleep(0.05)
    started_count = len(started)
    time.sleep(0.1)
    assert len(started) == started_count < 1_000


def test_compare_limits_rules_to_one_thread(two_thread_barrier):
    def count_threads():
        return len(set(map_chunks(lambda _: time.sleep(0.005) or threading.get_ident(), 20, 1)))

    def predict_rule(X):
        thread_counts.append(count_threads())
        return X["x"] > 50

    thread_counts, X = [], pd.DataFrame({"x": np.arange(100) + 0.5})
    compare(FunctionClassifier(predict_rule), X, np.arange(100) > 40, opponents=["dummy"])
    assert set(thread_counts) == {1}
    assert count_threads() == 2


def test_prefetch_yields_all_items_before_exception():
    items = prefetch_items(1 // number for number in (2, 1, 0))
    assert [next(items), next(items)] == [0, 1]
    with pytest.raises(ZeroDivisionError):
        next(items)


COUNT_THREADS = "len(set(map_chunks(lambda _: time.sleep(0.02) or threading.get_ident(), 40, 1)))"


@pytest.mark.parametrize(("thread_limit", "expected"), [("1", "1"), ("2", "2"), ("64", "4")])
def test_omp_num_threads_limits_thread_count(thread_limit, expected):
    assert run_script(f"print({COUNT_THREADS})", OMP_NUM_THREADS=thread_limit) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_forked_process_creates_new_pool():
    code = f"{COUNT_THREADS}\nif os.fork(): os.wait()\nelse: print({COUNT_THREADS})"
    assert run_script(code, OMP_NUM_THREADS="2") == "2"


def test_map_chunks_runs_serially_after_main_thread_exits():
    target = f"lambda: threading.main_thread().join() or print({COUNT_THREADS})"
    assert run_script(f"threading.Thread(target={target}).start()", OMP_NUM_THREADS="2") == "1"


@pytest.mark.parametrize("consumed_count", [0, 2])
def test_prefetch_yields_all_items_after_main_thread_exits(consumed_count):
    code = f"""
items = prefetch_items(iter(range(6)))
first = [next(items) for _ in range({consumed_count})]
threading.Thread(target=lambda: threading.main_thread().join() or print(*first, *items)).start()
"""
    assert run_script(code) == "0 1 2 3 4 5"


def test_map_items_keeps_the_order_and_stops_after_an_exception():
    assert list(map_items(lambda number: -number, range(100))) == [*range(0, -100, -1)]
    with pytest.raises(ZeroDivisionError):
        list(map_items(lambda number: 1 // (number - 3), itertools.count()))
