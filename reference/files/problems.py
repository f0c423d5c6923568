"""A problem from the user's files: a pool, a finite class's values, or both."""

from dataclasses import dataclass, replace

from reference.active.finite import FiniteClass
from reference.active.kernel import KernelClass
from reference.files.labels import Labels
from reference.files.pools import Pool, Reading, fingerprint, read_labels, read_pool
from reference.files.records import Source
from reference.files.values import read_values
from reference.problems.known import Problem
from reference.support.kernels import GaussianKernel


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
