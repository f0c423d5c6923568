"""A trace's record of its files, and the problem that they hold when they are read by it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from reference.classes.finite import FiniteClass
from reference.classes.kernel import KernelClass
from reference.classes.kernel_features import GaussianKernel
from reference.files.disk import FilePath, quoted
from reference.problems.problem import Problem
from reference.problems.scaling import Scaling
from reference.tables.cells import WITHOUT_FLAGS, Layout
from reference.tables.columns import Labels, as_labels
from reference.tables.lists import read_values
from reference.tables.pools import Pool, Reading, fingerprint, read_pool

READING_FLAGS = ("label", "positive", "ignore", "header", "decimal", "scale", "intercept")


def present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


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
        document = {name: getattr(self.reading, name) for name in READING_FLAGS} | {
            "ignore": list(self.reading.ignore) or None,
            "bandwidth": self.bandwidth,
            # A trace gets passed around, and the folders are nobody else's business.
            "files": {role: Path(path).name for role, path in self.files.items()},
            "fingerprints": dict(self.fingerprints),
            "columns": list(columns) or None,
        }
        if scaling is not None:
            document["mean"], document["spread"] = scaling.mean.tolist(), scaling.spread.tolist()
            document["longest"] = scaling.longest
        return present(document)

    @classmethod
    def from_json(cls, document: Mapping[str, Any] | None) -> Self:
        """The record; an empty one if the trace has none, or one that is not ours."""
        if document is None or "fingerprints" not in document:
            return cls()
        from reference.files.formats import SourceRecord

        record = SourceRecord.check(document, "the trace's source", "the trace's source.")
        given = record.model_dump(exclude_none=True)
        files, fingerprints = present(given.pop("files")), present(given.pop("fingerprints"))
        bandwidth, ignore = given.pop("bandwidth", None), tuple(given.pop("ignore", ()))
        columns = tuple(given.pop("columns", ()))
        reading = Reading(**given, ignore=ignore, columns=columns, trusted=True)
        return cls(reading, bandwidth, files, fingerprints)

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
    labels = None
    layout: Layout = reading
    if pool_path is not None:
        if reading.label is None:
            cause = f"with --values, {pool_path} is read only for its labels"
            raise ValueError(f"{cause}; add --label COLUMN")
        table = reading.table(pool_path)
        labels = as_labels(table, table.find(reading.label), reading.positive)
        recorded.confirm(_label_fingerprint(labels), pool_path, "pool")
        layout = WITHOUT_FLAGS  # --header and --decimal describe the pool
    elif reading.label is not None:
        raise ValueError("--label names a column of the pool; give --pool too")
    finite = _recorded_class(path, layout, recorded.fingerprints.get("values"))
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


def _recorded_class(path: str, layout: Layout, wanted: str | None) -> FiniteClass:
    """Where the first row may be names or values, a recorded fingerprint says which it was."""
    layout = replace(layout, trusted=wanted is not None)
    for header in (True, False) if wanted and Path(path).is_file() else ():
        with suppress(ValueError):
            finite = FiniteClass(read_values(path, replace(layout, header=header)))
            if fingerprint(finite.values) == wanted:
                return finite
    return FiniteClass(read_values(path, layout))
