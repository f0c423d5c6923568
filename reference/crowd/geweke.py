"""Geweke's joint-distribution test of a sampler.

Alternating "redraw Y" with a correct sweep leaves the joint law of (Z, gamma, Y) unchanged. So
any statistic must have the same mean along that chain as under independent draws from the model.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reference.crowd.model import Observations, Prior, State, draw_labels, draw_state

Sweep = Callable[[State, Observations, Prior, np.random.Generator], State]

_BATCHES = 40


def geweke_scores(
    sweep: Sweep, design: Observations, prior: Prior, *, draws: int, seed: int
) -> dict[str, float]:
    """A z-score for each statistic; about standard normal if `sweep` is correct.

    `design` says who labels what, and its labels are ignored. It needs two labellers, and its
    first two observations should be theirs, of one task. The prior needs two components.
    """
    rng = np.random.default_rng(seed)

    def from_prior() -> State:
        return draw_state(prior, design.labeller_count, design.features.shape[1], rng)

    def relabelled(state: State) -> Observations:
        return replace(design, labels=draw_labels(design.margins(state), rng))

    independent, chained, state = [], [], from_prior()
    for _ in range(draws):
        fresh = from_prior()
        independent.append(_statistics(fresh, relabelled(fresh)))
        data = relabelled(state)
        state = sweep(state, data, prior, rng)
        chained.append(_statistics(state, data))

    scores = {}
    for name in independent[0]:
        direct, dependent = (np.array([row[name] for row in run]) for run in (independent, chained))
        batch_means = [batch.mean() for batch in np.array_split(dependent, _BATCHES)]
        variance = direct.var(ddof=1) / draws + np.var(batch_means, ddof=1) / _BATCHES
        scores[name] = float((dependent.mean() - direct.mean()) / np.sqrt(variance))
    return scores


def _statistics(state: State, data: Observations) -> dict[str, float]:
    held, weights = state.memberships, state.weights
    return {
        "sum of Z": held.sum(),
        "z_11 z_21": float(held[0, 0] & held[1, 0]),
        "z_11 z_12": float(held[0, 0] & held[0, 1]),
        "gamma_11": state.preferences[0, 0],
        "mean gamma^2": (state.preferences**2).mean(),
        "|beta_1|^2": weights[0] @ weights[0],
        "beta_1' beta_2": weights[0] @ weights[1],
        "mean y eta": (data.labels * data.margins(state)).mean(),
        "y_11 y_12": data.labels[0] * data.labels[1],
    }
