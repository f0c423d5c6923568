"""Samples from the posterior, and what they say about each labeller."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from reference.crowd.checks import check_labeller
from reference.crowd.model import Observations, Prior, State
from reference.support.arrays import Floats, Mask, Record, read_only
from reference.support.inputs import as_numbers

_BLOCK = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Record):
    """The kept states of `chains` equally long chains, one chain after another.

    `memberships` is Z, samples x labellers x K, and `preferences` is gamma, samples x K x d.
    The order of the K components means nothing, and differs from chain to chain.
    """

    data: Observations
    prior: Prior
    memberships: Mask
    preferences: Floats
    chains: int = 1

    def __post_init__(self) -> None:
        self._freeze(np.bool_, "memberships")
        self._freeze(np.float64, "preferences")

    def __repr__(self) -> str:
        samples, labellers, components = self.memberships.shape
        return f"Posterior({labellers=}, {components=}, {samples=}, chains={self.chains})"

    @classmethod
    def of(cls, states: Iterable[State], data: Observations, prior: Prior, chains: int = 1) -> Self:
        """Gather the states of a run."""
        memberships, preferences = zip(*states, strict=True)
        return cls(data, prior, np.array(memberships), np.array(preferences), chains)

    @cached_property
    def weights(self) -> Floats:
        """The posterior mean of beta, labellers x d."""
        means = [self.samples(each).mean(axis=0) for each in range(self.data.labeller_count)]
        return read_only(means, np.float64)

    @cached_property
    def r_hat(self) -> Floats:
        """For each labeller, the largest split R-hat of their weights: near 1 if chains agree."""
        labellers = range(self.data.labeller_count)
        by_chain = (self.samples(each).reshape(self.chains, -1, self._width) for each in labellers)
        return read_only([split_r_hat(samples).max() for samples in by_chain], np.float64)

    def samples(self, labeller: int) -> Floats:
        """One labeller's beta in each state, samples x d."""
        check_labeller(labeller, self.data.labeller_count)
        held = self.memberships[:, labeller].astype(np.float64)
        weights: Floats = np.einsum("sb,sbd->sd", held, self.preferences)
        return weights

    def predict(self, features: ArrayLike, labeller: int) -> Floats:
        """For each row of `features`, the probability that `labeller` would label it +1."""
        points = as_numbers(features, "features", axes=2)
        if points.shape[1] != self._width:
            raise ValueError(
                f"features has {points.shape[1]} columns, but the model was fitted to "
                f"{self._width}; give the same columns, with the constant if there was one"
            )
        return predictive(self.samples(labeller), points)

    def state(self, index: int) -> State:
        """One of the kept states."""
        return State(self.memberships[index], self.preferences[index])

    def thinned(self, count: int) -> Self:
        """At most `count` evenly spaced states, as one chain that ends with the last state."""
        total = len(self.preferences)
        count = min(count, total)
        kept = np.arange(1, count + 1) * total // count - 1
        return replace(
            self, memberships=self.memberships[kept], preferences=self.preferences[kept], chains=1
        )

    @property
    def _width(self) -> int:
        return int(self.preferences.shape[2])


def predictive(samples: Floats, points: Floats) -> Floats:
    """The average of Phi(x' beta) over samples of beta, for each row x."""
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    return np.concatenate([ndtr(block @ samples.T).mean(axis=1) for block in blocks])


def split_r_hat(samples: Floats) -> Floats:
    """Gelman and Rubin's statistic on half-chains, for each column of chains x samples x d."""
    length = samples.shape[1] // 2
    if length < 2:
        return np.full(samples.shape[2], np.inf)  # too short to show any agreement
    halves = np.concatenate([samples[:, :length], samples[:, -length:]])
    within = halves.var(axis=1, ddof=1).mean(axis=0)
    between = halves.mean(axis=1).var(axis=0, ddof=1)
    # A labeller who never holds a preference has weights of exactly 0 in every chain.
    ratio = np.divide(between, within, out=np.where(between > 0, np.inf, 0.0), where=within > 0)
    statistic: Floats = np.sqrt((length - 1) / length + ratio)
    return statistic
