"""A user's own inequality, as a claim that can be evaluated and searched like any other."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from numbers import Real
from typing import Any, cast

import numpy as np

from bounds.framework.claims import Claim, Measurement, Measurements, Number, Subject
from bounds.framework.conditions import require
from bounds.framework.report import OTHER_ALGORITHM
from bounds.framework.views import AnyTrace
from reference.active.finite import FiniteClass
from reference.active.selection import as_function_class
from reference.active.trace import Trace
from reference.problems.problem import as_problem
from reference.support.inputs import as_choice
from reference.support.labels import plain


def conjecture(about: str, measure: Callable[..., Any]) -> Claim:
    """Returns the claim that observed <= bound, for `evaluate` and for `worst_case`.

    about: "linear" or "nonlinear", for `measure(trace, problem)` on runs of Algorithm 1 or 2; or
        "class", for `measure(function_class)`.
    measure: returns (observed, bound), or a list of such pairs, empty if the claim does not apply.

    >>> import reference
    >>> few = conjecture("class", lambda F: (reference.diversity_dimension(F), len(F.values)))
    >>> few.evaluate(reference.FiniteClass([[0, 0], [1, 1]])).ok
    True
    """
    as_choice(about, "about", ["linear", "nonlinear", "class"])
    if not callable(measure):
        raise ValueError("measure must be a function that returns (observed, bound)")

    def of_class(function_class: FiniteClass) -> Measurements:
        return _measurements(measure(as_function_class(function_class)))

    def of_run(trace: AnyTrace, problem: Any) -> Measurements:
        if not isinstance(trace, AnyTrace):
            raise ValueError(f"trace must be a Trace, not {type(trace).__name__}; see load_trace")
        require(trace.algorithm == about, OTHER_ALGORITHM)
        given = as_problem(problem) if isinstance(trace, Trace) else problem
        return _measurements(measure(trace, given))

    statement = "The observed value is at most the bound."
    adapted = of_class if about == "class" else of_run
    return Claim(
        "conjecture", "sure", statement, (), "derived", (0, 0), adapted, cast(Subject, about)
    )


def _measurements(result: Any) -> list[Measurement]:
    if isinstance(result, Iterator):
        result = list(result)  # an error in the user's generator is not ours to reword
    try:
        # A tuple of two lists is all the observed values and then all the bounds, not two pairs.
        several = all(
            isinstance(one, tuple) if isinstance(result, tuple) else np.iterable(one)
            for one in result[:]  # which refuses a set or a dict
        )
        pairs = result if several else [result]
        found = [Measurement("observed", _number(left), _number(right)) for left, right in pairs]
    except (TypeError, ValueError, LookupError, OverflowError):
        raise ValueError(
            "measure must return two numbers in the range of floats, (observed, bound), or a list "
            f"of such pairs; it returned {result!r:.80}"
        ) from None
    require(found, "the measure returned no pair")
    return found


def _number(value: Any) -> Number:
    if not isinstance(value := plain(value), Real) or math.isnan(value):
        raise TypeError
    return value if isinstance(value, int | Fraction) else float(value)
