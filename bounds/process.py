"""What a whole process shares: its signals, warning filters and environment. It loads fast."""

import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

BAD_INPUT, INTERRUPTED = 2, 130
_ENDING = [one for one in signal.Signals if one.name in {"SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"}]


def interruptible(work: Callable[[], int]) -> int:
    """The exit status of `work`. Each ending signal acts as Ctrl-C does, so that it cleans up."""
    with _handled_by(signal.default_int_handler):
        try:
            return work()
        except KeyboardInterrupt as interrupt:
            _last_words("; ".join(["interrupted", *getattr(interrupt, "__notes__", ())]))
            return INTERRUPTED


def unexpected(error: BaseException) -> int:
    """Say in one line what went wrong, and where. Python would exit with 1, which is a verdict."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    _last_words(f"error: unexpected {error!r} at line {place.lineno} of {place.filename}")
    return BAD_INPUT


def _last_words(text: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):  # the terminal has hung up
            print("poolproof:", *text.splitlines(), file=sys.stderr)


@contextmanager
def signals_held() -> Iterator[None]:
    """Put off the ending signals to the end of a block that must not be left half done."""
    arrived: list[int] = []
    try:
        with _handled_by(lambda number, _: arrived.append(number)):
            yield
    finally:
        for number in arrived:
            signal.raise_signal(number)


@contextmanager
def _handled_by(handler: Callable[[int, Any], None]) -> Iterator[None]:
    """A signal that is ignored, as under nohup, stays so. Only the main thread gets any."""
    with ExitStack() as restore:
        for number in _ENDING if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def use_default_warning_filters() -> None:
    """Python's own, whatever PYTHONWARNINGS and -W say: warnings are part of our output."""
    warnings.simplefilter("default")
    for category in (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning):
        warnings.simplefilter("ignore", category)


@contextmanager
def environment(changes: Mapping[str, str]) -> Iterator[None]:
    """Set these variables for the length of the block."""
    before = {name: os.environ.get(name) for name in changes}
    try:
        os.environ.update(changes)
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def load_matplotlib() -> None:
    """Import it to draw into files, which needs no backend.

    A notebook passes MPLBACKEND on to its commands, and the import fails if that backend is absent.
    """
    with environment({"MPLBACKEND": ""}):
        import_module("matplotlib")
