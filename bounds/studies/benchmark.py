"""Times whole runs with each selector, side by side: python -m bounds.studies.benchmark"""

import argparse
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

import reference
from bounds.catalogue import CLAIMS, check, explain
from bounds.proofs.chains import CHAINS
from bounds.studies.benchmark_memory import measure_designs, measure_memory
from bounds.studies.benchmark_workloads import (
    SELECTORS,
    WORKLOADS,
    Workload,
    kit_seconds,
    sherman_morrison,
)
from bounds.studies.workers import local_processes
from reference import Problem, Trace, conformance, counted, fast
from reference.classes.linear import RidgeClass
from reference.classes.selection import Selector

_ROW = "| {:<18} | {:>9} | {:>7} | {:>9} | {:>17} | {:>17} | {:>17} | {:>17} |"
_KEY = "x: times as long as fast. †: other stages than fast's; all the rest are the same."
_MOST_REPEATS = 7
_EMBEDDING_SHAPE, _EMBEDDING_RIDGE = (3_000, 768), 1e-4


def _best_time(job: Callable[[], Any], full: bool) -> tuple[Any, float]:
    """The job's result and its best CPU time. Repeats start for 8 seconds if `full`, or 0.2."""
    times = []
    while True:
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
        if len(times) == _MOST_REPEATS or sum(times) >= (8 if full else 0.2):
            return result, max(min(times), 1e-9)  # a coarse clock can show no time at all


def _allocation(job: Callable[[], Any]) -> str:
    """From a run of its own, because tracing slows it."""
    tracemalloc.start()
    job()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return f"allocates at most {peak / 1e6:,.0f} MB"


def _run(problem: Problem, select: Selector) -> Trace:
    if problem.function_class is None:
        return reference.run_linear(problem.pool, problem.labels, select=select)
    return reference.run_nonlinear(problem.function_class, problem.labels, select=select)


def _time_workload(workload: Workload, full: bool) -> tuple[bool, list[str]]:
    """Prints its row. Returns whether the reference's stages are fast's, and the notes."""
    name, problem = workload.name, workload.problem(workload.size // (1 if full else 10))
    trace, seconds = _best_time(partial(_run, problem, fast.select), full)
    cells, notes = dict.fromkeys(SELECTORS, ""), []
    for rival in workload.rivals:
        theirs, taken = _best_time(partial(_run, problem, SELECTORS[rival]), full)
        mark = "" if theirs.stages == trace.stages else "†"
        cells[rival] = f"{mark}{taken:.3g} s, {taken / seconds:.1f}x"
    own = f"{trace.size:,}", f"{trace.label_count:,}", f"{seconds:.3g} s"
    print(_ROW.format(name, *own, *cells.values()), flush=True)
    if workload.measures_memory:
        notes.append(f"On {name}, fast {_allocation(partial(_run, problem, fast.select))}.")
    if workload.judged:
        judge = partial(conformance.validate, trace, problem)
        verdict, taken = _best_time(judge, full)
        assert verdict, str(verdict)  # a failure ends the judging early
        notes.append(
            f"On {name}, validate takes {taken / seconds:.1f} times as long as fast, "
            f"and {_allocation(judge)}."
        )
    if workload.counted:
        size = trace.size * 10**9
        _, taken = _best_time(lambda: counted.run(counted.ladder(size, 2)), full)
        notes.append(
            f"At d = 2, a counted run on {size:.0e} points takes {taken:.3g} s, which is "
            f"{taken / seconds:.2f} of fast's time on {trace.size:,}."
        )
    return "†" not in cells["reference"], notes


def _time_embeddings(full: bool) -> Iterator[str]:
    """`validate_picks` against the selector that it judges, on long rows with a small ridge."""
    pool = np.random.default_rng(0).normal(size=_EMBEDDING_SHAPE)
    linear, budget = RidgeClass.of_any_scale(pool / _EMBEDDING_RIDGE**0.5), len(pool) // 10
    select = partial(sherman_morrison, linear, np.arange(len(pool)), 0, budget)
    picks, picking = _best_time(select, full)
    judge = partial(conformance.validate_picks, pool, picks, ridge=_EMBEDDING_RIDGE)
    verdict, judging = _best_time(judge, full)
    assert verdict, str(verdict)  # a failure ends the judging early
    yield (
        f"On {len(pool):,} Gaussian rows of {pool.shape[1]} features with ridge "
        f"{_EMBEDDING_RIDGE:g}, validate_picks takes {judging:.3g} s, which is "
        f"{judging / picking:.2f} of Sherman-Morrison's time to make the {budget} picks."
    )


def _time_explain(full: bool) -> Iterator[str]:
    """The slowest claim's `explain` against `check`, on a listed pool and on counted ones."""
    problem = reference.problems.linear(100_000 if full else 10_000, 10)
    runs: dict[str, tuple[Any, Any]] = {"linear-d10": (_run(problem, fast.select), problem)}
    pools = {"a ladder of 1e15 points at d = 2": counted.ladder(1e15, 2, alpha=2)}
    if full:
        pools["a ladder of 1e15 points at d = 10"] = counted.ladder(1e15, 10, alpha=2)
        pools["a fan of 1e15 points"] = counted.fan(1e15, alpha=2)
    runs |= {name: (counted.run(pool), pool) for name, pool in pools.items()}
    for name, run in runs.items():
        claims = [one for one in CHAINS if CLAIMS[one].about == run[0].algorithm]
        _, checking = _best_time(partial(check, *run), full)
        slowest = max(_best_time(partial(explain, one, *run), full)[1] for one in claims)
        yield f"On {name}, explain takes at most {slowest / checking:.1f} times as long as check."


def _time_kit(_: bool) -> Iterator[str]:
    """Each call has a new process, as a user's would, because the kit keeps the cases it builds."""
    with local_processes(1) as first, local_processes(1) as second:
        default = first.submit(kit_seconds).result()
        fixed = second.submit(kit_seconds, draws=0).result()
    yield (
        f"check_selector takes {default:.3g} s on a selector with rank-one updates, which is "
        f"{default / fixed:.1f} times as long as with draws=0."
    )


# What is measured beside the table. Each takes `full`, and gives its notes.
ITEMS: dict[str, Callable[[bool], Iterable[str]]] = {
    "designs": measure_designs,
    "memory": measure_memory,
    "embeddings": _time_embeddings,
    "explain": _time_explain,
    "kit": _time_kit,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Prints Markdown. The status is 1 if fast and the reference differ in any stage."""
    workloads = {workload.name: workload for workload in WORKLOADS}
    names = [*workloads, *ITEMS]
    parser = argparse.ArgumentParser(prog="python -m bounds.studies.benchmark", description=__doc__)
    add = parser.add_argument
    add("--full", action="store_true", help="ten times the points; takes minutes")
    add("--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names))
    arguments = parser.parse_args(argv)
    chosen, full = arguments.only, arguments.full
    _run(reference.problems.linear(500, 2), fast.select)  # loads the SVM's solver, off the clock
    print(_ROW.format("workload", "T", "labels", "fast", *SELECTORS))
    print(_ROW.format("---", *["--:"] * 7))
    status, notes = 0, [_KEY]
    for workload in (workloads[name] for name in chosen if name in workloads):
        agreed, more = _time_workload(workload, full)
        notes += more
        if not agreed:
            status = 1
    notes += [note for name in chosen if name in ITEMS for note in ITEMS[name](full)]
    print("", *(f"- {note}" for note in notes), sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
