"""A formula: a function of the paper's letters, which can be evaluated and printed."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import mpmath
import sympy

from bounds.claims.letters import LATEX, RANGES, TEXTS, symbol
from reference.base.inputs import as_number

Provenance = Literal["legible", "reconstructed", "derived"]
Real = Any  # a letter in a formula

# At this precision nothing overflows, and a value within _WHOLE of an integer is that integer.
# The context is our own, since mpmath's belongs to the caller and to all of the caller's threads.
PRECISE = mpmath.MPContext()
PRECISE.dps = 60
_WHOLE = PRECISE.mpf(1e-45)
_FUNCTIONS = {
    name: getattr(PRECISE, name)
    for name in dir(PRECISE)
    if hasattr(mpmath, name) and name[0] != "_"
}
_FUNCTIONS["floor"] = lambda value: PRECISE.floor(value + _WHOLE)


def formula(
    id: str, bounds_on: str, provenance: Provenance = "derived"
) -> Callable[[Callable[..., Real]], "Formula"]:
    """Makes a function into a formula, by calling it once on the symbols of its parameters.

    bounds_on: what the number bounds, or is.
    provenance: whether we could read it in the source, rebuilt it from its proof, or derived it.
    """

    def decorate(write: Callable[..., Real]) -> Formula:
        letters = tuple(map(symbol, inspect.signature(write).parameters))
        return Formula(id, bounds_on, write(*letters), provenance, letters)

    return decorate


@dataclass(frozen=True)
class Formula:
    """Call it for a number, which is worked out to 60 digits. `parameters` has its keywords."""

    id: str
    bounds_on: str
    expression: Any
    provenance: Provenance
    letters: tuple[Any, ...] = field(default=(), repr=False)  # in the order of its function
    _where: tuple[Any, Any, str] | None = field(default=None, repr=False)

    def of(self, *values: Real) -> Real:
        """The expression at these arguments, for use inside another formula."""
        return self.expression.subs(zip(self.letters, values, strict=True), simultaneous=True)

    def where(self, letter: str, other: "Formula", *, id: str) -> "Formula":
        """This formula with another in place of a letter. It prints short, and names the other."""
        expression = self.expression.subs(symbol(letter), other.expression)
        short = self.expression, symbol(letter), other.id
        return Formula(id, self.bounds_on, expression, "derived", _where=short)

    @cached_property
    def _symbols(self) -> list[Any]:
        return sorted(self.expression.free_symbols, key=str)

    @cached_property
    def intervals(self) -> dict[str, str]:
        """Each keyword, with the interval in which it must lie."""
        return {one.name: RANGES[one.name] for one in self._symbols}

    @property
    def parameters(self) -> dict[str, str]:
        """Each keyword, with the symbol that it has in `text`."""
        return {one.name: TEXTS[one.name] for one in self._symbols}

    @property
    def text(self) -> str:
        expression, letter, other = self._where or (self.expression, None, "")
        shown = {one: sympy.Symbol(TEXTS[one.name]) for one in expression.free_symbols}
        with sympy.evaluate(False):
            text = str(expression.xreplace({**shown, sympy.E: sympy.Symbol("e")}))
        text = text.replace("**", "^")
        return f"{text}, where {TEXTS[letter.name]} is {other}" if letter else text

    @property
    def latex(self) -> str:
        expression, letter, other = self._where or (self.expression, None, "")
        names = {one: LATEX[one.name] for one in expression.free_symbols}
        latex = str(sympy.latex(_with_bases(expression), symbol_names=names))
        return rf"{latex}, \quad {names[letter]} = \text{{{other}}}" if other else latex

    def __getstate__(self) -> dict[str, Any]:
        """Without the compiled functions, which cannot be pickled."""
        return {
            name: one for name, one in vars(self).items() if name not in {"_precise", "on_arrays"}
        }

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex}$"

    def __str__(self) -> str:
        return self.text

    @cached_property
    def _precise(self) -> Callable[..., Any]:
        function: Callable[..., Any] = sympy.lambdify(
            self._symbols, self.expression, [_FUNCTIONS, "mpmath"], docstring_limit=0
        )
        return function

    @cached_property
    def on_arrays(self) -> Callable[..., Any]:
        """The expression in numpy, by keyword and unchecked, for a search over many values."""
        function: Callable[..., Any] = sympy.lambdify(self._symbols, self.expression, "numpy")
        return function

    def __call__(self, *in_order: Any, **values: Any) -> float:
        for letter, value in zip(self.letters, in_order, strict=False):
            if letter.name in values:
                raise ValueError(f"formula {self.id!r} was given {letter.name} twice")
            values[letter.name] = value
        if values.keys() != self.intervals.keys() or len(in_order) > len(self.letters):
            raise ValueError(
                f"formula {self.id!r} takes {', '.join(self.parameters) or 'no keywords'}; "
                f"it was given {', '.join(values) or 'none'}"
            )
        arguments = [
            _precisely(values[name], name, within) for name, within in self.intervals.items()
        ]
        try:
            result = PRECISE.convert(self._precise(*arguments))
        except ZeroDivisionError:
            result = PRECISE.nan
        if result.imag or math.isnan(number := float(result.real)):
            raise ValueError(f"formula {self.id!r} is not defined at {values}")
        return number


def _with_bases(expression: Any) -> Any:
    """sympy holds a logarithm to the base 2 as log(x)/log(2), and would print it so."""
    value, base = sympy.Wild("value"), sympy.Wild("base", properties=[lambda one: one.is_Integer])
    return expression.replace(
        sympy.log(value) / sympy.log(base),
        lambda value, base: sympy.Function(rf"\log_{base}", real=True)(value),
    )


def _precisely(value: Any, name: str, interval: str) -> Any:
    number = as_number(value, name, interval)
    if isinstance(value, float):  # the usual case, and the tests below are slow
        return PRECISE.mpf(number)
    if isinstance(value, Fraction):
        return PRECISE.mpf(value.numerator) / value.denominator
    return PRECISE.mpf(int(value) if isinstance(value, Integral) else number)
