"""What a whole process shares: its signals, warning filters and environment. It loads fast."""

import os
import signal
import sys
import threading
import traceback
import warnings
from _thread import interrupt_main
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import Any

BAD_INPUT, INTERRUPTED = 2, 130
_ENDING = [one for one in signal.Signals if one.name in {"SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"}]


def interruptible(work: Callable[[], int]) -> int:
    """The exit status of `work`. Each of the ending signals unwinds it, so that it cleans up."""
    arrived: list[int] = []

    def interrupt(number: int, _: Any) -> None:
        arrived.append(number)
        handled = sys.exception()
        while handled is not None and not isinstance(handled, KeyboardInterrupt):
            handled = handled.__context__
        if handled is None:  # a second signal must not cut the clean-up short
            raise KeyboardInterrupt

    def repeat_if_dropped(dropped: Any) -> None:
        """Python drops what a finalizer raises, and every import runs one."""
        if not (arrived and isinstance(dropped.exc_value, KeyboardInterrupt)):
            usual_hook(dropped)
            return
        again = threading.Timer(0.05, interrupt_main, arrived[-1:])
        restore.callback(again.cancel)
        again.start()

    with _handled_by(interrupt), ExitStack() as restore:
        usual_hook, sys.unraisablehook = sys.unraisablehook, repeat_if_dropped
        restore.callback(setattr, sys, "unraisablehook", usual_hook)
        try:
            return work()
        except BaseException as error:
            # A library may turn the interrupt into an error of its own, as numpy's import does.
            if not arrived and not isinstance(error, KeyboardInterrupt):
                raise
            _last_words("; ".join(["interrupted", *getattr(error, "__notes__", ())]))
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
