"""A claim: a function that yields checks, and whose docstring is its statement.

    @claim("lemma-25", "sure", lemma_25_bound, needs=[enough_rows])
    def lemma_25(pool: Any) -> Checks:
        '''Halfspaces label the points in at most ... ways.

        As printed: ...

        Its proof uses lemma-24.
        '''
        yield Check("labellings", observed, lemma_25_bound(T, d))

A condition is a predicate whose docstring is its sentence. An assumption that no input can show is
just a sentence.
"""

import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from typing import Any, Literal

from bounds.claims.formula import Formula, Provenance
from bounds.claims.report import OTHER_ALGORITHM, Part, Report, Row, Status
from bounds.claims.run import DELTA_PRIME, REPEATS_A_POINT, UNFINISHED, Run, consistent_view
from reference.base.arrays import Brief, ignoring_underflow

Kind = Literal["sure", "on-E", "likely"]
# A run of Algorithm 1, of Algorithm 2 or of either; a finite class, any built-in class, or a pool.
Subject = Literal["linear", "nonlinear", "run", "class", "any class", "pool"]
_NUMBERED = ("lemma-", "theorem-", "corollary-", "remark-")
RUNS = ("linear", "nonlinear", "run")
Number = float | Fraction
Range = tuple[Number, Number]
Condition = Callable[..., object] | str

# Three allowances for rounding serve all of `bounds`.
ARITHMETIC = 1e-12  # the relative error allowed to floats; whole numbers and fractions get none
CLEARANCE = 1e-9  # a difference of a smaller share may be the rounding error of a long computation
SOLVER = 1e-6  # for what comes from a solver, from single precision, or from a file of decimals

_BEYOND = "the observed value is beyond the bound"
_VALIDATE = "; if the run is meant to follow the algorithm, validate the trace"


class UnmetError(ValueError):
    """A claim's condition is not met or, if `status` says so, it cannot be told whether it is."""

    def __init__(self, reason: str, status: Status = "not-applicable") -> None:
        super().__init__(reason)
        self.status = status


def paragraphs(documented: object) -> list[str]:
    """Those of a docstring, each on one line."""
    return [" ".join(part.split()) for part in (documented.__doc__ or "").split("\n\n")]


def sentence(condition: Condition) -> str:
    return condition if isinstance(condition, str) else paragraphs(condition)[0]


def require(condition: Condition, *values: object) -> None:
    """Raises an `UnmetError` unless the condition is met. It may raise its own, to say more."""
    if callable(condition) and not condition(*values):
        reason = f"it applies only if {sentence(condition)}"
        raise UnmetError(OTHER_ALGORITHM if condition in _SUBJECTS else reason)


def why_unmet(condition: Condition, *values: object) -> str:
    """The reason, or nothing if the condition is met."""
    try:
        require(condition, *values)
    except UnmetError as reason:
        return str(reason)
    return ""


def of_algorithm_1(run: Run) -> bool:
    """the run is of Algorithm 1"""
    return run.trace.algorithm == "linear"


def of_algorithm_2(run: Run) -> bool:
    """the run is of Algorithm 2"""
    return run.trace.algorithm == "nonlinear"


_SUBJECTS: dict[Condition, Subject] = {of_algorithm_1: "linear", of_algorithm_2: "nonlinear"}


@dataclass(frozen=True)
class Check:
    """The claim is that `observed <= bound`. Either may be known only as a (low, high) range.

    trivial: a bound that may be this much or more is vacuous.
    unmet: why this check does not apply, although others of its claim may.
    doubt, failure, remark: what to say if it is undecided, if it fails, and if it holds.
    """

    quantity: str
    observed: Number | Range
    bound: Number | Range
    stage: int | None = None
    trivial: float | None = None
    strict: bool = False
    unmet: str = ""
    doubt: str = ""
    failure: str = ""
    remark: str = ""

    def holds(self, rounding: float = ARITHMETIC) -> bool | None:
        """None if the ranges overlap."""

        def within(observed: Number, bound: Number) -> bool:
            if self.strict:
                return observed < bound
            rounded = rounding and (isinstance(observed, float) or isinstance(bound, float))
            if not rounded or observed <= bound:  # first, since -inf plus its rounding is NaN
                return observed <= bound
            return observed <= bound + rounding * abs(float(bound))

        (least, most), (tightest, loosest) = ends(self.observed), ends(self.bound)
        if within(most, tightest):
            return True
        return None if within(least, loosest) else False


Checks = Iterable[Check]


def ends(value: Number | Range) -> Range:
    return value if isinstance(value, tuple) else (value, value)


def set_aside(quantity: str, reason: str) -> Check:
    """Takes the place of a check whose own condition is not met."""
    return Check(quantity, 0, 0, unmet=reason)


def claim(
    id: str,
    kind: Kind,
    *formulas: Formula,
    needs: Sequence[Condition] = (),
    some_checks_need: Sequence[Condition] = (),
    spends: tuple[int, int] = (0, 0),
    provenance: Provenance | None = None,
    about: Subject | None = None,
) -> Callable[[Callable[..., Checks]], "Claim"]:
    """Makes a function into a claim. Its first formula is the main one.

    kind: "sure"; "on-E", which is sure if every stage's fit is accurate; or "likely".
    needs: its conditions. Those of a function of a `run` are tested before it is called. Any other
        function calls `require` itself, and so does one for the conditions in `some_checks_need`.
    spends: a likely claim may fail with probability spends[0] delta + spends[1] delta'.
    provenance: that of the main formula, unless you give another.
    about: for the search, what kind of class or pool the function takes.
    """

    def decorate(measure: Callable[..., Checks]) -> Claim:
        subject = about
        if "run" in inspect.signature(measure).parameters:
            subject = next((_SUBJECTS[one] for one in needs if one in _SUBJECTS), "run")
        source = provenance or (formulas[0].provenance if formulas else "derived")
        conditions = tuple(dict.fromkeys(needs)), tuple(some_checks_need)
        return Claim(id, kind, measure, formulas, source, spends, subject, *conditions)

    return decorate


@dataclass(frozen=True)
class Claim(Brief):
    """A result that can be checked. `allowed` is a likely conjecture's chance of failure."""

    id: str
    kind: Kind
    measure: Callable[..., Checks] = field(repr=False)
    formulas: tuple[Formula, ...] = ()
    provenance: Provenance = "derived"
    spends: tuple[int, int] = (0, 0)
    about: Subject | None = None
    conditions: tuple[Condition, ...] = ()
    late_conditions: tuple[Condition, ...] = ()
    allowed: float | None = None

    _shown = ("id", "kind", "provenance")

    def __reduce__(self) -> Any:
        """A claim holds functions, so it is pickled as its id."""
        return import_module("bounds").claim, (self.id,)

    @property
    def statement(self) -> str:
        return paragraphs(self.measure)[0]

    @property
    def printed(self) -> str:
        """How the source's own version differs."""
        return self._after("As printed: ")

    @property
    def uses(self) -> tuple[str, ...]:
        """The ids of the claims on which its proof rests."""
        return tuple(re.findall(r"\b(?!and\b)[\w-]+", self._after("Its proof uses ")))

    def _after(self, opening: str) -> str:
        found = (one for one in paragraphs(self.measure) if one.startswith(opening))
        return next(found, "").removeprefix(opening)

    @property
    def ours(self) -> bool:
        """Whether it is our own result, which every report keeps apart from the paper's."""
        return self.measure.__module__.startswith("bounds.ours.")

    @property
    def paper(self) -> Part | None:
        """Whether it is a numbered statement of the paper, a step of a proof there, or neither."""
        if not self.measure.__module__.startswith("bounds.paper.") or "erratum" in self.id:
            return None
        # Despite their ids, the paper gives these two only in its running text.
        in_the_text = self.id in {"corollary-2", "theorem-28-general"}
        return "statement" if self.id.startswith(_NUMBERED) and not in_the_text else "step"

    @cached_property
    def takes_run(self) -> bool:
        """Whether its function reads a `Run`, which `evaluate` makes of a trace and a problem."""
        return "run" in inspect.signature(self.measure).parameters

    @property
    def needs(self) -> tuple[str, ...]:
        """The conditions, in words."""
        return tuple(map(sentence, self.conditions + self.late_conditions))

    @property
    def failure_probability(self) -> str:
        """Such as "delta + 3 delta'"; empty for a claim that depends on neither."""
        terms = zip(self.spends, ("delta", "delta'"), strict=True)
        return " + ".join(f"{count} {name}".removeprefix("1 ") for count, name in terms if count)

    @property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._on_run if self.takes_run else self.measure)

    @property
    def arguments(self) -> str:
        """What `evaluate` takes."""
        bare = [one.replace(annotation=one.empty) for one in self._signature.parameters.values()]
        return str(inspect.Signature(bare))[1:-1]

    @property
    def has_example(self) -> bool:
        """`evaluate()` needs no argument."""
        return all(one.default is not one.empty for one in self._signature.parameters.values())

    @ignoring_underflow
    def evaluate(self, *arguments: Any, **keywords: Any) -> Report:
        """Returns a report, with a row for each quantity that the claim bounds."""
        try:
            call = self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise ValueError(
                f"{self.id} takes ({self.arguments}): {error}; bounds.formula gives a bound alone"
            ) from None
        if self.takes_run:
            return self._on_run(*arguments, **keywords)
        call.apply_defaults()
        delta, delta_prime = map(call.arguments.get, ("delta", "delta_prime"))
        return Report(self.rows(*arguments, **keywords), delta, delta_prime, self.allowed)

    def _on_run(self, trace: Any, problem: Any, *, delta_prime: float = DELTA_PRIME) -> Report:
        return report_on(consistent_view(trace, problem, delta_prime), [self])

    def checks(self, *arguments: Any, **keywords: Any) -> list[Check]:
        """Raises an `UnmetError` unless the conditions are met."""
        if self.takes_run:
            for condition in self.conditions:
                require(condition, *arguments)
        return list(self.measure(*arguments, **keywords))

    def rows(self, *arguments: Any, **keywords: Any) -> tuple[Row, ...]:
        try:
            checks = self.checks(*arguments, **keywords)
        except UnmetError as reason:
            return (self._unmeasured(set_aside("", str(reason)), reason.status),)
        return tuple(self.row(one, arguments[0] if self.takes_run else None) for one in checks)

    def _unmeasured(self, check: Check, status: Status) -> Row:
        names = self.id, check.quantity, check.stage, self.kind
        return Row(*names, None, None, status, check.unmet, ours=self.ours, paper=self.paper)

    def row(self, check: Check, run: Run | None) -> Row:
        """Of a value that is a range, the row shows the end that decides the claim."""
        if check.unmet:
            return self._unmeasured(check, "not-applicable")
        coarse = run is not None and run.tolerance != Run.tolerance
        holds = check.holds(run.tolerance.diversity if run and coarse else ARITHMETIC)
        (least, most), (tightest, loosest) = ends(check.observed), ends(check.bound)
        observed, bound = (least, loosest) if holds is False else (most, tightest)
        status, reason = self._verdict(check, holds, run)
        vacuous = bool(check.trivial is not None and loosest >= check.trivial)
        names = self.id, check.quantity, check.stage, self.kind
        numbers = float(observed), float(bound)
        return Row(*names, *numbers, status, reason, vacuous, self.ours, self.paper)

    def _verdict(self, check: Check, holds: bool | None, run: Run | None) -> tuple[Status, str]:
        if holds is None:
            return "undecided", check.doubt
        if not holds and self.kind == "likely":
            return "unlucky", check.failure
        if not holds:
            return "violated", check.failure or _BEYOND + (_VALIDATE if run else "")
        # A trace that is not of a whole run can still break a bound, but cannot confirm one.
        if run and run.repeats_a_point:
            return "undecided", REPEATS_A_POINT
        if run and check.stage is None and not run.is_finished:
            return "undecided", UNFINISHED
        return "holds", check.remark


def report_on(run: Run, claims: Iterable[Claim]) -> Report:
    rows = tuple(row for one in claims for row in one.rows(run))
    return Report(rows, run.trace.delta, run.delta_prime)
