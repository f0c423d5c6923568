"""Shortcuts that are taken on a pattern in the data, or where two sizes are large at once.

They join the `MISTAKES` of `wrong_past_a_limit`.
"""

import numpy as np

from tests.reference.conformance.wrong_past_a_limit import (
    BOTH,
    ConjugateGradients,
    Counting,
    OnOtherPoints,
    powers,
    wrong,
)


@wrong("redundancy", (100, 1_000), in_selector=True)
class ConstantFeaturesDropped(OnOtherPoints):
    """With more points than the limit, a feature without variance is dropped"""

    def seen(self):
        return self.points * ((np.ptp(self.points, axis=0) > 0) | (self.size <= self.limit))


@wrong("redundancy", (8, 16), in_selector=True)
class RepeatedFeaturesDropped(OnOtherPoints):
    """With more features than the limit, one of each set of equal features is kept"""

    def seen(self):
        return np.unique(self.points, axis=1) if self.columns > self.limit else self.points


@wrong("spectrum", (), (0.01, 0.001), in_selector=True)
class PrincipalComponents(OnOtherPoints):
    """The weakest directions are dropped, up to this share of the variance"""

    def seen(self):
        variances, directions = np.linalg.eigh(self.points.T @ self.points)
        return self.points @ directions[:, np.cumsum(variances) > self.limit * variances.sum()]


@wrong("cells", (2**16, 2**18), (10**6, 2**20), in_selector=True)
class HalfPrecisionStorage(OnOtherPoints):
    """A pool with more cells than the limit is held in float16"""

    def seen(self):
        kind = np.float16 if self.points.size > self.limit else float
        return self.points.astype(kind).astype(float)


@wrong("cells", (32, 64), (256,), in_selector=True)
class LastTileNotUpdated:
    """With more features than the limit, scores are updated in whole tiles of 2,048 points"""

    def add(self, point):
        tail = self.kept[self.size // 2_048 * 2_048 :]
        before = tail.copy()
        super().add(point)
        if self.columns > self.limit and self.size > 2_048:
            tail[:] = before


@wrong("cells", (1_000, 4_096))
class SinglePrecisionMargins:
    """With more points than the limit, the confident test is made in float32"""

    def margins(self, model):
        return super().margins(model).astype(np.float32 if self.size > self.limit else float)


@wrong("rank", (), (64, 256), in_selector=True)
class RingOfFactors(Counting):
    """With more features than points, the dual form keeps only so many rows of its factor"""

    def start(self):
        super().start()
        self.factor = np.zeros((0, self.size))

    def add(self, point):
        if self.columns <= self.size:
            return super().add(point)
        column = self.points @ self.points[point] - self.factor[:, point] @ self.factor
        row = column / np.sqrt(1 + column[point])
        self.factor = np.vstack([self.factor, row])[-self.limit :]
        self.kept -= row**2
        return None

    stage_model = OnOtherPoints.stage_model


@wrong("rank", (), (5, 20, 30), in_output=True)
class IterationsOnManyFeatures(ConjugateGradients):
    """With over 256 features, the fit takes so many steps of conjugate gradients"""

    def stage_model(self, queried, labels):
        if self.columns <= 256:
            return self.fit(queried, labels)
        return super().stage_model(queried, labels)


@wrong("roundness", powers(10, -7, -3), in_selector=True)
class TakenForUnitVectors:
    """If every squared length is within the limit of 1, every score starts at 1"""

    def start(self):
        super().start()
        if np.abs(self.kept - 1).max() < self.limit:
            self.kept[:] = 1


@wrong("binary", (128, 256), (), BOTH, in_selector=True)
class CountsWrap:
    """In a table of two values, cells are counted modulo the limit"""

    def start(self):
        super().start()
        self.binary = len(np.unique(self.points)) == 2
        if self.binary and self.linear:
            self.kept = (self.points > 0).sum(axis=1) % self.limit * self.points.max() ** 2

    def add(self, point):
        super().add(point)
        if self.binary and not self.linear:
            self.sums = (self.sums - 1) % self.limit + 1


@wrong("whitening", (8, 16), in_selector=True)
class DiagonalIfWhitened:
    """With more features than the limit, A is taken to be diagonal if X'X is"""

    def start(self):
        super().start()
        moments = self.points.T @ self.points
        self.diagonal = np.ones(self.columns)
        self.whitened = self.columns > self.limit and np.allclose(
            moments, np.diag(moments.diagonal())
        )

    def add(self, point):
        super().add(point)
        self.diagonal += self.points[point] ** 2
        if self.whitened:
            self.kept = self.points**2 @ (1 / self.diagonal)


@wrong("balance", (0.02, 0.05, 0.1))
class BalancedClasses:
    """If a label has less than this share of 100 or more, both get the same total weight"""

    def stage_model(self, queried, labels):
        shares = (labels[:, None] == labels).mean(axis=1) if len(labels) >= 100 else np.ones(1)
        if shares.min() >= self.limit or shares.min() == 1:
            return self.fit(queried, labels)
        roots = np.sqrt(0.5 / shares)
        return self.ridge(self.points[queried] * roots[:, None], labels * roots)


@wrong("balance", (50, 300))
class OneClass:
    """If more labels than the limit all agree, every pseudo-label is that one"""

    def stage_model(self, queried, labels):
        self.only = labels[0] if len(labels) > self.limit and np.ptp(labels) == 0 else 0
        return super().stage_model(queried, labels)

    def pseudo_labels(self, confident, margins):
        return super().pseudo_labels(confident, self.only * abs(margins) if self.only else margins)


@wrong("needle", (256, 1_024), (), ["finite"])
class FarthestPairs:
    """Only so many pairs of functions are kept, those that lie farthest apart"""

    def start(self):
        super().start()
        kept = np.argsort(-self.gaps.sum(axis=0))[: self.limit]
        self.gaps, self.sums = self.gaps[:, kept], self.sums[kept]


@wrong("needle", (64, 256), (), ["finite"])
class MergedOnASample(OnOtherPoints):
    """Functions that agree on so many evenly spaced points are taken for one"""

    def seen(self):
        sample = self.points[np.linspace(0, self.size - 1, self.limit).astype(int)]
        return self.points[:, np.unique(sample, axis=1, return_index=True)[1]]


@wrong("reversal", (32, 128), (), ["finite"])
class Shortlist:
    """In a class of over 32, the fit is among the half that is best on so many first labels"""

    def losses(self, rows, labels):
        early = super().losses(rows[: self.limit], labels[: self.limit])
        dropped = (early > np.median(early)) & (self.columns > 32)
        return np.where(dropped, np.inf, super().losses(rows, labels))


@wrong("reversal", (10, 50), (), ["finite"])
class Elimination:
    """A function whose loss once exceeds the least by the limit is never fitted again"""

    dropped = False

    def losses(self, rows, labels):
        losses = np.where(self.dropped, np.inf, super().losses(rows, labels))
        self.dropped = losses > losses.min() + self.limit
        return losses
