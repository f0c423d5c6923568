"""A problem from the user's files: a pool, a finite class's values, or both."""

from dataclasses import dataclass, replace
from fractions import Fraction

from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.files.disk import FilePath, naming, read_bytes
from reference.files.documents import Fields, parse_json
from reference.files.tables.cells import Table
from reference.files.tables.columns import Labels, as_floats, as_fractions, numeric_columns
from reference.files.tables.numerals import folded
from reference.files.tables.pools import Pool, Reading, fingerprint, read_labels, read_pool
from reference.files.tables.provenance import Source
from reference.files.tables.reader import parse_table, read_table
from reference.numerics.kernels import GaussianKernel
from reference.problems.problem import Problem, Truth
from reference.support.arrays import Floats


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


_COLUMN_NAMES = ("probability", "probabilities")


def read_truth(path: FilePath) -> Truth:
    """A column of probabilities, or a JSON object with them and weights, alpha or epsilon0."""
    with naming(path):
        content = read_bytes(path)
        # Without zero bytes and a byte order mark, UTF-16 begins as UTF-8 does.
        if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            return _from_json(parse_json(content, path))
    probabilities = _probabilities(parse_table(content, path, expected=_COLUMN_NAMES))
    with naming(path):
        return Truth(probabilities)


def _from_json(document: object) -> Truth:
    fields = Fields(
        {"probabilities": document} if isinstance(document, list) else document, "the truth"
    )
    hard_margin = fields.optional(fields.value, "alpha") == "inf"  # JSON has no such number
    return Truth(
        fields.numbers("probabilities"),
        weights=fields.optional(fields.numbers, "weights"),
        alpha=float("inf") if hard_margin else fields.optional(fields.number, "alpha", "[0, inf)"),
        epsilon0=fields.optional(fields.number, "epsilon0", "(0, 1]"),
    )


def _probabilities(table: Table) -> Floats:
    named = [j for j, name in enumerate(table.names or ()) if folded(name) in _COLUMN_NAMES]
    columns = named or numeric_columns(table)
    if len(columns) == 1:
        return as_floats(table, columns)[:, 0]
    if columns and table.row_count == 1:  # as a function is written in a table of values
        return as_floats(table, columns).ravel()
    raise ValueError(
        f"{table.path}: there are {len(columns)} columns of numbers; keep one, or name one"
        " 'probability'. If the commas are decimal, make the first line sep=;"
    )


@dataclass(frozen=True)
class Inputs:
    """What the files held, and the record of it for a trace."""

    problem: Problem
    pool: Pool | None
    labels: Labels | None
    source: Source


def read_inputs(chosen: Source, recorded: Source) -> Inputs:
    """Read the files as `chosen` says, and refuse any that differs from the `recorded` one."""
    return (_finite if "values" in chosen.files else _points)(chosen, recorded)


def _points(chosen: Source, recorded: Source) -> Inputs:
    path, bandwidth = chosen.files["pool"], chosen.bandwidth
    pool = read_pool(path, chosen.reading, unit_ball=bandwidth is None)
    prints = {"features": fingerprint(pool.features)} | _label_print(pool.labels)
    recorded.confirm(prints, path, "pool")
    # Scaling may round differently on another machine, so this one is only for telling cases apart.
    prints["points"] = fingerprint(pool.points)
    kernel = None if bandwidth is None else KernelClass(pool.points, GaussianKernel(bandwidth))
    signs = pool.labels.signs if pool.labels else None
    problem = Problem(pool=pool.points, function_class=kernel, labels=signs)
    return Inputs(problem, pool, pool.labels, replace(chosen, fingerprints=prints))


def _finite(chosen: Source, recorded: Source) -> Inputs:
    reading, path, pool_path = chosen.reading, chosen.files["values"], chosen.files.get("pool")
    if reading.scale or reading.intercept or chosen.bandwidth is not None:
        raise ValueError("--values is the whole class; leave out --scale and --bandwidth")
    labels = None
    if pool_path is not None:
        labels = read_labels(pool_path, reading)
        recorded.confirm(_label_print(labels), pool_path, "pool")
        reading = Reading()  # --header and --decimal describe the pool, if there is one
    elif reading.label is not None:
        raise ValueError("--label names a column of the pool; give --pool too")
    finite = FiniteClass(read_values(path, header=reading.header, decimal=reading.decimal))
    prints = {"values": fingerprint(finite.values)} | _label_print(labels)
    recorded.confirm(prints, path, "values")
    if labels and len(labels.signs) != finite.size:
        raise ValueError(
            f"{path} has {finite.size:,} columns and {pool_path} has {len(labels.signs):,} rows;"
            " give one function to a row and one point to a column"
        )
    problem = Problem(function_class=finite, labels=labels.signs if labels else None)
    return Inputs(problem, None, labels, replace(chosen, fingerprints=prints))


def _label_print(labels: Labels | None) -> dict[str, str]:
    return {"labels": fingerprint(labels.signs)} if labels else {}
