"""A `map` function that runs on a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

lazy import distributed

from rules.errors import RulesError

# Applies to the first worker only. If all workers are lost later, the job waits indefinitely.
WORKER_TIMEOUT_SECONDS = 60

# Like `map`, but may yield the results in any order.
type MapFunction = Callable[[Callable[[Any], Any], list[Any]], Iterator[Any]]


@contextmanager
def connect_to_cluster(address: str, required_module: str) -> Iterator[MapFunction]:
    """Yield a `map` for the scheduler at `address`, whose workers must have `required_module`."""
    try:
        client_class = distributed.Client
    except ImportError:
        raise RulesError(
            '--scheduler needs Dask: pip install "dask[dataframe,distributed]"'
        ) from None
    try:
        client = client_class(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise RulesError(
            f"No Dask scheduler answers at {address!r} ({error}). Pass the address that "
            "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with client:
        _check_workers(client, address, required_module)
        yield partial(_map_on_cluster, client)


def _check_workers(client: Any, address: str, required_module: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_TIMEOUT_SECONDS)
        # An ImportError during task deserialisation has no useful message, so import first.
        client.run(exec, f"import {required_module}", {})
    except TimeoutError:
        raise RulesError(
            f"The cluster has no workers. Start one with `dask worker {address}`."
        ) from None
    except ImportError as error:
        raise RulesError(f"Install drawn-rules on every worker ({error}).") from None


def _map_on_cluster(client: Any, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
    futures = client.map(function, items, pure=False)
    try:
        for future in distributed.as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            yield future.result()
    except distributed.KilledWorker:
        raise RulesError(
            "Every worker that processed one of the files died. Give the workers 1 GB of memory "
            "per thread."
        ) from None
    except distributed.client.FutureCancelledError as error:
        raise RulesError(f"The cluster cancelled the job. Run it again. ({error})") from None
    except FileNotFoundError as error:
        raise RulesError(
            f"A worker cannot find {error.filename}. Every worker must have the input and the "
            "output at the same paths as this machine."
        ) from None
