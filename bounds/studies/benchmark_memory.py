"""The benchmark's lines on memory. Each job runs in a process of its own, whose peak is read."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from reference import problems

_FINITE = "fast.run_nonlinear(FiniteClass(rng.random(({functions}, 6))), [1] * 6, width=0.3)"
_SPARSE = "from scipy import sparse; g_optimal_design(sparse.eye(10, {columns}))"
_DESIGN = "g_optimal_design(problems.linear({size}, {rank}).pool, {budget})"
_COMMAND = "from bounds.commands.entry import main; sys.exit(main({arguments}))"
# A process inherits its parent's peak, so this small one stands between us and the job.
_WATCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


def measure_memory(full: bool) -> list[str]:
    """With `full` false, every size is a tenth."""
    functions, columns, rows = (size // (1 if full else 10) for size in (30_000, 10**7, 2_000_000))
    _, finite = _cost(_FINITE.format(functions=functions))
    _, sparse = _cost(_SPARSE.format(columns=columns))
    with tempfile.TemporaryDirectory() as folder:
        problem, path = problems.linear(rows, 10), str(Path(folder) / "pool.npy")
        np.save(path, np.column_stack([problem.pool, problem.labels]))
        arguments = ["run", path, "--label", "-1", "--fast", "--scale", "longest"]
        _, table = _cost(_COMMAND.format(arguments=arguments))
    return [
        f"fast.run_nonlinear on {functions:,} functions and 6 points peaks at {finite:,.0f} MB.",
        f"The design of a sparse 10 x {columns:,} pool peaks at {sparse:,.0f} MB.",
        f"poolproof run --fast --scale longest on {rows:,} x 10 in .npy peaks at {table:,.0f} MB, "
        f"which is {table / (problem.pool.nbytes / 1e6):.1f} times the pool.",
    ]


def measure_designs(full: bool) -> list[str]:
    size, rank = (20_000, 20) if full else (2_000, 10)
    lines = []
    for name, budget in (("classical design", None), ("design with a budget", size // 200)):
        seconds, peak = _cost(_DESIGN.format(size=size, rank=rank, budget=budget))
        lines.append(
            f"On {size:,} points of rank {rank}, the {name} takes {seconds:.3g} s and "
            f"peaks at {peak:,.0f} MB."
        )
    return lines


def _cost(job: str) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a Python process that does this job."""
    start = "import sys, numpy; from reference import *; rng = numpy.random.default_rng(0)"
    command = [sys.executable, "-c", _WATCHER, sys.executable, "-c", f"{start}; {job}"]
    seconds, peak = map(float, subprocess.check_output(command).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6
