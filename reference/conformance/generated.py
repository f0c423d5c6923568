"""The fixed cases that are made on demand: those too large to ship, and those of a kernel.

They are the same on every machine. Their randomness is SHAKE-128 of the id, all arithmetic is on
integers until one last division, and each is compared with a checksum.

Every point has a hidden position along one direction, and its label is a noisy sign of that. So a
stage's fit pseudo-labels much of the pool, and thereby decides the stages after it.
"""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from reference.base.arrays import Indices
from reference.conformance.stream import draw
from reference.files.cases import Case

_REACH = 1_000  # of a hidden position, and of the noise in a feature
_UNIT = 1_000_000  # stands for 1, so that a number has six decimals in a file

# The settings of a made case of Algorithm 2, unless it has reason for others.
ALGORITHM_2: dict[str, Any] = {
    "algorithm": "nonlinear",
    "omega": 1,
    "empty_stage": "paper",
    "pseudo_dimension": 1,
}


@dataclass(frozen=True, eq=False)
class Recipe:
    """`columns` counts features or functions. `noise` blurs the labels, on the scale of _REACH."""

    id: str
    size: int
    columns: int
    width: str | float
    checksum: str
    catches: str
    noise: int = 400
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        return self.id.partition("-")[0].replace("finite", "nonlinear")

    def case(self) -> Case:
        return generate(self)


# fmt: off
DEFAULT = (
    Recipe("linear-middle-long", 5_501, 7, "paper", "ffc5b3728ef4",
           "a last block of rows dropped; a cap on the picks; 2l(l+1)T held in 16 bits", noise=100),
    Recipe("linear-middle-wide", 601, 41, 2.0, "c05e6b85e26c",
           "features past the 32nd, or past the last whole vector lane, ignored"),
    Recipe("finite-middle-long", 4_519, 5, 1.5, "eba3a683f12e",
           "a last block of points dropped from the scores or the confident test",
           settings={"omega": 4}),
    Recipe("kernel-one-point", 1, 2, "paper", "38b8477c7a69",
           "a pool that ends empty in stage 1"),
    Recipe("kernel-empty-first-stage", 61, 2, 0.45, "0b8a21a87168",
           "an empty stage left out; 1 + k(x, x) for the diversity"),
    Recipe("kernel-line", 211, 1, 0.7, "9579a83bf3b4",
           "a singular Gram matrix; picks that follow the labels when scores tie",
           settings={"bandwidth": 1.25}),
    Recipe("kernel-plane", 307, 2, 0.8, "bce0cb5b2cf0",
           "a slip in the bandwidth; labels, or a factor, carried from stage to stage",
           settings={"bandwidth": 0.7, "empty_stage": "repaired"}),
    Recipe("kernel-printed-width", 419, 1, "paper", "480ac936c162",
           "the K_l of a pseudo-dimension, where a kernel has Algorithm 1's",
           settings={"bandwidth": 5, "omega": 20}),
)
LARGE = (
    Recipe("linear-large-long", 70_001, 3, "paper", "455a7b1f595a",
           "an index, or T, that wraps at 65,536; a confident test that drops rows", noise=200),
    Recipe("linear-large-stages", 20_011, 33, 3.25, "d967a79e42a5",
           "updates lost, stale scores or a fit cut short, in a stage of over 4,096 picks"),
    Recipe("linear-large-wide", 2_503, 129, 1.6, "7a1cf2cbbb23",
           "features past the 64th or the 128th ignored"),
    Recipe("finite-large-long", 66_701, 5, 3.0, "11c69b236025",
           "an index that wraps at 65,536; updates lost or a fit cut short, past 4,096 picks",
           noise=1000, settings={"omega": 4}),
    Recipe("finite-large-class", 211, 389, 0.6, "2cfc4819b2ed",
           "functions past the 256th, or pairs past the 65,536th, ignored"),
    Recipe("kernel-large-rank", 1_201, 16, 0.8, "a21579ec0e70",
           "a Gram matrix cut to a low rank",
           settings={"bandwidth": 1.5, "omega": 16}),
)
# fmt: on


@cache
def generate(recipe: Recipe) -> Case:
    positions = draw(f"{recipe.id} positions", _REACH, recipe.size)
    blurred = positions + draw(f"{recipe.id} labels", recipe.noise, recipe.size)
    labels = np.where(blurred >= 0, 1, -1)
    table = (_values if recipe.kind == "nonlinear" else _pool)(recipe, positions)
    data = table.astype("<i8").tobytes() + labels.astype("i1").tobytes()
    if (found := hashlib.sha256(data).hexdigest()[:12]) != recipe.checksum:
        raise RuntimeError(f"case {recipe.id} has checksum {found}, not {recipe.checksum}")

    parts: dict[str, Any]
    if recipe.kind == "linear":
        parts = {"algorithm": "linear", "pool": table / _UNIT}
    elif recipe.kind == "nonlinear":
        parts = ALGORITHM_2 | {"values": table / _UNIT}
    else:  # a kernel's pool need not lie in the unit ball
        parts = ALGORITHM_2 | {"pool": 4 * table / _UNIT, "kernel": "gaussian", "bandwidth": 1}
    parts |= recipe.settings
    return Case(id=recipe.id, catches=recipe.catches, width=recipe.width, labels=labels, **parts)


def _pool(recipe: Recipe, positions: Indices) -> Indices:
    """Every feature has noise of its own, and as large a share of the position as any other."""
    signs = np.where(draw(f"{recipe.id} signs", _REACH, recipe.columns) >= 0, 1, -1)
    rows = draw(f"{recipe.id} features", _REACH, recipe.size, recipe.columns)
    rows += positions[:, None] * signs
    # The last row is the longest, and so the first pick, however few rows a program drops.
    rows[-1] = 2 * _REACH * signs * (1 if positions[-1] >= 0 else -1)
    longest = math.isqrt(recipe.columns * (2 * _REACH) ** 2) + 1
    return np.asarray(np.sign(rows) * (np.abs(rows) * _UNIT // longest))


def _values(recipe: Recipe, positions: Indices) -> Indices:
    """Noisy ramps over the positions. The later a function, the nearer it is to the truth."""
    shifts = np.arange(recipe.columns)[::-1] * _REACH // (2 * recipe.columns)
    shifts[::2] *= -1
    ramps = positions + shifts[:, None]
    ramps += draw(f"{recipe.id} values", _REACH // 2, recipe.columns, recipe.size)
    values = np.clip(_UNIT // 2 + ramps * (_UNIT // (3 * _REACH)), 0, _UNIT)
    values[-2:, -1] = _UNIT, 0  # the last pair, at the last point, makes the first pick
    return np.asarray(values)
