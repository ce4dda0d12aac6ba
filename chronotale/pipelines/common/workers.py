"""A parallel `map` for long work: in this process, on several local ones, or on a Dask cluster."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Protocol, TypeVar

from chronotale.core.errors import ChronotaleError

InputT = TypeVar("InputT")
Result = TypeVar("Result")
ResultT = TypeVar("ResultT", covariant=True)

_AHEAD = 2  # items in flight for each worker: one at work and one waiting
_SECONDS_TO_CONNECT = 10


def map_in_order(
    function: Callable[[InputT], Result],
    items: Iterable[InputT],
    *,
    workers: int = 1,
    scheduler: str | None = None,
) -> Iterator[Result]:
    """`function(item)` for each item, in order, with only a few items in memory at a time.

    The function travels to each worker once, so it may carry a large table or load a model on its first
    call. It must pickle, as must the items and results. An error that it raises is raised here.
    """
    if scheduler:
        return _on_cluster(function, items, scheduler)
    if workers > 1:
        return _on_processes(function, items, workers)
    return map(function, items)


class _Future(Protocol[ResultT]):
    def result(self) -> ResultT: ...


def _in_order(
    submit: Callable[[InputT], _Future[Result]], items: Iterable[InputT], ahead: int
) -> Iterator[Result]:
    pending: deque[_Future[Result]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _on_processes(
    function: Callable[[InputT], Result], items: Iterable[InputT], workers: int
) -> Iterator[Result]:
    # Forking would copy the locks of polars' and torch's threads, but not the threads.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_process, (function,))
    try:
        yield from _in_order(lambda item: pool.submit(_call_in_process, item), items, _AHEAD * workers)
    except BrokenProcessPool:
        raise ChronotaleError(
            "A worker process died, perhaps for lack of memory. Run the command again with fewer --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


_function: Callable[[Any], Any]  # set once in each worker process


def _start_process(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool's processes would wait for ever on a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call_in_process(item: Any) -> Any:
    return _function(item)


def _on_cluster(
    function: Callable[[InputT], Result], items: Iterable[InputT], address: str
) -> Iterator[Result]:
    try:
        import distributed
    except ImportError:
        raise ChronotaleError("--scheduler needs Dask. Run: pip install 'chronotale[cluster]'") from None

    dask: Any = distributed  # it has next to no annotations
    try:
        client = dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError):
        raise ChronotaleError(
            f"No Dask scheduler answers at {address}. Check that it runs, and that --scheduler is like "
            "tcp://HOST:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_CONNECT)
            # A task, unlike scattered data, is run again when the worker that holds it dies.
            shared = client.submit(_Parcel(function).open, key=f"function-{client.id}")
            yield from _in_order(
                lambda item: client.submit(_call_on_cluster, shared, _Parcel(item), pure=False),
                items,
                _AHEAD * max(1, sum(client.nthreads().values())),
            )
        except TimeoutError:
            raise ChronotaleError(
                f"The scheduler at {address} has no workers. Start one and try again."
            ) from None
        except (dask.KilledWorker, dask.CancelledError):
            raise ChronotaleError(
                f"The cluster at {address} broke down. See its logs, and run this again."
            ) from None


class _Parcel:
    """Keeps Dask from searching a value for tasks, and from printing it in its logs."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def open(self) -> Any:
        return self.content


def _call_on_cluster(function: Callable[[Any], Any], item: _Parcel) -> Any:
    return function(item.open())
