"""Input checks and limits of the labeller model."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from reference.crowd.model import Observations, Prior
from reference.support.arrays import Signs
from reference.support.inputs import as_number, as_numbers, as_whole_number
from reference.support.limits import refuse_above

MAX_COEFFICIENTS = 2_000
MAX_STORED = 250_000_000
# Past this, rounding in Sigma^-1 swamps the prior's I / sigma^2, which alone keeps it invertible.
_MAX_SIGNAL = 1e12


def as_labels(labels: ArrayLike, tasks: int) -> Signs:
    """Y, tasks x labellers, in {-1, 0, +1}."""
    matrix = as_numbers(labels, "labels (0 for unobserved)", axes=2)
    if len(matrix) != tasks:
        raise ValueError(
            f"labels has {len(matrix)} rows but features has {tasks}; give labels a row for each "
            "task and a column for each labeller"
        )
    if not (allowed := np.isin(matrix, (-1, 0, 1))).all():
        task, labeller = np.argwhere(~allowed)[0]
        raise ValueError(
            f"labels[{task}, {labeller}] is {matrix[task, labeller]:g}; "
            "use -1, +1, and 0 for unobserved"
        )
    if not (matrix == -1).any():
        warnings.warn(
            "labels holds no -1, and 0 means unobserved; if 0 is your negative class, make it -1",
            stacklevel=3,
        )
    return matrix.astype(np.int64)


def check_labeller(labeller: int, count: int) -> None:
    """Require a column of the label matrix."""
    if as_whole_number(labeller, "a labeller", least=0) >= count:
        raise ValueError(f"there is no labeller {labeller}; they are numbered 0 to {count - 1}")


def check_fit(data: Observations, prior: Prior, samples: int) -> None:
    """Require a proper prior, and a problem that fits in memory and in floating point."""
    components = as_whole_number(prior.components, "components")
    as_number(prior.alpha, "alpha", "[1e-12, 1e12]")
    as_number(prior.variance, "variance", "[1e-30, 1e30]")

    labellers = data.labeller_count
    dimension = data.features.shape[1]
    refuse_above(
        components * dimension,
        MAX_COEFFICIENTS,
        of="coefficients (components x features)",
        instead="use fewer components or fewer features",
    )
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
