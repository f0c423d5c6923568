"""The benchmark's line on designs: their time, how it grows with the pool, and their memory."""

import sys
import time

from reference import g_optimal_design, problems

DESIGNS = "designs"
SIZE, RANK = 20_000, 20


def measure_designs(full: bool) -> str:
    """Run this before anything else: the solver's memory shows only in the process's own peak."""
    size, rank = (SIZE, RANK) if full else (SIZE // 10, RANK // 2)
    times = []
    for name, budget in (("classical", None), ("relaxed", size // 200)):
        small, large = (_seconds(points, rank, budget) for points in (size // 10, size))
        times.append(f"the {name} design takes {large:.3g} s ({large / small:.1f}x)")
    return (
        f"On {size:,} points of rank {rank}, {' and '.join(times)}, for {size // 200} picks; "
        f"x is against a tenth of the points. {_memory()}"
    )


def _memory() -> str:
    try:
        import resource
    except ImportError:  # on Windows
        return "This system does not report the peak of memory."
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return f"At most {megabytes:,.0f} MB are resident."


def _seconds(size: int, rank: int, budget: int | None) -> float:
    pool = problems.linear(size, rank).pool
    start = time.process_time()
    g_optimal_design(pool, budget)
    return time.process_time() - start
