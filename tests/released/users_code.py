"""A user's own code, with public names only. Stored pickles and witnesses refer to it.

So its path, its names and what they compute must stay as they are.
"""

import numpy as np

import reference


def shrinking_width(stage):
    return 1 + 1 / stage


def first_admissible(function_class, candidates, threshold):
    """Picks the first point that is above the threshold, which is seldom the greedy one."""
    picks = []
    while True:
        scores = reference.squared_diversity(function_class, picks)
        allowed = np.setdiff1d(candidates[scores[candidates] > threshold**2], picks)
        if not len(allowed):
            return picks
        picks.append(allowed[0])


def quadratic(left, right):
    return ((1 + left @ right.T) / 2) ** 2


class Histograms:
    """Every function that is constant on each cell."""

    def __init__(self, cells, count):
        self.cells, self.count = cells, count
        self.size = len(cells)
        self.pseudo_dimension_bound = count

    def _totals(self, points, weights=None):
        return np.bincount(self.cells[points], weights, minlength=self.count)

    def squared_diversity(self, queried):
        return 1 / (1 + self._totals(queried))[self.cells]

    def fit(self, queried, labels):
        means = self._totals(queried, labels) / np.maximum(1, self._totals(queried))
        return reference.Model(margins=means[self.cells])

    def final_model(self, confident, pseudo_labels, queried, labels):
        if len(confident):
            return "pseudo-labels", self.fit(confident, pseudo_labels)
        return "queried-labels", self.fit(queried, labels)

    def dimension_bracket(self):
        exact = sum(1 / k for n in np.bincount(self.cells) for k in range(1, n + 1))
        return exact, exact

    def restrict(self, points):
        return Histograms(self.cells[points], self.count)


class OwnDiversity:
    def squared_diversity(self, queried):
        return 0.7 * super().squared_diversity(queried)


class OwnFit:
    """Fits the opposite labels, which no base class would do."""

    def fit(self, queried, labels):
        return super().fit(queried, -labels)


class OwnFinalModel:
    """Ends with a fit to the opposite of the queried labels."""

    def final_model(self, confident, pseudo_labels, queried, labels):
        return "queried-labels", self.fit(queried, -labels)


class FiniteDiversity(OwnDiversity, reference.FiniteClass):
    pass


class FiniteFit(OwnFit, reference.FiniteClass):
    pass


class FiniteFinalModel(OwnFinalModel, reference.FiniteClass):
    pass


class LinearDiversity(OwnDiversity, reference.LinearClass):
    pass


class LinearFit(OwnFit, reference.LinearClass):
    pass


class LinearFinalModel(OwnFinalModel, reference.LinearClass):
    pass


class KernelDiversity(OwnDiversity, reference.KernelClass):
    pass


class KernelFit(OwnFit, reference.KernelClass):
    pass


class KernelFinalModel(OwnFinalModel, reference.KernelClass):
    pass


class Discounted(reference.LinearClass):
    """Holds data of its own for each point: a discount on the diversity."""

    def __init__(self, pool, discounts):
        super().__init__(pool)
        self.discounts = discounts

    def squared_diversity(self, queried):
        return self.discounts * super().squared_diversity(queried)

    def restrict(self, points):
        restricted = super().restrict(points)
        restricted.discounts = self.discounts[points]
        return restricted


class CountingLearner(reference.Learner):
    told = 0

    def tell(self, indices, labels):
        super().tell(indices, labels)
        self.told += len(indices)


def first_points(case, oracle):
    """An algorithm of one stage, which asks for the first half of the labels."""
    pool = np.array(case["pool"])
    size, dimension = pool.shape
    queried = np.arange((size + 1) // 2)
    rows, labels = pool[queried], oracle(queried)
    weights = np.linalg.solve(np.eye(dimension) + rows.T @ rows, labels @ rows)
    stage = {"queried": queried, "labels": labels, "weights": weights}
    stage |= {"confident": [], "pseudo_labels": []}
    envelope = {"format": "poolproof-trace", "version": 1, "algorithm": "linear"}
    settings = {"size": size, "delta": case["delta"], "width": case["width"]}
    return envelope | settings | {"stages": [stage]}


def error_of_the_fit(trace, problem):
    """What a conjecture measures: the first fit is within 1/2 of the true weights."""
    return [(np.linalg.norm(trace.stages[0].weights - problem.truth.weights), 0.5)]
