"""Samples from the posterior: what they say about each labeller, and how `fit` draws them."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from reference.base.arrays import Floats, Mask, Record, ignoring_underflow, read_only
from reference.base.frames import column_names, refuse_other_columns, refuse_other_order, row_keys
from reference.base.inputs import as_numbers, as_whole_number, table_shape
from reference.base.progress import report_progress
from reference.crowd.gibbs import chain
from reference.crowd.model import (
    Observations,
    Prior,
    State,
    as_labels,
    check_coefficients,
    check_fit,
    check_labeller,
    draw_state,
)

AGREEMENT = 1.1  # the customary largest R-hat at which chains count as agreeing
_GROWTH_STEPS, _SWEEPS_PER_STEP, _MOST_DISCARDED = 16, 50, 1000
_BLOCK = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Posterior(Record):
    """Samples from the model's posterior. They are the states of `chains` chains of equal length.

    The chains are stored one after another. `memberships` is Z, which says which of the K shared
    preferences each labeller holds, and has the shape samples x labellers x K. `preferences` is
    gamma, the weights of each preference, and has the shape samples x K x d. The order of the K
    components means nothing, and differs from chain to chain.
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
        """The posterior that these states make up."""
        memberships, preferences = zip(*states, strict=True)
        return cls(data, prior, np.array(memberships), np.array(preferences), chains)

    @cached_property
    @ignoring_underflow
    def weights(self) -> Floats:
        """The posterior mean of beta, labellers x d."""
        means = [self.samples(each).mean(axis=0) for each in range(self.data.labeller_count)]
        return read_only(means, np.float64)

    @cached_property
    @ignoring_underflow
    def r_hat(self) -> Floats:
        """For each labeller, the largest split R-hat of their weights: near 1 if chains agree."""
        labellers, width = range(self.data.labeller_count), self.data.features.shape[1]
        by_chain = (self.samples(each).reshape(self.chains, -1, width) for each in labellers)
        return read_only([split_r_hat(samples).max() for samples in by_chain], np.float64)

    def samples(self, labeller: int) -> Floats:
        """One labeller's weights beta in each state, as an array of shape samples x d."""
        check_labeller(labeller, self.data.labeller_count)
        held = self.memberships[:, labeller].astype(np.float64)
        return np.asarray(np.einsum("sb,sbd->sd", held, self.preferences))

    @ignoring_underflow
    def predict(self, features: ArrayLike, labeller: int) -> Floats:
        """For each row of `features`, the probability that `labeller` would label it +1."""
        points = as_numbers(features, "features", axes=2)
        if points.shape[1] != (width := self.data.features.shape[1]):
            raise ValueError(
                f"features has {points.shape[1]} columns, but the model was fitted to "
                f"{width}; give the same columns, with the constant if there was one"
            )
        refuse_other_columns(features, self.data._columns)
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


def predictive(samples: Floats, points: Floats) -> Floats:
    """The average of Phi(x' beta) over samples of beta, for each row x."""
    blocks = (points[start : start + _BLOCK] for start in range(0, len(points), _BLOCK))
    return np.concatenate([ndtr(block @ samples.T).mean(axis=1) for block in blocks])


def agreement(posterior: Posterior) -> tuple[float, float]:
    """The share of the given labels that the mean weights predict, and that share by chance.

    Chance is to meet each label with its labeller's prediction for a task drawn at random.
    """
    data, weights = posterior.data, posterior.weights
    positive = data.labels > 0
    predicted = np.einsum("jd,jd->j", data.points, weights[data.labellers]) >= 0
    says_yes = np.array([np.mean(data.features @ own >= 0) for own in weights])[data.labellers]
    by_chance = np.where(positive, says_yes, 1 - says_yes)
    return float(np.mean(predicted == positive)), float(by_chance.mean())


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
    return np.asarray(np.sqrt((length - 1) / length + ratio))


def fit(
    features: ArrayLike,
    labels: ArrayLike,
    *,
    components: int,
    sweeps: int,
    seed: int,
    chains: int = 1,
    alpha: float = 1.0,
    variance: float = 1.0,
) -> Posterior:
    """Return samples from the posterior of every labeller's weights.

    `features` is tasks x d; append a constant column for an intercept. `labels` is tasks x
    labellers, with answers -1 and +1, or False and True. None, NaN or a mask marks a label that was
    not given, and so does 0 if some answer is -1. `components` is K, the most preferences there can
    be, and `variance` is the prior variance of their weights.

    Each chain warms up on a growing share of the labels, and then makes `sweeps` sweeps on all
    of them. The first half of those, but at most 1,000, are discarded. Several chains are
    pooled, with a warning if they disagree.

    Here the second labeller always contradicts the first:

    >>> features = np.linspace(-2, 2, 20)[:, None]
    >>> posterior = fit(features, np.sign(features * [1, -1]), components=2, sweeps=20, seed=0)
    >>> [posterior.predict([[2.0]], labeller).round().item() for labeller in (0, 1)]
    [1.0, 0.0]
    """
    check_coefficients(components, table_shape(features, "features")[1])
    points = as_numbers(features, "features", axes=2)
    refuse_other_order(labels, "labels", row_keys(features), "features")
    data = Observations.from_matrix(points, as_labels(labels, len(points)))
    data = replace(data, _columns=column_names(features))
    posterior = sample(data, Prior(components, alpha, variance), sweeps, chains, seed)
    if chains > 1 and (worst := posterior.r_hat.max()) > AGREEMENT:
        warnings.warn(
            f"the chains disagree about {np.sum(posterior.r_hat > AGREEMENT)} of "
            f"{data.labeller_count} labellers (R-hat up to {worst:.2f}, see .r_hat); "
            "use more sweeps or more chains",
            stacklevel=2,
        )
    return posterior


@ignoring_underflow
def sample(data: Observations, prior: Prior, sweeps: int, chains: int, seed: int) -> Posterior:
    """What independent chains keep, pooled."""
    sweeps, chains = as_whole_number(sweeps, "sweeps"), as_whole_number(chains, "chains")
    seed = as_whole_number(seed, "seed", least=0)
    check_fit(data, prior, chains * kept_sweeps(sweeps))

    def kept_states() -> Iterator[State]:
        for number, rng in enumerate(np.random.default_rng(seed).spawn(chains), start=1):
            start = warm_up(data, prior, rng)
            for done, state in enumerate(chain(start, data, prior, sweeps, rng)):
                report_progress(f"chain {number} of {chains}, sweeps", done + 1, sweeps)
                if done >= sweeps - kept_sweeps(sweeps):
                    yield state

    return Posterior.of(kept_states(), data, prior, chains)


def kept_sweeps(sweeps: int) -> int:
    """How many of a chain's last sweeps count as samples."""
    return sweeps - min(sweeps // 2, _MOST_DISCARDED)


def warm_up(data: Observations, prior: Prior, rng: np.random.Generator) -> State:
    """A first state: start from the prior, and let the labels in gradually, from 1% up to 75%.

    With every label present from the start, single flips of Z can settle in a poor mode.
    """
    state = draw_state(prior, data.labeller_count, data.features.shape[1], rng)
    order = rng.permutation(len(data.labels))
    for step in range(_GROWTH_STEPS):
        report_progress("warming up", step, _GROWTH_STEPS)
        share = 0.01 * 100 ** (step / _GROWTH_STEPS)
        seen = data.subset(order[: round(share * len(order))])
        *_, state = chain(state, seen, prior, _SWEEPS_PER_STEP, rng)
    return state


def resume(
    posterior: Posterior, data: Observations, sweeps: int, rng: np.random.Generator
) -> Posterior:
    """The posterior of every further sweep, carrying on from the last state with `data`."""
    states = chain(posterior.state(-1), data, posterior.prior, sweeps, rng)
    return Posterior.of(states, data, posterior.prior)
