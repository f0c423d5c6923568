"""A DataFrame's columns are taken by position. Their names serve only to warn of a mix-up."""

import warnings
from typing import Any

ColumnNames = tuple[str, ...] | None


def column_names(table: Any) -> ColumnNames:
    """The names of a DataFrame's columns; None for a table that has none."""
    names = list(getattr(table, "columns", ()))
    return tuple(map(str, names)) if names and hasattr(table, "dtypes") else None


def warn_of_other_columns(table: Any, known: ColumnNames) -> None:
    """Warn if `table` has other columns than the `known` ones, or has them in another order."""
    given = column_names(table)
    if given is None or known is None or len(given) != len(known):
        return
    # pandas numbers the columns that have no names, and such numbers contradict no name.
    numbered = tuple(map(str, range(len(known))))
    if numbered in (given, known) and set(given) != set(known):
        return
    moved = [f"{new!r} for {old!r}" for new, old in zip(given, known, strict=True) if new != old]
    if moved:
        warnings.warn(
            f"columns are taken by position, so this takes {', '.join(moved[:8])}"
            f"{' and so on' if moved[8:] else ''}; give the same columns as before, in their order",
            stacklevel=3,
        )
