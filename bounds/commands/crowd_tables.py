"""The two tables that `poolproof crowd` reads.

That of tasks has an id and some features to a row. That of answers has (task, labeller, label).
"""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from reference.base.arrays import Floats, Indices, Signs
from reference.base.missing import is_missing
from reference.files.disk import note, quoted
from reference.tables.cells import (
    BY_EDITING,
    BY_FLAGS,
    Table,
    folded,
    is_number,
    listed,
    plain_number,
)
from reference.tables.columns import (
    Labels,
    as_floats,
    as_labels,
    holds_numbers,
    numeric_columns,
)
from reference.tables.features import read_features
from reference.tables.reader import parse_table, read_table

TASK_NAMES = ("task", "task_id", "task id", "item", "item_id", "id")
_SUMMARY = re.compile(r"(grand |sub-?)?totals?\b.*|(sum|summe|gesamt|mean|average|avg|all):?")
# --header speaks for both tables, so it could cost the other one its first row.
_ADVICE_ON_TASKS = replace(BY_EDITING, decimal=BY_FLAGS.decimal)

_USUAL_NAMES = {
    "task": TASK_NAMES,
    "labeller": ("labeller", "labeler", "worker", "worker_id", "annotator", "rater"),
    "label": ("label", "answer", "response", "vote"),
}


@dataclass(frozen=True, eq=False)
class Tasks:
    """The features table. If it has no ids, it is `numbered`: its ids are its row numbers."""

    path: str
    ids: list[str]
    numbered: bool
    feature_names: list[str]
    features: Floats


@dataclass(frozen=True, eq=False)
class Answers:
    """The labels table: one entry for each pair of a task and a labeller, in a fixed order."""

    names: list[str]
    tasks: Indices
    labellers: Indices
    signs: Signs
    words: Labels


def read_tasks(
    path: str,
    column: str | None,
    *,
    alias: str | None,
    ignored: Sequence[str],
    header: bool | None,
    decimal: str | None,
) -> Tasks:
    """`column` holds the ids. By default it is called `alias` or has a usual name."""
    expected = [column] if column else TASK_NAMES
    table = read_table(path, header=header, expected=expected, advice=_ADVICE_ON_TASKS)
    usual = [*filter(None, [alias]), *TASK_NAMES]
    position = table.find(column) if column else named_column(table, usual)
    if position is None and ((table.names and not table.names[0]) or not holds_numbers(table, 0)):
        position = 0
    if position is None:
        note(path, "no column of task ids, so tasks are row numbers, from 0; see --id")
        ids = [str(row) for row in range(table.row_count)]
    else:
        ids = as_ids(table, position, "task")
        first_rows: dict[str, int] = {}
        for row, task in enumerate(ids):
            if (first := first_rows.setdefault(task, row)) != row:
                problem = f"task {quoted(task)} is also on {table.place(first)}; keep one row"
                raise table.complaint(row, position, problem)
        _point_out_twins(path, ids, "tasks")

    without = [*map(table.find, ignored), *([] if position is None else [position])]
    columns = numeric_columns(table, without=without)
    if not columns:
        raise ValueError(
            f"{path}: no feature holds numbers; give this table before the labels. If the tasks "
            "have no features, one column for each task would do, with 1 in its row and 0 elsewhere"
        )
    feature_names = [(table.names and table.names[each]) or f"column {each}" for each in columns]
    if summaries := _summary_rows(table, ids, columns, decimal):
        table = table.without_rows(summaries)
        ids = np.delete(np.array(ids, dtype=object), summaries).tolist()
    features = read_features(table, columns, decimal=decimal)
    return Tasks(path, ids, position is None, feature_names, features)


def _summary_rows(
    table: Table, ids: list[str], columns: list[int], decimal: str | None
) -> list[int]:
    """The rows that are called a total or a mean, and are that of the others in most columns."""
    named = [row for row, task in enumerate(ids) if _SUMMARY.fullmatch(folded(task))]
    if not named or len(ids) - len(named) < 2:
        return []
    with warnings.catch_warnings(action="ignore"):  # the caller reads these columns again
        features = as_floats(table, columns, decimal=decimal)
        others = np.delete(features, named, axis=0)
        totals = np.array([others.sum(axis=0), others.mean(axis=0)])
    summaries = []
    for row in named:
        called = f"{table.place(row)}, {quoted(ids[row])},"
        if np.isclose(totals, features[row], rtol=5e-3, atol=0).mean(axis=1).max() > 0.5:
            note(table.path, f"left out {called} which sums up the other rows")
            summaries.append(row)
        else:
            note(table.path, f"took {called} for a task; if it sums up other rows, remove it")
    return summaries


def read_answers(
    content: bytes,
    path: str,
    tasks: Tasks,
    columns: Sequence[str | None],
    *,
    header: bool | None,
    positive: str | None,
) -> Answers:
    """`columns` are those of the task, the labeller and the label, with None for the default."""
    table = parse_table(
        content, path, header=header, expected=_expected(columns), advice=BY_EDITING
    )
    task_column, labeller_column, label_column = _roles(table, columns)
    rows = _task_rows(table, task_column, tasks)
    given_by = as_ids(table, labeller_column, "labeller")
    # Sorted, with 2 before 10, so that the order of the rows cannot change the result.
    names = sorted(set(given_by), key=lambda name: (len(name), name))
    _point_out_twins(path, names, "labellers")
    for name in filter(is_missing, names):
        note(path, f"took {quoted(name)} for the name of a labeller; if it is a gap, fill it in")
    numbers = {name: number for number, name in enumerate(names)}
    labellers = np.array([numbers[name] for name in given_by])
    labels = as_labels(table, label_column, positive)
    if labels.positive is None or labels.negative is None:
        note(path, "every label is the same, so there is little to learn; check --label")

    pairs = rows * len(names) + labellers
    _, kept, pair_of = np.unique(pairs, return_index=True, return_inverse=True)
    if (clashes := np.flatnonzero(labels.signs != labels.signs[kept[pair_of]])).size:
        row = clashes[0]
        problem = (
            f"{quoted(given_by[row])} gave task {quoted(tasks.ids[rows[row]])} the opposite label "
            f"on {table.place(kept[pair_of[row]])}; keep one (conflicting rows: {len(clashes):,})"
        )
        raise table.complaint(row, None, problem)
    if (repeats := np.setdiff1d(np.arange(len(pairs)), kept)).size:
        first = table.place(repeats[0])
        note(path, f"counted each repeated row once ({len(repeats):,}, the first on {first})")
    return Answers(names, rows[kept], labellers[kept], labels.signs[kept], labels)


def _point_out_twins(path: str, ids: Sequence[str], kind: str) -> None:
    """Warn of ids that differ only in case, spacing or a final stop, or as 7 does from 7.0."""
    spellings: dict[str | Fraction, str] = {}
    twins = []
    for name in ids:
        number = plain_number(name, ".") or plain_number(name, ",")
        padded = re.match("0[0-9]", name)  # 007 is a code, and no program's way to write 7
        meaning = Fraction(number) if number and not padded else folded(name).rstrip(".,;")
        if (first := spellings.setdefault(meaning, name)) != name:
            twins.append(f"{first!a} and {name!a}")
    if twins:
        more = f", and likewise {listed(twins[1:], most=3)}" if twins[1:] else ""
        note(path, f"took {twins[0]} for two {kind}{more}; if not, spell them alike")


def headings(content: bytes, path: str, columns: Sequence[str | None]) -> list[str]:
    """What the header, if there seems to be one, calls the task, the labeller and the label."""
    with warnings.catch_warnings(action="ignore"):
        table = parse_table(content, path, expected=_expected(columns), advice=BY_EDITING)
    # pandas numbers unnamed columns, which names nothing.
    if table.names is None or table.names[:3] == ("0", "1", "2"):
        return []
    return [table.names[column] for column in _roles(table, columns)]


def is_an_answer(seeming_header: Sequence[str], tasks: Tasks) -> bool:
    """Among words alone, only a known task gives away a first row that is no header."""
    task, _, label = seeming_header
    return task in tasks.ids and folded(label) not in _USUAL_NAMES["label"]


def _expected(columns: Sequence[str | None]) -> list[str]:
    return [*filter(None, columns), *(name for names in _USUAL_NAMES.values() for name in names)]


def _roles(table: Table, columns: Sequence[str | None]) -> list[int]:
    """By flag, else by a usual name, else in order if just three columns leave no doubt."""
    if table.column_count < 3:
        raise ValueError(f"{table.path}: this needs three columns: task, labeller and label")
    found = [
        named_column(table, names) if column is None else table.find(column)
        for column, names in zip(columns, _USUAL_NAMES.values(), strict=True)
    ]
    spare = [each for each in range(table.column_count) if each not in found]
    if None in found and table.column_count > 3:
        role = list(_USUAL_NAMES)[found.index(None)]
        choices = listed([table.name(each) for each in spare])
        raise ValueError(
            f"{table.path}: say with --{role} which of {choices} holds the {role}"
            " (the table of labels comes second, after the features)"
        )
    roles = [spare.pop(0) if column is None else column for column in found]
    if len(set(roles)) < 3:
        raise ValueError(f"{table.path}: --task, --labeller and --label must be different columns")
    return roles


def _task_rows(table: Table, column: int, tasks: Tasks) -> Indices:
    ids = as_ids(table, column, "task")
    if tasks.numbered and all(map(is_number, ids)):
        ids = [str(value).removesuffix(".0") for value in as_floats(table, [column])[:, 0].tolist()]
    known = {task: row for row, task in enumerate(tasks.ids)}
    if unknown := list(dict.fromkeys(task for task in ids if task not in known)):
        mend = (
            f"its rows are numbered 0 to {len(known) - 1}, unless --id names a column"
            if tasks.numbered
            else f"ids must match exactly, as {quoted(tasks.ids[0])} does; add or remove the rows"
        )
        problem = f"{tasks.path} has no task {listed(list(map(quoted, unknown)), most=3)}; {mend}"
        raise table.complaint(ids.index(unknown[0]), column, problem)
    return np.array([known[task] for task in ids])


def named_column(table: Table, names: Sequence[str]) -> int | None:
    """The column with the first of these names that the table has."""
    present = [folded(name) for name in table.names or ()]
    return next((table.find(name) for name in names if folded(name) in present), None)


def as_ids(table: Table, column: int, role: str) -> list[str]:
    """A column as text, in which 007 is not 7. A binary file's 7.0 is."""
    ids = table.text(column)
    if table.columns[column].dtype.kind == "f":
        ids = ["" if cell == "nan" else cell.removesuffix(".0") for cell in ids]
    if "" in ids:
        problem = f"the {role} is missing; fill it in or remove the row"
        raise table.complaint(ids.index(""), column, problem)
    return ids
