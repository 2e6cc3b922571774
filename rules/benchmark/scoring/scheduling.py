"""Runs the models of a benchmark: the caller's one by one, and the built-in ones concurrently."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager

import pyarrow as pa
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from rules.benchmark.inputs.candidates import ModelSpec
from rules.benchmark.inputs.problem import Problem
from rules.benchmark.inputs.splits import Fold
from rules.benchmark.scoring.runner import ModelResult, run_model
from rules.errors import DataError
from rules.utils.parallel import limit_to_one_thread

_MAX_CONCURRENT_MODELS = 4  # each holds its own copy of the prepared rows
_RACE_WARNING = "`sklearn.utils.parallel.delayed` should be used with"


@contextmanager
def schedule_models(
    specs: Sequence[ModelSpec],
    folds: Sequence[Fold],
    problem: Problem,
    seed: int,
    *,
    with_scores: bool,
    is_concurrent: bool,
    on_wait: Callable[[ModelSpec], object],
) -> Iterator[Iterator[ModelResult]]:
    """Yield an iterator over the results, as they finish. The first is that of the first spec.

    If `is_concurrent`, the built-in models that follow the caller's last one run on a thread each,
    and are timed by that thread's CPU time. Before each result, `on_wait` gets an unfinished spec.
    """
    reused_names = {spec.reused_model for spec in specs}
    thread_pools, config = ThreadpoolController(), get_config()
    sequential_count = len(specs)
    while is_concurrent and sequential_count and specs[sequential_count - 1].is_builtin:
        sequential_count -= 1
    futures: dict[str, Future[ModelResult]] = {}

    def run_spec(spec: ModelSpec, clock: Callable[[], float]) -> ModelResult:
        reused = futures[spec.reused_model].result() if spec.reused_model in futures else None
        keep_models = spec.is_builtin and spec.name in reused_names and len(folds) == 1
        # OpenMP and BLAS threads busy-wait, which is very slow on a loaded machine.
        # Drawings use one thread too, so that their timings are comparable.
        limits = thread_pools.limit(limits=1 if spec.is_builtin else None)
        try:
            with limits, limit_to_one_thread(), config_context(**config):
                return run_model(
                    spec,
                    folds,
                    problem,
                    seed,
                    with_scores=with_scores,
                    reused=reused,
                    keep_models=keep_models,
                    clock=clock,
                )
        except (ValueError, TypeError, LookupError) as error:
            cause = f"it found no column {error}" if isinstance(error, KeyError) else error
            raise DataError(f"Cannot score {spec.name!r}: {cause}") from error

    def iter_results() -> Iterator[ModelResult]:
        for spec in specs[:sequential_count]:
            on_wait(spec)
            futures[spec.name] = Future()
            futures[spec.name].set_result(run_spec(spec, time.perf_counter))
            yield take_result(spec)
        if not (pending := {spec.name: spec for spec in specs[sequential_count:]}):
            return
        stack.enter_context(thread_pools.limit(limits=1))  # the limit of BLAS is process-wide
        executor = ThreadPoolExecutor(min(pa.cpu_count(), _MAX_CONCURRENT_MODELS), "benchmark")
        stack.callback(executor.shutdown, cancel_futures=True)
        for spec in sorted(pending.values(), key=_rank_start_order):
            futures[spec.name] = executor.submit(run_spec, spec, time.thread_time)
        while pending:
            on_wait(min(pending.values(), key=_rank_start_order))
            yield take_result(pending.pop(_wait_for_any({futures[name]: name for name in pending})))

    def take_result(spec: ModelSpec) -> ModelResult:
        future = futures[spec.name] if spec.name in reused_names else futures.pop(spec.name)
        return future.result()

    with _defer_warnings(), ExitStack() as stack:
        yield iter_results()


def _wait_for_any(names: Mapping[Future[ModelResult], str]) -> str:
    """Return the name of a model with a result; if all fail, the first, for a stable error."""
    succeeded = (names[future] for future in as_completed(names) if not future.exception())
    return next(succeeded, next(iter(names.values())))


def _rank_start_order(spec: ModelSpec) -> tuple[bool, int]:
    """Start the instant dummy, then the long models, so that the workers finish together.

    A model that reuses another is last, since it blocks its worker until that one has finished.
    """
    priorities = spec.role == "baseline", spec.is_ensemble, spec.role == "hybrid", True
    return spec.reused_model is not None, priorities.index(True)


@contextmanager
def _defer_warnings() -> Iterator[None]:
    """Issue warnings after the block, which runs on a copy of the warning filters.

    scikit-learn resets the process-wide filters in each task. On threads that can empty them, and
    scikit-learn then warns about it.
    """
    with warnings.catch_warnings(record=True, action="default") as records:
        yield
    for record in records:
        if not str(record.message).startswith(_RACE_WARNING):
            warnings.warn_explicit(record.message, record.category, record.filename, record.lineno)
