"""Wrong programs, each with one mistake that a good engineer could make.

`WRONG` lists each with its algorithms and the rules that point at its cause.
"""

from dataclasses import dataclass
from math import ceil, floor, log2, log10, sqrt

import numpy as np

from tests.reference.conformance.plain import Plain, sign

LINEAR, FINITE, BOTH = ("linear",), ("nonlinear",), ("linear", "nonlinear")
TOO_MANY, TOO_FEW, NOT_GREEDY = "pick-below-threshold", "stage-ended-early", "pick-not-greedy"
SCORES = (TOO_MANY, TOO_FEW, NOT_GREEDY)
CONFIDENT = ("confident-extra", "confident-missing")
# A trace that gives no fit shows a wrong one only through its confident set.
FIT = ("fit", *CONFIDENT, "pseudo-labels")


@dataclass(frozen=True)
class Mistake:
    program: type
    algorithm: str
    rules: tuple
    in_output: bool  # only a trace that gives its final classifier shows it

    @property
    def name(self):
        return f"{self.program.__name__}-{self.algorithm}"

    @property
    def runs(self):
        return [self.program.full] + ([] if self.in_output else [self.program.minimal])


WRONG = []


def wrong(algorithms, *rules, in_output=False):
    def register(program):
        WRONG.extend(Mistake(program, algorithm, rules, in_output) for algorithm in algorithms)
        return program

    return register


# The threshold


@wrong(BOTH, TOO_FEW)
class UnsquaredThreshold(Plain):
    """The squared diversity is compared with eps, not its square"""

    def floor(self, threshold):
        return threshold


@wrong(BOTH, TOO_FEW)
class CurrentSize(Plain):
    """The current pool's size stands for T"""

    def width(self, number, size, delta):
        return super().width(number, max(1, len(self.pool)), delta)


@wrong(BOTH, TOO_MANY)
class LogTwo(Plain):
    """Logarithms to base 2"""

    log = staticmethod(log2)


@wrong(BOTH, TOO_FEW)
class LogTen(Plain):
    """Logarithms to base 10"""

    log = staticmethod(log10)


@wrong(BOTH, TOO_FEW)
class PlusOneDropped(Plain):
    """The printed K lacks its +1"""

    def linear_width(self, union, size):
        return super().linear_width(union, size) - 1

    def covering_square(self, union, size, dimension):
        return super().covering_square(union, size, dimension) - 1


@wrong(LINEAR, TOO_FEW)
class PlusOneUnderRoot(Plain):
    """The +1 of K is under the root"""

    def linear_width(self, union, size):
        return sqrt(2 * self.log(2 * union * size) + 1)


@wrong(BOTH, TOO_FEW)
class StageSquared(Plain):
    """l^2 for l(l+1) in K"""

    def union(self, number):
        return number * number


@wrong(BOTH, TOO_FEW)
class FirstWidthKept(Plain):
    """K is computed once, for stage 1"""

    def union(self, number):
        return 2


@wrong(BOTH, TOO_FEW, TOO_MANY)
class DefaultDelta(Plain):
    """delta is always 0.05"""

    def width(self, number, size, delta):
        return super().width(number, size, 0.05)


@wrong(BOTH, TOO_MANY)
class NumericWidthIgnored(Plain):
    """A number given as the width is ignored"""

    def width(self, number, size, delta):
        case, self.case = self.case, self.case | {"width": "paper"}
        try:
            return super().width(number, size, delta)
        finally:
            self.case = case


@wrong(FINITE, TOO_FEW, TOO_MANY)
class OwnPseudoDimension(Plain):
    """V is computed from the number of functions, not taken from the case"""

    def covering_square(self, union, size, dimension):
        return super().covering_square(union, size, max(1, floor(log2(self.columns))))


@wrong(FINITE, TOO_MANY)
class FiniteWidthDoubled(Plain):
    """Width `finite` has a factor 2 in its logarithm"""

    def finite_width(self, union, functions):
        return super().finite_width(2 * union, functions)


@wrong(FINITE, TOO_FEW)
class DistinctFunctions(Plain):
    """Width `finite` counts equal rows once"""

    def finite_width(self, union, functions):
        return super().finite_width(union, np.unique(self.points, axis=1).shape[1])


@wrong(BOTH, TOO_FEW, "stopped-late")
class StagesFromZero(Plain):
    """Stages count from 0"""

    first_stage = 0


# Selection


@wrong(BOTH, *SCORES)
class CarriedAcrossStages(Plain):
    """A, or the pairs' sums, carry over from stage to stage"""

    def start(self):
        if not self.stages:
            super().start()


@wrong(BOTH, *SCORES)
class RegulariserDropped(Plain):
    """The +1 of D's denominator, or A's identity, is a tiny guard"""

    def start(self):
        super().start()
        (self.matrix if self.linear else self.sums)[:] *= 1e-9


@wrong(BOTH, TOO_MANY, NOT_GREEDY)
class StaleScores(Plain):
    """The top four are taken by stale scores"""

    def select(self, floor):
        picks, left = [], self.pool
        self.start()
        while len(left) and (scores := self.scores(left)).max() > floor:
            top = np.argsort(-scores)[: min(4, (scores > floor).sum())]
            for point in left[top]:
                picks.append(point)
                self.add(point)
            left = np.delete(left, top)
        return picks


@wrong(BOTH, "pick-repeated")
class PickedTwice(Plain):
    """A picked point stays a candidate"""

    def select(self, floor):
        picks = []
        self.start()
        while (scores := self.scores(self.pool)).max() > floor and len(picks) < 2 * self.size:
            picks.append(self.choose(self.pool, scores, floor))
            self.add(picks[-1])
        return picks


@wrong(BOTH, "pick-unavailable", TOO_MANY, NOT_GREEDY)
class ShrunkenPositions(Plain):
    """Picks are positions in the shrunken pool"""

    def select(self, floor):
        return np.searchsorted(self.pool, super().select(floor))


@wrong(BOTH, "format")
class IndicesFromOne(Plain):
    """Indices count from 1"""

    def written(self, stage):
        return super().written(stage | {key: stage[key] + 1 for key in ("queried", "confident")})


@wrong(BOTH, NOT_GREEDY)
class SortedPicks(Plain):
    """The picks are written sorted, not in pick order"""

    def select(self, floor):
        return sorted(super().select(floor))


@wrong(BOTH, NOT_GREEDY)
class LooseTies(Plain):
    """Scores within a relative 1e-5 count as tied"""

    def choose(self, left, scores, floor):
        return left[np.argmax((scores >= scores.max() * (1 - 1e-5)) & (scores > floor))]


@wrong(BOTH, TOO_MANY)
class AlwaysOnePick(Plain):
    """A stage always takes a first pick, as `dpstrf` does"""

    def select(self, floor):
        return super().select(floor) or [self.pool[self.scores(self.pool).argmax()]]


@wrong(BOTH, TOO_FEW)
class CappedStage(Plain):
    """A stage holds at most 256 picks"""

    def select(self, floor):
        return super().select(floor)[:256]


@wrong(BOTH, TOO_FEW, NOT_GREEDY)
class DuplicatesMerged(Plain):
    """Equal points are merged"""

    def select(self, floor):
        whole = self.pool
        self.pool = whole[np.sort(np.unique(self.points[whole], axis=0, return_index=True)[1])]
        picks, self.pool = super().select(floor), whole
        return picks


@wrong(LINEAR, *SCORES)
class DiagonalOnly(Plain):
    """Only the diagonal of A is kept"""

    def add(self, point):
        self.matrix += np.diag(self.points[point] ** 2)


@wrong(FINITE, *SCORES)
class NeighbouringPairs(Plain):
    """The supremum runs over neighbouring rows only"""

    def pairs(self):
        return np.arange(self.columns - 1), np.arange(1, self.columns)


@wrong(FINITE, *SCORES)
class SeparateSuprema(Plain):
    """The largest gap is divided by the least sum"""

    def scores(self, left):
        return self.gaps[left].max(axis=1, initial=0) / self.sums.min(initial=np.inf)


# Labels and the fit


@wrong(BOTH, "labels")
class WritesZeroOne(Plain):
    """Labels are written as 0 and 1"""

    def written(self, stage):
        return super().written(stage | {"labels": (stage["labels"] + 1) // 2})


@wrong(BOTH, "labels")
class LabelsInPoolOrder(Plain):
    """The labels are in pool order, and the picks in pick order"""

    def ask(self, queried):
        return super().ask(np.sort(queried))


@wrong(BOTH, *FIT)
class FitsAllStages(Plain):
    """The fit uses all stages' labels"""

    def stage_model(self, queried, labels):
        if not len(queried):
            return super().stage_model(queried, labels)
        earlier = self.so_far("queried"), self.so_far("labels")
        return self.fit(np.append(earlier[0], queried), np.append(earlier[1], labels))


@wrong(BOTH, *FIT, "final-model")
class WrongTargets(Plain):
    """The ridge fit is to 0 and 1, or the finite fit to -1 and +1"""

    def ridge(self, rows, labels):
        return super().ridge(rows, (1 + labels) / 2)

    def losses(self, rows, labels):
        return ((rows - labels) ** 2).sum(axis=0)


@wrong(LINEAR, *FIT)
class NoRidge(Plain):
    """The fit is plain least squares"""

    def ridge(self, rows, labels):
        return np.linalg.lstsq(rows, labels)[0]


@wrong(LINEAR, *FIT)
class FitInBall(Plain):
    """A stage's weights are scaled into the unit ball"""

    def stage_model(self, queried, labels):
        weights = self.fit(queried, labels)
        return weights / max(1, np.linalg.norm(weights))


@wrong(FINITE, *FIT)
class SecondBest(Plain):
    """The fit is the second-best function"""

    def fit(self, queried, labels):
        return int(np.argsort(self.losses(self.points[queried], labels[:, None]))[:2][-1])


@wrong(FINITE, *FIT)
class AbsoluteLoss(Plain):
    """The fit minimises absolute loss"""

    def losses(self, rows, labels):
        return np.abs(rows - (1 + labels) / 2).sum(axis=0)


@wrong(BOTH, *FIT)
class EmptyStageKeepsModel(Plain):
    """An empty stage keeps the model of the stage before"""

    def stage_model(self, queried, labels):
        if self.stages and not len(queried):
            return self.stages[-1]["model"]
        return super().stage_model(queried, labels)


@wrong(FINITE, "fit", "confident-extra")
class AlwaysRepaired(Plain):
    """Every empty stage is repaired"""

    def stage_model(self, queried, labels):
        return self.fit(queried, labels)


@wrong(FINITE, "confident-missing")
class NeverRepaired(Plain):
    """No empty stage is repaired"""

    def stage_model(self, queried, labels):
        return self.fit(queried, labels) if len(queried) else None


# The confident set


@wrong(BOTH, "confident-extra")
class AtLeast(Plain):
    """`>=` for `>` in the confident test"""

    def is_confident(self, margins, number):
        return np.abs(margins) >= 2.0**-number


@wrong(BOTH, "confident-extra")
class ConfidentAboveEps(Plain):
    """The confident test uses eps for 2^-l"""

    def is_confident(self, margins, number):
        return np.abs(margins) > min(self.threshold(number), 2.0**-number)


@wrong(BOTH, *CONFIDENT)
class OtherAlgorithmsMargin(Plain):
    """The confident test is the other algorithm's, off by a factor 2"""

    def is_confident(self, margins, number):
        return super().is_confident(margins * (0.5 if self.linear else 2), number)


@wrong(BOTH, "confident-missing")
class OneSided(Plain):
    """The confident test lacks its absolute value"""

    def is_confident(self, margins, number):
        return margins > 2.0**-number


@wrong(BOTH, "confident-unavailable")
class QueriedAndConfident(Plain):
    """Queried points can be confident too"""

    def unqueried(self, queried):
        return self.pool


@wrong(BOTH, "pick-unavailable", "confident-unavailable", "stopped-late")
class ConfidentStay(Plain):
    """Confident points stay in the pool"""

    def shrunken(self, stage):
        return np.setdiff1d(self.pool, stage["queried"])


@wrong(BOTH, "pseudo-labels")
class PseudoLabelsNegated(Plain):
    """Pseudo-labels have the wrong sign"""

    def pseudo_labels(self, confident, margins):
        return -sign(margins)


# Stopping


@wrong(BOTH, "stopped-early")
class StopsAtEquality(Plain):
    """`<=` for `<` in the stopping rule"""

    def stops(self, number, left):
        return super().stops(number, left) or left == self.omega() * 4 ** (number - 1)


@wrong(BOTH, "stopped-early")
class StopsOneStageSoon(Plain):
    """4^l for 4^(l-1)"""

    def stops(self, number, left):
        return super().stops(number + 1, left)


@wrong(BOTH, "stopped-late")
class PowersOfTwo(Plain):
    """2^(l-1) for 4^(l-1)"""

    def stops(self, number, left):
        return super().stops((number + 1) / 2, left)


@wrong(BOTH, "stopped-late")
class StopsOnOldSize(Plain):
    """The stopping rule counts this stage's confident points as left"""

    def stops(self, number, left):
        return super().stops(number, left and left + len(self.stages[-1]["confident"]))


@wrong(BOTH, "stopped-early")
class StopsAtEmptyStage(Plain):
    """An empty stage ends the run"""

    def stops(self, number, left):
        return super().stops(number, left) or not len(self.stages[-1]["queried"])


@wrong(BOTH, "stopped-early", TOO_MANY)
class EmptyStagesLeftOut(Plain):
    """Empty stages are not listed"""

    def run(self):
        trace = super().run()
        return trace | {"stages": [s for s in trace["stages"] if s["queried"] or s["confident"]]}


@wrong(LINEAR, "stopped-late")
class RankForDimension(Plain):
    """The pool's rank stands for d"""

    def omega(self):
        return max(1, np.linalg.matrix_rank(self.points))


@wrong(FINITE, "stopped-late")
class OmegaZeroIgnored(Plain):
    """The run does not stop at omega = 0"""

    def stops(self, number, left):
        return left == 0 or left < self.omega() * 4 ** (number - 1)


@wrong(FINITE, "stopped-early")
class OmegaRoundedUp(Plain):
    """omega is rounded up"""

    def omega(self):
        return ceil(super().omega())


@wrong(FINITE, "settings")
class OwnOmega(Plain):
    """The program runs with an omega of its own, and says so"""

    def run(self):
        self.case = self.case | {"omega": 2.0}
        return super().run()


# The output


@wrong(BOTH, "final-model", in_output=True)
class FinalIsLastFit(Plain):
    """The final classifier is the last stage's fit"""

    def final_model(self, confident, pseudo_labels):
        return self.fit(self.stages[-1]["queried"], self.stages[-1]["labels"])


@wrong(BOTH, "final-model", in_output=True)
class FinalOnAllLabels(Plain):
    """The final classifier is trained on the queried labels too"""

    def final_model(self, confident, pseudo_labels):
        if len(confident):
            confident = np.append(confident, self.so_far("queried"))
            pseudo_labels = np.append(pseudo_labels, self.so_far("labels"))
        return super().final_model(confident, pseudo_labels)


@wrong(LINEAR, "final-model", in_output=True)
class RidgeForSvm(Plain):
    """The final classifier is a ridge fit to the pseudo-labels"""

    def svm(self, signed):
        return self.ridge(signed, np.ones(len(signed)))


@wrong(LINEAR, "final-model", in_output=True)
class OtherCost(Plain):
    """The soft margin weighs the hinge losses by 1/100"""

    def svm(self, signed):
        return super().svm(signed, cost=0.01)


@wrong(BOTH, "predictions", in_output=True)
class QueriedKeepLabels(Plain):
    """Queried points are predicted by their labels"""

    def predictions(self, model):
        predictions = super().predictions(model)
        predictions[self.so_far("queried")] = self.so_far("labels")
        return predictions


@wrong(BOTH, "predictions", in_output=True)
class PseudoLabelsOverwritten(Plain):
    """Confident points are predicted by the final classifier"""

    def predictions(self, model):
        return sign(self.margins(model))


@wrong(BOTH, "predictions", in_output=True)
class ZeroIsNegative(Plain):
    """A margin of 0 is predicted -1"""

    def predictions(self, model):
        return np.where(self.margins(model) == 0, -1, super().predictions(model))


# Labels seen too soon


@wrong(BOTH, "oracle")
class AsksForEverything(Plain):
    """Every label is asked for at the start"""

    def run(self):
        self.oracle = np.array(self.oracle(np.arange(self.size))).take
        return super().run()


@wrong(BOTH, "oracle")
class AsksTwice(Plain):
    """Labels are asked for again when the trace is written"""

    def written(self, stage):
        return super().written(stage | {"labels": self.ask(stage["queried"])})


class Peeker(Plain):
    """Sees every label, as a program that reads a case file does."""

    def run(self):
        self.known = np.array(self.case["labels"])
        return super().run()


@wrong(BOTH, "peeking")
class TiesByLabel(Peeker):
    """Ties between points go to a positive label"""

    def choose(self, left, scores, floor):
        tied = left[scores >= scores.max() * (1 - 1e-12)]
        return tied[self.known[tied].argmax()]


@wrong(BOTH, "peeking")
class TiesByBalance(Peeker):
    """Ties between points go to the class that the stage has less of"""

    def start(self):
        super().start()
        self.balance = 0

    def choose(self, left, scores, floor):
        tied = left[scores >= scores.max() * (1 - 1e-12)]
        point = tied[(self.balance * self.known[tied]).argmin()]
        self.balance += self.known[point]
        return point


@wrong(BOTH, "peeking")
class LateTiesByLabel(TiesByLabel):
    """From stage 2 on, ties between points go to a positive label"""

    def choose(self, left, scores, floor):
        return (TiesByLabel if self.stages else Plain).choose(self, left, scores, floor)


@wrong(FINITE, "peeking")
class FunctionTiesByLabel(Peeker):
    """Ties between functions go to the best on all labels"""

    def least(self, losses):
        tied = np.flatnonzero(losses == losses.min())
        return int(tied[self.losses(self.points[:, tied], self.known[:, None]).argmin()])


@wrong(FINITE, "peeking", in_output=True)
class FinalTiesByLabel(Peeker):
    """Ties for the final classifier go to the fewest errors on all labels"""

    def final_model(self, confident, pseudo_labels):
        signs = sign(self.points - 0.5)
        errors = (signs[confident] != pseudo_labels[:, None]).sum(axis=0)
        return self.least(errors * (self.size + 1) + (signs != self.known[:, None]).sum(axis=0))


@wrong(BOTH, "pseudo-labels")
class TrueLabelsAsPseudoLabels(Peeker):
    """Confident points get their true labels"""

    def pseudo_labels(self, confident, margins):
        return self.known[confident]
