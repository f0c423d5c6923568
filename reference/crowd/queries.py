"""Which labeller to ask about which task, so as to learn most about the target's weights.

The score of a query (i, l) is sum_y p_y U(the posterior of beta_r, given y_il = y), where p_y is
the chance of the answer y, and U is a utility.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from reference.base.arrays import Floats, Indices, ignoring_underflow
from reference.base.inputs import as_choice, as_whole_number
from reference.base.limits import refuse_above
from reference.base.progress import report_progress
from reference.crowd.estimators import Estimator, Importance, Naive, OneStep
from reference.crowd.model import Observations, check_fit, check_labeller
from reference.crowd.posterior import Posterior, predictive, resume

Utility = Callable[[Estimator, Indices, int, int], Floats]


METHODS = ("one-step", "importance", "naive")
ONE_STEP_STATES = 200
MAX_PAIRS = 2_000_000
MAX_ONE_STEP_COEFFICIENTS = 400
MAX_NAIVE_SWEEPS = 1_000_000
_SWEEPS_BETWEEN, _STATES_SCORED = 40, 8
_NUMBERS_AT_ONCE = 1_000_000


class Query(NamedTuple):
    """A label that has not been given yet, and what asking for it is worth."""

    task: int
    labeller: int
    score: float


def mean_shift(
    estimator: Estimator, tasks: Indices, labeller: int, label: int, *, power: int
) -> Floats:
    """|m_y - m_0|^q."""
    shifts = estimator.means(tasks, labeller, label) - estimator.mean
    lengths: Floats = np.linalg.norm(shifts, axis=1)
    return lengths**power


def entropy_drop(estimator: Estimator, tasks: Indices, labeller: int, label: int) -> Floats:
    """(ln det C_0 - ln det C_y) / 2.

    beta_r has an atom at 0, so its own entropy is not finite; this is that of a Gaussian.
    """
    before = _log_determinant(estimator.covariance)
    return (before - _log_determinant(estimator.covariances(tasks, labeller, label))) / 2


def _log_determinant(covariances: Floats) -> Floats:
    eigenvalues = np.linalg.eigvalsh(covariances)
    if np.any(eigenvalues[..., 0] <= 1e-13 * eigenvalues[..., -1]):
        raise ValueError(
            "the covariance of the target's weights is singular, so it has no entropy; "
            "use more sweeps, or the utility 'shift'"
        )
    return np.asarray(np.log(eigenvalues).sum(axis=-1))


UTILITIES: dict[str, Utility] = {
    "shift": partial(mean_shift, power=1),
    "squared-shift": partial(mean_shift, power=2),
    "entropy": entropy_drop,
}


def expected_utility(
    posterior: Posterior, estimator: Estimator, utility: Utility, tasks: Indices, labeller: int
) -> Floats:
    """The score of asking `labeller` about each of `tasks`."""
    samples = posterior.samples(labeller)
    size = max(1, _NUMBERS_AT_ONCE // (samples.size + samples.shape[1] ** 2))
    scores = np.zeros(len(tasks))
    for start in range(0, len(tasks), size):
        block = slice(start, start + size)
        positive = predictive(samples, posterior.data.features[tasks[block]])
        for label, chance in ((1, positive), (-1, 1 - positive)):
            scores[block] += chance * utility(estimator, tasks[block], labeller, label)
    return scores


# The quotes keep `help` short. Postponing all annotations would garble those of `Query`.
@ignoring_underflow
def rank_queries(
    posterior: "Posterior",
    target: int,
    *,
    labellers: "Iterable[int] | None" = None,
    method: str = "one-step",
    utility: str = "shift",
    seed: int = 0,
) -> "list[Query]":
    """Return every unobserved pair of a task and one of `labellers` (default: all), best first.

    `method` is "one-step", "importance" or "naive". The first uses at most 200 evenly spaced
    states, and only the last uses `seed`. `utility` is "shift", "squared-shift" or "entropy". Each
    score is for a single next label: after one is given, the others change.

    A task whose features are 0 can teach nothing, so it comes last:

    >>> from reference.crowd import fit
    >>> features, labels = [[1], [-1], [0], [2]], [[1], [-1], [0], [0]]
    >>> posterior = fit(features, labels, components=1, sweeps=20, seed=0)
    >>> [query.task for query in rank_queries(posterior, target=0)]
    [3, 2]
    """
    data = posterior.data
    check_labeller(target, data.labeller_count)
    as_whole_number(seed, "seed", least=0)
    asked = _as_labellers(labellers, data)
    states = len(posterior.preferences)
    check_ranking(data, asked, method, utility, posterior.prior.components, states)

    estimator: Estimator
    if method == "one-step":
        posterior = posterior.thinned(ONE_STEP_STATES)
        estimator = OneStep(posterior, target)
    elif method == "importance":
        estimator = Importance(posterior, target)
    else:
        estimator = Naive(posterior, target, np.random.default_rng(seed))

    queries = []
    for done, labeller in enumerate(asked):
        report_progress("scoring labellers", done, len(asked))
        tasks = data.unlabelled_by(labeller)
        scores = expected_utility(posterior, estimator, UTILITIES[utility], tasks, labeller)
        queries += [
            Query(task, labeller, score)
            for task, score in zip(tasks.tolist(), scores.tolist(), strict=True)
        ]
    return sorted(queries, key=lambda query: (-query.score, query.task, query.labeller))


@ignoring_underflow
def run_queries(
    posterior: "Posterior",
    oracle: "Callable[[int, int], int]",
    target: int,
    *,
    count: int,
    sweeps: int,
    seed: int,
    labellers: "Iterable[int] | None" = None,
    method: str = "one-step",
    utility: str = "shift",
) -> "tuple[list[Query], Posterior]":
    """Ask `oracle(task, labeller)` for the most useful label, `count` times.

    The oracle answers +1 for one class, and either -1 or 0 for the other. Asking ends early if no
    label is left to ask for. Returns the queries and a new posterior, which is one chain that
    carries on from the last state for `sweeps` further sweeps.
    """
    as_whole_number(count, "count", least=0)
    check_fit(posterior.data, posterior.prior, as_whole_number(sweeps, "sweeps"))
    as_whole_number(seed, "seed", least=0)
    asked, rng = _as_labellers(labellers, posterior.data), np.random.default_rng(seed)

    queries: list[Query] = []
    answers = set()
    for _ in range(count):
        ranking = rank_queries(
            posterior.thinned(_STATES_SCORED) if method == "one-step" else posterior,
            target,
            labellers=asked,
            method=method,
            utility=utility,
            seed=int(rng.integers(2**63)),
        )
        if not ranking:
            break
        task, labeller, _score = ranking[0]
        if (label := oracle(task, labeller)) not in (-1, 0, 1):
            raise ValueError(
                f"the oracle gave {label!r} for task {task} and labeller {labeller}; "
                "it must give -1 or +1"
            )
        answers.add(int(label))
        if answers >= {-1, 0}:
            raise ValueError(
                f"the oracle has given both -1 and 0, now for task {task} and labeller {labeller}; "
                "it must answer every query, with one of the two for the negative class"
            )
        queries.append(ranking[0])
        # The other methods average over raw samples, and a few states would be mostly noise.
        between = _SWEEPS_BETWEEN if method == "one-step" else sweeps
        data = posterior.data.with_label(task, labeller, 1 if label == 1 else -1)
        posterior = resume(posterior, data, between, rng)
    return queries, resume(posterior, posterior.data, sweeps, rng)


def check_ranking(
    data: Observations, asked: list[int], method: str, utility: str, components: int, states: int
) -> None:
    """Refuse an unknown method or utility, and a ranking that would not finish."""
    as_choice(method, "method", METHODS)
    as_choice(utility, "utility", UTILITIES)
    pairs = len(data.features) * len(asked) - int(np.isin(data.labellers, asked).sum())
    refuse_above(pairs, MAX_PAIRS, of="task-labeller pairs scored", instead="ask fewer labellers")
    if method == "one-step":
        refuse_above(
            components * data.features.shape[1],
            MAX_ONE_STEP_COEFFICIENTS,
            of="coefficients (components x features) in one-step scores",
            instead="use the method 'importance'",
        )
    if method == "naive":
        refuse_above(
            2 * pairs * states,
            MAX_NAIVE_SWEEPS,
            of="sweeps for naive scores",
            instead="use the method 'one-step' or 'importance'",
        )


def _as_labellers(labellers: Iterable[int] | None, data: Observations) -> list[int]:
    if labellers is not None and not isinstance(labellers, Iterable):
        raise ValueError(f"labellers must be a list, such as [{labellers!r}]")
    asked = list(range(data.labeller_count) if labellers is None else labellers)
    for labeller in asked:
        check_labeller(labeller, data.labeller_count)
    return sorted({int(labeller) for labeller in asked})
