"""A user's own inequality, as a claim that can be evaluated and searched like any other."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from numbers import Real
from typing import Any, cast, get_args

import numpy as np

from bounds.catalogue import CLAIMS, ERRATA
from bounds.claims.claim import Check, Checks, Claim, Kind, Number, Subject, UnmetError, require
from bounds.claims.report import OTHER_ALGORITHM
from bounds.claims.run import as_run, view
from bounds.paper.conditions import GOOD_EVENT
from reference.base.inputs import as_choice, as_number
from reference.base.labels import plain
from reference.classes.checked import as_function_class
from reference.classes.finite import FiniteClass

_QUANTITY = "observed"


def conjecture(
    about: str,
    measure: Callable[..., Any],
    *,
    name: str = "conjecture",
    kind: str = "sure",
    allowed: float | None = None,
) -> Claim:
    """Returns the claim that observed <= bound, for `evaluate`, `failure_rates` and `worst_case`.

    about: "linear" or "nonlinear", for `measure(trace, problem)` on runs of Algorithm 1 or 2; or
        "class", for `measure(function_class)`.
    measure: returns (observed, bound), or a list of such pairs, empty if the claim does not apply.
    name: its id in reports and witnesses. Conjectures that are counted together need different
        names.
    kind: "sure"; "on-E", for a claim about runs that is set aside unless every stage's fit is
        accurate; or "likely", for one that may fail with the chance `allowed`.

    >>> import reference
    >>> few = conjecture("class", lambda F: (reference.diversity_dimension(F), len(F.values)))
    >>> few.evaluate(reference.FiniteClass([[0, 0], [1, 1]])).ok
    True
    """
    _check_arguments(about, measure, name, kind, allowed)
    on_e = GOOD_EVENT if kind == "on-E" else ()

    def of_class(function_class: FiniteClass) -> Checks:
        """The observed value is at most the bound."""
        return _checks(measure(as_function_class(function_class)))

    def of_run(trace: Any, problem: Any) -> Checks:
        """The observed value is at most the bound."""
        trace, problem = as_run(trace, problem)
        if trace.algorithm != about:
            raise UnmetError(OTHER_ALGORITHM)
        if on_e:
            run = view(trace, problem)
            for condition in on_e:
                require(condition, run)
        return _checks(measure(trace, problem))

    return Claim(
        name,
        cast(Kind, kind),
        of_class if about == "class" else of_run,
        about=cast(Subject, about),
        conditions=on_e,
        allowed=None if allowed is None else as_number(allowed, "allowed", "[0, 1]"),
    )


def _check_arguments(about: str, measure: object, name: str, kind: str, allowed: object) -> None:
    as_choice(about, "about", ["linear", "nonlinear", "class"])
    as_choice(kind, "kind", get_args(Kind))
    if not callable(measure):
        raise ValueError("measure must be a function that returns (observed, bound)")
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"name must be some text, not {name!r}")
    if name in CLAIMS | ERRATA:
        raise ValueError(f"name is {name!r}, which is the id of a claim; choose another")
    if kind == "on-E" and about == "class":
        raise ValueError("kind='on-E' is for a conjecture about runs, since E is an event of a run")
    if kind == "likely" and allowed is None:
        raise ValueError("kind='likely' needs allowed, the chance with which it may fail")
    if kind != "likely" and allowed is not None:
        raise ValueError(
            f"allowed is for kind='likely'; a conjecture that is {kind} may never fail"
        )


def _checks(result: Any) -> list[Check]:
    if isinstance(result, Iterator):
        result = list(result)  # an error in the user's generator is not ours to reword
    try:
        # A tuple of two lists is all the observed values and then all the bounds, not two pairs.
        several = all(
            isinstance(one, tuple) if isinstance(result, tuple) else np.iterable(one)
            for one in result[:]  # which refuses a set or a dict
        )
        pairs = result if several else [result]
        found = [Check(_QUANTITY, _number(left), _number(right)) for left, right in pairs]
    except (TypeError, ValueError, LookupError, OverflowError):
        raise ValueError(
            "measure must return two numbers in the range of floats, (observed, bound), or a list "
            f"of such pairs; it returned {result!r:.80}"
        ) from None
    if not found:
        raise UnmetError("the measure returned no pair")
    return found


def _number(value: Any) -> Number:
    if not isinstance(value := plain(value), Real) or math.isnan(value):
        raise TypeError
    return value if isinstance(value, int | Fraction) else float(value)
