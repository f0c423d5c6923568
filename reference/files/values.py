"""A finite class's values, one function to a row."""

from fractions import Fraction

from reference.files.columns import as_fractions, numeric_columns
from reference.files.reading import FilePath
from reference.files.tables import read_table


def read_values(
    path: FilePath, *, header: bool | None = None, decimal: str | None = None
) -> list[list[Fraction]]:
    """values[f][x], exactly as written. A column of the functions' names is left out."""
    table = read_table(path, header=header)
    columns = numeric_columns(table)
    if not columns:
        raise ValueError(f"{path}: no column holds numbers; give one function's values to a row")
    values = as_fractions(table, columns, decimal=decimal)
    for row, function in enumerate(values):
        for column, value in zip(columns, function, strict=True):
            if not 0 <= value.numerator <= value.denominator:
                problem = f"values must be in [0,1], not {table.columns[column][row]}"
                raise table.complaint(row, column, problem)
    return values
