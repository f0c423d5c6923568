"""The default check goes on catching mistakes that the kit was not designed around."""

import pytest

from reference.conformance import ConformanceError, check_implementation, check_selector, checks
from reference.conformance.shrinking import Diagnosis
from tests.reference.conformance import wrong_unseen as wrong

# Each breaks the definition on the input named beside it, and no default case is like that.
BEYOND_REACH = [
    wrong.RefreshByDiagonalTiles,  # 1,500 picks on 200 features
    wrong.CoverSaturates,  # a pseudo-dimension of 100
]
CAUGHT = [mistake for mistake in wrong.BLIND + wrong.AIMED if mistake not in BEYOND_REACH]


def check(program):
    if issubclass(program, wrong.Greedy):
        return check_selector(program.select)
    run = program.full if program is wrong.OneWorkingSet else program.minimal
    algorithm = "linear" if issubclass(program, wrong.Linear) else "nonlinear"
    return check_implementation(run, algorithm=algorithm)


@pytest.mark.thorough
@pytest.mark.parametrize("mistake", CAUGHT)
def test_the_default_check_catches(mistake, monkeypatch):
    # Cutting a failure down takes longer than finding it, and has its own tests.
    monkeypatch.setattr(checks, "diagnose", lambda failure, _: Diagnosis(failure, [""]))
    with pytest.raises(ConformanceError) as caught:
        check(mistake)
    assert caught.value.verdict.rule not in ("crash", "timeout")
