"""One try: what a claim is about, and how near an instance comes to breaking it."""

import math
from collections import Counter
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from bounds.claims.claim import CLEARANCE, RUNS, Check, Claim, UnmetError, ends
from bounds.claims.run import view
from bounds.search import own_runs
from bounds.search.instances import Instance
from reference.base.inputs import as_choice_or_positive
from reference.base.limits import TooLargeError
from reference.conformance.programs import Implementation
from reference.problems.problem import Problem
from reference.running.trace import Trace

# For what a claim is about: what its instances may be about, and whether their class is finite.
_INSTANCES = {
    "linear": [("linear", False)],
    "nonlinear": [("nonlinear", True)],
    "run": [("linear", False), ("nonlinear", True)],
    "class": [("class", True)],
    "any class": [("class", True), ("class", False)],
    "pool": [("pool", False)],
}
_RULES = {"linear": ("paper", "narrow"), "nonlinear": ("paper", "finite")}  # for the width
_TRIES_TO_SEE_A_QUANTITY = 200


@dataclass(frozen=True, eq=False)
class Trial:
    """Its observed value is the one that a report would show. Dim takes its upper end."""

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
    def score(self) -> tuple[bool, float, bool]:
        """Rounding error earns nothing. At equal ratios, a bound that could fail is preferred."""
        return self.broken, self.ratio if self.broken else min(self.ratio, 1), not self.vacuous


@dataclass(frozen=True)
class Goal:
    """One quantity of a claim, or with None all of them. `run` takes the reference's place."""

    claim: Claim
    quantity: str | None
    run: Implementation | None = None
    width: str | float | None = None  # the only one to try
    _obstacles: Counter[str] = field(default_factory=Counter)  # why tries were set aside
    _quantities: Counter[str] = field(default_factory=Counter)  # how many tries had each

    def __post_init__(self) -> None:
        claim = self.claim
        if claim.kind == "likely":
            raise ValueError(
                f"{claim.id} may fail by chance, so it has no worst case; see bounds.failure_rates"
            )
        if claim.about is None:
            raise ValueError(f"{claim.id} is not about a run or a class, so it cannot be searched")
        if self.run is not None and not callable(self.run):
            raise ValueError("run must be a function of (case, oracle) that returns a trace")
        for name in ("run", "width"):
            if getattr(self, name) is not None and claim.about not in RUNS:
                raise ValueError(f"{claim.id} is not about a run, so it has no use for {name}")
        if self.width is not None:
            rules = {rule for about, _ in _INSTANCES[claim.about] for rule in self.rules(about)}
            width = as_choice_or_positive(self.width, f"the width for {claim.id}", sorted(rules))
            object.__setattr__(self, "width", width)

    def rules(self, about: str) -> list[str]:
        """The named widths of this algorithm. A user's is given a case, which has no "narrow"."""
        return [rule for rule in _RULES[about] if self.run is None or rule != "narrow"]

    def subjects(self) -> list[tuple[str, bool]]:
        """What an instance may be about, each with whether its class is finite."""
        subjects = _INSTANCES[str(self.claim.about)]
        if isinstance(self.width, str):
            return [one for one in subjects if self.width in self.rules(one[0])]
        return subjects

    def is_misspelt(self) -> bool:
        """Many tries have lacked the quantity. Only a user's own run may show a rare one."""
        seen = max(self._quantities.values(), default=0)
        return self.run is None and self._lacks_quantity() and seen >= _TRIES_TO_SEE_A_QUANTITY

    def _lacks_quantity(self) -> bool:
        return bool(self._quantities) and self.quantity not in {None, *self._quantities}

    def obstacle(self) -> str:
        """The claim, and the commonest reason for which it set a try aside."""
        if self._lacks_quantity():
            names = ", ".join(map(repr, sorted(self._quantities)))
            return f"{self.claim.id}: it has no quantity {self.quantity!r}; it has {names}"
        ((reason, _),) = self._obstacles.most_common(1) or [("rounding decided each of them", 0)]
        return f"{self.claim.id}: {reason}"

    def attempt(self, instance: Instance, *, real: bool = False) -> Trial | None:
        """None if the instance does not meet the claim's conditions."""
        trace = labels = None
        if self.run is not None:
            trace, labels = own_runs.own_run(self.run, instance)
        elif instance.is_run:
            trace, labels = instance.run(real=real)
        problem = instance.problem(labels)
        try:
            checks = self._checks(instance, problem, trace)
        except (UnmetError, TooLargeError) as reason:
            self._obstacles[str(reason)] += 1
            return None
        wanted = [check for check in checks if self.quantity in {None, check.quantity}]
        self._quantities.update({check.quantity for check in checks})
        self._obstacles.update(check.unmet for check in wanted if check.unmet)
        trials = (_trial(instance, problem, trace, check) for check in wanted if not check.unmet)
        return max(trials, key=lambda trial: trial.score, default=None)

    def _checks(self, instance: Instance, problem: Problem, trace: Trace | None) -> list[Check]:
        if trace is None:
            subject = problem.pool if instance.about == "pool" else problem.function_class
            return self.claim.checks(subject, **instance.settings)
        if not self.claim.takes_run:
            return self.claim.checks(trace, problem)
        run = view(trace, problem)
        run.searched = True
        return self.claim.checks(run)

    def is_clear(self, trial: Trial) -> bool:
        """Rounding decided no stage's length: a threshold a little off gives the same picks."""
        if trial.trace is None:
            return True
        if self.run is not None:
            return own_runs.is_clear(self.run, trial.instance, trial.trace)
        select, pool = trial.instance.selector(), np.arange(trial.trace.size)
        for stage in trial.trace.stages:
            for factor in (1 - CLEARANCE, 1 + CLEARANCE):
                picks = select(trial.instance.function_class, pool, factor * (stage.threshold or 0))
                if not np.array_equal(picks, stage.queried):
                    return False
            pool = np.setdiff1d(pool, np.append(stage.queried, stage.confident))
        return True


def _trial(instance: Instance, problem: Problem, trace: Trace | None, check: Check) -> Trial:
    (least, most), (_, bound) = ends(check.observed), ends(check.bound)
    broken = check.holds() is False
    observed = least if broken else most
    # Even a fraction may come from the binary values of the decimals that a witness shows.
    if not (isinstance(observed, Integral) and isinstance(bound, Integral)):
        broken = broken and not math.isclose(observed, bound, rel_tol=CLEARANCE)
    vacuous = bool(check.trivial is not None and bound >= check.trivial)
    found = check.quantity, check.stage, float(observed), float(bound), broken, vacuous
    return Trial(instance, problem, trace, *found)
