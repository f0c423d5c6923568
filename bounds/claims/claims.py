"""How a claim is declared, and how its measurements become rows.

A claim is one decorated function, just below its formula, in a module that `catalogue` lists:

    @define("lemma-25", "sure", "Halfspaces label the points in at most ... ways.", LEMMA_25)
    def lemma_25(pool: Any) -> Measurements:
        yield Measurement("labellings", observed=..., bound=LEMMA_25(...))
"""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from importlib import import_module
from typing import Any, Literal

from sympy import expand_log, simplify

from bounds.claims.conditions import Condition, NotApplicableError, Skipped, UndecidedError
from bounds.claims.formulas import Formula, Provenance
from bounds.claims.links import Chain
from bounds.claims.report import Report, Row, Status
from reference.base.arrays import Brief, ignoring_underflow

Kind = Literal["sure", "on-E", "likely"]
# A run of Algorithm 1, of Algorithm 2 or of either; a finite class, any built-in class, or a pool.
Subject = Literal["linear", "nonlinear", "run", "class", "any class", "pool"]
Number = float | Fraction
Range = tuple[Number, Number]

ROUNDING = 1e-12  # floats are compared to this relative error; whole numbers and fractions exactly


@dataclass(frozen=True)
class Measurement:
    """The claim is `observed <= bound`. Either may be known only as a (low, high) range.

    A bound that may be `trivial` or more is vacuous. `doubt` says why a value is a range, and
    `failure` what it means if the claim fails. `remark` is for a claim that holds.
    """

    quantity: str
    observed: Number | Range
    bound: Number | Range
    stage: int | None = None
    trivial: float | None = None
    strict: bool = False
    doubt: str = ""
    failure: str = ""
    remark: str = ""

    @property
    def highest_observed(self) -> float:
        return float(_ends(self.observed)[1])

    @property
    def lowest_bound(self) -> float:
        return float(_ends(self.bound)[0])

    def holds(self, rounding: float = ROUNDING) -> bool | None:
        """None if the ranges overlap."""

        def within(observed: Number, bound: Number) -> bool:
            if self.strict:
                return observed < bound
            rounded = rounding and (isinstance(observed, float) or isinstance(bound, float))
            if not rounded or observed <= bound:  # first, since -inf plus its rounding is NaN
                return observed <= bound
            return observed <= bound + rounding * abs(float(bound))

        (least, most), (tightest, loosest) = _ends(self.observed), _ends(self.bound)
        if within(most, tightest):
            return True
        return None if within(least, loosest) else False


Measurements = Iterable[Measurement | Skipped]


@dataclass(frozen=True)
class Step:
    """A step of a proof that is an identity. `sides` gives its two sympy expressions."""

    says: str
    sides: Callable[[], tuple[Any, Any]] = field(repr=False)

    def verify(self) -> bool:
        left, right = self.sides()
        return bool(simplify(expand_log(left - right, force=True)) == 0)


@dataclass(frozen=True)
class Claim(Brief):
    """`kind` is "sure", "on-E" (sure if every stage's fit is accurate) or "likely".

    A likely claim may fail with probability `spends[0]` delta + `spends[1]` delta'.
    `printed` is the source's own version, and `uses` holds other claims' ids.
    `steps` are the identities in its proof, and `chains` the inequalities.
    `about` says what `evaluate` takes first, if that is a run, a class or a pool. If such a
    claim is not a likely one, it can be searched, and `quantities` names its rows for the search.
    `ours` marks the results in `bounds.ours`, which every report keeps apart from the paper's.
    """

    id: str
    kind: Kind
    statement: str
    formulas: tuple[Formula, ...]
    provenance: Provenance
    spends: tuple[int, int]
    measure: Callable[..., Measurements] = field(repr=False)
    about: Subject | None = None
    quantities: tuple[str, ...] = ()
    printed: str = ""
    conditions: tuple[Condition, ...] = ()
    uses: tuple[str, ...] = ()
    steps: list[Step] = field(default_factory=list, compare=False, repr=False)
    chains: list[Chain] = field(default_factory=list, compare=False, repr=False)
    ours: bool = False

    _shown = ("id", "kind", "provenance")

    def __reduce__(self) -> Any:
        """A claim holds functions, so it is pickled as its id."""
        return import_module("bounds").claim, (self.id,)

    def step(self, says: str, sides: Callable[[], tuple[Any, Any]]) -> None:
        """Add a step of the proof. Nothing is worked out until it is verified."""
        self.steps.append(Step(says, sides))

    @property
    def needs(self) -> tuple[str, ...]:
        """The conditions, in words."""
        return tuple(one.says for one in self.conditions)

    @property
    def arguments(self) -> str:
        """What `evaluate` takes."""
        found = inspect.signature(self._takes())
        bare = [one.replace(annotation=one.empty) for one in found.parameters.values()]
        return str(inspect.Signature(bare))[1:-1]

    @property
    def has_example(self) -> bool:
        """`evaluate()` needs no argument."""
        parameters = inspect.signature(self._takes()).parameters.values()
        return all(one.default is not one.empty for one in parameters)

    @property
    def failure_probability(self) -> str:
        """Such as "delta + 3 delta'"; empty for a claim that depends on neither."""
        terms = zip(self.spends, ("delta", "delta'"), strict=True)
        return " + ".join(f"{count} {name}".removeprefix("1 ") for count, name in terms if count)

    @ignoring_underflow
    def evaluate(self, *arguments: Any, **keywords: Any) -> Report:
        """A row for each quantity that the claim bounds."""
        try:
            inspect.signature(self._takes()).bind(*arguments, **keywords)
        except TypeError as error:
            raise ValueError(
                f"{self.id} takes ({self.arguments}): {error}; bounds.formula gives a bound alone"
            ) from None
        return self._report(*arguments, **keywords)

    def _takes(self) -> Callable[..., Any]:
        return self.measure

    def _report(self, *arguments: Any, **keywords: Any) -> Report:
        call = inspect.signature(self.measure).bind(*arguments, **keywords)
        call.apply_defaults()
        delta, delta_prime = map(call.arguments.get, ("delta", "delta_prime"))
        return Report(self.rows(*arguments, **keywords), delta, delta_prime)

    def measurements(self, *arguments: Any, **keywords: Any) -> list[Measurement | Skipped]:
        """Raises a `NotApplicableError` or an `UndecidedError` unless the conditions are met."""
        return list(self.measure(*arguments, **keywords))

    def rows(self, *arguments: Any, **keywords: Any) -> tuple[Row, ...]:
        try:
            return tuple(map(self._row, self.measurements(*arguments, **keywords)))
        except NotApplicableError as reason:
            return (self._unmeasured(Skipped("", str(reason)), "not-applicable"),)
        except UndecidedError as reason:
            return (self._unmeasured(Skipped("", str(reason)), "undecided"),)

    def _unmeasured(self, part: Skipped, status: Status) -> Row:
        names = self.id, part.quantity, part.stage, self.kind
        return Row(*names, None, None, status, part.reason, ours=self.ours)

    def _row(self, part: Measurement | Skipped) -> Row:
        if isinstance(part, Skipped):
            return self._unmeasured(part, "not-applicable")
        # If a value is a range, show the end of it that decides the claim.
        status: Status
        holds = part.holds()
        if holds is False:
            status = "unlucky" if self.kind == "likely" else "violated"
            observed, bound = _ends(part.observed)[0], _ends(part.bound)[1]
        else:
            status = "holds" if holds else "undecided"
            observed, bound = part.highest_observed, part.lowest_bound
        return Row(
            self.id,
            part.quantity,
            part.stage,
            self.kind,
            float(observed),
            float(bound),
            status,
            reason={True: part.remark, None: part.doubt, False: part.failure}[holds],
            vacuous=bool(part.trivial is not None and _ends(part.bound)[1] >= part.trivial),
            ours=self.ours,
        )


def define(
    claim_id: str,
    kind: Kind,
    statement: str,
    *formulas: Formula,
    provenance: Provenance | None = None,
    spends: tuple[int, int] = (0, 0),
    about: Subject | None = None,
    quantities: tuple[str, ...] = (),
    printed: str = "",
    needs: tuple[Condition, ...] = (),
    uses: tuple[str, ...] = (),
    ours: bool = False,
    claim_type: type[Claim] = Claim,
) -> Callable[[Callable[..., Measurements]], Claim]:
    """Make a function that yields measurements into a claim. Its first formula is the main one.

    The conditions in `needs` are printed, and tested, in this order.
    """

    def decorate(measure: Callable[..., Measurements]) -> Claim:
        source = provenance or formulas[0].provenance
        stated = claim_id, kind, statement, formulas, source, spends
        conditions = tuple(dict.fromkeys(needs))
        return claim_type(*stated, measure, about, quantities, printed, conditions, uses, ours=ours)

    return decorate


def _ends(value: Number | Range) -> Range:
    return value if isinstance(value, tuple) else (value, value)
