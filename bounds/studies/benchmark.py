"""Times whole runs with each selector, side by side: python -m bounds.studies.benchmark"""

import argparse
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import reference
from bounds.catalogue import CLAIMS, check, explain
from bounds.proofs.chains import CHAINS
from bounds.studies.benchmark_memory import DESIGNS, MEMORY, measure_designs, measure_memory
from bounds.studies.benchmark_workloads import (
    REFERENCE,
    RIVALS,
    WORKLOADS,
    Workload,
    pivoted_cholesky,
    sherman_morrison,
    ten_line_loop,
)
from reference import Problem, Trace, conformance, counted, fast
from reference.classes.linear import RidgeClass
from reference.classes.selection import Selector

_SELECTORS: dict[str, Selector] = dict(
    zip(
        RIVALS,
        (reference.select, ten_line_loop, sherman_morrison, pivoted_cholesky),
        strict=True,
    )
)
_HEADERS = ("workload", "T", "labels", "fast", *RIVALS)
_WIDTHS = (18, 9, 7, 9, 17, 17, 17, 17)
_MOST_REPEATS = 7
_QUICK_SHRINKAGE = 10
_EXPLAIN, _EMBEDDINGS = "explain", "embeddings"
_EMBEDDING_SHAPE, _EMBEDDING_RIDGE = (3_000, 768), 1e-4


@dataclass(frozen=True)
class Result:
    size: int
    label_count: int
    seconds: float  # of fast
    rival_seconds: dict[str, float]
    differing: set[str]  # the rivals whose stages are not fast's
    peak_bytes: int | None
    judging: tuple[float, int] | None  # the seconds and peak bytes of `validate`


def measure(workload: Workload, size: int, patience: float) -> Result:
    """Each selector's best time, from as many repeats as start within `patience` seconds."""
    problem = workload.problem(size)
    run = partial(_run, problem)
    trace, seconds = _best_time(partial(run, fast.select), patience)
    rival_seconds, differing = {}, set()
    for name in workload.rivals:
        theirs, rival_seconds[name] = _best_time(partial(run, _SELECTORS[name]), patience)
        if theirs.stages != trace.stages:
            differing.add(name)
    peak = _peak_bytes(partial(run, fast.select)) if workload.measures_memory else None
    judging = _judging(trace, problem, patience) if workload.judged else None
    return Result(size, trace.label_count, seconds, rival_seconds, differing, peak, judging)


def _judging(trace: Trace, problem: Problem, patience: float) -> tuple[float, int]:
    judge = partial(conformance.validate, trace, problem)
    verdict, seconds = _best_time(judge, patience)
    assert verdict, str(verdict)  # a failure ends the judging early
    return seconds, _peak_bytes(judge)


def _run(problem: Problem, select: Selector) -> Trace:
    if problem.function_class is None:
        return reference.run_linear(problem.pool, problem.labels, select=select)
    return reference.run_nonlinear(problem.function_class, problem.labels, select=select)


def _best_time(run: Callable[[], Any], patience: float) -> tuple[Any, float]:
    times = []
    while True:
        start = time.process_time()
        trace = run()
        times.append(time.process_time() - start)
        if len(times) == _MOST_REPEATS or sum(times) >= patience:
            return trace, max(min(times), 1e-9)  # a coarse clock can show no time at all


def _peak_bytes(run: Callable[[], Any]) -> int:
    """From a run of its own, because tracing slows it."""
    tracemalloc.start()
    try:
        run()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _print_row(cells: Sequence[str]) -> None:
    padded = [cell.rjust(width) for cell, width in zip(cells, _WIDTHS, strict=True)]
    print("|", " | ".join([cells[0].ljust(_WIDTHS[0]), *padded[1:]]), "|", flush=True)


def _cells(result: Result) -> list[str]:
    cells = [f"{result.size:,}", f"{result.label_count:,}", f"{result.seconds:.3g} s"]
    for name in RIVALS:
        seconds, mark = result.rival_seconds.get(name), "†" * (name in result.differing)
        cells.append(f"{mark}{seconds:.3g} s, {seconds / result.seconds:.1f}x" if seconds else "")
    return cells


def _notes(results: dict[str, Result], patience: float) -> list[str]:
    notes = ["x: times as long as fast. †: other stages than fast's; all the rest are the same."]
    if (small := results.get("linear-d10")) and (large := results.get("linear-d10-large")):
        notes.append(
            f"At d = 10, fast takes {large.seconds / small.seconds:.1f} times as long "
            f"on {large.size:,} points as on {small.size:,}."
        )
    if plane := results.get("linear-d2-large"):
        size = plane.size * 10**9
        _, seconds = _best_time(lambda: counted.run(counted.ladder(size, 2)), patience)
        notes.append(
            f"At d = 2, a counted run on {size:.0e} points takes {seconds:.3g} s, which is "
            f"{seconds / plane.seconds:.2f} of fast's time on {plane.size:,}."
        )
    for name, result in results.items():
        if result.peak_bytes is not None:
            notes.append(f"On {name}, fast allocates at most {result.peak_bytes / 1e6:,.0f} MB.")
        if result.judging is not None:
            seconds, peak = result.judging
            notes.append(
                f"On {name}, validate takes {seconds / result.seconds:.1f} times as long as fast, "
                f"and allocates at most {peak / 1e6:,.0f} MB."
            )
    return notes


def _judging_embeddings(patience: float) -> str:
    """`validate_picks` against the selector that it judges, on long rows with a small ridge."""
    pool = np.random.default_rng(0).normal(size=_EMBEDDING_SHAPE)
    linear, budget = RidgeClass.of_any_scale(pool / _EMBEDDING_RIDGE**0.5), len(pool) // 10
    select = partial(sherman_morrison, linear, np.arange(len(pool)), 0, budget)
    picks, picking = _best_time(select, patience)
    judge = partial(conformance.validate_picks, pool, picks, ridge=_EMBEDDING_RIDGE)
    verdict, judging = _best_time(judge, patience)
    assert verdict, str(verdict)  # a failure ends the judging early
    return (
        f"On {len(pool):,} Gaussian rows of {pool.shape[1]} features with ridge "
        f"{_EMBEDDING_RIDGE:g}, validate_picks takes {judging:.3g} s, which is "
        f"{judging / picking:.2f} of Sherman-Morrison's time to make the {budget} picks."
    )


def _explaining(workload: Workload, full: bool, patience: float) -> list[str]:
    """The slowest claim's `explain` against `check`, on the workload and on two counted pools."""
    problem = workload.problem(workload.size // (1 if full else _QUICK_SHRINKAGE))
    runs: dict[str, tuple[Any, Any]] = {workload.name: (_run(problem, fast.select), problem)}
    for name, pool in [
        ("a ladder of 1e15 points at d = 2", counted.ladder(1e15, 2, alpha=2)),
        ("a ladder of 1e15 points at d = 10", counted.ladder(1e15, 10, alpha=2)),
        ("a fan of 1e15 points", counted.fan(1e15, alpha=2)),
    ][: None if full else 1]:
        runs[name] = counted.run(pool), pool
    notes = []
    for name, run in runs.items():
        claims = [one for one in CHAINS if CLAIMS[one].about == run[0].algorithm]
        _, checking = _best_time(partial(check, *run), patience)
        slowest = max(_best_time(partial(explain, one, *run), patience)[1] for one in claims)
        notes.append(
            f"On {name}, explain takes at most {slowest / checking:.1f} times as long as check."
        )
    return notes


def main(argv: Sequence[str] | None = None) -> int:
    """Prints Markdown. The status is 1 if fast and the reference differ in any stage."""
    workloads = {workload.name: workload for workload in WORKLOADS}
    names = [*workloads, DESIGNS, MEMORY, _EMBEDDINGS, _EXPLAIN]
    parser = argparse.ArgumentParser(prog="python -m bounds.studies.benchmark", description=__doc__)
    parser.add_argument("--full", action="store_true", help="ten times the points; takes minutes")
    parser.add_argument(
        "--only", nargs="+", choices=names, metavar="WORKLOAD", help=", ".join(names)
    )
    arguments = parser.parse_args(argv)
    _run(reference.problems.linear(500, 2), fast.select)  # loads the SVM's solver, off the clock
    chosen = arguments.only or names
    notes = measure_designs(arguments.full) if DESIGNS in chosen else []
    notes += measure_memory(arguments.full) if MEMORY in chosen else []
    _print_row(_HEADERS)
    _print_row(["-" * _WIDTHS[0], *("-" * (width - 1) + ":" for width in _WIDTHS[1:])])
    results, patience = {}, 8.0 if arguments.full else 0.2
    for name in (name for name in chosen if name in workloads):
        size = workloads[name].size // (1 if arguments.full else _QUICK_SHRINKAGE)
        results[name] = measure(workloads[name], size, patience)
        _print_row([name, *_cells(results[name])])
    if _EMBEDDINGS in chosen:
        notes.append(_judging_embeddings(patience))
    if _EXPLAIN in chosen:
        notes += _explaining(workloads["linear-d10"], arguments.full, patience)
    print("", *(f"- {note}" for note in _notes(results, patience) + notes), sep="\n")
    return int(any(REFERENCE in result.differing for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
