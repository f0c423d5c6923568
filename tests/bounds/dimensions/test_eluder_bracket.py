import json
from fractions import Fraction

import numpy as np
import pytest

import bounds
from bounds.commands.entry import main
from reference import FiniteClass
from tests import oracles
from tests.examples import known_classes


@pytest.mark.parametrize("seed", range(30))
def test_the_bracket_holds_the_exact_value_and_its_sequence_is_independent(seed, monkeypatch):
    random, steps = np.random.default_rng(seed), [1, 3, 10][seed % 3]
    table = random.integers(steps + 1, size=(2 + seed % 7, 7)) * Fraction(1, steps)
    function_class = FiniteClass(table if seed % 2 else table.astype(float))
    scale, values = Fraction(seed % 5, 10), function_class.exact_values()
    exact = bounds.eluder_dimension(function_class, scale)
    monkeypatch.setattr("bounds.dimensions.eluder.MAX_POINTS", 0)
    bracket = bounds.eluder_dimension_bracket(function_class, scale)
    found = bracket.sequence
    assert exact / 2 <= bracket.low == len(found.points) <= exact <= bracket.high
    assert found.squared_scale >= scale**2
    for step, (point, (f, g)) in enumerate(zip(found.points, found.pairs, strict=True)):
        before = found.points[:step]
        assert oracles.is_independent(values[f], values[g], before, point, found.squared_scale)


@pytest.mark.parametrize(
    "known", [one for one in known_classes(5, 1) if "all" not in one[0]], ids=lambda one: one[0]
)
def test_a_small_class_gets_its_exact_value(known):
    bracket = bounds.eluder_dimension_bracket(FiniteClass(known[1]), 0.5)
    assert bracket.low == bracket.high == known[3]


@pytest.mark.parametrize(("scale", "shown"), [("0", [40, 40]), ("1", [0, 0])])
def test_the_command_gives_the_range_past_the_limit(scale, shown, tmp_path, capsys):
    np.savetxt(path := str(tmp_path / "thresholds.csv"), np.tri(41, 40, -1), "%d", ",")
    assert main(["dimension", path, "--scale", scale, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["eluder_dimension"], result["eluder_dimension_bracket"]) == (None, shown)
    assert len(result["eluder_bracket_sequence"]) == shown[0]
    assert main(["dimension", path, "--scale", scale]) == 0
    assert f"at scale {scale}: {shown[0]}" in capsys.readouterr().out
