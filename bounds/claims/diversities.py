"""A stage's diversities, worked out afresh from its picks, which may be counted."""

import numpy as np

from reference.base.arrays import NOTHING, Floats, Indices
from reference.classes.built_in import is_inherited
from reference.classes.checked import Checked
from reference.classes.finite import FiniteClass
from reference.classes.information import first_scores
from reference.classes.linear import RidgeClass
from reference.classes.protocol import FunctionClass
from reference.judge.sweep import Sweep


def scores_of_picks(function_class: FunctionClass, atoms: Indices, copies: Indices) -> Floats:
    """D^2 of each pick when it was made. A pick with several copies gives its first copy's."""
    if not len(atoms):
        return np.zeros(0)
    is_known = is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        return first_scores(function_class.values[:, atoms], copies)
    if is_known and isinstance(function_class, RidgeClass):
        # The copies of z add as much to A as one row sqrt(copies) z does.
        sweep = Sweep(np.sqrt(copies)[:, None] * function_class.features[atoms])
        return np.concatenate([own for own, _ in sweep.steps(0, len(atoms), NOTHING)]) / copies
    on_picks, steps = Checked(function_class.restrict(atoms.copy())), np.arange(len(atoms))
    return np.array([on_picks.squared_diversity(steps[:step])[step] for step in steps])


def scores_after(function_class: FunctionClass, asked: Indices, others: Indices) -> Floats:
    """D(x, Q)^2 of the `others`, where Q holds `asked[i]` copies of atom i."""
    picked, is_known = np.flatnonzero(asked), is_inherited(function_class, "squared_diversity")
    if is_known and isinstance(function_class, FiniteClass):
        # With no copies of their own, the others all come after the picks and nothing else.
        copies = np.append(asked[picked], np.zeros_like(others))
        scores = first_scores(function_class.values[:, np.append(picked, others)], copies)
        return scores[len(picked) :]
    if is_known and isinstance(function_class, RidgeClass):
        points = function_class.features
        root = design_root(np.sqrt(asked[picked])[:, None] * points[picked])
        return np.asarray(np.square(points[others] @ np.linalg.inv(root)).sum(axis=1))
    return Checked(function_class).squared_diversity(picked.repeat(asked[picked]))[others]


def design_root(rows: Floats) -> Floats:
    """The triangle R with R'R = I + the sum of z z' over these rows. That sum is never formed."""
    return np.asarray(np.linalg.qr(np.vstack([rows, np.eye(rows.shape[1])]), mode="r"))
