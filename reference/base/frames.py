"""DataFrames and Series are taken by position. Their names serve only to refuse a mix-up."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

ColumnNames = tuple[str, ...] | None
RowKeys = tuple[Hashable, ...] | None


def column_names(table: Any) -> ColumnNames:
    """The names of a DataFrame's columns; None for a table that has none."""
    names = list(getattr(table, "columns", ()))
    return tuple(map(str, names)) if names and hasattr(table, "dtypes") else None


def refuse_other_columns(table: Any, known: ColumnNames) -> None:
    """Raise if `table` has one of the `known` columns in another place."""
    given = column_names(table)
    if given is None or known is None or len(given) != len(known):
        return
    for place, (new, old) in enumerate(zip(given, known, strict=True)):
        if new != old and new in known:
            raise ValueError(
                f"column {place} is {new!r}, but it was {old!r} before; give the columns in the "
                "same order as before, or use .to_numpy() to have them taken by position"
            )


def row_keys(table: Any) -> RowKeys:
    """The index of a DataFrame or a Series; None for anything else."""
    return tuple(table.index.tolist()) if hasattr(table, "iloc") else None


def refuse_other_order(table: Any, name: str, keys: RowKeys, owner: str) -> None:
    """Raise if `table` has the same index as `owner`, which has these `keys`, in another order."""
    if keys is None or (given := row_keys(table)) is None:
        return
    if given != keys and Counter(given) == Counter(keys):
        raise ValueError(
            f"the index of {name} has the same keys as {owner}, but in another order; put it in "
            "that order with .loc, or use .to_numpy() to have it taken by position"
        )
