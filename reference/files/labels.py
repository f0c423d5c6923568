"""Turns a column with two values into labels -1 and +1."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from reference.files.numerals import folded, is_missing, plain_number
from reference.files.reading import note, quoted
from reference.files.table import Table, listed
from reference.support.arrays import Signs

_AS_NUMBERS = {"true": 1, "false": 0, "+": 1, "-": -1}


@dataclass(frozen=True, eq=False)
class Labels:
    """The signs, and the file's own words for them: None for a class that does not occur."""

    signs: Signs
    positive: str | None
    negative: str | None


def as_labels(table: Table, column: int, positive: str | None = None) -> Labels:
    """+1 for `positive`, by default the larger value. Case does not count, and 1.0 is 1."""
    cells = table.text(column)
    meanings: dict[str, Fraction | str] = {}
    first_rows: dict[Fraction | str, int] = {}
    wanted = None if positive is None else _meaning(positive)
    for row, cell in enumerate(cells):
        if cell not in meanings:
            meaning = meanings[cell] = _meaning(cell)
            if is_missing(cell) and meaning not in (-1, "none", wanted):
                problem = f"the label is missing ({quoted(cell)}); fill it in or remove the row"
                raise table.complaint(row, column, problem)
            first_rows.setdefault(meaning, row)
            if len(first_rows) > 1000:
                break
    spellings = {meaning: cells[row] for meaning, row in first_rows.items()}
    values = listed([quoted(spelling) for spelling in spellings.values()])
    if len(spellings) > 2:
        rows = sorted(first_rows.values())
        alone = [row for row in rows[:3] if cells.count(cells[row]) == 1]
        problem = f"labels must have two values, but there are {values}; check the column"
        raise table.complaint(alone[0] if len(alone) == 1 else rows[2], column, problem)

    if wanted is None:
        wanted = _larger(list(spellings))
        if wanted in spellings and not set(spellings) <= {-1, 0, 1}:
            reason = f"the larger of {values}" if len(spellings) == 2 else "the only label"
            note(
                table.path, f"took {quoted(spellings[wanted])} for +1, as {reason}; see --positive"
            )
    elif wanted not in spellings:
        problem = f"no label is {quoted(positive)}: column {table.name(column)} holds {values}"
        if len(spellings) == 2:
            raise ValueError(f"{table.path}: {problem}; give one of those as --positive")
        note(table.path, f"{problem}, so every label is -1")
    signs = {cell: 1 if meaning == wanted else -1 for cell, meaning in meanings.items()}
    negative = next((text for meaning, text in spellings.items() if meaning != wanted), None)
    return Labels(np.array([signs[cell] for cell in cells]), spellings.get(wanted), negative)


def _meaning(cell: str) -> Fraction | str:
    text = folded(cell)
    if text in _AS_NUMBERS:
        return Fraction(_AS_NUMBERS[text])
    number = plain_number(text, ".") or plain_number(text, ",")
    return Fraction(number) if number else text


def _larger(meanings: list[Fraction | str]) -> Fraction | str:
    if meanings in ([-1], [0]):  # alone, these are still the negative class
        return Fraction(1)
    return max(meanings, key=lambda meaning: (isinstance(meaning, str), meaning))
