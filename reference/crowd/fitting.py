"""From features and labels to a posterior."""

import warnings
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from reference.crowd.checks import as_labels, check_fit
from reference.crowd.gibbs import chain
from reference.crowd.model import Observations, Prior, State, draw_state
from reference.crowd.posterior import Posterior
from reference.support.inputs import as_numbers, as_whole_number
from reference.support.progress import report_progress

AGREEMENT = 1.1
"""The customary largest R-hat at which chains count as agreeing."""

_GROWTH_STEPS, _SWEEPS_PER_STEP, _MOST_DISCARDED = 16, 50, 1000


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
    """Sample the posterior of every labeller's weights.

    `features` is tasks x d; append a constant column for an intercept. `labels` is
    tasks x labellers in {-1, 0, +1}, with 0 for unobserved. `components` is K, the most
    preferences there can be, and `variance` is sigma^2.

    Each chain warms up on a growing share of the labels, and then makes `sweeps` sweeps on all
    of them. The first half of those, but at most 1,000, are discarded. Several chains are
    pooled, with a warning if they disagree.
    """
    points = as_numbers(features, "features", axes=2)
    data = Observations.from_matrix(points, as_labels(labels, len(points)))
    posterior = sample(data, Prior(components, alpha, variance), sweeps, chains, seed)
    if chains > 1 and (worst := posterior.r_hat.max()) > AGREEMENT:
        warnings.warn(
            f"the chains disagree about {np.sum(posterior.r_hat > AGREEMENT)} of "
            f"{data.labeller_count} labellers (R-hat up to {worst:.2f}, see .r_hat); "
            "use more sweeps or more chains",
            stacklevel=2,
        )
    return posterior


def sample(data: Observations, prior: Prior, sweeps: int, chains: int, seed: int) -> Posterior:
    """Run independent chains, and pool what they keep."""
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
    """Start from the prior and let the labels in gradually, from 1% of them up to 75%.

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
    """Carry on from the last state with `data`, and keep every sweep."""
    states = chain(posterior.state(-1), data, posterior.prior, sweeps, rng)
    return Posterior.of(states, data, posterior.prior)
