"""A mistake in a user's own class is named, and never becomes an endless or a silent run."""

from types import SimpleNamespace

import numpy as np
import pytest

from reference import (
    FiniteClass,
    Model,
    diversity_dimension,
    diversity_dimension_bracket,
    run_nonlinear,
)


def own_class(**changes):
    members = {
        "size": 4,
        "pseudo_dimension_bound": 1,
        "squared_diversity": lambda queried: np.full(4, 1 / (1 + len(queried))),
        "fit": lambda *_: Model(np.ones(4)),
        "final_model": lambda *_: ("queried-labels", Model(np.ones(4), weights=[-1.0])),
        "dimension_bracket": lambda: (0, 4),
        "restrict": lambda _: made,
    }
    made = SimpleNamespace(**{name: one for name, one in (members | changes).items() if one})
    return made


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"restrict": None}, "lacks restrict"),
        ({"dimension_bracket": lambda: (0, np.nan)}, "dimension_bracket"),
        ({"dimension_bracket": lambda: (0, np.inf)}, "dimension_bracket"),
        ({"dimension_bracket": lambda: (2, 1)}, "dimension_bracket"),
        ({"squared_diversity": lambda _: np.full(4, np.nan)}, "squared_diversity holds NaN"),
        ({"fit": lambda *_: np.ones(4)}, "must fit a Model"),
        ({"fit": lambda *_: Model(np.ones(3))}, "array of 4"),
        ({"fit": lambda *_: Model(np.full(4, np.nan))}, "NaN"),
        ({"final_model": lambda *_: ("erm", Model(np.ones(4)))}, "kind of a final model"),
    ],
)
def test_a_wrong_result_is_named(changes, cause):
    with pytest.raises(ValueError, match=cause):
        run_nonlinear(own_class(**changes), np.ones(4))


def test_its_weights_are_not_taken_for_a_linear_rule():
    with pytest.raises(ValueError, match="only on its pool"):
        run_nonlinear(own_class(), np.ones(4)).classifier.predict([[1.0]])


@pytest.mark.slow
def test_a_huge_class_gets_its_lower_end_from_some_of_its_rows():
    rows = np.random.default_rng(0).random((7, 3))
    low, high = diversity_dimension_bracket(FiniteClass(np.tile(rows, (6000, 1))))
    assert 0 < low <= diversity_dimension(FiniteClass(rows)) <= high
