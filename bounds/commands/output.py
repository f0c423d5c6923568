"""Everything a command prints. Users' text is never read as markup or as terminal codes."""

import json
import math
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TextIO

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from reference.base.progress import listening
from reference.base.text import printable, table_text
from reference.files.disk import writing_to

_bars: list[Progress] = []


def say(line: str = "") -> None:
    """Print one line of the result."""
    _print(printable(line))


def _print(text: str) -> None:
    _hide_progress()
    with writing_to("stdout"):
        print(text)


def tell(line: str) -> None:
    """Print one line that is not part of the result: a note, a warning or an error."""
    _hide_progress()
    if sys.stderr is None:  # it is closed, and print would fall back on stdout
        return
    with suppress(OSError):  # there is nowhere left to complain, and the exit status must stand
        try:
            print(f"poolproof: {printable(line)}", file=sys.stderr)
        finally:
            flush(sys.stderr)


def flush(stream: TextIO) -> None:
    """A stream that cannot be written fails now, and not once more as Python exits."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[str] = ()
) -> None:
    """Print a table; the columns named in `numeric` are aligned right."""
    _print(table_text(headers, rows, numeric=numeric))


def print_json(document: object) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    _print(json.dumps(_plain(document), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress_display() -> Iterator[None]:
    """Show progress reports on stderr, if that is a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield
        return
    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=None)

    def show(activity: str, done: int, total: int | None) -> None:
        count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
        bar.update(task, description=f"{printable(activity)}: {count}", completed=done, total=total)
        bar.start()

    _bars.append(bar)
    try:
        with listening(show):
            yield
    finally:
        _hide_progress()
        _bars.pop()


def _hide_progress() -> None:
    """Take the bar down, so that it cannot overwrite a line. The next report brings it back."""
    for bar in _bars:
        if bar.live.is_started:
            bar.stop()
