"""The table of times in docs/conformance.md: python -m tests.reference.conformance.timing"""

from time import process_time

import numpy as np

import reference
from reference.conformance import validate


def workloads():
    for size, dimension in ((200, 2), (10_000, 2), (50_000, 10)):
        problem = reference.problems.linear(size=size, dimension=dimension, alpha=1.0, seed=0)
        yield f"Algorithm 1, T = {size:,}, d = {dimension}", problem, {}
    random = np.random.default_rng(0)
    signs = random.choice([-1, 1], size=20_000)
    copies = reference.Problem(pool=np.ones((20_000, 1)), labels=signs)
    yield "Algorithm 1, 20,000 copies of one point", copies, {}
    axes = reference.Problem(
        pool=np.eye(4)[random.integers(4, size=20_000)], labels=np.ones(20_000)
    )
    yield "Algorithm 1, 20,000 copies of four points, all +1", axes, {}
    yield "Four ramps, T = 20,000", reference.problems.ramps(size=20_000, seed=0), {}
    for functions, size, width in ((2, 5000, "paper"), (40, 2000, 2.0)):
        finite = reference.FiniteClass(random.integers(2, size=(functions, size)))
        problem = reference.Problem(function_class=finite, labels=signs[:size])
        yield (
            f"{functions} random 0/1 functions, T = {size:,}, width {width}",
            problem,
            {"width": width},
        )


def least_seconds(function, *arguments, **keywords):
    times = []
    for _ in range(3):
        start = process_time()
        result = function(*arguments, **keywords)
        times.append(process_time() - start)
    return min(times), result


def main():
    print("| problem | picks | reference, s | validate, s | ratio |\n|---|--:|--:|--:|--:|")
    for name, problem, settings in workloads():
        run, subject = reference.run_nonlinear, problem.function_class
        if subject is None:
            run, subject = reference.run_linear, problem.pool
        making, trace = least_seconds(run, subject, problem.labels, **settings)
        judging, verdict = least_seconds(validate, trace, problem)
        assert verdict, verdict
        cells = f"{trace.label_count:,} | {making:.3f} | {judging:.3f} | {judging / making:.2f}"
        print(f"| {name} | {cells} |")


if __name__ == "__main__":
    main()
