"""One try: what a claim is about, and how near an instance comes to breaking it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from bounds.framework.claims import Claim, Measurement
from bounds.framework.conditions import NotApplicableError, UndecidedError
from bounds.framework.runs import DELTA_PRIME, RunClaim
from bounds.framework.views import Points, Run
from bounds.search.instances import CLEARANCE, Instance
from reference.active.algorithms import without
from reference.active.trace import Trace
from reference.problems.problem import Problem, class_of_run
from reference.support.limits import TooLargeError

_NEAR_ZERO = 1e-12
_MOST_POINTS_FOR_EXACT_DIM = 6

# For what a claim is about: what its instances may be about, and whether their class is finite.
_INSTANCES = {
    "linear": [("linear", False)],
    "nonlinear": [("nonlinear", True)],
    "run": [("linear", False), ("nonlinear", True)],
    "class": [("class", True)],
    "any class": [("class", True), ("class", False)],
    "pool": [("pool", False)],
}


@dataclass(frozen=True, eq=False)
class Trial:
    """Of a value that is known only as a range, the end that favours the claim is taken."""

    instance: Instance
    problem: Problem
    trace: Trace | None
    quantity: str
    stage: int | None
    observed: float
    bound: float
    broken: bool  # by more than rounding
    vacuous: bool

    @property
    def ratio(self) -> float:
        if 0 < self.bound < math.inf:
            return self.observed / self.bound
        return math.inf if self.broken else 0.0

    @property
    def is_clear(self) -> bool:
        """Rounding decided no stage's length: a threshold a little off gives the same picks."""
        select, pool = self.instance.selector(), np.arange(len(self.instance.rows))
        for stage in self.trace.stages if self.trace else ():
            for factor in (1 - CLEARANCE, 1 + CLEARANCE):
                picks = select(self.instance.function_class, pool, factor * (stage.threshold or 0))
                if not np.array_equal(picks, stage.queried):
                    return False
            pool = without(pool, stage)
        return True

    @property
    def score(self) -> tuple[bool, float, bool]:
        """Rounding error earns nothing. At equal ratios, a bound that could fail is preferred."""
        return self.broken, self.ratio if self.broken else min(self.ratio, 1), not self.vacuous


@dataclass(frozen=True)
class Goal:
    """One quantity of a claim, or with None all of them. `met` collects the names that came up."""

    claim: Claim
    quantity: str | None
    met: set[str] = field(default_factory=set)

    def subjects(self) -> list[tuple[str, bool]]:
        """What an instance may be about, each with whether its class is finite."""
        claim = self.claim
        if claim.kind == "likely":
            raise ValueError(
                f"{claim.id} may fail by chance, so it has no worst case; see bounds.failure_rates"
            )
        if claim.about is None:
            raise ValueError(f"{claim.id} is not about a run or a class, so it cannot be searched")
        return _INSTANCES[claim.about]

    def attempt(self, instance: Instance) -> Trial | None:
        """None if the instance does not meet the claim's conditions."""
        trace, labels = instance.run() if instance.is_run else (None, None)
        return self.measure(instance, instance.problem(labels), trace)

    def measure(self, instance: Instance, problem: Problem, trace: Trace | None) -> Trial | None:
        if trace is None:
            subject = problem.pool if instance.about == "pool" else problem.function_class
            arguments, keywords = [subject], instance.settings
        elif isinstance(self.claim, RunClaim):
            function_class, ones = class_of_run(trace, problem), np.ones(trace.size, np.int64)
            run = _NarrowRun(trace, function_class, problem.truth, ones, DELTA_PRIME)
            arguments, keywords = [run], {}
        else:
            arguments, keywords = [trace, problem], {}
        try:
            parts = self.claim.measurements(*arguments, **keywords)
        except (NotApplicableError, UndecidedError, TooLargeError):
            return None
        self.met.update(part.quantity for part in parts)
        trials = (
            _trial(instance, problem, trace, part)
            for part in parts
            if isinstance(part, Measurement) and self.quantity in {None, part.quantity}
        )
        return max(trials, key=lambda trial: trial.score, default=None)


def _trial(instance: Instance, problem: Problem, trace: Trace | None, part: Measurement) -> Trial:
    observed = part.observed[0] if isinstance(part.observed, tuple) else part.observed
    bound = part.bound[1] if isinstance(part.bound, tuple) else part.bound
    broken = part.holds() is False
    # Even a fraction comes from the binary values of the decimals that a witness shows.
    if not (isinstance(observed, Integral) and isinstance(bound, Integral)):
        close = math.isclose(observed, bound, rel_tol=CLEARANCE, abs_tol=_NEAR_ZERO)
        broken = broken and not close
    vacuous = bool(part.trivial is not None and bound >= part.trivial)
    found = part.quantity, part.stage, float(observed), float(bound), broken, vacuous
    return Trial(instance, problem, trace, *found)


class _NarrowRun(Run):
    """A claim narrows Dim only until it can decide, but a ratio needs all that is cheap to know."""

    def dimension_ranges(self, points: Points) -> Iterator[tuple[float, float]]:
        yield self.cheap_dimension_range(points, _MOST_POINTS_FOR_EXACT_DIM)
