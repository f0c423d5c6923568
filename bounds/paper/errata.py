"""Counterexamples to six statements of the paper, as we could read it.

Each yields the printed statement, which is violated, and then the corrected one, which holds.
"""

import math
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from bounds.claims.claim import Check, Checks, claim
from bounds.claims.run import Run, view
from bounds.paper import observed
from bounds.paper.capacity import remark_6_bound
from bounds.paper.general_rates import corollary_22_labels, lemma_21_bound
from bounds.paper.linear_rates import lemma_13_bound, margin_count_bound, tightest_margin_count
from reference import algorithm_2, counted
from reference.classes.finite import FiniteClass
from reference.classes.linear import LinearClass
from reference.diversity.dimension import diversity_dimension
from reference.problems.problem import Problem, Truth

PRINTED, CORRECTED = "as printed", "corrected"
_DELTA = 0.1
_PATIENCE = 100  # stages
_RUNS = 100


def _constants(levels: list[float], truth: float, size: int, **settings: Any) -> Run:
    """A run of Algorithm 2 on constant functions, with the paper's width and omega = Dim.

    Constants have V = 1, and cannot tell points apart. So the pool is counted copies of one point,
    and every pick is greedy however large eta is.
    """
    constants = FiniteClass(np.array(levels)[:, None], pseudo_dimension_bound=1)
    one_point = Problem(function_class=constants, truth=Truth(np.array([truth])))
    problem = counted.draw(size, one_point, masses=[1])
    dimension, _ = problem.dimension_bracket  # on copies of one point, the lower end is exact
    trace = counted.run(problem, eta=0.999, delta=_DELTA, omega=dimension or "bound", **settings)
    return view(trace, problem, _DELTA)


def _has_good_event(run: Run) -> bool:
    return all(observed.fit_errors(run, stage).max() <= 2.0**-stage.l for stage in run.stages)


def _corrected(check: Check) -> Check:
    return replace(check, quantity=f"{CORRECTED}: {check.quantity}", trivial=None)


def _printed_delta(size: int) -> float:
    """Eq. 5 divides its chance of failure, delta, among a grid of log2 T margins."""
    return _DELTA / math.log2(size)


@claim("erratum-1", "sure")
def empty_stage() -> Checks:
    """Lemma 16, and Theorem 3's bounds on N and L, fail when a stage of Algorithm 2 queries
    nothing, because the constant 1/2 need not be in F. Take the first f in F instead
    (empty_stage='repaired'). With F = {1, 99/100}, f* = 1 and T = 2 nothing is random, and E_2
    always fails. With F = {1, 1 - T^(-1/2)} and f* = 1, Theorem 3 allows a power of log T labels,
    but at each power of ten from T = 1e4 to 1e12 the run asks for over 9% of the pool. The rows
    show the bound with our constant; the gap grows with T, so no constant would do.
    """
    for version, setting in [(PRINTED, "paper"), (CORRECTED, "repaired")]:
        small = _constants([1, 0.99], 1, 2, empty_stage=setting)
        yield Check(f"{version}: chance that E fails", int(not _has_good_event(small)), _DELTA)
        family = {power: _labels_on_near_twins(10**power, setting) for power in range(4, 13)}
        for power in (6, 12):
            yield Check(f"{version}: labels at T = 1e{power}", *family[power])
        asked, allowed = np.min([np.divide(family[one], 10**one) for one in family], axis=0)
        yield Check(f"{version}: least share of the pool asked for", asked, allowed)


def _labels_on_near_twins(size: int, empty_stage: str) -> tuple[int, float]:
    """N and Theorem 3's bound on it, for F = {1, 1 - T^(-1/2)}. Every margin is 1."""
    run = _constants([1, 1 - size**-0.5], 1, size, empty_stage=empty_stage)
    known = {"size": size, "alpha": math.inf, "epsilon0": 1, "delta_prime": _DELTA}
    width = run.width(lemma_21_bound(omega=run.omega, **known))
    bound = corollary_22_labels(
        diversity_dimension=run.omega, omega=run.omega, width=width, **known
    )
    return run.N, bound


@claim("erratum-2", "sure")
def endless_run() -> Checks:
    """With Dim = 0 the stopping rule |P_l| < Dim 4^(l-1) is never met. Stop when P_l is empty or
    omega = 0. Here F has one function, and the printed loop is cut off after 100 stages.
    """
    corrected = _constants([0.75], 0.75, 4)
    one_function = FiniteClass(np.full((1, 4), 0.75))
    dimension, left = diversity_dimension(one_function), 4
    never_stopped = algorithm_2.stages(one_function, np.ones_like, omega=-1, delta=_DELTA)
    for number, stage in enumerate(islice(never_stopped, _PATIENCE), start=1):
        left -= len(stage.queried) + len(stage.confident)
        if left < dimension * 4 ** (number - 1):  # the printed rule
            break
    bound = lemma_21_bound(size=4, omega=0, alpha=0, epsilon0=1, delta_prime=_DELTA)
    yield Check(f"{PRINTED}: stages", number, bound)
    yield _corrected(observed.stages_within(corrected, bound))


def _count_at_three_quarters(printed_level: float) -> Checks:
    """f* = 3/4 on 100 points, for which Eq. 2 holds with eps0 = 1/2 and alpha = 4."""
    margins = np.full(100, 0.5)
    bound = margin_count_bound(
        size=100, alpha=4, margin=printed_level, delta_prime=_printed_delta(100)
    )
    yield Check(f"{PRINTED}: points counted at {printed_level}", len(margins), bound)
    known = {"size": 100, "alpha": 4, "epsilon0": 0.5, "delta_prime": _DELTA}
    corrected = tightest_margin_count(margins, np.ones(100, dtype=np.int64), **known)
    yield _corrected(corrected)


@claim("erratum-3", "sure")
def half_margin() -> Checks:
    """Appendix B counts points with |f* - 1/2| <= eps, whose mass is (2 eps)^alpha and not
    eps^alpha, so Lemma 21 needs 3 + log2 where it has 2 + log2. The first example counts such
    points among 100 that have f* = 3/4, with alpha = 4. The second makes 100 runs on the class of
    the constants 0, 1, 0.625 and f* = 0.6275, with T = 1e6, alpha = 50, eps0 = 0.255, the paper's
    width and omega = Dim. Each has the good event E and no empty stage. The paper lets its bound on
    L fail with a chance of 2 delta.
    """
    yield from _count_at_three_quarters(printed_level=0.25)
    size, truth = 10**6, 0.6275
    runs = [_constants([0, 1, 0.625, truth], truth, size, seed=seed) for seed in range(_RUNS)]
    for run in runs:
        assert _has_good_event(run)
        assert all(stage.labels for stage in run.stages)  # so erratum 1 is no cause
    known, omega = {"size": size, "alpha": 50, "epsilon0": 0.255}, runs[0].omega
    printed = lemma_13_bound(dimension=omega, delta_prime=_printed_delta(size), **known)
    corrected = lemma_21_bound(omega=omega, delta_prime=_DELTA, **known)
    lengths = np.array([run.L for run in runs])
    for version, bound in [(PRINTED, printed), (CORRECTED, corrected)]:
        yield Check(f"{version}: stages", int(lengths.max()), bound)
        share = float(np.mean(lengths > bound))
        yield Check(f"{version}: share of runs with more stages", share, 2 * _DELTA)


@claim("erratum-4", "sure")
def closed_interval() -> Checks:
    """Eq. 5 fails at eps = eps0, and its grid of margins is undefined at alpha = 0. margin-count
    needs no grid, and stops short of eps0. Here |m| = eps0 = 1/2 on 100 points, with alpha = 4.
    """
    return _count_at_three_quarters(printed_level=0.5)


@claim("erratum-5", "sure")
def remark_6_constants() -> Checks:
    """Remark 6's ridge of 1/2 must be 1/4 for the class f = w'x that it displays, and
    Dim <= logdet(I + G) holds only up to a constant. Both fail on the one point x = 1. A symbol
    lost from our copy could explain the second.
    """
    values_at_one = np.linspace(-1, 1, 201)  # w'x over the unit ball
    supremum = np.ptp(values_at_one) ** 2
    yield Check(f"{PRINTED}: D^2", supremum, 1 / (1 / 2))
    yield Check(f"{CORRECTED}: D^2", supremum, 1 / (1 / 4))
    dimension, logdet = diversity_dimension(LinearClass([[1.0]])), math.log(2)
    yield Check(f"{PRINTED}: Dim", dimension, logdet)
    yield Check(f"{CORRECTED}: Dim", dimension, remark_6_bound(logdet, largest=1))


@claim("erratum-6", "sure")
def missing_factor() -> Checks:
    """Appendix B writes the excess risk with |f* - 1/2|, and lacks a factor of 2. Here f* = 1 and
    the classifier says -1. A symbol lost from our copy could explain it.
    """
    probability = 1.0
    error_of_minus, error_of_plus = probability, 1 - probability
    excess = error_of_minus - error_of_plus
    yield Check(f"{PRINTED}: excess risk", excess, abs(probability - 1 / 2))
    yield Check(f"{CORRECTED}: excess risk", excess, abs(2 * probability - 1))
