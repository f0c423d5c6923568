"""A stage's diversities, worked out afresh from its picks, which may be counted."""

import numpy as np

from reference.base.arrays import NOTHING, Floats, Indices
from reference.base.class_checks import diversity_of
from reference.classes.kinds import kind_of
from reference.classes.protocol import FunctionClass
from reference.counted.dimension import first_scores
from reference.judge.sweep import Sweep


def scores_of_picks(function_class: FunctionClass, atoms: Indices, copies: Indices) -> Floats:
    """D^2 of each pick when it was made. A pick with several copies gives its first copy's."""
    if not len(atoms):
        return np.zeros(0)
    kind = kind_of(function_class, "squared_diversity")
    if kind.finite is not None:
        return first_scores(kind.finite.values[:, atoms], copies)
    if kind.ridge is not None:
        # The copies of z add as much to A as one row sqrt(copies) z does.
        sweep = Sweep(np.sqrt(copies)[:, None] * kind.ridge.features[atoms])
        return np.concatenate([own for own, _ in sweep.steps(0, len(atoms), NOTHING)]) / copies
    on_picks, steps = function_class.restrict(atoms.copy()), np.arange(len(atoms))
    return np.array([diversity_of(on_picks, steps[:step])[step] for step in steps])


def scores_after(function_class: FunctionClass, asked: Indices, others: Indices) -> Floats:
    """D(x, Q)^2 of the `others`, where Q holds `asked[i]` copies of atom i."""
    picked, kind = np.flatnonzero(asked), kind_of(function_class, "squared_diversity")
    if kind.finite is not None:
        # With no copies of their own, the others all come after the picks and nothing else.
        copies = np.append(asked[picked], np.zeros_like(others))
        scores = first_scores(kind.finite.values[:, np.append(picked, others)], copies)
        return scores[len(picked) :]
    if kind.ridge is not None:
        points = kind.ridge.features
        root = design_root(np.sqrt(asked[picked])[:, None] * points[picked])
        return np.asarray(np.square(points[others] @ np.linalg.inv(root)).sum(axis=1))
    return diversity_of(function_class, picked.repeat(asked[picked]))[others]


def design_root(rows: Floats) -> Floats:
    """The triangle R with R'R = I + the sum of z z' over these rows. That sum is never formed."""
    return np.asarray(np.linalg.qr(np.vstack([rows, np.eye(rows.shape[1])]), mode="r"))
