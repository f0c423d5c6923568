"""The truths that a run's labels leave plausible, and the most that a labelling can then cost.

They are an ellipsoid of weights for the linear model, and some members of a finite class. Neither
needs the good event E, so any width will do, and any selector that fixes a stage's picks before it
sees their labels. Costs are in margins, m = 2 f* - 1.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import log

from bounds.claims.claim import Check, Checks, claim, of_algorithm_2
from bounds.claims.diversities import design_root
from bounds.claims.formula import Real, formula
from bounds.claims.run import Points, Run, once
from bounds.paper.conditions import known_truth, truth_in_class
from bounds.paper.observed import true_margins
from reference.base.arrays import Floats, Indices, Mask, Signs, sign
from reference.counted.runs import ridge

MAX_FEATURES = 1_000  # several d by d matrices are factored
_SUM_ROUNDING = 1e-14  # finer than ARITHMETIC, since a log-likelihood may have 2^53 terms

honest_picks = "no point is asked for twice, and no pick depends on an unasked label"
fixed_picks = "all of a stage's picks are fixed before any of its labels is seen"
MODEL = (known_truth, truth_in_class, honest_picks)


@dataclass(frozen=True, eq=False)
class Doubt:
    """Under every plausible truth, a labelling errs only on `entries`, and within these limits."""

    entries: Mask
    wrong_points: int
    cost: float


def linear_model(run: Run) -> bool:
    """the model is the linear one, with at most 1,000 features"""
    return run.class_name == "linear" and run.d <= MAX_FEATURES


def finite_model(run: Run) -> bool:
    """the class is finite"""
    return run.class_name == "finite"


def linear_or_finite(run: Run) -> bool:
    """the run has the linear model or a finite class, and at most 1,000 features if linear"""
    return finite_model(run) or linear_model(run)


def labelled(run: Run) -> bool:
    """the trace has a final classifier or predictions, so that every point has a label"""
    return bool(run.labelling[1].all())


@once
def label_counts(run: Run) -> tuple[Indices, Indices]:
    """For each atom, over all stages: the labels asked for, and how many of them were +1."""
    asked, positive = totals = np.zeros((2, len(run.counts)), dtype=np.int64)
    for stage in run.stages:
        totals += run.label_counts(stage)
    return asked, positive


@formula("ellipsoid", "nu^2")
def squared_radius(growth: Real, delta: Real) -> Real:
    return growth + 2 * log(1 / delta) + 1


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """The weights c + G u with |u| <= 1, where c is `centre`, G is `axes`, and S = G G'."""

    features: Floats
    centre: Floats
    axes: Floats

    @property
    def least_norm(self) -> float:
        """No member is shorter than this, even along c."""
        length = float(np.linalg.norm(self.centre))
        return length and max(0.0, length - float(np.linalg.norm(self.centre @ self.axes)) / length)

    @property
    def refutes_model(self) -> bool:
        return self.least_norm > 1

    def doubt(self, points: Points, labels: Signs) -> Doubt:
        entries, *costs = self.regret_bounds(points, labels)
        return Doubt(entries, points.count(entries), min(costs))

    def regret_bounds(self, points: Points, labels: Signs) -> tuple[Mask, float, float]:
        """The entries in doubt; R1, with a worst w* for each point; and R2, with one for all."""
        lead = labels * (self.features @ self.centre)[points.atoms]
        # r, the most that w* can take from the lead a. Blocks keep a large pool from being copied.
        blocks = np.array_split(points.atoms, 1 + self.features.size // 2**20)
        reach = np.concatenate([_lengths(self.features[atoms] @ self.axes) for atoms in blocks])
        entries = lead <= reach
        costly = entries & (reach >= np.finfo(float).tiny)
        rows, copies = self.features[points.atoms[costly]], points.copies[costly]
        lead, reach, swings = lead[costly], reach[costly], labels[costly, None] * (rows @ self.axes)
        each_alone = copies @ np.minimum(reach - lead, _lengths(rows))
        scale = np.maximum(np.abs(lead), reach / math.sqrt(len(self.centre)))
        height, slope, divisor = parabola(lead, scale)
        constant = copies @ height
        linear = np.linalg.norm((copies * slope) @ swings)
        quadratic = np.linalg.eigvalsh((swings.T / divisor * copies) @ swings)[-1]
        return entries, float(each_alone), float(constant + linear + quadratic)


def parabola(lead: Any, scale: Any) -> tuple[Any, Any, Any]:
    """(t - a + b)^2/(4b), which lies above max(t - a, 0), as height + slope t + t^2/divisor.

    Here a is `lead` and b is `scale`. They may be arrays, or the symbols of its proof.
    """
    slope = (1 - lead / scale) / 2
    return scale * slope**2, slope, 4 * scale


def _lengths(rows: Floats) -> Floats:
    """With no square, which would underflow for a very short row."""
    return np.asarray(np.hypot.reduce(rows, axis=1, initial=0))


@once
def plausible_weights(run: Run) -> Ellipsoid:
    """S = nu^2 A^-1 M A^-1. A_1 is stage 1's A, which no label affects, and M = A - I + A_1."""
    asked, positive = label_counts(run)
    every, first = Points.of_counts(asked), run.stages[0].queried
    root_a = design_root(run.weighted_rows(every))
    root_first = design_root(run.weighted_rows(first))
    root_m = design_root(run.weighted_rows(every, first))
    growth = 2 * np.log(np.abs(np.diag(root_m) / np.diag(root_first))).sum()
    radius = math.sqrt(squared_radius(max(0.0, growth), run.trace.delta))
    axes = radius * np.linalg.solve(root_a, np.linalg.solve(root_a.T, root_m.T))
    return Ellipsoid(run.features, ridge(run.features, asked, positive), axes)


@claim(
    "ellipsoid", "likely", squared_radius, needs=[linear_model, *MODEL, fixed_picks], spends=(1, 0)
)
def ellipsoid(run: Run) -> Checks:
    """The ridge fit c to the labels of all stages has (c - w*)' S^-1 (c - w*) <= 1, where
    S = nu^2 A^-1 M A^-1. A is I plus the sum of z z' over all picks, A_1 is the same over stage
    1's, and M = A - I + A_1.
    """
    weights, found = run.true_weights, plausible_weights(run)
    distance = float(np.linalg.norm(np.linalg.solve(found.axes, found.centre - weights)))
    yield Check("distance to w*", distance, 1, trivial=None if run.N else 0)


@claim(
    "certified-regret", "likely", needs=[linear_model, *MODEL, fixed_picks, labelled], spends=(1, 0)
)
def certified_regret(run: Run) -> Checks:
    """In the linear model, a labelling h differs from the Bayes label only where h(x) c'x
    <= sqrt(x'Sx), and its regret is at most min(R1, R2). R1 and R2 are sums over those points, and
    can be computed without knowing the truth. It is checked for the run's own labelling.

    Its proof uses ellipsoid.
    """
    return _against_doubt(run, run.features @ run.true_weights)


@formula("certified-class", "the mean likelihood over f*'s")
def likelihood_ratio_bound(delta: Real) -> Real:
    return 1 / delta


@dataclass(frozen=True, eq=False)
class Members:
    """W, the `kept` rows of a class's `values`. `log_odds` is log(mean likelihood/each row's)."""

    values: Floats
    log_odds: Floats
    kept: Indices
    refutes_model: bool

    def doubt(self, points: Points, labels: Signs) -> Doubt:
        entries, wrong_points, cost = np.zeros(len(labels), dtype=bool), 0, 0.0
        for row in self.kept:
            margins = 2 * self.values[row, points.atoms] - 1
            wrong = sign(margins) != labels
            entries |= wrong
            wrong_points = max(wrong_points, points.count(wrong))
            cost = max(cost, float(np.abs(margins[wrong]) @ points.copies[wrong]))
        return Doubt(entries, wrong_points, cost)


@once
def plausible_members(run: Run) -> Members:
    values, (asked, positive) = run.values, label_counts(run)
    up, down = Points.of_counts(positive), Points.of_counts(asked - positive)
    with np.errstate(divide="ignore"):
        logs = np.log(values[:, up.atoms]) @ up.copies
        logs += np.log1p(-values[:, down.atoms]) @ down.copies
    if (best := logs.max()) == -np.inf:  # no member could have given these labels
        return Members(values, np.full(len(values), np.inf), np.arange(len(values)), True)
    log_odds = np.log(np.mean(np.exp(logs - best))) + (best - logs)
    allowed = math.log(likelihood_ratio_bound(run.trace.delta)) + _SUM_ROUNDING * (1 - best)
    # Like the mean, a fair coin is over 1/delta times likelier than f* with a chance below delta.
    refuted = bool(-math.log(2) * run.N - best > allowed)
    return Members(values, log_odds, np.flatnonzero(log_odds <= allowed), refuted)


@claim(
    "certified-class",
    "likely",
    likelihood_ratio_bound,
    needs=[of_algorithm_2, *MODEL, finite_model, labelled],
    spends=(1, 0),
)
def certified_class(run: Run) -> Checks:
    """In a finite class, f* is in the set W of functions whose likelihood, on all the labels, is at
    least delta times the class's mean. So a labelling's regret and its wrong points are at most
    their largest values over the truths in W.
    """
    found = plausible_members(run)
    row = np.abs(2 * found.values - 1 - true_margins(run)).max(axis=1).argmin()
    odds = math.exp(min(found.log_odds[row], 700))  # any more would overflow
    most = likelihood_ratio_bound(run.trace.delta)
    yield Check("likelihood ratio", odds, most, trivial=None if run.N else 0)
    yield from _against_doubt(run, 2 * found.values[row] - 1)


def plausible(run: Run) -> Ellipsoid | Members:
    return plausible_members(run) if finite_model(run) else plausible_weights(run)


def _against_doubt(run: Run, margins: Floats) -> Checks:
    """The margins are the model's own, since the truth's may have been rounded in a file."""
    points, labels = run.labelling
    doubt = plausible(run).doubt(points, labels)
    wrong = sign(margins[points.atoms]) != labels
    costs = run.margin_unit * np.abs(margins[points.atoms]) * points.copies
    yield Check("regret", costs[wrong].sum(), run.margin_unit * doubt.cost, trivial=costs.sum())
    if missed := points.count(wrong & ~doubt.entries):
        yield Check("wrong points not in doubt", missed, 0)
