"""Programs that are right on every shipped case, and wrong on a larger one.

`WRONG_AT_SCALE` lists each with a case that catches it, and the rules that point at its cause.
"""

import numpy as np

from tests.reference.conformance.correct import ShermanMorrison
from tests.reference.conformance.plain import Plain
from tests.reference.conformance.wrong import CONFIDENT, FIT, SCORES, TOO_FEW

WRONG_AT_SCALE = []


def wrong(rules, **stages):
    """Each keyword is a case, and its value a stage by which the mistake has shown there."""

    def register(mistake):
        for name, last in stages.items():
            base = ShermanMorrison if name.startswith("linear") else Plain
            program = type(mistake.__name__, (mistake, base), {"__doc__": mistake.__doc__})
            WRONG_AT_SCALE.append((program, name.replace("_", "-"), last, rules))
        return mistake

    return register


def whole_blocks(count, block):
    return count if count < block else count - count % block


# Selection


@wrong(SCORES, linear_middle_long=1, finite_middle_long=1)
class LastBlockDropped:
    """The rows after the last whole block of 4,096 are not scored"""

    def scores(self, left):
        return np.where(left < whole_blocks(self.size, 4096), super().scores(left), 0)


@wrong((*SCORES, "pick-repeated"), linear_large_long=1, finite_large_long=1)
class IndexWraps:
    """A pick's index wraps at 65,536"""

    def select(self, floor):
        return np.array(super().select(floor), dtype=int) % 2**16


class SomeFeatures:
    def select(self, floor):
        whole = self.points
        self.points = whole * (np.arange(self.columns) < self.features_seen())
        picks, self.points = super().select(floor), whole
        return picks


@wrong(SCORES, linear_middle_wide=1, linear_large_stages=1)
class ThirtyTwoFeatures(SomeFeatures):
    """Features past the 32nd are ignored in the scores"""

    def features_seen(self):
        return 32


@wrong(SCORES, linear_middle_wide=1, linear_large_wide=1)
class RemainderDropped(SomeFeatures):
    """The features after the last whole lane of 16 are ignored in the scores"""

    def features_seen(self):
        return whole_blocks(self.columns, 16)


class Counting:
    def start(self):
        super().start()
        self.count = 0

    def add(self, point):
        self.count += 1
        if self.updates():
            super().add(point)

    def updates(self):
        return True


@wrong([TOO_FEW], linear_middle_long=2)
class FewPicks(Counting):
    """A stage holds at most 1,024 picks"""

    def scores(self, left):
        return super().scores(left) * (self.count < 1024)


@wrong(SCORES, linear_middle_long=2, finite_large_long=3)
class UpdateLost(Counting):
    """Every 1,024th update is lost"""

    def updates(self):
        return self.count % 1024


@wrong(SCORES, linear_middle_long=2, linear_large_stages=2)
class StaleScores(Counting):
    """Scores are not refreshed after 2,000 picks"""

    def updates(self):
        return self.count <= 2000


@wrong([TOO_FEW], linear_middle_long=2, linear_large_long=1)
class SixteenBits:
    """2l(l+1)T is held in 16 bits"""

    def width(self, number, size, delta):
        union = self.union(number)
        return super().width(number, 2 * union * size % 2**16 / (2 * union), delta)


@wrong(SCORES, finite_large_class=3)
class FewPairs:
    """Pairs of functions past the 65,536th are ignored"""

    def pairs(self):
        return [side[: 2**16] for side in super().pairs()]


# The fit


@wrong(FIT, linear_large_stages=2, linear_large_long=3, finite_large_long=4)
class FewLabels:
    """The fit sums only the first 4,096 labels"""

    def stage_model(self, queried, labels):
        return super().stage_model(queried[:4096], labels[:4096])


@wrong(FIT, linear_large_wide=1)
class NarrowFit:
    """Weights past the 128th stay 0"""

    def stage_model(self, queried, labels):
        return super().stage_model(queried, labels) * (np.arange(self.columns) < 128)


@wrong(FIT, finite_large_class=3)
class FewFunctions:
    """The fit is the best of the first 256 functions"""

    def least(self, losses):
        return super().least(losses[:256])


# The confident test


@wrong(CONFIDENT, linear_middle_long=1, finite_middle_long=2)
class LastBlockNotTested:
    """The rows after the last whole block of 4,096 are never confident"""

    def margins(self, model):
        return super().margins(model) * (np.arange(self.size) < whole_blocks(self.size, 4096))


@wrong((*CONFIDENT, "pseudo-labels"), linear_large_long=1, finite_large_long=2)
class MarginWraps:
    """The confident test reads the margin at an index that wraps at 65,536"""

    def margins(self, model):
        return super().margins(model)[np.arange(self.size) % 2**16]


@wrong(CONFIDENT, linear_middle_wide=1, linear_large_wide=1)
class NarrowMargins:
    """The confident test drops the features after the last whole lane of 16"""

    def margins(self, model):
        return super().margins(model * (np.arange(self.columns) < whole_blocks(self.columns, 16)))
