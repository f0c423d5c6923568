"""Puts a statement in sympy to z3, as polynomial arithmetic over the real numbers.

Each logarithm, each power to an exponent that is not a whole number, and each floor becomes a
variable. z3 knows nothing of it but the instances of `facts` that the proof cites.
"""

import operator
from dataclasses import dataclass, field
from functools import reduce

import sympy
import z3

# This counts z3's steps, so a busy machine cannot change a verdict, as it could with a timeout.
RESOURCE_LIMIT = 5_000_000


@dataclass(frozen=True)
class Proof:
    """From the hypotheses `given`, the signs of its symbols and the facts in `using`, it `shows`.

    The values `at` meet the hypotheses, and refute the stronger conclusion `but_not`.
    """

    given: list
    shows: object
    but_not: object
    at: dict
    using: list = field(default_factory=list)


_OPERATIONS = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    sympy.Max: lambda a, b: z3.If(a >= b, a, b),
    sympy.Min: lambda a, b: z3.If(a <= b, a, b),
    sympy.Eq: operator.eq,
    sympy.Le: operator.le,
    sympy.Lt: operator.lt,
    sympy.Ge: operator.ge,
    sympy.Gt: operator.gt,
    sympy.And: z3.And,
    sympy.Or: z3.Or,
    sympy.Implies: z3.Implies,
}


class Translation:
    """Call it on an expression. `variables` holds what each of z3's variables stands for."""

    def __init__(self):
        self.context = z3.Context()  # a new one, so that no verdict depends on an earlier proof
        self.variables = {}

    def __call__(self, term):
        if term is sympy.true or term is sympy.false:
            return z3.BoolVal(bool(term), self.context)
        if isinstance(term, sympy.Rational):
            return z3.RealVal(str(term), self.context)
        if term.func in _OPERATIONS:
            return reduce(_OPERATIONS[term.func], map(self, term.args))
        if isinstance(term, sympy.Abs):
            return z3.Abs(self(term.args[0]))
        if isinstance(term, sympy.Pow):
            return self._power(*term.args)
        if isinstance(term, sympy.Symbol | sympy.log | sympy.floor) or term is sympy.E:
            return self._variable(term)
        raise TypeError(f"the prover has no translation of {term}")

    def _variable(self, term):
        if term not in self.variables:
            self.variables[term] = z3.Real(f"{len(self.variables)}: {term}", self.context)
        return self.variables[term]

    def _power(self, base, exponent):
        """b^(m x + n) is (b^x)^m b^n for whole m and n, so 4^(L+1) and 2^-L share the one 2^L."""
        if exponent.is_Integer:
            return self._repeated(self(base), int(exponent))
        if not base.is_nonnegative and not exponent.is_Rational:
            raise TypeError(f"the laws of exponents may fail for the base {base}")
        if base == 4:
            return self._power(sympy.Integer(2), 2 * exponent)
        whole, rest = exponent.as_coeff_Add()
        if not whole.is_Integer:
            whole, rest = 0, exponent
        times = rest.as_coeff_Mul(rational=True)[0].p
        variable = self._variable(base ** (rest / times))
        return self._repeated(variable, times) * self._repeated(self(base), int(whole))

    def _repeated(self, factor, times):
        product = reduce(operator.mul, [factor] * abs(times), self(sympy.S.One))
        return product if times >= 0 else 1 / product


def verdict(proof, conclusion):
    """It is "proved", or "rejected" if z3 finds values against it. Anything else is an error."""
    translate = Translation()
    # z3's default strategy switches methods by the clock. This one is a single, complete method.
    solver = z3.Tactic("qfnra-nlsat", translate.context).solver()
    solver.set(rlimit=RESOURCE_LIMIT)
    solver.add(*map(translate, proof.given), z3.Not(translate(conclusion)))
    for fact in proof.using:
        solver.add(z3.Or(*(z3.Not(translate(one)) for one in fact.when), translate(fact.then)))
    # sympy uses a symbol's declared sign as it builds an expression, so that is a hypothesis too.
    for term, variable in translate.variables.items():
        if term.is_Symbol and term.is_nonnegative:
            solver.add(variable > 0 if term.is_positive else variable >= 0)
    answer = solver.check()
    if answer == z3.unknown:
        raise RuntimeError(f"z3 could not decide: {solver.reason_unknown()}")
    return "proved" if answer == z3.unsat else "rejected"
