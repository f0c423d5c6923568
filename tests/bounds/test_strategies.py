"""`problem_strategy`: its draws test the six main results, and the manual's example can fail."""

import re
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
from hypothesis import Phase, find, given, settings

import bounds
import reference
from tests.bounds.paper.generated import public_runs

MAIN = {
    "linear": ["lemma-10", "theorem-11", "theorem-12"],
    "nonlinear": ["lemma-18", "theorem-19", "theorem-20"],
}
MANUAL = Path(__file__).parents[2] / "docs" / "check-a-bound.md"


@pytest.mark.parametrize("algorithm", MAIN)
def test_most_draws_give_each_main_result_a_check_that_could_fail(algorithm):
    shapes, tested = [], Counter()

    @settings(max_examples=100, suppress_health_check=[])
    @given(public_runs(algorithm))
    def count(work):
        trace, report = work()
        assert report.ok, str(report)
        shapes.append((trace.size, trace.width, len(trace.stages)))
        tested.update({row.id for row in report if row.status == "holds" and not row.vacuous})

    count()
    assert min(tested[claim_id] for claim_id in MAIN[algorithm]) >= len(shapes) / 2
    assert len(set(shapes)) >= 10


def test_a_draw_shrinks_to_a_small_pool_of_few_distinct_points():
    problem, keywords = find(
        bounds.problem_strategy("linear"),
        lambda drawn: drawn[0].pool.shape[1] > 1,
        settings=settings(phases=[Phase.generate, Phase.shrink]),
    )
    assert (problem.pool.shape, keywords) == ((5000, 2), {"width": 1.5})
    assert len(set(problem.pool[:, 0])) == 3


def test_an_unknown_algorithm_is_refused_at_once():
    with pytest.raises(ValueError, match="algorithm must be"):
        bounds.problem_strategy("kernel")


def example_of_the_manual():
    blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)
    (code,) = (block for block in blocks if "problem_strategy" in block)
    exec(code, names := {"__name__": "test_bounds"})
    return names["test_no_bound_is_violated"]


def test_the_reference_passes_the_manuals_example():
    example_of_the_manual()()


def test_a_program_that_buys_the_whole_pool_fails_the_manuals_example(monkeypatch):
    honest = reference.run_linear

    def buy_everything(pool, labels, **keywords):
        return honest(pool, labels, select=lambda _, candidates, __: candidates, **keywords)

    monkeypatch.setattr(reference, "run_linear", buy_everything)
    with monkeypatch.context() as patch:  # shrinking the failure would only take time
        patch.setattr("hypothesis.settings", partial(settings, phases=[Phase.generate]))
        example = example_of_the_manual()
    with pytest.raises(AssertionError, match=r"theorem-11 +labels .* violated"):
        example()
