"""A whole run: a `Learner`, answered from an array of labels or by an oracle."""

from collections.abc import Hashable
from typing import Any

from reference.active.algorithms import Algorithm, algorithm_1, algorithm_2
from reference.active.learner import Learner
from reference.active.protocol import FunctionClass
from reference.active.selection import Selector
from reference.active.trace import Trace
from reference.support.labels import as_oracle


def run_linear(
    pool: Any,
    labels: Any,
    *,
    delta: float = 0.05,
    width: str | float = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 1 on `pool`, which has one point to a row and no row longer than 1.

    labels: one for each point, or a function from an array of positions to their labels.
    delta: the chance, at most, that some stage's fit is further off than the analysis allows.
    width: "paper", or a number to use as K_l, which gives up that guarantee.
    batch_size: the most labels asked for at once. The stages are the same for any size.
    positive: the label that means +1, unless labels are -1/+1, 0/1 or booleans.
    select: replaces `reference.select`, and takes the same arguments.
    """
    algorithm = algorithm_1(
        pool, delta=delta, width=width, batch_size=batch_size, positive=positive, select=select
    )
    return _run(algorithm, labels)


def run_nonlinear(
    function_class: FunctionClass,
    labels: Any,
    *,
    omega: str | float = "bound",
    empty_stage: str = "paper",
    delta: float = 0.05,
    width: str | float = "paper",
    batch_size: int | None = None,
    positive: Hashable = None,
    select: Selector | None = None,
) -> Trace:
    """Algorithm 2 on a function class. The arguments of `run_linear` mean the same here.

    omega: stands for Dim in the stopping rule: "bound" (Dim's upper bound), "exact" or a number.
    empty_stage: a stage with no queries uses f = 1/2 ("paper") or the first f in F ("repaired").
    width: may also be "finite", a smaller K_l with the same guarantee, for a `FiniteClass`.
    """
    algorithm = algorithm_2(
        function_class,
        omega=omega,
        empty_stage=empty_stage,
        delta=delta,
        width=width,
        batch_size=batch_size,
        positive=positive,
        select=select,
    )
    return _run(algorithm, labels)


def _run(algorithm: Algorithm, labels: Any) -> Trace:
    oracle = as_oracle(labels, algorithm.settings.size)
    learner = Learner(algorithm)
    while not learner.done:
        learner.tell(learner.ask(), oracle(learner.ask()))
    return learner.trace
