"""A formula: one sympy expression that can be evaluated and printed."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from numbers import Integral
from typing import Any, Literal

import mpmath
import sympy

from reference.base.inputs import as_number

Provenance = Literal["legible", "reconstructed", "derived"]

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


@dataclass(frozen=True)
class _Notation:
    text: str
    latex: str
    interval: str


_notations: dict[Any, _Notation] = {}


def parameter(
    keyword: str, text: str, latex: str | None = None, *, within: str = "(0, inf)"
) -> Any:
    """A symbol that callers pass as `keyword`, that prints as the paper's, and lies `within`."""
    low = float(within[1:].split(",")[0])
    signs = {"real" if low < 0 else "positive" if low or within[0] == "(" else "nonnegative": True}
    symbol = sympy.Symbol(keyword, **signs)
    notation = _Notation(text, latex or text, within)
    if _notations.setdefault(symbol, notation) != notation:
        raise ValueError(f"the parameter {keyword!r} already has another notation or range")
    return symbol


@dataclass(frozen=True)
class Formula:
    """Call it by keyword for a number. `bounds_on` says what the number bounds or is."""

    id: str
    bounds_on: str
    expression: Any
    provenance: Provenance
    _where: tuple[Any, Any, str] | None = field(default=None, repr=False)

    def where(self, symbol: Any, value: "Formula", *, id: str) -> "Formula":
        """This formula with another put in for `symbol`. It prints short, and names the other."""
        expression = self.expression.subs(symbol, value.expression)
        return Formula(
            id, self.bounds_on, expression, "derived", (self.expression, symbol, value.id)
        )

    @cached_property
    def _symbols(self) -> list[Any]:
        return sorted(self.expression.free_symbols, key=str)

    @cached_property
    def intervals(self) -> dict[str, str]:
        """Each keyword, with the interval in which it must lie."""
        return {symbol.name: _notations[symbol].interval for symbol in self._symbols}

    @property
    def parameters(self) -> dict[str, str]:
        """Each keyword, with the symbol that it has in `text`."""
        return {symbol.name: _notations[symbol].text for symbol in self._symbols}

    @property
    def text(self) -> str:
        expression, symbol, other = self._where or (self.expression, None, "")
        shown = {one: sympy.Symbol(_notations[one].text) for one in expression.free_symbols}
        with sympy.evaluate(False):
            text = str(expression.xreplace({**shown, sympy.E: sympy.Symbol("e")})).replace(
                "**", "^"
            )
        return f"{text}, where {_notations[symbol].text} is {other}" if other else text

    @property
    def latex(self) -> str:
        expression, symbol, other = self._where or (self.expression, None, "")
        names = {one: _notations[one].latex for one in expression.free_symbols}
        latex = str(sympy.latex(_with_bases(expression), symbol_names=names))
        return rf"{latex}, \quad {names[symbol]} = \text{{{other}}}" if other else latex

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

    def __call__(self, **values: Any) -> float:
        if values.keys() != self.intervals.keys():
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
