"""All that the proofs assume about logarithms and powers. Each fact is tested, and not proved."""

from dataclasses import dataclass

from sympy import Eq, Le, Rational, exp, floor, log, sqrt, symbols

x, y, p, q, r = LETTERS = symbols("x y p q r", real=True)


@dataclass(frozen=True)
class Fact:
    """For all real values of its letters, if every condition in `when` holds, so does `then`."""

    name: str
    when: list
    then: object

    def __call__(self, **values):
        """An instance. The relations stay unevaluated, so that the prover decides them."""
        put = {letter: values.pop(letter.name) for letter in self.letters}
        assert not values, f"{self.name} has no letter {', '.join(values)}"

        def instance(relation):
            sides = (side.subs(put, simultaneous=True) for side in relation.args)
            return relation.func(*sides, evaluate=False)

        return Fact(self.name, [instance(one) for one in self.when], instance(self.then))

    @property
    def letters(self):
        return [one for one in LETTERS if any(part.has(one) for part in [*self.when, self.then])]


def equal(left, right):
    return Eq(left, right, evaluate=False)


FACTS = []


def fact(name, when, then):
    FACTS.append(Fact(name, when, then))
    return FACTS[-1]


log_rises = fact("The logarithm rises.", [x > 0, x <= y], log(x) <= log(y))
log_tangent = fact(
    "The logarithm lies below its tangents.", [x > 0, y > 0], log(x) <= log(y) + x / y - 1
)
log_of_power = fact("The logarithm of a power.", [x > 0], equal(log(x**p), p * log(x)))
log_of_3 = fact("The logarithm of 3.", [], Le(log(3), Rational(11, 10), evaluate=False))
exp_tangent = fact("The exponential lies above its tangent at 0.", [], 1 + x <= exp(x))
power_is_positive = fact("A power is positive.", [x > 0], x**p > 0)
power_rises = fact("A power rises with its base.", [x > 0, x <= y, p >= 0], x**p <= y**p)
power_of_sum = fact("Exponents add.", [x > 0, equal(p + q, r)], equal(x**p * x**q, x**r))
below_root = fact("A square root undoes a square.", [x**2 <= y], x <= sqrt(y))
below_floor = fact(
    "Rounding down passes no whole number.", [equal(floor(x), x), x <= y], x <= floor(y)
)

# No proof cites these. With "Exponents add", they are how sympy and the prover rewrite a power.
REWRITING = [
    fact("Exponents multiply.", [x > 0], equal((x**p) ** q, x ** (p * q))),
    fact("The power of a product.", [x > 0, y > 0], equal((x * y) ** p, x**p * y**p)),
]
