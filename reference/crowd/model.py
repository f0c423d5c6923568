"""Wauthier and Jordan's model of labellers who share biases.

    pi_b ~ Beta(alpha / K, 1)       z_lb ~ Bernoulli(pi_b)       gamma_b ~ N(0, sigma^2 I)
    beta_l = sum_b z_lb gamma_b     Pr[y_il = y] = Phi(y x_i' beta_l)

There is no true label: the labeller to predict is modelled like any other.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from reference.base.arrays import Floats, Indices, Mask, Record, Signs, as_array, fill_masked, sign
from reference.base.frames import ColumnNames
from reference.base.inputs import as_number, as_whole_number, dense
from reference.base.limits import refuse_above

MAX_COEFFICIENTS = 2_000
MAX_STORED = 250_000_000
# Past this, rounding in Sigma^-1 swamps the prior's I / sigma^2, which alone keeps it invertible.
_MAX_SIGNAL = 1e12
_SHAPE = "one for each task, with a column for each labeller"
_HOW_TO_LABEL = (
    "use -1 and +1, or False and True, for the answers, and None or NaN where one is missing"
)


class Prior(NamedTuple):
    """K, alpha and sigma^2."""

    components: int
    alpha: float = 1.0
    variance: float = 1.0


class State(NamedTuple):
    """Z (labellers x K) and gamma (K x d): who holds each preference, and what it is."""

    memberships: Mask
    preferences: Floats

    @property
    def weights(self) -> Floats:
        """beta, a row for each labeller."""
        return self.memberships @ self.preferences


@dataclass(frozen=True, eq=False)
class Observations(Record):
    """Observation j says that `labellers[j]` gave `labels[j]` to the task `tasks[j]`."""

    features: Floats
    labeller_count: int
    tasks: Indices
    labellers: Indices
    labels: Signs
    _columns: ColumnNames = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._freeze(np.float64, "features")
        self._freeze(np.int64, "tasks", "labellers", "labels")

    @classmethod
    def from_matrix(cls, features: Floats, labels: Signs) -> Self:
        """From Y, tasks x labellers, in which 0 is unobserved."""
        tasks, labellers = np.nonzero(labels)
        return cls(features, labels.shape[1], tasks, labellers, labels[tasks, labellers])

    @cached_property
    def points(self) -> Floats:
        """x_i for each observation."""
        return self.features[self.tasks]

    @cached_property
    def scatter(self) -> Floats:
        """S_l, the sum of x_i x_i' over each labeller's tasks."""
        return self.weighted_scatter(np.ones(len(self.labels)))

    def weighted_scatter(self, factors: Floats) -> Floats:
        """For each labeller, the sum of factor_j x_i x_i' over their observations."""
        return np.stack([self.weighted_sums(factors * column) for column in self.points.T], axis=1)

    def weighted_sums(self, factors: Floats) -> Floats:
        """For each labeller, the sum of factor_j x_i over their observations."""
        return np.stack([self.totals(factors * column) for column in self.points.T], axis=1)

    def totals(self, values: Floats) -> Floats:
        """For each labeller, the sum of `values` over their observations."""
        return np.bincount(self.labellers, values, self.labeller_count).astype(np.float64)

    def margins(self, state: State) -> Floats:
        """eta_j = x_i' beta_l for each observation."""
        return np.asarray(np.einsum("jd,jd->j", self.points, state.weights[self.labellers]))

    def subset(self, kept: Indices | Mask) -> Self:
        """The same tasks and labellers, with only these observations."""
        return replace(
            self, tasks=self.tasks[kept], labellers=self.labellers[kept], labels=self.labels[kept]
        )

    def with_label(self, task: int, labeller: int, label: int) -> Self:
        """These observations and one more."""
        return replace(
            self,
            tasks=np.append(self.tasks, task),
            labellers=np.append(self.labellers, labeller),
            labels=np.append(self.labels, label),
        )

    def unlabelled_by(self, labeller: int) -> Indices:
        """The tasks that `labeller` has not labelled."""
        return np.setdiff1d(np.arange(len(self.features)), self.tasks[self.labellers == labeller])


def draw_state(prior: Prior, labellers: int, dimension: int, rng: np.random.Generator) -> State:
    """Z and gamma from the prior."""
    popularity = rng.beta(prior.alpha / prior.components, 1, prior.components)
    return State(
        memberships=rng.random((labellers, prior.components)) < popularity,
        preferences=rng.normal(0, prior.variance**0.5, (prior.components, dimension)),
    )


def draw_labels(margins: Floats, rng: np.random.Generator) -> Signs:
    """+1 with probability Phi(margin), and otherwise -1."""
    return sign(margins + rng.standard_normal(margins.shape))


# Input checks and limits.


def as_labels(labels: ArrayLike, tasks: int) -> Signs:
    """Y, tasks x labellers, in {-1, 0, +1}. False is -1, and None, NaN or a mask is 0."""
    labels = fill_masked(labels, None)
    cells = dense(labels, "labels")
    if cells.ndim != 2 or cells.size == 0:
        raise ValueError(f"labels has shape {cells.shape}; it must be a table of rows, {_SHAPE}")
    if len(cells) != tasks:
        raise ValueError(f"labels has {len(cells)} rows but features has {tasks}; give it {_SHAPE}")
    if isinstance(labels, list | tuple):  # beside a number, numpy would turn False into 0
        cells = as_array(labels, "labels", object)
    if cells.dtype.kind in "iuf" or hasattr(labels, "toarray"):  # a sparse False is no answer
        matrix = cells.astype(np.float64)
    else:
        matrix = np.reshape([_as_label(cell) for cell in cells.flat], cells.shape)
    if not (allowed := np.isin(matrix, (-1, 0, 1)) | np.isnan(matrix)).all():
        task, labeller = np.argwhere(~allowed)[0]
        raise ValueError(
            f"labels[{task}, {labeller}] is {cells.item(task, labeller)!r}; {_HOW_TO_LABEL}"
        )
    if (matrix == 0).any() and (matrix == 1).any() and not (cells[matrix == -1] == -1).any():
        raise ValueError(
            "labels holds 0 and 1 but no -1, so 0 may be an answer or a label that was not given; "
            + _HOW_TO_LABEL
        )
    return np.nan_to_num(matrix).astype(np.int64)


def _as_label(cell: Any) -> float:
    """NaN for a label that was not given, and infinity for what is no label."""
    if isinstance(cell, bool | np.bool_):
        return 1 if cell else -1
    try:
        if cell is None or cell != cell:
            return np.nan
    except TypeError:  # pandas.NA has no truth value
        return np.nan
    return next((label for label in (-1, 0, 1) if cell == label), np.inf)


def check_labeller(labeller: int, count: int) -> None:
    """Require a column of the label matrix."""
    if as_whole_number(labeller, "a labeller", least=0) >= count:
        raise ValueError(f"there is no labeller {labeller}; they are numbered 0 to {count - 1}")


def check_coefficients(components: int, dimension: int) -> None:
    """Require few enough of them that a sweep can draw them all at once."""
    refuse_above(
        as_whole_number(components, "components") * dimension,
        MAX_COEFFICIENTS,
        of="coefficients (components x features)",
        instead="use fewer components or fewer features",
    )


def check_fit(data: Observations, prior: Prior, samples: int) -> None:
    """Require a proper prior, and a problem that fits in memory and in floating point."""
    components = as_whole_number(prior.components, "components")
    as_number(prior.alpha, "alpha", "[1e-12, 1e12]")
    as_number(prior.variance, "variance", "[1e-30, 1e30]")

    labellers = data.labeller_count
    dimension = data.features.shape[1]
    check_coefficients(components, dimension)
    refuse_above(
        samples * components * (labellers + dimension) + labellers * (components**2 + dimension**2),
        MAX_STORED,
        of="numbers in memory",
        instead="use fewer sweeps, chains or components",
    )
    largest = float(np.abs(data.features).max())
    if largest * largest * prior.variance * max(len(data.labels), 1) > _MAX_SIGNAL:
        raise ValueError(
            f"features as large as {largest:.3g} are out of scale with a prior variance of "
            f"{prior.variance:g}; standardise the features, or lower the variance"
        )
