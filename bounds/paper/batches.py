"""Labels paid for in whole batches of B: Corollary 2 for Algorithm 1, Remark 7 for Algorithm 2."""

from dataclasses import replace
from functools import partial

from bounds.claims.claims import Measurement, Measurements
from bounds.claims.formulas import Formula
from bounds.claims.runs import about_algorithm_1, about_algorithm_2
from bounds.claims.symbols import batch_size, labels, stages
from bounds.claims.views import Run
from bounds.paper import algorithm_1_rates, algorithm_2_rates, measures
from bounds.paper.algorithm_1 import THEOREM_11
from bounds.paper.algorithm_1_rates import STAGES
from bounds.paper.algorithm_2 import THEOREM_19
from bounds.paper.algorithm_2_rates import LEMMA_21
from bounds.paper.conditions import batched
from bounds.paper.dim_ranges import against_dimension

COROLLARY_2 = Formula(
    "corollary-2", "the billed labels", labels + (batch_size - 1) * stages, "reconstructed"
)


@about_algorithm_1(
    "corollary-2",
    "sure",
    "When labels are paid for in whole batches of B, the number billed is at most N + (B - 1) L. "
    "So a batch as large as the average stage, N/L, at most doubles the bill.",
    COROLLARY_2,
    printed="It appears only as the argument of Section 4.2. The corollary itself is "
    "corollary-2-rate.",
    needs=(batched,),
    quantities=("billed labels",),
)
def corollary_2(run: Run) -> Measurements:
    yield _billed_as_run(run)


def _billed_as_run(run: Run) -> Measurement:
    known = {"labels": run.trace.label_count, "stages": len(run.stages)}
    return measures.billed_labels(run, COROLLARY_2(batch_size=measures.batch_size(run), **known))


def _billed(label_bound: Formula) -> Formula:
    """Corollary 2, with a bound in place of N."""
    return replace(
        COROLLARY_2, expression=COROLLARY_2.expression.subs(labels, label_bound.expression)
    )


COROLLARY_2_RATE = _billed(THEOREM_11).where(stages, STAGES, id="corollary-2-rate")


@about_algorithm_1(
    "corollary-2-rate",
    "likely",
    "The number of labels billed in batches of B is at most Corollary 14's bound on "
    "N, plus B - 1 times Theorem 1's bound on L. So B may grow as fast as T^(2/(alpha + 2)), and "
    "the bound keeps its order, up to logarithms.",
    COROLLARY_2_RATE,
    spends=(1, 1),
    printed="Theorem 1's order for N, plus B times its order for L, with unnamed constants.",
    needs=(batched, *algorithm_1_rates.IN_ADVANCE),
    uses=("corollary-2", "corollary-14", "lemma-13"),
)
def corollary_2_rate(run: Run) -> Measurements:
    batch, (_, known) = measures.batch_size(run), algorithm_1_rates.in_advance(run)
    yield measures.billed_labels(run, COROLLARY_2_RATE(batch_size=batch, **known))


@about_algorithm_2(
    "remark-7",
    "sure",
    "When Algorithm 2 pays in whole batches of B labels, the number billed is at most N + (B - 1) "
    "L. So a batch as large as the average stage, N/L, at most doubles the bill.",
    replace(COROLLARY_2, id="remark-7"),
    printed="It says that Section 4.2 carries over to Algorithm 2, and gives no formula.",
    needs=(batched,),
    quantities=("billed labels",),
)
def remark_7(run: Run) -> Measurements:
    yield _billed_as_run(run)


REMARK_7_RATE = _billed(THEOREM_19).where(stages, LEMMA_21, id="remark-7-rate")


@about_algorithm_2(
    "remark-7-rate",
    "likely",
    "The number of labels that Algorithm 2 is billed in batches of B is at most Corollary 22's "
    "bound on N, plus B - 1 times Lemma 21's bound on L. So at omega = Dim, B may grow as fast as "
    "Dim (T/Dim)^(2/(alpha + 2)), and the bound keeps its order, up to logarithms.",
    REMARK_7_RATE,
    spends=(1, 1),
    printed="It says that Corollary 2 carries over to Algorithm 2, and gives no formula.",
    needs=(batched, *algorithm_2_rates.IN_ADVANCE),
    uses=("remark-7", "corollary-22", "lemma-21"),
)
def remark_7_rate(run: Run) -> Measurements:
    batch, (_, known) = measures.batch_size(run), algorithm_2_rates.in_advance(run)
    bound = partial(REMARK_7_RATE, batch_size=batch, **known)
    yield against_dimension(run, measures.billed_labels(run), bound)
