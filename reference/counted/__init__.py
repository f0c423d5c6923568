"""Both algorithms on pools of up to 2^53 points, held as counts of a few distinct points."""

from reference.counted.problems import draw, fan, ladder
from reference.counted.runs import run
from reference.counted.trace import expand

__all__ = ["draw", "expand", "fan", "ladder", "run"]
