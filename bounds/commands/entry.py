"""The `poolproof` command."""

from collections.abc import Sequence

from bounds.commands import check, claims, dimension, study
from reference.commands import conform, crowd, run, validate, vectors
from reference.commands.dispatch import Command, dispatch

COMMANDS: list[Command] = [check, claims, run, validate, conform, vectors, dimension, study, crowd]


def main(argv: Sequence[str] | None = None) -> int:
    return dispatch(COMMANDS, argv)
