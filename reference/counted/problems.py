"""A counted pool: T draws from a distribution on a few points, which are called its atoms."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Brief, Floats, Indices, read_only, sign
from reference.base.inputs import as_number, as_numbers, as_whole_number
from reference.base.limits import refuse_above
from reference.classes.built_in import is_inherited
from reference.classes.finite import FiniteClass
from reference.classes.information import dimension_range, table_range
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.counted.sampling import multinomial
from reference.problems.problem import Problem, Truth
from reference.problems.synthetic import noise_constants, points_with_margins
from reference.running.trace import Classifier

MAX_SIZE = 2**53  # every count is then exact as a float
MAX_ATOMS = 50_000
MAX_FEATURES = 32
MAX_GAPS = 20_000_000

_HARD_MARGIN_ATOMS = 1024
_FAN_SCALES = 28


@dataclass(frozen=True, eq=False)
class CountedProblem(Brief):
    """The ordinary pool that has `counts[j]` copies of point j of `atoms`."""

    atoms: Problem
    masses: Floats
    counts: Indices

    _shown = ("size", "atoms")

    @property
    def size(self) -> int:
        return int(self.counts.sum())

    @property
    def truth(self) -> Truth:
        assert self.atoms.truth is not None
        return self.atoms.truth

    @cached_property
    def dimension_bracket(self) -> tuple[float, float]:
        """(low, high) around Dim(F, P): the class's own bracket, with each atom weighted."""
        present = np.flatnonzero(self.counts)
        function_class = self.atoms.function_class or RidgeClass(self.atoms.pool)
        return dimension_bracket(function_class, present, self.counts[present])


def dimension_bracket(
    function_class: FunctionClass, atoms: Indices, copies: Indices
) -> tuple[float, float]:
    """The class's own (low, high), as it would be with every copy written out in this order."""
    if isinstance(function_class, FiniteClass):
        return table_range(function_class.values[:, atoms], copies)
    assert isinstance(function_class, RidgeClass)
    points = function_class.features[atoms]
    return dimension_range(np.sqrt(copies)[:, None] * points, (points**2).sum(axis=1).max())


def draw(size: float, atoms: Problem, masses: ArrayLike, *, seed: int = 0) -> CountedProblem:
    """Returns a counted problem of `size` points, drawn from the points of `atoms`.

    atoms: a pool for Algorithm 1, or a `FiniteClass` for Algorithm 2, with a `Truth`.
    masses: numbers in proportion to each atom's chance of being drawn. The exact excess risk is
        computed from them too.

    >>> atoms = Problem(pool=[[1.0], [-0.1]], truth=Truth([1.0, 0.45], weights=[1.0]))
    >>> (draw(1e12, atoms, masses=[3, 1]).counts / 1e12).round(3).tolist()
    [0.75, 0.25]
    """
    if not isinstance(atoms, Problem) or atoms.truth is None:
        raise ValueError("atoms must be a Problem with a truth, from which labels can be drawn")
    _refuse_atoms(atoms.size)
    function_class = countable_class(atoms)
    if isinstance(function_class, RidgeClass):
        _refuse_features(function_class.features.shape[1])
    else:
        gaps = math.comb(len(function_class.values), 2) * atoms.size
        refuse_above(gaps, MAX_GAPS, of="pairs of functions times atoms", instead="use fewer")
    weights = as_numbers(masses, "masses", axes=1)
    if len(weights) != atoms.size or weights.min() < 0 or weights.max() == 0:
        raise ValueError(f"masses must be {atoms.size} numbers, none negative and not all 0")
    weights = weights / weights.max()
    chances = read_only(weights / weights.sum(), np.float64)
    counts = read_only(multinomial(generator(seed, "pool"), as_size(size), chances), np.int64)
    truth = replace(atoms.truth, excess_risk=partial(_excess_risk, atoms, chances))
    return CountedProblem(replace(atoms, truth=truth), chances, counts)


def countable_class(atoms: Problem) -> FiniteClass | RidgeClass:
    """Counting restates a class's diversity and fits, so it serves only those that it knows."""
    if (finite := atoms.function_class) is None:
        return RidgeClass(atoms.pool)
    is_known = is_inherited(finite, "squared_diversity", "fit", "final_model")
    if not (is_known and isinstance(finite, FiniteClass)):
        raise ValueError(
            "a counted pool's function_class must be a FiniteClass that does not override "
            "squared_diversity, fit or final_model"
        )
    return finite


def _excess_risk(atoms: Problem, masses: Floats, classifier: Classifier) -> float:
    assert atoms.truth is not None
    if isinstance(finite := atoms.function_class, FiniteClass) and classifier.function is not None:
        labels = sign(finite.values[classifier.function] - 0.5)
    else:
        labels = classifier.predict(atoms.pool)
    margins = 2 * atoms.truth.probabilities - 1
    return float((masses * np.abs(margins))[labels != sign(margins)].sum())


def ladder(
    size: float,
    dimension: int,
    *,
    alpha: float | None = None,
    margin: float | None = None,
    rare: float | None = None,
    seed: int = 0,
    rungs: int = 256,
) -> CountedProblem:
    """Returns a counted problem in the linear model, like that of `problems.linear`.

    The pool is made of copies of a few distinct points, its atoms, whose margins fall by half every
    `rungs` atoms. The low-noise condition holds with `alpha` (1 by default) and eps0 = 1. If you
    give `margin` instead, there are 1,024 equally likely margins from that value to 1. If you give
    `rare`, every atom with a larger margin than that lies on the axis of w*, so the labels of
    random points say little about the other directions.

    >>> ladder(1e15, dimension=2).size
    1000000000000000
    """
    _refuse_features(as_whole_number(dimension, "dimension"))
    rare = 1.0 if rare is None else as_number(rare, "rare", "(0, 1]")
    atoms, masses = _ladder(size, dimension, alpha, margin, rare, seed, rungs)
    return draw(size, atoms, masses, seed=seed)


def fan(
    size: float,
    *,
    alpha: float | None = None,
    margin: float | None = None,
    seed: int = 0,
    rungs: int = 32,
) -> CountedProblem:
    """Returns the counted problem of `ladder` in the plane, with a finite class for Algorithm 2.

    The class holds w* itself, and w* turned by +-2^-j radians for a range of j. Without members
    that close to the truth, a run on a large pool would find w* exactly and have no excess risk.
    """
    atoms, masses = _ladder(size, 2, alpha, margin, 1.0, seed, rungs)
    assert atoms.truth is not None
    assert atoms.truth.weights is not None
    along, across = atoms.truth.weights, atoms.truth.weights[::-1] * [-1, 1]
    turns = 2.0 ** -np.arange(_FAN_SCALES)
    angles = generator(seed, "class").permutation([0, *turns, *-turns])
    weights = np.outer(np.cos(angles), along) + np.outer(np.sin(angles), across)
    values = np.clip((1 + weights @ atoms.pool.T) / 2, 0, 1)
    truth = replace(atoms.truth, probabilities=values[angles == 0][0])
    finite = FiniteClass(values, pseudo_dimension_bound=2)
    return draw(size, replace(atoms, function_class=finite, truth=truth), masses, seed=seed)


def _ladder(
    size: float,
    dimension: int,
    alpha: float | None,
    margin: float | None,
    rare: float,
    seed: int,
    rungs: int,
) -> tuple[Problem, Floats]:
    alpha, epsilon0 = noise_constants(alpha, margin)
    if margin is None:
        # Ten halvings past the most stages that Lemmas 13 and 21 allow.
        halvings = math.ceil(math.log2(3 * as_size(size)) / (alpha + 2)) + 15
        _refuse_atoms(as_whole_number(rungs, "rungs") * halvings)
        margins = 2.0 ** (-np.arange(rungs * halvings) / rungs)
        masses = np.abs(np.diff(margins**alpha, append=0))
    else:
        margins, masses = np.linspace(1, epsilon0, _HARD_MARGIN_ATOMS), np.ones(_HARD_MARGIN_ATOMS)
    rng = generator(seed, "atoms")
    margins = margins * rng.choice([-1.0, 1.0], len(margins))
    pool, weights = points_with_margins(rng, margins, dimension)
    pool = np.where(np.abs(margins)[:, None] > rare, np.outer(margins, weights), pool)
    truth = Truth((1 + margins) / 2, weights=weights, alpha=alpha, epsilon0=epsilon0)
    return Problem(pool=pool, truth=truth), masses


def generator(seed: int, purpose: str) -> np.random.Generator:
    """One seed gives independent streams for the atoms, the pool and the labels."""
    return np.random.default_rng([as_whole_number(seed, "seed", least=0), *purpose.encode()])


def as_size(size: float) -> int:
    whole = as_whole_number(
        int(size) if isinstance(size, float) and size.is_integer() else size, "size"
    )
    refuse_above(whole, MAX_SIZE, of="points", instead="floats cannot count past 2^53")
    return whole


_refuse_atoms = partial(refuse_above, limit=MAX_ATOMS, of="atoms", instead="use fewer")
_refuse_features = partial(
    refuse_above, limit=MAX_FEATURES, of="features in a counted pool", instead="use fewer"
)
