"""Subclasses of the built-in classes, each with one part of its own."""

from dataclasses import replace

import numpy as np

from reference import FiniteClass, KernelClass, LinearClass
from reference.classes.kernel_features import GaussianKernel


class OwnDiversity:
    def squared_diversity(self, queried):
        return super().squared_diversity(queried) / 4


class OwnFit:
    """It fits the opposite labels, which no least-squares fit can be mistaken for."""

    def fit(self, queried, labels):
        return super().fit(queried, -labels)


class OwnFinalModel:
    """It keeps the weights or the row of the usual model, and turns its margins round."""

    def final_model(self, confident, pseudo_labels, queried, labels):
        kind, model = super().final_model(confident, pseudo_labels, queried, labels)
        return kind, replace(model, margins=-model.margins)


class NothingRelevant:
    def describe(self):
        return f"{self.size} points"


MIXINS = {
    "squared_diversity": OwnDiversity,
    "fit": OwnFit,
    "final_model": OwnFinalModel,
    "nothing": NothingRelevant,
}
BASES = {"finite": FiniteClass, "linear": LinearClass, "kernel": KernelClass}


def example(family, member, size=300):
    """A class of this family that overrides this member, with labels. No random draw is made."""
    x = np.linspace(-1, 1, size)
    pool = np.column_stack([x, np.cos(7 * np.arange(size))]) / 1.5
    arguments = {
        "finite": [[np.clip(0.5 + 0.9 * (x - cut), 0, 1) for cut in (-0.6, -0.1, 0.0, 0.4)]],
        "linear": [pool],
        "kernel": [pool[:, :1], GaussianKernel(1.0)],
    }
    subclass = type(f"Own{family.title()}", (MIXINS[member], BASES[family]), {})
    return subclass(*arguments[family]), np.where(x + 0.2 * np.sin(5 * np.arange(size)) > 0, 1, -1)
