"""Numbers and tables as text. Users' text is never read as markup or as terminal codes."""

import io
import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDTH_OFF_TERMINAL = 160


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def show_number(value: float | None) -> str:
    """A number as a table shows it: whole numbers in full, others to four digits."""
    if value is None:
        return "-"
    if abs(value) < 1e10 and (value == int(value) or abs(value) >= 1000):
        return f"{round(value):,}"
    return f"{value:.4g}"


def table_text(
    headers: Sequence[str], rows: Iterable[Sequence[str]], *, numeric: Collection[str] = ()
) -> str:
    table = Table(box=_rules(), show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        justify: Any = "right" if header in numeric else "left"
        table.add_column(Text(printable(header)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    # A console of its own, since rich would write to stdout, or display itself in a notebook.
    page = io.StringIO()
    plain: dict[str, Any] = dict.fromkeys(
        ("force_jupyter", "force_terminal", "legacy_windows"), False
    )
    Console(file=page, width=page_width(), color_system=None, **plain).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())


def page_width() -> int:
    """The terminal's width, if stdout is one. Python lets it be anything that can be written to."""
    with suppress(AttributeError, ValueError):
        if sys.stdout.isatty():
            return shutil.get_terminal_size().columns
    return _WIDTH_OFF_TERMINAL


def _rules() -> box.Box:
    """The lines of a table, in characters that stdout can take."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return box.SIMPLE_HEAD if encoding.lower().startswith("utf") else box.ASCII
