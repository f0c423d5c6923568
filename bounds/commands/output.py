"""Everything a command prints. Users' text is never read as markup or as terminal codes."""

import json
import os
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from reference.base.text import printable, show_number, table_text
from reference.files.disk import writing_to
from reference.running.trace import Trace

_STAGE_COLUMNS = {
    "stage": "stage",
    "threshold": "threshold",
    "queried": "queried",
    "confident": "pseudo-labelled",
    "wrong_pseudo_labels": "of those, wrong",
    "remaining": "remaining",
}
_bar = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TimeElapsedColumn(),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,
    redirect_stderr=False,
)
_task = _bar.add_task("", total=None)


def say(line: str = "") -> None:
    """Print one line of the result."""
    _print(printable(line))


def _print(text: str) -> None:
    hide_progress()
    with writing_to("stdout"):
        print(text)


def tell(line: str) -> None:
    """Print one line that is not part of the result: a note, a warning or an error."""
    hide_progress()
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
    text = json.dumps(document, default=lambda array: array.tolist())
    _print(json.dumps(json.loads(text, parse_constant=lambda _: None), indent=2))


def stage_counts(trace: Any) -> list[dict[str, Any]]:
    """An ordinary trace's stages list their points, and a counted one's count them."""
    count: Any = len if isinstance(trace, Trace) else lambda copies: int(copies.sum())
    rows, left = [], trace.size
    for number, stage in enumerate(trace.stages, start=1):
        counts = {"queried": count(stage.queried), "confident": count(stage.confident)}
        left -= sum(counts.values())
        rows.append({"stage": number, **counts, "remaining": left})
    return rows


def print_stages(stages: Sequence[Mapping[str, Any]]) -> None:
    """Print a table of the columns that the stages have, and an empty line."""
    keys = [key for key in _STAGE_COLUMNS if any(key in stage for stage in stages)]
    headers = [_STAGE_COLUMNS[key] for key in keys]
    rows = ([show_number(stage[key]) for key in keys] for stage in stages)
    print_table(headers, rows, numeric=headers)
    say()


def show_progress(activity: str, done: int, total: int | None) -> None:
    """Show a report on stderr, if that is a terminal."""
    if sys.stderr is not None and sys.stderr.isatty():
        count = f"{done:,}" if total is None else f"{done:,} of {total:,}"
        text = f"{printable(activity)}: {count}"
        _bar.update(_task, description=text, completed=done, total=total)
        _bar.start()


def hide_progress() -> None:
    """Take the bar down, so that it cannot overwrite a line. The next report brings it back."""
    if _bar.live.is_started:
        _bar.stop()
