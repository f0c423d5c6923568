"""Mistakes that begin at some limit, such as a number of features. The limit is a parameter.

`MISTAKES` lists each with its axis, and with limits from one end of the kit's reach to the other.
"""

from dataclasses import dataclass

import numpy as np

from tests.reference.conformance.correct import ShermanMorrison
from tests.reference.conformance.plain import Plain
from tests.reference.conformance.test_kernel_cases import Updated

BASES = {"linear": ShermanMorrison, "finite": Plain, "kernel": Updated}
BOTH = ("linear", "finite")


@dataclass(frozen=True)
class Mistake:
    """The default cases must catch it at the `default` limits, and the large ones at the others."""

    slip: type
    axis: str
    default: tuple
    large: tuple
    family: str
    in_selector: bool
    in_output: bool

    @property
    def name(self):
        return f"{self.slip.__name__}-{self.family}"

    def program(self, limit):
        return type(self.slip.__name__, (self.slip, BASES[self.family]), {"limit": limit})

    def run(self, limit):
        """It gives only the required keys, unless its mistake shows in the weights alone."""
        return self.program(limit).full if self.in_output else self.program(limit).minimal

    def selector(self, limit):
        def select(pool, threshold):
            case = {"algorithm": "linear", "pool": pool, "seed": 0}
            return self.program(limit)(case, None, False).select(threshold**2)

        return select


MISTAKES = []


def wrong(axis, default=(), large=(), families=("linear",), in_selector=False, in_output=False):
    def register(slip):
        for family in families:
            alone = in_selector and family == "linear"
            MISTAKES.append(Mistake(slip, axis, default, large, family, alone, in_output))
        return slip

    return register


def powers(base, first, last):
    return tuple(float(base) ** power for power in range(first, last + 1))


class OnOtherPoints:
    """The picks are made on `seen()`, and all the rest on the true points."""

    stage_model = Plain.stage_model

    def select(self, floor):
        kept = self.points, self.columns
        self.points = self.seen()
        self.columns = self.points.shape[1]
        picks = super().select(floor)
        self.points, self.columns = kept
        return picks


FEATURES = (3, 64, 130, 256, 300), (512, 1_000, 1_024, 2_048, 2_100)


@wrong("features", *FEATURES, in_selector=True)
class Sketch(OnOtherPoints):
    """More features than the limit are replaced by a random sketch"""

    def seen(self):
        if self.columns <= self.limit:
            return self.points
        return self.points @ self.random.normal(size=(self.columns, self.limit)) / self.limit**0.5


@wrong("features", *FEATURES, in_selector=True)
class FirstFeatures(OnOtherPoints):
    """Features past the limit are ignored in the scores"""

    def seen(self):
        return self.points[:, : self.limit]


@wrong("features", *FEATURES)
class FirstWeights:
    """Weights past the limit stay 0"""

    def margins(self, model):
        return super().margins(model * (np.arange(self.columns) < self.limit))


@wrong("functions", (2, 64, 256, 300), (512, 1_024, 1_030), ["finite"])
class FirstFunctionsScore(OnOtherPoints):
    """Functions past the limit are ignored in the scores"""

    def seen(self):
        return self.points[:, : self.limit]


@wrong("functions", (2, 64, 256, 300), (512, 1_024, 1_030), ["finite"])
class FirstFunctionsFit:
    """The fit is the best of the functions up to the limit"""

    def least(self, losses):
        return super().least(losses[: self.limit])


ROWS = (100, 1_000, 4_096, 4_990), (2**16, 10**6, 2**20)


@wrong("rows", *ROWS, BOTH, in_selector=True)
class FirstRowsScored:
    """Points past the limit are not scored"""

    def scores(self, left):
        return super().scores(left) * (left < self.limit)


@wrong("rows", *ROWS, BOTH)
class FirstRowsTested:
    """Points past the limit are never confident"""

    def margins(self, model):
        return super().margins(model) * (np.arange(self.size) < self.limit)


class Counting:
    count = 0

    def start(self):
        super().start()
        self.count = 0

    def choose(self, *arguments):
        self.count += 1
        return super().choose(*arguments)


PICKS = (10, 1_024, 2_048), (4_096, 8_192, 10_000, 2**14)


@wrong("picks", *PICKS, BOTH, in_selector=True)
class Buffer(Counting):
    """A stage holds no more picks than the limit"""

    def scores(self, left):
        return super().scores(left) * (self.count < self.limit)


@wrong("picks", (10, 1_024, 2_000), (8_192, 2**14), BOTH, in_selector=True)
class LateUpdatesLost(Counting):
    """Scores are not updated after so many picks"""

    def add(self, point):
        if self.count <= self.limit:
            super().add(point)


STAGES = tuple(range(1, 8)), (8, 9, 10)


@wrong("stages", *STAGES, BOTH)
class FrozenWidth:
    """K_l stays what it was in the stage of the limit"""

    def width(self, number, size, delta):
        return super().width(min(number, self.limit), size, delta)


@wrong("stages", *STAGES, BOTH)
class FewStages:
    """The run ends after the stage of the limit"""

    def stops(self, number, left):
        return number == self.limit or super().stops(number, left)


@wrong("delay", *STAGES, BOTH)
class FrozenConfidence:
    """The confident test stays what it was in the stage of the limit"""

    def is_confident(self, margins, number):
        return super().is_confident(margins, min(number, self.limit))


@wrong("threshold", powers(10, -12, -3), (), BOTH, in_selector=True)
class FloorUnderThreshold:
    """eps^2 is at least the limit"""

    def select(self, floor):
        return super().select(max(floor, self.limit))


@wrong("threshold", powers(10, -12, -3), (), BOTH, in_selector=True)
class RelativeFloor:
    """A stage ends when the best score falls to this share of the first"""

    def select(self, floor):
        self.start()
        return super().select(max(floor, self.limit * self.scores(self.pool).max(initial=0)))


@wrong("lengths", powers(10, -10, -3), (), BOTH, in_selector=True)
class ShortPoolIsZero(OnOtherPoints):
    """A pool with no squared entry over the limit is taken for 0"""

    def seen(self):
        return self.points * ((self.points**2).max() > self.limit)


@wrong("gain", (2e-8, *powers(10, -7, -3)), (), BOTH, in_selector=True)
class SmallUpdatesSkipped:
    """A pick that scores under the limit changes no score"""

    def add(self, point):
        if self.scores(np.array([point]))[0] >= self.limit:
            super().add(point)


SLIPS = tuple(sign * size for size in (2e-8, *powers(10, -7, -2)) for sign in (1, -1))


@wrong("nearness", SLIPS, (), BOTH, in_selector=True)
class Jitter(OnOtherPoints):
    """The ridge is 1 plus the limit"""

    def seen(self):
        return self.points / np.sqrt(1 + self.limit)


@wrong("nearness", SLIPS, (), BOTH)
class SlackInConfidence:
    """The confident test is off by this share"""

    def is_confident(self, margins, number):
        return super().is_confident(margins * (1 + self.limit), number)


SHARES = (0.01, 0.02, 0.05, 0.08, 0.1, 0.3)


@wrong("sparsity", SHARES, in_selector=True)
class SparsePathDropsSigns(OnOtherPoints):
    """A pool with less than this share of cells not 0 loses its signs"""

    def seen(self):
        return np.abs(self.points) if (self.points != 0).mean() < self.limit else self.points


@wrong("spectrum", (), (5, 20, 30, 40, 50))
class ConjugateGradients:
    """The fit takes so many steps of conjugate gradients"""

    def stage_model(self, queried, labels):
        from scipy.sparse.linalg import cg

        rows = self.points[queried]
        matrix = np.eye(self.columns) + rows.T @ rows
        return cg(matrix, labels @ rows, rtol=1e-15, maxiter=self.limit)[0]


@wrong("margin", powers(10, -5, -2), in_output=True)
class ThinMarginIsNone:
    """Pseudo-labels with a margin under the limit get the soft margin"""

    def svm(self, signed):
        weights = super().svm(signed)
        if (signed @ weights).min() >= self.limit * np.linalg.norm(weights):
            return weights
        return self.soft_margin(signed)


@wrong("overlap", (), (100, 1_000, 2_048, 4_096), in_output=True)
class SampledSoftMargin:
    """The soft margin is fitted to a random sample of so many points"""

    def soft_margin(self, signed, cost=1.0):
        return super().soft_margin(self.random.permutation(signed)[: self.limit], cost)


@wrong("overlap", (), (100, 1_000, 2_048, 4_096), in_output=True)
class WeightedSampledSoftMargin(SampledSoftMargin):
    """The same, where each point of the sample stands for its share of them all"""

    def soft_margin(self, signed, cost=1.0):
        return super().soft_margin(signed, max(1, len(signed) / self.limit))


# Kernels


class OnAnotherCase:
    def __init__(self, case, oracle, complete):
        changes = self.changes(np.array(case["pool"]), case["bandwidth"])
        super().__init__(case | changes, oracle, complete)


@wrong("features", *FEATURES, ["kernel"])
class FirstFeaturesInDistances(OnAnotherCase):
    """Features past the limit are ignored in the kernel"""

    def changes(self, pool, bandwidth):
        return {"pool": pool[:, : self.limit]}


@wrong("sparsity", SHARES, (), ["kernel"])
class SparseDistancesDropSigns(OnAnotherCase):
    """A pool with less than this share of cells not 0 loses its signs"""

    def changes(self, pool, bandwidth):
        return {"pool": np.abs(pool) if (pool != 0).mean() < self.limit else pool}


@wrong("bandwidth", powers(10, -14, -2), (), ["kernel"])
class GuardedBandwidth(OnAnotherCase):
    """The limit is added to the squared bandwidth"""

    def changes(self, pool, bandwidth):
        return {"bandwidth": np.sqrt(bandwidth**2 + self.limit)}


@wrong("nearness", SLIPS[2:], (), ["kernel"])
class JitterOnTheGramMatrix:
    """The limit is added to each k(x, x)"""

    def kernel(self, squared_distances, bandwidth):
        return super().kernel(squared_distances, bandwidth) + self.limit * np.eye(self.size)


wrong("delay", *STAGES, ["kernel"])(FewStages)
