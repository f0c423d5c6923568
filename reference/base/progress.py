"""Lets a long computation say how far it is, without printing anything itself."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Listener = Callable[[str, int, int | None], None]
Step = TypeVar("Step")

_QUIET_SECONDS = 0.25

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report_progress(activity: str, done: int, total: int | None = None) -> None:
    """Tell the listener, if there is one, that `done` steps of `activity` are finished."""
    if (listener := _listener.get()) is not None:
        listener(activity, done, total)


def reported(steps: Iterable[Step], activity: str, total: int | None = None) -> Iterator[Step]:
    """The same steps, with a report now and then. A quick loop makes none."""
    total = len(steps) if isinstance(steps, Sized) else total
    last = time.monotonic()
    for done, step in enumerate(steps):
        if (now := time.monotonic()) - last >= _QUIET_SECONDS:
            report_progress(activity, done, total)
            last = now
        yield step


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every report made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
