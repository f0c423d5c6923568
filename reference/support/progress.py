"""Lets a long computation say how far it is, without printing anything itself."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, int, int | None], None]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report_progress(activity: str, done: int, total: int | None = None) -> None:
    """Tell the listener, if there is one, that `done` steps of `activity` are finished."""
    if (listener := _listener.get()) is not None:
        listener(activity, done, total)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send every report made inside the block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
