"""Local worker processes that use one thread each, and never outlive the study."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Collection, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection
from queue import SimpleQueue
from types import ModuleType
from typing import Any

from bounds.process import environment, signals_held, use_default_warning_filters

# Each worker holds a pool of up to a million points, so more must be asked for.
MOST_DEFAULT_WORKERS = 8
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # or a select.py in the current folder would pass for Python's own
    "MPLBACKEND": "",  # no worker needs the backend that a notebook names
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
}


class _Processes(ProcessPoolExecutor):
    def submit(self, *arguments: Any, **keywords: Any) -> Future[Any]:
        with _starting_processes():
            return super().submit(*arguments, **keywords)


@contextmanager
def local_processes(workers: int | None = None) -> Iterator[Executor]:
    """An executor whose workers stop at once, mid-run or not, when the block is left."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = workers or min(cores, MOST_DEFAULT_WORKERS)
    with _starting_processes():  # multiprocessing's resource tracker
        executor = _Processes(count, context, _follow, (lifeline,))
    # `held` is last so that it closes first: the pool would wait for the runs under way.
    with lifeline, executor, held:
        yield executor


def as_completed(futures: Collection[Future[Any]]) -> Iterator[Future[Any]]:
    """The standard one waits for ever for a future that was cancelled by a shutdown."""
    done: SimpleQueue[Future[Any]] = SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    for _ in futures:
        yield done.get()


@contextmanager
def _starting_processes() -> Iterator[None]:
    """A process started here leaves the terminal's signals to us, and reruns no main script."""
    with signals_held(), environment(_ENVIRONMENT), ExitStack() as restore:
        restore.callback(sys.modules.update, __main__=sys.modules["__main__"])
        sys.modules["__main__"] = ModuleType("__main__")
        if sys.platform != "win32":
            from_the_terminal = {signal.SIGINT, signal.SIGQUIT, signal.SIGHUP}
            before = signal.pthread_sigmask(signal.SIG_BLOCK, from_the_terminal)
            restore.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        yield


def _follow(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and exit when its end of the pipe closes, as on kill -9 too."""

    def exit_when_closed() -> None:
        try:
            lifeline.poll(None)
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    use_default_warning_filters()
    threading.Thread(target=exit_when_closed, daemon=True).start()
