"""The `poolproof` command. It takes charge of Ctrl-C before it imports anything slow."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bounds.process import interruptible, signals_held, unexpected

if TYPE_CHECKING:
    from bounds.commands.dispatch import Command


def commands() -> "list[Command]":
    from bounds.commands import (
        check,
        claims,
        conform,
        crowd,
        dimension,
        run,
        search,
        study,
        validate,
        vectors,
    )

    return [check, claims, search, run, validate, conform, vectors, dimension, study, crowd]


def main(argv: Sequence[str] | None = None) -> int:
    def load_and_dispatch() -> int:
        with signals_held(), warnings.catch_warnings(action="ignore"):
            from bounds.commands.dispatch import dispatch

            known = commands()
        return dispatch(known, argv)

    try:
        return interruptible(load_and_dispatch)
    except Exception as error:  # such as a library that cannot be imported
        return unexpected(error)
