"""Columns as features, with a warning for numbers that may not be what they seem."""

import math
import re
from collections.abc import Sequence

import numpy as np

from reference.base.arrays import Floats
from reference.files.disk import note, quoted
from reference.tables.cells import Table, listed, plain_number
from reference.tables.columns import as_floats

_ROWS_EXAMINED = 1_000
_ROWS_TO_SUSPECT_A_COUNTER, _ROWS_TO_SUSPECT_A_TOTAL = 10, 6
# What pandas and R call row names that they have read back as a column.
_NO_NAME = re.compile(r"|Unnamed: [0-9.]+|\.\.\.[0-9]+")
_NAME_OF_AN_ID = re.compile(
    r"(?i:index|idx|level_[0-9]+|row[ _.]?(names?|number|id)|(.*[ _.-])?id|id[ _.-].*)|.*[a-z]I[dD]"
)
_DATE = re.compile(r"[01]?[0-9]/(19|20)[0-9]{2}|(19|20)[0-9]{2}/[0-9]+")


def read_features(table: Table, columns: Sequence[int], *, decimal: str | None) -> Floats:
    """`as_floats`, for the columns that describe points. No warning changes a number."""
    features = as_floats(table, columns, decimal=decimal)
    for column, values in zip(columns, features.T, strict=True):
        if doubt := _as_row_names(table, column, values) or _as_dates(_first_cells(table, column)):
            mend = f"if it is no feature, use --ignore {_argument(table, column)}"
            note(table.path, f"column {table.name(column)} {doubt}; {mend}")
    if decimal is None:
        _point_out_thousands(table, columns)
    if len(features) >= _ROWS_TO_SUSPECT_A_TOTAL and _ends_with_its_sum(features):
        place = table.place(len(features) - 1)
        note(table.path, f"{place} is the sum of the rows above; if it is a total, remove it")
    return features


def _first_cells(table: Table, column: int) -> list[str]:
    cells = table.columns[column]
    return list(cells[:_ROWS_EXAMINED].tolist()) if cells.dtype.kind == "T" else []


def _argument(table: Table, column: int) -> str:
    """What to type for a column. A name comes before a position, and pandas' names are numbers."""
    names = table.names or ()
    if names and names[column] and names.count(names[column]) == 1:
        return table.name(column)
    return str(column - table.column_count if str(column) in names else column)


def _as_row_names(table: Table, column: int, values: Floats) -> str | None:
    if table.names and _NO_NAME.fullmatch(table.names[column]):
        return "has no name of its own, and may name the rows"
    first = values[:_ROWS_EXAMINED]
    if len(first) >= _ROWS_TO_SUSPECT_A_COUNTER and np.all(first[1:] == first[:-1] + 1):
        return "counts the rows"
    if np.any(first % 1):
        return None
    if table.names and _NAME_OF_AN_ID.fullmatch(table.names[column]):
        return "seems to hold ids"
    if len(values) >= _ROWS_TO_SUSPECT_A_COUNTER and values.max() == values.min() + len(values) - 1:
        return "counts the rows, in another order" if len(set(values)) == len(values) else None
    return None


def _as_dates(cells: list[str]) -> str | None:
    """People write fractions in lowest terms, or over one denominator, and never as 03/4."""
    ratios = [cell for cell in cells if "/" in cell and cell.isascii()]
    parts = [cell.lstrip("+-").split("/") for cell in ratios]
    padded = any(part.startswith("0") and part != "0" for pair in parts for part in pair)
    reducible = any(math.gcd(*map(int, pair)) > 1 for pair in parts)
    dated = len(ratios) == len(cells) and all(map(_DATE.fullmatch, ratios))
    if ratios and (dated or padded or (reducible and len({pair[1] for pair in parts}) > 1)):
        return f"was read as fractions, but {quoted(ratios[0])} may be a date or a pair"
    return None


def _point_out_thousands(table: Table, columns: Sequence[int]) -> None:
    """1.250 is 1250 where people write decimal commas, and semicolons between the cells."""
    doubtful = {}
    for column in columns:
        cells = _first_cells(table, column)
        pointed = [cell for cell in cells if "." in cell]
        if not all(plain_number(cell, ",") for cell in pointed):
            return  # that cell has settled the mark
        # A format that pads 1.25 to 1.250 would not write 950 without a point.
        padded = len(pointed) < len(cells) and any(cell.endswith("0") for cell in pointed)
        if pointed and (table.separator == ";" or padded):
            doubtful[table.name(column)] = pointed[0]
    texts = (table.columns[j] for j in columns if table.columns[j].dtype.kind == "T")
    if doubtful and not any((np.strings.find(text, ",") >= 0).any() for text in texts):
        note(
            table.path,
            f"the point in {quoted(next(iter(doubtful.values())))} was read as decimal, but in"
            f" column {listed(list(doubtful))} it may separate thousands;"
            f" {table.advice.decimal}",
        )


def _ends_with_its_sum(features: Floats) -> bool:
    above, last = features[:-1], features[-1]
    with np.errstate(all="ignore"):
        agrees = np.allclose(above.sum(axis=0), last, rtol=1e-3, atol=0)
        return bool(agrees and np.any(np.abs(last) / 2 > np.abs(above).max(axis=0)))
