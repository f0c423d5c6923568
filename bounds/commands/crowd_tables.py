"""The two tables that `poolproof crowd` reads.

That of tasks has an id and some features to a row. That of answers has (task, labeller, label).
"""

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from bounds.commands.sources import layout_of
from reference.base.arrays import Floats, Indices
from reference.base.missing import first_gap
from reference.crowd.model import Observations
from reference.files.disk import naming, quoted, read_bytes
from reference.tables.cells import WITHOUT_FLAGS, Layout, Table, folded, listed
from reference.tables.columns import as_labels
from reference.tables.pools import as_features
from reference.tables.reader import read_table

_USUAL_NAMES = {
    "task": ("task", "task_id", "task id", "item", "item_id", "id"),
    "labeller": ("labeller", "labeler", "worker", "worker_id", "annotator", "rater"),
    "label": ("label", "answer", "response", "vote"),
}
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?")
_SUMMARY = re.compile(r"(grand |sub-?)?totals?\b.*|(sum|summe|gesamt|mean|average|avg|all):?")
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]+)?([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True, eq=False)
class Crowd:
    """What the two tables hold, and their own words for everything that `data` numbers."""

    data: Observations
    tasks: list[str]
    labellers: list[str]
    feature_names: list[str]
    positive: str
    negative: str


def read_crowd(arguments: argparse.Namespace) -> Crowd:
    """The order of the answers makes no difference, and a repeated answer counts once."""
    header, decimal, _ = layout_of(arguments).values()
    # --header speaks for both tables, so advice to use it could cost the other one its first row.
    layout = Layout(header=header, decimal=decimal, header_advice=WITHOUT_FLAGS.header_advice)
    expected = [arguments.id] if arguments.id else _USUAL_NAMES["task"]
    tasks = read_table(arguments.features, replace(layout, expected=expected))
    answers, (task_column, labeller_column, label_column) = _read_answers(arguments, header, tasks)
    if decimal and tasks.lines is None:
        raise ValueError(f"--decimal has no effect on {tasks.path}, which is not text; remove it")
    if header is not None and tasks.lines is None and answers.lines is None:
        raise ValueError("--header has no effect, since neither table is text; remove it")

    id_column = _id_column(tasks, arguments.id, answers.names[task_column] if answers.names else "")
    without = [tasks.find(name) for name in arguments.ignore or ()]
    others = (each for each in range(len(tasks.columns)) if each not in (*without, id_column))
    columns = list(filter(tasks.holds_data, others))
    if not columns:
        raise ValueError(
            f"{tasks.path}: no feature holds numbers; give this table before the labels. For tasks "
            "without features, one column for each task would do, with 1 in its row and 0 elsewhere"
        )
    names = [(tasks.names and tasks.names[each]) or f"column {each}" for each in columns]
    features = as_features(tasks, columns)
    if id_column is None:
        ids = [str(row) for row in range(tasks.row_count)]
        by_column = dict(zip(columns, features.T, strict=True))
        rows = _rows_by_number(answers, task_column, tasks, by_column)
    else:
        ids = _as_ids(tasks, id_column, "task")
        _refuse_twins(tasks, id_column, ids, _as_number)
        rows = _rows_by_id(answers, task_column, tasks, ids)
        _refuse_totals(tasks, ids, features, labelled=rows)

    given_by = _as_ids(answers, labeller_column, "labeller")
    people = sorted(set(given_by), key=lambda name: (len(name), name))  # 2 comes before 10
    _refuse_twins(answers, labeller_column, people, _as_person)
    numbers = {name: number for number, name in enumerate(people)}
    labellers = np.array([numbers[name] for name in given_by])
    labels = as_labels(answers, label_column, arguments.positive)

    pairs = rows * len(people) + labellers
    _, kept, pair = np.unique(pairs, return_index=True, return_inverse=True)
    if (clashes := np.flatnonzero(labels.signs != labels.signs[kept[pair]])).size:
        row = clashes[0]
        problem = (
            f"{quoted(given_by[row])} gave task {quoted(ids[rows[row]])} the opposite label "
            f"on {answers.place(kept[pair[row]])}; keep one (conflicting rows: {len(clashes):,})"
        )
        raise answers.complaint(row, None, problem)
    data = Observations(features, len(people), rows[kept], labellers[kept], labels.signs[kept])
    return Crowd(data, ids, people, names, labels.positive or "+1", labels.negative or "-1")


def _read_answers(
    arguments: argparse.Namespace, header: bool | None, tasks: Table
) -> tuple[Table, list[int]]:
    """The table of answers, and its columns of the task, the labeller and the label."""
    path, flags = arguments.labels, [getattr(arguments, role) for role in _USUAL_NAMES]
    expected = [*filter(None, flags), *(name for names in _USUAL_NAMES.values() for name in names)]
    with naming(path):
        content = read_bytes(path)
    layout = replace(WITHOUT_FLAGS, header=header, expected=expected)
    table = read_table(path, layout, content)
    roles = _roles(table, flags)
    if header is None and table.names and table.names[:3] != ("0", "1", "2"):
        # Among words alone, only a known task gives away a first row that is no header.
        task, _, label = (table.names[column] for column in roles)
        ids = tasks.text(_id_column(tasks, arguments.id, task) or 0)
        if task in ids and folded(label) not in _USUAL_NAMES["label"]:
            table = read_table(path, replace(layout, header=False), content)
    return table, roles


def _roles(table: Table, flags: Sequence[str | None]) -> list[int]:
    """By flag, else by a usual name, else in order if just three columns leave no doubt."""
    if len(table.columns) < 3:
        raise ValueError(f"{table.path}: this needs three columns: task, labeller and label")
    found = [
        _named_column(table, names) if flag is None else table.find(flag)
        for flag, names in zip(flags, _USUAL_NAMES.values(), strict=True)
    ]
    spare = [each for each in range(len(table.columns)) if each not in found]
    if None in found and len(table.columns) > 3:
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


def _id_column(tasks: Table, flag: str | None, name_in_answers: str) -> int | None:
    """By flag, else by name, else the first column if it is an index or holds words."""
    if flag:
        return tasks.find(flag)
    shared = [name_in_answers] if name_in_answers not in ("", "0") else []  # 0 is pandas' filler
    column = _named_column(tasks, [*shared, *_USUAL_NAMES["task"]])
    is_index = tasks.names and tasks.names[0] in ("", "Unnamed: 0")
    return 0 if column is None and (is_index or not tasks.holds_numbers(0)) else column


def _named_column(table: Table, names: Sequence[str]) -> int | None:
    """The column with the first of these names that the table has."""
    present = [folded(name) for name in table.names]
    return next((table.find(name) for name in names if folded(name) in present), None)


def _as_ids(table: Table, column: int, role: str) -> list[str]:
    """A column as text, in which 007 is not 7. A binary file's 7.0 is."""
    ids = table.text(column)
    if table.columns[column].dtype.kind == "f":
        ids = [cell.removesuffix(".0") for cell in ids]
    if isinstance(gap := first_gap(dict.fromkeys(ids)), str):
        problem = f"the {role} is missing ({quoted(gap)}); fill in a name or remove the row"
        raise table.complaint(ids.index(gap), column, problem)
    return ids


def _as_number(name: str) -> str:
    """7 for 7.0, +7 and 7e0. Any other name stays as it is, and so does a code such as 007."""
    if _NUMBER.fullmatch(name) and not re.match("0[0-9]", name):
        number = Decimal(name.replace(",", "."))
        if number == number.to_integral_value():
            return f"{number.to_integral_value():f}"
    return name


def _as_person(name: str) -> str:
    return _as_number(folded(name).rstrip(".,;"))


def _refuse_twins(table: Table, column: int, ids: list[str], meaning: Callable[[str], str]) -> None:
    spellings: dict[str, str] = {}
    for name in ids:
        if (first := spellings.setdefault(meaning(name), name)) != name:
            raise ValueError(
                f"{table.path}: {first!a} and {name!a} in column {table.name(column)} may be one "
                "id; spell them alike if they are, and rename one if they are not"
            )


def _rows_by_id(answers: Table, column: int, tasks: Table, ids: list[str]) -> Indices:
    known: dict[str, int] = {}
    for row, task in enumerate(ids):
        if (first := known.setdefault(task, row)) != row:
            problem = f"task {quoted(task)} is also on {tasks.place(first)}; keep one row"
            raise tasks.complaint(row, None, problem)
    wanted = _as_ids(answers, column, "task")
    if unknown := [task for task in wanted if task not in known]:
        problem = (
            f"{tasks.path} has no task {quoted(unknown[0])}; ids must match exactly, as "
            f"{quoted(ids[0])} does; add or remove the rows (there are {len(unknown):,})"
        )
        raise answers.complaint(wanted.index(unknown[0]), column, problem)
    return np.array([known[task] for task in wanted])


def _rows_by_number(
    answers: Table, column: int, tasks: Table, features: dict[int, Floats]
) -> Indices:
    """Tasks without ids go by their rows. Only a task 0 shows that the answers count from 0."""
    names = [_as_number(task) for task in _as_ids(answers, column, "task")]
    wanted = np.array([float(name) if name.isdecimal() else np.nan for name in names])
    rows = np.arange(tasks.row_count)
    for feature, values in features.items():
        if tasks.names and np.array_equal(values, rows):
            continue  # as ids, they would point to the same rows
        if len(set(values[values % 1 == 0])) == len(rows) and np.isin(wanted, values).all():
            raise ValueError(
                f"{tasks.path}: column {tasks.name(feature)} may hold the task ids; name it with "
                "--id if it does, and otherwise add a column of ids"
            )
    if 0 not in wanted or not np.isin(wanted, rows).all():
        raise ValueError(
            f"{tasks.path} has no column of task ids, so its rows are numbered 0 to {rows[-1]}, "
            f"but the tasks in {answers.path} do not start at 0 or are not all among those; "
            "add a column of ids, and name it with --id"
        )
    return wanted.astype(np.int64)


def _refuse_totals(tasks: Table, ids: list[str], features: Floats, labelled: Indices) -> None:
    """A row that is called a summary and is one, and a "total" that nobody has labelled."""
    named = [row for row, task in enumerate(ids) if _SUMMARY.fullmatch(folded(task))]
    others = np.delete(features, named, axis=0)
    for row in named:
        summaries = [others.sum(axis=0), others.mean(axis=0)] if len(others) > 1 else []
        sums_up = any(np.isclose(one, features[row], 5e-3, 0).mean() > 0.5 for one in summaries)
        if sums_up or (_TOTAL.fullmatch(folded(ids[row])) and row not in labelled):
            problem = f"{quoted(ids[row])} seems to sum up the other rows; remove or rename it"
            raise tasks.complaint(row, None, problem)
