"""The `poolproof` command. It takes charge of Ctrl-C before it imports anything slow."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from bounds.process import interruptible, signals_held, unexpected

_COMMANDS = "check claims search run validate conform vectors dimension study crowd"


def commands() -> list[ModuleType]:
    return [import_module(f"bounds.commands.{name}") for name in _COMMANDS.split()]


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
