"""Labels paid for in whole batches of B: Corollary 2 for Algorithm 1, Remark 7 for Algorithm 2."""

from dataclasses import replace

from bounds.claims.claim import Check, Checks, claim, of_algorithm_1, of_algorithm_2
from bounds.claims.formula import Real, formula
from bounds.claims.run import Run
from bounds.paper import general_rates, linear_rates
from bounds.paper.dim_ranges import at_dim
from bounds.paper.general_labels import theorem_19_bound
from bounds.paper.linear_labels import theorem_11_bound


def batched(run: Run) -> bool:
    """the run has a batch_size, which is B"""
    return run.trace.batch_size is not None


def _billed_within(run: Run, bound: float) -> Check:
    """Each stage pays for whole batches."""
    B = run.trace.batch_size or 1
    billed = B * sum(-(-stage.labels // B) for stage in run.stages)
    return Check("billed labels", billed, bound, trivial=run.T)


@formula("corollary-2", "the billed labels", "reconstructed")
def corollary_2_bound(N: Real, B: Real, L: Real) -> Real:
    return N + (B - 1) * L


@claim("corollary-2", "sure", corollary_2_bound, needs=[of_algorithm_1, batched])
def corollary_2(run: Run) -> Checks:
    """When labels are paid for in whole batches of B, the number billed is at most N + (B - 1) L.
    So a batch as large as the average stage, N/L, at most doubles the bill.

    As printed: It appears only as the argument of Section 4.2. The corollary itself is
    corollary-2-rate.
    """
    yield _billed_within(run, corollary_2_bound(run.N, run.trace.batch_size, run.L))


@formula("corollary-2-rate", "the billed labels")
def _linear_bill(d: Real, K: Real, L: Real, B: Real) -> Real:
    return corollary_2_bound.of(theorem_11_bound.of(d, K, L), B, L)


corollary_2_rate_bound = _linear_bill.where("L", linear_rates.most_stages, id="corollary-2-rate")


@claim(
    "corollary-2-rate",
    "likely",
    corollary_2_rate_bound,
    needs=[of_algorithm_1, batched, *linear_rates.IN_ADVANCE],
    spends=(1, 1),
)
def corollary_2_rate(run: Run) -> Checks:
    """The number of labels billed in batches of B is at most Corollary 14's bound on N, plus B - 1
    times Theorem 1's bound on L. So B may grow as fast as T^(2/(alpha + 2)), and the bound keeps
    its order, up to logarithms.

    As printed: Theorem 1's order for N, plus B times its order for L, with unnamed constants.

    Its proof uses corollary-2, corollary-14 and lemma-13.
    """
    _, known = linear_rates.in_advance(run)
    yield _billed_within(run, corollary_2_rate_bound(batch_size=run.trace.batch_size, **known))


@claim(
    "remark-7", "sure", replace(corollary_2_bound, id="remark-7"), needs=[of_algorithm_2, batched]
)
def remark_7(run: Run) -> Checks:
    """When Algorithm 2 pays in whole batches of B labels, the number billed is at most
    N + (B - 1) L. So a batch as large as the average stage, N/L, at most doubles the bill.

    As printed: It says that Section 4.2 carries over to Algorithm 2, and gives no formula.
    """
    return corollary_2.measure(run)


@formula("remark-7-rate", "the billed labels")
def _general_bill(Dim: Real, K: Real, L: Real, B: Real) -> Real:
    return corollary_2_bound.of(theorem_19_bound.of(Dim, K, L), B, L)


remark_7_rate_bound = _general_bill.where("L", general_rates.lemma_21_bound, id="remark-7-rate")


@claim(
    "remark-7-rate",
    "likely",
    remark_7_rate_bound,
    needs=[of_algorithm_2, batched, *general_rates.IN_ADVANCE],
    spends=(1, 1),
)
def remark_7_rate(run: Run) -> Checks:
    """The number of labels that Algorithm 2 is billed in batches of B is at most Corollary 22's
    bound on N, plus B - 1 times Lemma 21's bound on L. So at omega = Dim, B may grow as fast as
    Dim (T/Dim)^(2/(alpha + 2)), and the bound keeps its order, up to logarithms.

    As printed: It says that Corollary 2 carries over to Algorithm 2, and gives no formula.

    Its proof uses remark-7, corollary-22 and lemma-21.
    """

    def bill(Dim: float) -> Check:
        known = general_rates.in_advance(Dim, run)
        return _billed_within(run, remark_7_rate_bound(batch_size=run.trace.batch_size, **known))

    yield at_dim(run, bill)
