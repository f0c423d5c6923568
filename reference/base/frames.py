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
    """Raise if `table` has other columns than the `known` ones, or has them in another order."""
    given = column_names(table)
    if given is None or known is None or len(given) != len(known):
        return
    # pandas numbers the columns that have no names, and such numbers contradict no name.
    numbered = tuple(map(str, range(len(known))))
    if numbered in (given, known) and set(given) != set(known):
        return
    for place, (new, old) in enumerate(zip(given, known, strict=True)):
        if new != old:
            raise ValueError(
                f"column {place} is {new!r}, but it was {old!r} before; give the same columns "
                "in the same order, or use .to_numpy() to have them taken by position"
            )


def row_keys(table: Any) -> RowKeys:
    """The index of a DataFrame or a Series; None for anything else."""
    return tuple(table.index.tolist()) if hasattr(table, "iloc") else None


def refuse_other_order(table: Any, name: str, keys: RowKeys, owner: str) -> None:
    """Raise if `table` has the same index as `owner`, which has these `keys`, in another order."""
    refuse_other_keys(row_keys(table), name, keys, owner)


def refuse_other_keys(given: RowKeys, name: str, keys: RowKeys, owner: str) -> None:
    if given and keys and given != keys and Counter(given) == Counter(keys):
        raise ValueError(
            f"the index of {name} has the same keys as {owner}, but in another order; put it in "
            "that order with .loc, or use .to_numpy() to have it taken by position"
        )
