"""Parses a command line, runs its command, and turns failures into exit statuses.

A command is a module with a `NAME`, a `SUMMARY`, `add_arguments(parser)` and `execute(arguments)`.
The last imports any slow library, raises ValueError on bad input, and returns the exit status.
"""

import argparse
import io
import sys
import warnings
from collections.abc import Sequence
from importlib.metadata import version
from types import ModuleType
from typing import NoReturn

from bounds.commands.output import flush, hide_progress, show_progress, tell
from bounds.process import BAD_INPUT, interruptible, unexpected, use_default_warning_filters
from reference.base.progress import listening
from reference.files.disk import writing_to

FINE, FAILED, PIPE_CLOSED = 0, 1, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def build_parser(commands: Sequence[ModuleType]) -> argparse.ArgumentParser:
    # Abbreviated flags would break whenever a later release adds one with the same start.
    parser = _Parser(
        prog="poolproof",
        description="A reference for pool-based batch active learning, with its bounds.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=version("poolproof"))
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in commands:
        subparser = subparsers.add_parser(
            command.NAME, help=command.SUMMARY, description=command.SUMMARY, allow_abbrev=False
        )
        command.add_arguments(subparser)
        subparser.add_argument("--json", action="store_true", help="print only JSON on stdout")
        subparser.set_defaults(execute=command.execute)
    return parser


def dispatch(commands: Sequence[ModuleType], argv: Sequence[str] | None = None) -> int:
    """Run the command that `argv` names, and return the exit status."""
    try:
        return interruptible(lambda: _execute(commands, argv))
    except BrokenPipeError:
        return PIPE_CLOSED
    except (ValueError, OSError, MemoryError) as error:
        tell(f"error: {_cause(error)}")
        return BAD_INPUT
    except SystemExit:
        raise
    except BaseException as error:  # a solver's panic is no Exception
        return unexpected(error)


def _execute(commands: Sequence[ModuleType], argv: Sequence[str] | None) -> int:
    if sys.stdout is None or getattr(sys.stdout, "closed", False):
        raise ValueError("stdout is closed; to discard the output, send it to /dev/null")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's text may not fit the terminal
    try:
        with warnings.catch_warnings(), listening(show_progress):
            use_default_warning_filters()
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            arguments = build_parser(commands).parse_args(argv)
            return int(arguments.execute(arguments))
    finally:
        hide_progress()
        with writing_to("stdout"):
            flush(sys.stdout)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; try a smaller input"
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    return str(error)
