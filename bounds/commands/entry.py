"""The `poolproof` command."""

from collections.abc import Sequence

from bounds.commands import check, claims, conform, crowd, dimension, run, study, validate, vectors
from bounds.commands.dispatch import Command, dispatch

COMMANDS: list[Command] = [check, claims, run, validate, conform, vectors, dimension, study, crowd]


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch(COMMANDS, argv)
