"""A problem from the user's files (a pool, a class's values, a truth), and the record of them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from reference.base.arrays import Floats
from reference.base.inputs import PAST_ONE
from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.kernel_features import GaussianKernel
from reference.files.disk import FilePath, naming, parse_json, quoted, read_bytes
from reference.problems.problem import Problem, Truth
from reference.problems.scaling import Scaling
from reference.tables.cells import BY_EDITING, BY_FLAGS, Advice, Table, folded
from reference.tables.columns import Labels, as_floats, as_fractions, numeric_columns
from reference.tables.pools import Pool, Reading, fingerprint, read_labels, read_pool
from reference.tables.reader import parse_table, read_table

_TRUTH_COLUMNS = ("probability", "probabilities")


@dataclass(frozen=True)
class Source:
    """A trace's `source`: how its files were read and scaled, and fingerprints of what they held.

    `files` names the "pool" and "values" files. `fingerprints` may have the keys "features",
    "labels", "points" and "values".
    """

    reading: Reading = field(default_factory=Reading)
    bandwidth: float | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    fingerprints: Mapping[str, str] = field(default_factory=dict)

    def to_json(self, columns: tuple[str, ...], scaling: Scaling | None) -> dict[str, Any]:
        """The columns and the scaling's numbers are there to apply the weights to new rows."""
        document = asdict(self.reading) | {
            "ignore": list(self.reading.ignore),
            "bandwidth": self.bandwidth,
            "text_flag": None,
            # A trace gets passed around, and the folders are nobody else's business.
            "files": {role: Path(path).name for role, path in self.files.items()},
            "fingerprints": dict(self.fingerprints),
            "columns": list(columns),
        }
        if scaling is not None:
            document["mean"], document["spread"] = scaling.mean.tolist(), scaling.spread.tolist()
            document["longest"] = scaling.longest
        return {key: value for key, value in document.items() if value not in (None, [])}

    @classmethod
    def from_json(cls, document: Mapping[str, Any] | None) -> Self:
        """The record; an empty one if the trace has none, or one that is not ours."""
        if document is None or "fingerprints" not in document:
            return cls()
        from reference.files.formats import SourceRecord

        record = SourceRecord.check(document, "the trace's source", "the trace's source.")
        given = record.model_dump(exclude_none=True)
        files, fingerprints = given.pop("files"), given.pop("fingerprints")
        bandwidth, ignore = given.pop("bandwidth", None), tuple(given.pop("ignore", ()))
        columns = tuple(given.pop("columns", ()))
        return cls(Reading(**given, ignore=ignore, columns=columns), bandwidth, files, fingerprints)

    def confirm(self, found: Mapping[str, str], path: FilePath, role: str) -> None:
        """Refuse a file if one of its fingerprints is not the recorded one."""
        for part, value in found.items():
            if self.fingerprints.get(part, value) != value:
                original = f" ({quoted(self.files[role])})" if role in self.files else ""
                raise ValueError(
                    f"{path}: its {part} are not those of the file that the trace was made"
                    f" from{original}; give that file, with no flags about how to read it"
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
    read = _finite if "values" in chosen.files else _points
    try:
        return read(chosen, recorded)
    except ValueError:
        # A record may leave the header open, and then its fingerprints settle it.
        if recorded.fingerprints and all(Path(path).is_file() for path in chosen.files.values()):
            for header in (True, False) if chosen.reading.header is None else ():
                reading = replace(chosen.reading, header=header)
                with suppress(ValueError):
                    return read(replace(chosen, reading=reading), recorded)
        raise


def _points(chosen: Source, recorded: Source) -> Inputs:
    path, bandwidth = chosen.files["pool"], chosen.bandwidth
    pool = read_pool(path, chosen.reading, unit_ball=bandwidth is None)
    fingerprints = {"features": pool.fingerprint} | _label_fingerprint(pool.labels)
    recorded.confirm(fingerprints, path, "pool")
    before = recorded.fingerprints.get("points", fingerprints["features"])
    if pool.scaling is None and before != fingerprints["features"]:
        # Unscaled points differ from the features only if the run cut rounded rows to length 1.
        lengths = np.linalg.norm(pool.points, axis=1, keepdims=True)
        pool = replace(pool, points=pool.points / np.maximum(lengths, 1))
    # In this order, and frozen, the points are shared by the problem and by every class on it.
    pool = replace(pool, points=np.asfortranarray(pool.points))
    pool.points.flags.writeable = False
    # Scaling may round differently on another machine, so this one is only for telling cases apart.
    fingerprints["points"] = fingerprint(pool.points)
    kernel = None if bandwidth is None else KernelClass(pool.points, GaussianKernel(bandwidth))
    signs = pool.labels.signs if pool.labels else None
    problem = Problem(pool=pool.points, function_class=kernel, labels=signs)
    return Inputs(problem, pool, pool.labels, replace(chosen, fingerprints=fingerprints))


def _finite(chosen: Source, recorded: Source) -> Inputs:
    reading, path, pool_path = chosen.reading, chosen.files["values"], chosen.files.get("pool")
    if reading.scale or reading.intercept or chosen.bandwidth is not None:
        raise ValueError("--values is the whole class; leave out --scale and --bandwidth")
    labels, advice = None, BY_FLAGS
    if pool_path is not None:
        labels = read_labels(pool_path, reading)
        recorded.confirm(_label_fingerprint(labels), pool_path, "pool")
        reading, advice = Reading(), BY_EDITING  # --header and --decimal describe the pool
    elif reading.label is not None:
        raise ValueError("--label names a column of the pool; give --pool too")
    finite = _recorded_class(path, reading, advice, recorded)
    fingerprints = {"values": fingerprint(finite.values)} | _label_fingerprint(labels)
    recorded.confirm(fingerprints, path, "values")
    if labels and len(labels.signs) != finite.size:
        raise ValueError(
            f"{path} has {finite.size:,} columns and {pool_path} has {len(labels.signs):,} rows;"
            " give one function to a row and one point to a column"
        )
    problem = Problem(function_class=finite, labels=labels.signs if labels else None)
    return Inputs(problem, None, labels, replace(chosen, fingerprints=fingerprints))


def _label_fingerprint(labels: Labels | None) -> dict[str, str]:
    return {"labels": fingerprint(labels.signs)} if labels else {}


def _recorded_class(path: str, reading: Reading, advice: Advice, recorded: Source) -> FiniteClass:
    """Where the first row may be names or values, a recorded fingerprint says which it was."""
    wanted = recorded.fingerprints.get("values")
    read = partial(read_values, path, decimal=reading.decimal, text_flag=reading.text_flag)
    for header in (True, False) if wanted and Path(path).is_file() else ():
        with suppress(ValueError):
            finite = FiniteClass(read(header=header, trusted=True))
            if fingerprint(finite.values) == wanted:
                return finite
    return FiniteClass(read(header=reading.header, advice=advice, trusted=bool(wanted)))


def read_values(
    path: FilePath, *, decimal: str | None = None, **options: Any
) -> list[list[Fraction]]:
    """values[f][x], exactly as written. A column of the functions' names is left out."""
    table = read_table(path, **options)
    columns = numeric_columns(table, skip_text=True)
    if not columns:
        raise ValueError(f"{path}: no column holds numbers; give one function's values to a row")
    values = as_fractions(table, columns, decimal=decimal)
    for row, function in enumerate(values):
        for column, value in zip(columns, function, strict=True):
            is_inside = 0 <= value.numerator <= value.denominator  # quicker than the next line
            if not (is_inside or -PAST_ONE <= value <= 1 + PAST_ONE):
                problem = f"values must be in [0,1], not {table.columns[column][row]}"
                raise table.complaint(row, column, problem)
    return values


def read_truth(path: FilePath) -> Truth:
    """A column of probabilities, or a JSON object with them and weights, alpha or epsilon0."""
    with naming(path):
        content = read_bytes(path)
        # Without zero bytes and a byte order mark, UTF-16 begins as UTF-8 does.
        if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            return _truth_from_json(parse_json(content))
    # It is trusted because a row too many or too few will not match the pool.
    table = parse_table(content, path, expected=_TRUTH_COLUMNS, advice=BY_EDITING, trusted=True)
    probabilities = _probabilities(table)
    with naming(path):
        return Truth(probabilities)


def _truth_from_json(document: object) -> Truth:
    from reference.files.formats import TruthFile

    document = {"probabilities": document} if isinstance(document, list) else document
    given = TruthFile.check(document, "the truth")
    if isinstance(document, dict) and (unknown := document.keys() - TruthFile.model_fields.keys()):
        keys = ", ".join(TruthFile.model_fields)
        raise ValueError(f"a truth has no key {quoted(min(unknown))}; its keys are {keys}")
    return Truth(
        np.array(given.probabilities),
        weights=None if given.weights is None else np.array(given.weights),
        alpha=None if given.alpha is None else float(given.alpha),
        epsilon0=given.epsilon0,
    )


def _probabilities(table: Table) -> Floats:
    named = [j for j, name in enumerate(table.names or ()) if folded(name) in _TRUTH_COLUMNS]
    columns = named or numeric_columns(table, skip_text=True)
    if len(columns) == 1:
        return as_floats(table, columns)[:, 0]
    if columns and table.row_count == 1:  # as a function is written in a table of values
        return as_floats(table, columns).ravel()
    raise ValueError(
        f"{table.path}: there are {len(columns)} columns of numbers; keep one, or name one"
        " 'probability'. If the commas are decimal, make the first line sep=;"
    )
