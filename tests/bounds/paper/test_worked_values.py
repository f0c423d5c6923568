"""Each formula at arguments that make its logarithms whole, with the arithmetic written out."""

from math import e, exp, log

import pytest
from scipy.integrate import dblquad

from bounds import formula
from bounds.pac.rectangles import small_box_chance


def at(id, expected, **arguments):
    return pytest.param(id, arguments, expected, id=id)


WIDTHS = [
    # At l = 3, l (l + 1) = 12. Then sqrt(2 * 8) + 1, and sqrt(1 + 2 * 12).
    at("width-linear", 5, stage=3, size=5, delta=2 * 12 * 5 / e**8),
    at("width-finite", 5, stage=3, functions=5, delta=12 * 5 / e**12),
    # 2 l (l + 1)/delta = e^18/100, the cover has (25 e/2)^2 members, and sqrt(8 * 18) = 12.
    at(
        "width-covering",
        (8 * (20 + log(25 / 16)) + 2 * (8 + 12) + 1) ** 0.5,
        stage=3,
        size=5,
        pseudo_dimension=2,
        delta=8 * 12 * 25 / e**18,
    ),
    at("lemma-8", 1 / 8, stage=3),
    at("threshold", 1 / 40, stage=3, width=5),
]

THREE_STAGES = {"dimension": 3, "stages": 3, "width": e**5 / 8}  # log(2^L K) = 5, K^2 = e^10/64
TWO_SAMPLES = {"regret": 5, "delta_prime": e**-7, "dimension": 3, "size": 1.5 * e**4}  # 2eT/d = e^5
HALF_MARGIN = {"size": 96, "alpha": 3, "delta_prime": e**-8}
ALGORITHM_1 = [
    at("lemma-10", 8 * 3 * e**6 * 3, dimension=3, threshold=e**-3),
    at("stage-logdet-low", 5 * log(25 / 16), stage_length=5, threshold=3 / 4),
    at("stage-logdet", 3 * log(5), dimension=3, stage_length=12),
    at("greedy-step", 9**0.5 - 1, earlier_score=4, picks=6, dimension=3),
    at("greedy-step", 1, earlier_score=1, picks=3, dimension=6),  # and not (3/2)^2 - 1
    at("theorem-11", 32 * 5 * e**10, **THREE_STAGES),
    at("theorem-12", 3 * 5 * 8 * e**10 + 3 * 4, **THREE_STAGES),
    at("margin-count", 3 * (12 + 8), margin=1 / 2, **HALF_MARGIN),
    at("equation-7", 3 * (3 + 2), margin=1 / 2, **HALF_MARGIN),
    at("lemma-13", 2 + 1, dimension=15, epsilon0=1, **HALF_MARGIN),  # eps* = 1/2, by the row above
    at("lemma-13", 2 + 3, dimension=15, epsilon0=1 / 8, **HALF_MARGIN),
    at("lemma-27", 3 * 5 + 8 * 7 + 8 * 3 * 5, **TWO_SAMPLES),
    at("theorem-28", (4 * 5 + 22 * 7 + 11 * 3 * 5) / (1.5 * e**4), **TWO_SAMPLES),
    at("corollary-2", 100 + 7 * 3, labels=100, batch_size=8, stages=3),
]

ALGORITHM_2 = [
    at("lemma-15", 8, width=3),
    at("lemma-18", 5 * 16, diversity_dimension=5, threshold=1 / 4),
    at("theorem-19", 256 * 25 * 7 / 3, stages=3, width=5, diversity_dimension=7),
    at("theorem-20", 64 * 25 * 7 + 4 * 11, stages=3, width=5, diversity_dimension=7, omega=11),
    at("theorem-20-printed", 128 * 25 * 7, stages=3, width=5, diversity_dimension=7),
    at(
        "theorem-28-general",
        (20 + 154 + 165) / (1.5 * e**4),
        regret=5,
        delta_prime=e**-7,
        pseudo_dimension=3,
        size=1.5 * e**4,
    ),
    at("stopping-rule", 2 + 3, size=3 * 64, omega=3),
    at("stopping-rule", 1, size=1, omega=64),  # and not 2 - 3
]

# With d = 3 or omega = 3/4, the root in the stage bounds is that of 243^(2/5) + lam = 9 + lam.
# It is just above 4 here, so the bounds on L are 2 + 2 and 3 + 2.
NOISE = {"size": 243, "alpha": 3, "epsilon0": 1, "delta_prime": exp(-7.01)}
FOUR_STAGES = {**NOISE, "dimension": 3, "width": e**5 / 16}  # log(2^L K) = 5, K^2 = e^10/256
FIVE_STAGES = {**NOISE, "omega": 3 / 4, "width": 3, "diversity_dimension": 7}
REGRET_1, REGRET_2 = 3 * 5 * 4 * e**10 + 3 * 8, 256 * 9 * 7 + 16 * 3 / 4
IN_ADVANCE = [
    at("corollary-14", 32 * 5 * e**10, **FOUR_STAGES),
    at("corollary-14-regret", REGRET_1, **FOUR_STAGES),
    at("theorem-1", (4 * REGRET_1 + 22 * 7.01 + 33 * log(162 * e)) / 243, **FOUR_STAGES),
    at("corollary-2-rate", 32 * 5 * e**10 + 9 * 4, batch_size=10, **FOUR_STAGES),
    at("remark-7-rate", 4096 * 3 * 7 + 9 * 5, batch_size=10, **FIVE_STAGES),
    at("corollary-22", 4096 * 3 * 7, **FIVE_STAGES),
    at("corollary-22-regret", REGRET_2, **FIVE_STAGES),
    at(
        "theorem-3",
        (8 * REGRET_2 + 22 * 7.01 + 99 * log(54 * e)) / 243,
        pseudo_dimension=9,
        **FIVE_STAGES,
    ),
]

CLASSES = [
    at("remark-6", (e**2 - 1) / 2 * 3, largest=e**2 - 1, logdet=3),
    at("remark-6", 3, largest=0, logdet=3),
    at("lemma-23-scale", 1 / 2, size=64, eta=3),
    # T = e^3 is about 20, so floor(log2 T) = 4.
    at("lemma-23", 2 ** (1 / 3) * (5 * 4 * 4 + e**2), size=e**3, eta=3, eluder_dimension=5),
    at("lemma-24", exp(-36 / 18), margin=6, squared_length=9),
    at("lemma-25", 125 * e**3, size=15, dimension=3),
    at("lemma-26", 8000 * e**3, size=15, pseudo_dimension=3, radius=1 / 4),
    at("lemma-29", 12, spread=3, delta=2 / e**8),  # sqrt(2 * 9 * 8)
]

RATES = [
    at("rate-labels", 2 / 5, alpha=3),
    at("rate-stages", 1 / 5, alpha=3),
    at("rate-risk", -4 / 5, alpha=3),
    at("rate-risk-by-labels", -2, alpha=3),
    at("remark-5", -3 / 2.75, alpha=3, zeta=1 / 4),
]

SAMPLE = {"samples": 80, "epsilon": 1 / 4}  # m eps = 20, and 2 m eps^2 = 10
GOAL = {"epsilon": 1 / 4, "delta": e**-5}
PAC = [
    at("pac-consistent", e ** (3 - 20), log_size=3, **SAMPLE),
    at("pac-consistent-sharp", 7 * 27 / 64, log_size=log(7), samples=3, epsilon=1 / 4),
    at("pac-consistent-error", 8 / 80, log_size=3, delta=e**-5, samples=80),
    at("pac-consistent-size", 4 * 8, log_size=3, **GOAL),
    at("pac-consistent-size-sharp", 8 / 2, log_size=3, delta=e**-5, epsilon=1 - e**-2),
    at("pac-hoeffding-one-sided", e**-10, **SAMPLE),
    at("pac-hoeffding", 2 * e**-10, **SAMPLE),
    at("pac-uniform", 2 * e ** (3 - 10), log_size=3, **SAMPLE),
    at("pac-uniform-width", 1 / 5, log_size=3, delta=2 / e**5, samples=100),  # sqrt(8/200)
    at("pac-uniform-width-one-sided", 1 / 5, log_size=3, delta=e**-5, samples=100),
    at("pac-minimiser", 2 / 5, log_size=3, delta=2 / e**5, samples=100),
    at("pac-uniform-size", 8 * 8, log_size=3, delta=2 / e**5, epsilon=1 / 4),
    at("pac-hoeffding-size", 8 * 5, delta=2 / e**5, epsilon=1 / 4),
    at("pac-rectangles", 4 * e**-5, **SAMPLE),
    at("pac-rectangles-sharp", 4 * 343 / 512, samples=3, epsilon=1 / 2),
    at("pac-rectangles-size", 16 * 5, epsilon=1 / 4, delta=4 / e**5),
    at("pac-rectangles-size-sharp", 20, epsilon=1 / 2, delta=4 * (7 / 8) ** 20),
    at("pac-conjunctions", 243 * e**-20, variables=5, **SAMPLE),
    at("pac-conjunctions-size", 4 * (log(243) + 5), variables=5, **GOAL),
    at("pac-universal", 256 * e**-20, variables=3, **SAMPLE),
    at("pac-universal-size", 4 * (log(256) + 5), variables=3, **GOAL),
    at("pac-dnf", 729 * e**-20, variables=3, terms=2, **SAMPLE),
    at("pac-dnf-size", 4 * (log(729) + 5), variables=3, terms=2, **GOAL),
    at("pac-cnf", 32 * e**-20, clauses=5, **SAMPLE),
    at("pac-cnf-size", 4 * (log(32) + 5), clauses=5, **GOAL),
    at("pac-cnf-clauses", 8000, variables=10, clause_size=3),
    at("pac-universal-floor", 343 / 512 / 2, variables=3, samples=3),
    at("pac-universal-necessary", 7 * 2, variables=3, epsilon=1 / 8 / e**2, delta=3 / 8 / e**2),
]

# With d = 3 and this T there are e^15 labellings, and 2.08 is the price of each nat.
OURS = [
    at("risk-sharp", (10 + 2.08 * (15 + 7)) / (1.5 * e**4), **TWO_SAMPLES),
    at(
        "risk-sharp-finite",
        (10 + 2.08 * 10) / 50,
        regret=5,
        delta_prime=e**-7,
        functions=e**3,
        size=50,
    ),
    at(
        "certified-risk", (10 + 2.08 / 8 * (22 + log(20))) / (1.5 * e**4), halvings=3, **TWO_SAMPLES
    ),
    at("ellipsoid", 5 + 6 + 1, growth=5, delta=e**-3),
    at("certified-class", 20, delta=0.05),
    # At q = 5 e^2 and d = 5, q - d - d log(q/d) is 5 e^2 - 15. The union over points gives more.
    at(
        "width-narrow", 5**0.5 * e, stage=3, dimension=5, size=1e9, delta=12 / exp(2.5 * e**2 - 7.5)
    ),
    at("width-narrow", 4, stage=3, dimension=50, size=5, delta=2 * 12 * 5 / e**8),
    at("width-narrow-kernel", 4, stage=3, size=5, delta=2 * 12 * 5 / e**8),
]

WALK = [
    # The series 0.6^2 + 0.6^3 + ..., for |dA|/gap = 0.6.
    at("walk-first-order", 0.36 / 0.4, perturbation=0.3, spectral_gap=0.5),
    at("walk-one-step", 3 / 4, modulus=1 / 4, shift=3),
    at("walk-contraction", 3 / 4, contraction=1 / 4, shift=3),
]


@pytest.mark.parametrize(
    ("id", "arguments", "expected"),
    [*WIDTHS, *ALGORITHM_1, *ALGORITHM_2, *IN_ADVANCE, *CLASSES, *RATES, *OURS, *PAC, *WALK],
)
def test_a_worked_value(id, arguments, expected):
    assert formula(id)(**arguments) == pytest.approx(expected, rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("change", "linear", "nonlinear"),
    [
        ({}, 4, 5),
        ({"delta_prime": exp(-6.99)}, 3, 4),  # the root falls just below 4
        ({"epsilon0": 1 / 7.99}, 4, 5),
        ({"epsilon0": 1 / 8}, 5, 6),
        ({"epsilon0": 1 / 64}, 5, 6),  # the stopping rules: 2 + log4(81) and 2 + log4(324)
    ],
)
def test_the_stage_bounds_on_each_side_of_a_step(change, linear, nonlinear):
    assert formula("theorem-1-stages")(dimension=3, **NOISE | change) == linear
    assert formula("lemma-21")(omega=3 / 4, **NOISE | change) == nonlinear


@pytest.mark.parametrize("omega", [0, 10**4])
def test_lemma_21_allows_the_one_stage_that_always_runs(omega):
    assert formula("lemma-21")(omega=omega, **NOISE) == 1


@pytest.mark.parametrize("positives", [2, 3, 7])
def test_the_small_box_against_the_product_of_two_ranges(positives):
    def density(side):  # of the range of N uniform points
        return positives * (positives - 1) * side ** (positives - 2) * (1 - side)

    share = 0.3
    larger, _ = dblquad(lambda y, x: density(x) * density(y), share, 1, lambda x: share / x, 1)
    assert small_box_chance(positives=positives, share=share) == pytest.approx(1 - larger)
