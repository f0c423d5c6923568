"""Small runs that reach several stages, and counted ones that could fail.

Each strategy draws a function that does the work, and returns a trace (or None) and a report.
"""

from functools import partial

import numpy as np
from hypothesis import strategies as st
from scipy import stats

import bounds
import reference
from reference import FiniteClass, KernelClass, LinearClass, Problem, Truth, counted, problems
from reference.classes.kernel_features import GaussianKernel
from reference.problems.synthetic import points_with_margins
from tests.examples import admissible_selector, seeds, tables


def _ball(rng, size, dimension):
    return problems.linear(size, dimension, seed=int(rng.integers(2**31))).pool


def _sphere(rng, size, dimension):
    points = rng.standard_normal((size, dimension))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


POOLS = {
    "ball": _ball,
    "unit rows": _sphere,
    "ties": lambda rng, size, dimension: rng.integers(-2, 3, (size, dimension)) / 4,
    "duplicates": lambda rng, size, d: _sphere(rng, 4, d)[rng.integers(4, size=size)],
    "low rank": lambda rng, size, dimension: _ball(rng, size, 1) @ _sphere(rng, 1, dimension),
    "zero rows": lambda rng, size, d: _ball(rng, size, d) * (rng.random((size, 1)) < 0.7),
    "growing": lambda rng, size, d: _sphere(rng, size, d) * np.geomspace(0.1, 1, size)[:, None],
}


def _selectors(rng):
    return {
        "greedy": None,
        "smallest first": admissible_selector(np.argmin),
        "any order": admissible_selector(lambda scores: rng.integers(len(scores))),
    }


def _quiet_oracle(directions, margins):
    """Labels whose noise cancels along `directions`, so that E holds at a small K."""

    def oracle(indices):
        drift, labels = np.zeros(directions.shape[1]), []
        for point in indices:
            steps = {y: drift + (y - margins[point]) * directions[point] for y in (1, -1)}
            labels.append(min(steps, key=lambda y: steps[y] @ steps[y]))
            drift = steps[labels[-1]]
        return labels

    return oracle


def _truth(draw, margins, weights=None):
    """Any constants will do for Eq. 2, since the on-E claims ask only that margin-count held."""
    alpha = draw(st.sampled_from([0, 0, 0, 1, 2, np.inf]))
    epsilon0 = draw(st.sampled_from([1, 0.5, 0.25]))
    return Truth(np.clip((1 + margins) / 2, 0, 1), weights=weights, alpha=alpha, epsilon0=epsilon0)


def _shared(draw, rng):
    names = ["greedy", "greedy", "smallest first", "any order"]
    return {
        "select": _selectors(rng)[draw(st.sampled_from(names))],
        "batch_size": draw(st.sampled_from([50, 400])),
    }


def _pool_and_weights(draw, rng):
    dimension = draw(st.integers(1, 3))
    size = draw(st.integers(60, 120)) * dimension
    pool = POOLS[draw(st.sampled_from(list(POOLS)))](rng, size, dimension)
    return pool, _sphere(rng, 1, dimension)[0] * draw(st.sampled_from([1, 0.9, 0.6]))


def _labels(draw, rng, directions, margins):
    noisy = np.where(rng.random(len(margins)) < (1 + margins) / 2, 1, -1)
    return draw(st.sampled_from([_quiet_oracle(directions, margins)] * 3 + [noisy]))


def _checked(run, problem):
    trace = run()
    return trace, bounds.check(trace, problem)


@st.composite
def linear_runs(draw):
    rng = np.random.default_rng(draw(seeds))
    pool, weights = _pool_and_weights(draw, rng)
    run = partial(
        reference.run_linear,
        pool,
        _labels(draw, rng, pool, pool @ weights),
        width=draw(st.sampled_from([1.5, 1.5, 1.7, 2, 0.8])),
        **_shared(draw, rng),
    )
    problem = Problem(pool=pool, truth=_truth(draw, pool @ weights, weights))
    return partial(_checked, run, problem)


def _finite_class(draw, rng):
    size, functions = draw(st.integers(40, 200)), draw(st.integers(1, 5))
    distinct = draw(st.sampled_from([size, 8, 2]))
    spread = draw(st.sampled_from([4, 8, 1]))
    offsets = rng.integers(-spread, spread + 1, (functions + 1, distinct))
    values = np.clip(rng.integers(0, 17, distinct) + offsets, 0, 16) / 16
    values = values[:, np.arange(size) % distinct]
    return FiniteClass(values), (values - values.mean(axis=0)).T, 2 * values[-1] - 1, None


def _feature_class(draw, rng):
    pool, weights = _pool_and_weights(draw, rng)
    if draw(st.booleans()):
        return LinearClass(pool), pool, pool @ weights, weights
    kernel = GaussianKernel(1.5)
    function_class = KernelClass(pool[:, :1], kernel)
    return function_class, function_class.features, kernel(pool[:, :1], [[0.5]])[:, 0], None


@st.composite
def nonlinear_runs(draw):
    rng = np.random.default_rng(draw(seeds))
    make = draw(st.sampled_from([_finite_class, _finite_class, _feature_class]))
    function_class, directions, margins, weights = make(draw, rng)
    run = partial(
        reference.run_nonlinear,
        function_class,
        _labels(draw, rng, directions, margins),
        width=draw(st.sampled_from([1.5, 2, 3, 1, 0.5])),
        omega=draw(st.sampled_from(["bound", 1, 0.1])),
        empty_stage=draw(st.sampled_from(["repaired", "repaired", "paper"])),
        **_shared(draw, rng),
    )
    problem = Problem(function_class=function_class, truth=_truth(draw, margins, weights))
    return partial(_checked, run, problem)


@st.composite
def public_runs(draw, algorithm):
    """Those of `problem_strategy`, on which the bounds on a whole run are not vacuous."""
    problem, settings = draw(bounds.problem_strategy(algorithm))
    given = problem.pool if algorithm == "linear" else problem.function_class
    run = getattr(reference, f"run_{algorithm}")
    return partial(_checked, partial(run, given, problem.labels, **settings), problem)


def _few_atoms(rng, size, margins, weights=None, **atoms):
    """No margin is 0, so a run ends long before it could use up the pool."""
    truth = Truth((1 + margins) / 2, weights=weights, alpha=np.inf, epsilon0=np.abs(margins).min())
    masses = rng.dirichlet(np.full(len(margins), 0.3))
    return counted.draw(size, Problem(**atoms, truth=truth), masses, seed=int(rng.integers(2**31)))


def _counted_work(draw, problem, **settings):
    settings = {
        "eta": draw(st.sampled_from([0.5, 0.3, 0.9])),
        "width": draw(st.sampled_from(["paper", "paper", 4])),
        "batch_size": draw(st.sampled_from([50, 400])),
        "seed": draw(seeds),
        **settings,
    }
    return partial(_checked, partial(counted.run, problem, **settings), problem)


@st.composite
def counted_linear_runs(draw):
    rng, dimension = np.random.default_rng(seed := draw(seeds)), draw(st.integers(1, 3))
    kind = draw(st.sampled_from(["greedy", "few atoms", "ladder"]))
    if kind == "ladder":
        alpha = draw(st.sampled_from([2, 4]))
        return _counted_work(draw, counted.ladder(1e15, dimension, alpha=alpha, rungs=2, seed=seed))
    # Greedy picks one copy at a time, so it gets a small width and margins for two stages.
    least, size = (0.3, 1e6) if kind == "greedy" else (0.01, 1e15)
    margins = np.append(least, rng.uniform(least, 1, 7)) * rng.choice([-1, 1], 8)
    pool, weights = points_with_margins(rng, margins, dimension)
    settings = {"eta": 0, "width": 3} if kind == "greedy" else {}
    return _counted_work(draw, _few_atoms(rng, size, margins, weights, pool=pool), **settings)


@st.composite
def counted_nonlinear_runs(draw):
    rng = np.random.default_rng(seed := draw(seeds))
    if draw(st.sampled_from(["table"] * 9 + ["fan"])) == "fan":
        problem = counted.fan(1e12, alpha=4, rungs=1, seed=seed)
    else:
        values = (rng.integers(0, 16, (draw(st.integers(2, 5)), 8)) + 0.5) / 16
        problem = _few_atoms(rng, 1e15, 2 * values[-1] - 1, function_class=FiniteClass(values))
    omega = draw(st.sampled_from(["bound", 1]))
    return _counted_work(draw, problem, omega=omega, empty_stage="repaired")


@st.composite
def _small_pools(draw, least=1, most=5, features=3):
    rng = np.random.default_rng(draw(seeds))
    make = POOLS[draw(st.sampled_from(list(POOLS)))]
    return make(rng, draw(st.integers(least, most)), draw(st.integers(1, features)))


_finite = tables(functions=6, points=6).map(FiniteClass)
_classes = st.one_of(
    _finite,
    _small_pools().map(LinearClass),
    _small_pools().map(lambda pool: KernelClass(pool, GaussianKernel(0.5))),
)
# The bounds on a class bite only if it is simple for its size: few distinct points, or V = 1.
_repeated = tables(functions=4, points=2).map(
    lambda rows: FiniteClass([[row[0]] * 249 + row[-1:] for row in rows])
)
_chains = st.tuples(seeds, st.integers(1, 2)).map(
    lambda drawn: FiniteClass(np.sort(np.random.default_rng(drawn[0]).random((12, drawn[1])), 0))
)
_deltas = st.floats(0.001, 1)
_sub_gaussian = st.sampled_from(
    [stats.norm(), stats.uniform(-1, 2), stats.rv_discrete(values=([-1, 1], [0.5, 0.5]))]
)

# The arguments of each sure claim that needs no run.
ARGUMENTS = {
    "remark-6": st.tuples(_classes),
    "lemma-23": st.tuples(_finite, st.sampled_from([1, 1.5, 2, 8])),
    "lemma-24": st.tuples(st.lists(st.integers(-4, 4), min_size=1, max_size=8), st.integers(0, 12)),
    "lemma-25": st.tuples(_small_pools()),
    "lemma-26": st.tuples(_finite, st.sampled_from([1, 0.5, 0.3, 0.12, 0.01])),
    "lemma-29": st.tuples(_sub_gaussian, st.just(1), _deltas),
}
BITING = {
    "lemma-23": st.tuples(_repeated, st.just(1)),
    "lemma-24": st.tuples(st.lists(st.integers(1, 4), min_size=1, max_size=8), st.integers(1, 12)),
    "lemma-25": st.tuples(_small_pools(4, 5, features=1)),
    "lemma-26": st.tuples(_chains, st.sampled_from([1, 0.7, 0.5])),
}


def _evaluated(claim_id, *arguments):
    return None, bounds.claim(claim_id).evaluate(*arguments)


def evaluations(claim_id, arguments=ARGUMENTS):
    return arguments[claim_id].map(lambda given: partial(_evaluated, claim_id, *given))


def printed_width_reports(seeds):
    """Independent runs under the paper's own widths, for the likely claims."""
    for seed in seeds:
        linear = problems.linear(2000, 2, alpha=1 + seed % 2, seed=seed)
        trace = reference.fast.run_linear(linear.pool, linear.labels, batch_size=50)
        yield trace, bounds.check(trace, linear)
        yield None, bounds.claim("lemma-27").evaluate(problems.linear(400, 2, seed=seed))
        ramps = problems.ramps(2000, functions=8, seed=seed)
        trace = reference.fast.run_nonlinear(
            ramps.function_class, ramps.labels, width="finite", batch_size=50
        )
        yield trace, bounds.check(trace, ramps)
