"""Thread parallelism for NumPy, Arrow and GEOS calls that release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial

import pyarrow as pa

CHUNK_SIZE = 131_072  # rows: large enough to limit GIL contention, small enough for the CPU cache
_MAX_THREADS = 4  # more threads are limited by the GIL or by memory bandwidth
_thread_limit = ContextVar("thread_limit", default=_MAX_THREADS)


def map_chunks[T](
    function: Callable[[slice], T], row_count: int, chunk_size: int = CHUNK_SIZE
) -> list[T]:
    """Call `function` on each slice of `chunk_size` rows, and return the results in order.

    The calling thread also processes chunks, and never waits for a worker that has not started.
    """
    if row_count <= chunk_size:
        return [function(slice(0, chunk_size))]
    starts = range(0, row_count, chunk_size)
    pending_starts, results = iter(starts), {}

    def process_chunks() -> None:
        for start in pending_starts:
            results[start] = function(slice(start, start + chunk_size))

    # `pa.cpu_count` respects OMP_NUM_THREADS, which joblib and Dask lower in worker processes.
    thread_count = min(pa.cpu_count(), _thread_limit.get(), row_count // chunk_size)
    futures = [_try_submit(_get_pool(os.getpid()), process_chunks) for _ in range(1, thread_count)]
    try:
        process_chunks()
    finally:
        # Exhaust the iterator, so that the workers stop after an exception or Ctrl-C.
        deque(pending_starts, maxlen=0)
    for future in futures:
        if future and not future.cancel():
            future.result()
    return [results[start] for start in starts]


def map_items[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield `function` of each of `items` in order, computing a few ahead on worker threads."""
    thread_count = min(pa.cpu_count(), _thread_limit.get())
    pending: deque[Callable[[], R]] = deque()
    with ThreadPoolExecutor(thread_count) as executor:
        for item in items:
            call = partial(function, item)
            pending.append(future.result if (future := _try_submit(executor, call)) else call)
            if len(pending) > thread_count:
                yield pending.popleft()()
        for get_result in pending:
            yield get_result()


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Make `map_chunks` run only on the calling thread within this context."""
    token = _thread_limit.set(1)
    try:
        yield
    finally:
        _thread_limit.reset(token)


def prefetch_items[T](items: Iterator[T]) -> Iterator[T]:
    """Yield `items`, computing the next one on a background thread. No item may be None."""
    buffer: list[T] = []
    with ThreadPoolExecutor(1) as executor:
        while future := _try_submit(executor, lambda: next(items, None)):
            yield from buffer
            if (item := future.result()) is None:
                return
            buffer = [item]
    yield from buffer
    yield from items


def _try_submit[T](pool: ThreadPoolExecutor, function: Callable[[], T]) -> Future[T] | None:
    """Submit `function` to `pool`; return None if the main thread has exited and closed it."""
    try:
        return pool.submit(copy_context().run, function)
    except RuntimeError:
        return None


@cache
def _get_pool(process_id: int) -> ThreadPoolExecutor:
    """Return one pool per `process_id`, because a forked process inherits no threads."""
    return ThreadPoolExecutor(_MAX_THREADS - 1, "drawn-rules")
