"""Runs whose every cell is drawn, so that a failure shrinks to a few points with simple values.

The labels of a small run lean against the truth, by default as far as the good event E allows.
"""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from bounds.search.instances import Instance
from reference import FiniteClass, KernelClass, Problem, Truth, counted
from reference.classes.kernel_features import GaussianKernel
from reference.running import runs

# Eq. 2 holds of every distribution with these constants.
ANY_NOISE = {"alpha": 0, "epsilon0": 1}

_cells = st.sampled_from([1, 0, -1, 0.5, -0.5, 0.75, 0.25, -0.25, 0.125, 0.0625, -0.03125])
_values = st.sampled_from([1, 0, 0.5, 0.75, 0.25, 0.625, 0.375, 0.5625, 0.9375, 0.125, 0.755])
_leans = st.lists(st.sampled_from([None, None, 0.0, -0.1]), min_size=5, max_size=5).map(tuple)


def _in_ball(rows):
    return rows / np.maximum(1, np.linalg.norm(rows, axis=-1, keepdims=True))


def _table(draw, finite):
    """A row for each distinct point, and the truth: its weights, or the number of its function."""
    columns = draw(st.integers(2, 4) if finite else st.integers(1, 3))
    shape = draw(st.integers(1, 5)), columns
    table = draw(arrays(float, shape, elements=_values if finite else _cells, fill=st.nothing()))
    if finite:
        return table, draw(st.integers(0, columns - 1))
    return _in_ball(table), _in_ball(draw(arrays(float, columns, elements=_cells)))


@st.composite
def instances(draw, about, finite):
    points, truth = _table(draw, finite)
    copies = draw(arrays(np.int64, len(points), elements=st.sampled_from([1, 2, 7, 30, 60])))
    settings = {
        "width": draw(st.sampled_from([1.5001, 1.5001, 2, 3])),
        "picks": draw(st.sampled_from(["greedy", "in order"])),
        **ANY_NOISE,
    }
    if about == "linear":
        settings["classifier"] = draw(st.sampled_from(["svm", "ridge"]))
    else:
        settings |= {"omega": draw(st.sampled_from(["bound", 1, 8])), "empty_stage": "repaired"}
    return Instance(about, points, copies, np.zeros_like(copies), truth, settings, draw(_leans))


def run_of(instance):
    trace, labels = instance.run()
    problem = instance.problem(labels)

    def risk_on_pool(classifier):
        if classifier.function is None:
            margins = problem.pool @ classifier.weights
        else:
            margins = 2 * problem.function_class.values[classifier.function] - 1
        return np.mean(np.abs(instance.margins) * ((margins >= 0) != (instance.margins >= 0)))

    return trace, replace(problem, truth=replace(problem.truth, excess_risk=risk_on_pool))


def kernel_run(pool, height, multiple, width):
    """The truth is a multiple of the first point's own feature vector, scaled to length 1."""

    def kernel(left, right):
        return height * GaussianKernel(0.5)(left, right)

    margins = multiple * kernel(pool, pool[:1])[:, 0] / np.sqrt(height)
    function_class = KernelClass(pool, kernel)
    # Each label makes up for the rounding of those before it.
    labels = 2 * np.diff(np.floor(np.cumsum((1 + margins) / 2) + 0.5), prepend=0) - 1
    trace = runs.run_nonlinear(function_class, labels, width=width, omega=1)
    return trace, Problem(function_class=function_class, truth=Truth((1 + margins) / 2))


@st.composite
def kernel_runs(draw):
    points, _ = _table(draw, finite=False)
    pool = points.repeat(draw(st.sampled_from([30, 8, 1])), axis=0)
    height, width = draw(st.sampled_from([1, 1, 0.01])), draw(st.sampled_from([1.5, 3, "narrow"]))
    return kernel_run(pool, height, draw(_cells), width)


@st.composite
def counted_runs(draw, finite):
    """Many stages at the paper's own widths, on a few distinct points."""
    points, truth = _table(draw, finite)
    if finite:
        atoms = Problem(
            function_class=FiniteClass(points.T), truth=Truth(points[:, truth], **ANY_NOISE)
        )
        settings = {"width": draw(st.sampled_from(["paper", "finite"])), "empty_stage": "repaired"}
    else:
        chances = (1 + (points @ truth).clip(-1, 1)) / 2
        atoms = Problem(pool=points, truth=Truth(chances, weights=truth, **ANY_NOISE))
        settings = {
            "width": draw(st.sampled_from(["paper", "narrow"])),
            "classifier": draw(st.sampled_from(["svm", "ridge"])),
        }
    masses = draw(arrays(float, len(points), elements=st.sampled_from([1, 1e-2, 1e-6])))
    problem = counted.draw(draw(st.sampled_from([1e4, 1e9, 2**53])), atoms, masses)
    eta, seed = draw(st.sampled_from([0.5, 0.9])), draw(st.integers(0, 100))
    return counted.run(problem, eta=eta, seed=seed, **settings), problem


RUNS = {
    "linear": {
        "ordinary": instances("linear", finite=False).map(run_of),
        "counted": counted_runs(finite=False),
    },
    "nonlinear": {
        "finite": instances("nonlinear", finite=True).map(run_of),
        "linear": instances("nonlinear", finite=False).map(run_of),
        "kernel": kernel_runs(),
        "counted": counted_runs(finite=True),
    },
}


def _written(about, points, copies, truth, labels=0, **settings):
    points, copies = np.array(points, dtype=float), np.array(copies)
    settings = {"width": 1.5001, **ANY_NOISE, **settings}
    return run_of(Instance(about, points, copies, np.zeros_like(copies) + labels, truth, settings))


def _counted(problem, **settings):
    return counted.run(problem, eta=0.5, **settings), problem


def tight_runs(algorithm):
    """Runs on which the links are nearly equalities, so that no lucky draw is needed for that."""
    if algorithm == "linear":
        # Each of these is just long enough to be picked after those before it.
        growing = np.sqrt(1.0001 / 9 * (1 + 1.0001 / 9) ** np.arange(21))[:, None]
        return [
            _written("linear", growing, [1] * 21, np.ones(1), picks="in order"),
            *(_written("linear", [[0.001]], [left], np.ones(1)) for left in (15, 16)),
            _counted(counted.ladder(1e15, 2, alpha=2, rungs=16)),
        ]
    repaired = {"omega": 1, "empty_stage": "repaired"}
    return [
        *(_written("nonlinear", [[0.5, 0.501]], [left], 1, **repaired) for left in (15, 16)),
        # The two functions have equal loss on these labels, and the wrong one comes first.
        _written("nonlinear", [[0.25, 0.75]] * 2, [1, 1], 1, labels=[1, -1], **repaired),
        _written("nonlinear", [[0, 1]], [3], 1, **repaired),
        kernel_run(np.zeros((5, 1)), 0.01, 1, 1.5),
        kernel_run(np.zeros((60, 1)), 1, 1, 1.5),
        _counted(counted.fan(1e9, alpha=2, rungs=8), empty_stage="repaired"),
    ]
