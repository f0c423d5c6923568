"""Everything a command prints. Users' text is never read as markup or as terminal codes."""

import json
import math
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from reference.support.progress import listening

_WIDTH_OFF_TERMINAL = 160
_bars: list[Progress] = []


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def say(line: str = "") -> None:
    """Print one line of the result."""
    _hide_progress()
    print(printable(line))


def tell(line: str) -> None:
    """Print one line that is not part of the result: a note, a warning or an error."""
    _hide_progress()
    print(f"poolproof: {printable(line)}", file=sys.stderr)


def show_number(value: float | None) -> str:
    """A number as a table shows it: whole numbers in full, others to four digits."""
    if value is None:
        return "-"
    if abs(value) < 1e10 and (value == int(value) or abs(value) >= 1000):
        return f"{round(value):,}"
    return f"{value:.4g}"


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[str] = ()
) -> None:
    """Print a table; the columns named in `numeric` are aligned right."""
    _hide_progress()
    print(table_text(headers, rows, numeric=numeric))


def table_text(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[str] = ()
) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        justify: Any = "right" if header in numeric else "left"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL, color_system=None)
    with console.capture() as capture:
        console.print(table)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def print_json(document: object) -> None:
    """Print strict JSON: a number that is not finite becomes null."""
    _hide_progress()
    print(json.dumps(_plain(document), indent=2, allow_nan=False))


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
    if not sys.stderr.isatty():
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
