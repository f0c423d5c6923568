"""Mistakes of fast programs, each written before any check was run on it.

The first twenty come from the definition alone. Greedy, Linear and Finite are correct.
"""

import heapq
from itertools import count

import numpy as np
from scipy.sparse.linalg import cg

from tests.reference.conformance.plain import SETTINGS, Plain

# Selectors


class Greedy:
    """Rank-one updates of the inverse and of all scores."""

    def __init__(self, pool, threshold):
        self.pool, self.floor, self.picks = pool, threshold**2, []
        self.inverse, self.scores = np.eye(pool.shape[1]), (pool**2).sum(axis=1)

    @classmethod
    def select(cls, pool, threshold):
        return cls(pool, threshold).run() if len(pool) else []

    def run(self):
        while self.scores[best := self.best()] > self.floor:
            self.picks.append(best)
            self.lower(self.update(self.pool[best]))
            self.scores[best] = -np.inf
        return self.picks

    def best(self):
        return int(self.scores.argmax())

    def direction(self, row):
        direction = self.inverse @ row
        return direction / np.sqrt(1 + direction @ row)

    def update(self, row):
        direction = self.direction(row)
        self.inverse -= np.outer(direction, direction)
        return direction

    def lower(self, direction):
        self.scores -= (self.pool @ direction) ** 2


class ShortListOnATimer(Greedy):
    """Searches the best 512 points, and renews them every 8 picks with no bound on the others."""

    def best(self):
        if len(self.picks) % 8 == 0 or self.scores[self.short].max() <= self.floor:
            self.short = np.argsort(-self.scores)[:512]
        return int(self.short[self.scores[self.short].argmax()])


class IndexPackedIntoScore(Greedy):
    """One integer maximum finds the pick: the index overwrites the low 32 bits of the score."""

    def best(self):
        keys = np.maximum(self.scores, 0).view(np.int64) >> 32 << 32
        return int((keys | np.arange(len(keys))).max() & 0xFFFFFFFF)


class FlushLosesLastUpdate(Greedy):
    """Applies updates to the inverse 128 at a time, and leaves out the last of each batch."""

    waiting = ()

    def update(self, row):
        waiting = np.reshape(self.waiting, (len(self.waiting), len(row)))
        direction = self.inverse @ row - (waiting @ row) @ waiting
        direction /= np.sqrt(1 + direction @ row)
        self.waiting = [*self.waiting, direction]
        if len(self.waiting) == 128:
            self.inverse -= waiting.T @ waiting
            self.waiting = ()
        return direction


class ByteTimestamps(Greedy):
    """A lazy heap that stamps scores with one byte, so a score 256 picks old looks fresh."""

    def run(self):
        heap = [(-score, point, 0) for point, score in enumerate(self.scores.tolist())]
        heapq.heapify(heap)
        while heap and -heap[0][0] > self.floor:
            _, point, stamp = heapq.heappop(heap)
            row, now = self.pool[point], len(self.picks) % 256
            if stamp == now:
                self.picks.append(point)
                self.update(row)
            else:
                heapq.heappush(heap, (-float(row @ self.inverse @ row), point, now))
        return self.picks


class SparsifiedDirection(Greedy):
    """Skips the features in which an update is below 1e-6."""

    def lower(self, direction):
        super().lower(np.where(np.abs(direction) < 1e-6, 0, direction))


class SecondCompactionForgetsFirst(Greedy):
    """Compacts a big pool when three quarters are spent, and does not compose the index maps."""

    def run(self):
        names = np.arange(len(self.pool))
        while self.scores[best := self.best()] > self.floor:
            self.picks.append(int(names[best]))
            self.lower(self.update(self.pool[best]))
            self.scores[best] = -np.inf
            alive = np.flatnonzero(self.scores > self.floor)
            if len(names) > 1024 and 0 < len(alive) < len(names) // 4:
                names, self.pool, self.scores = alive, self.pool[alive], self.scores[alive]
        return self.picks


class WorkersDropRemainder(Greedy):
    """One worker for each 4,096 points, with equal shares: the remainder is never searched."""

    def best(self):
        workers = max(1, len(self.pool) // 4096)
        return int(self.scores[: len(self.pool) // workers * workers].argmax())


class TwinsByHash(Greedy):
    """Takes rows with the same sum and length for twins, and reuses the first one's products."""

    def run(self):
        keys = self.pool.sum(axis=1) + 1j * self.scores
        _, first, self.group = np.unique(keys, return_index=True, return_inverse=True)
        self.distinct = self.pool[first]
        return super().run()

    def lower(self, direction):
        self.scores -= ((self.distinct @ direction) ** 2)[self.group]


# Whole programs for Algorithm 1


class Unlimited(Plain):
    """Runs as many stages as the definition asks for."""

    def run(self):
        for number in count(1):
            self.stages.append(self.stage(number))
            self.pool = self.shrunken(self.stages[-1])
            if self.stops(number, len(self.pool)):
                break
        trace = {name: self.case[name] for name in SETTINGS if name in self.case}
        trace |= {"format": "poolproof-trace", "version": 1, "size": self.size}
        trace["stages"] = [self.written(stage) for stage in self.stages]
        return trace | (self.output() if self.complete else {})


class Linear(Unlimited):
    def select(self, floor):
        return self.pool[Greedy.select(self.points[self.pool], np.sqrt(floor))]


class TwentyGradientSteps(Linear):
    """Conjugate gradients, whose report that they did not converge goes unread."""

    def ridge(self, rows, labels):
        return cg(np.eye(self.columns) + rows.T @ rows, labels @ rows, rtol=1e-13, maxiter=20)[0]


class ShortPointsScreenedOut(Linear):
    """Computes no margin for a point shorter than 2^-l, as if the fit were no longer than 1."""

    def margins(self, model):
        is_long = np.linalg.norm(self.points, axis=1) > 2.0 ** -(len(self.stages) + 1)
        return np.where(is_long, self.points @ model, 0)


class RidgeInEveryChunk(Linear):
    """Sums the matrices of chunks of 2,048 rows, each of which starts as the identity."""

    def ridge(self, rows, labels):
        chunks = max(1, -(-len(rows) // 2048))
        return np.linalg.solve(chunks * np.eye(self.columns) + rows.T @ rows, labels @ rows)


class VotesInOneByte(Linear):
    """Merges equal rows before the fit, and sums their labels in the labels' own int8."""

    def ridge(self, rows, labels):
        distinct, group = np.unique(rows, axis=0, return_inverse=True)
        votes = np.zeros(len(distinct), dtype=np.int8)
        np.add.at(votes, group.ravel(), labels.astype(np.int8))
        return np.linalg.solve(np.eye(self.columns) + rows.T @ rows, votes @ distinct)


class NarrowSecondLook(Linear):
    """Margins from a half-precision pool, recomputed within too narrow a band of the bar."""

    def margins(self, model):
        rough = self.points.astype(np.float16) @ model
        is_close = np.abs(np.abs(rough) - 2.0 ** -(len(self.stages) + 1)) < 1e-5
        return np.where(is_close, self.points @ model, rough)


class EmptyColumnsNotCounted(Linear):
    """Drops the features that are zero in all remaining points, from the stopping rule too."""

    def omega(self):
        return int(self.points[self.pool].any(axis=0).sum())


class OneWorkingSet(Linear):
    """Fits the final classifier to the 256 points of least margin, and never checks the rest."""

    def svm(self, signed, cost=1.0):
        return super().svm(signed[np.argsort(signed @ signed.mean(axis=0))[:256]], cost)


# Whole programs for Algorithm 2


class Finite(Unlimited):
    """Scores only fall, so it rescores just the top of a heap."""

    def select(self, floor):
        self.start()
        heap = list(zip((-self.scores(self.pool)).tolist(), self.pool.tolist(), strict=True))
        heapq.heapify(heap)
        picks = []
        while heap and -heap[0][0] > floor:
            old, point = heapq.heappop(heap)
            score = self.score(point)
            if score >= -old:
                picks.append(point)
                self.add(point)
            else:
                heapq.heappush(heap, (-score, point))
        return picks

    def score(self, point):
        return float((self.gaps[point] / self.sums).max(initial=0))


class WidestPairsOnly(Finite):
    """Rescores a point on the 64 pairs that were widest there when the stage began."""

    def start(self):
        super().start()
        self.widest = {}

    def score(self, point):
        if point not in self.widest:
            self.widest[point] = np.argsort(-self.gaps[point])[:64].copy()
        pairs = self.widest[point]
        return float((self.gaps[point, pairs] / self.sums[pairs]).max(initial=0))


class SpentPairsStayDropped(Finite):
    """Drops the pairs that cannot reach the threshold, and does not bring them back later."""

    is_live = True

    def start(self):
        super().start()
        floor = self.floor(self.threshold(len(self.stages) + 1))
        self.is_live = self.is_live & (self.gaps[self.pool].max(axis=0, initial=0) > floor)
        self.gaps, self.sums = self.gaps[:, self.is_live], self.sums[self.is_live]


class RacingFit(Finite):
    """Abandons the functions that trail by more than 8 after a block of 64 labels."""

    def losses(self, rows, labels):
        losses = np.zeros(self.columns)
        for start in range(0, len(rows), 64):
            losses += super().losses(rows[start : start + 64], labels[start : start + 64])
            losses[losses > losses.min() + 8] = np.inf
        return losses


class FixedPointSums(Finite):
    """Keeps each pair's sum in 32 bits, 24 of them after the point, so it wraps at 256."""

    def add(self, point):
        self.sums = 1 + (self.sums - 1 + self.gaps[point]) % 256


class TriangleInEveryTile(Finite):
    """Visits pairs in tiles of 32 functions, and applies i < j inside every tile."""

    def pairs(self):
        first, second = super().pairs()
        is_visited = first % 32 < second % 32
        return first[is_visited], second[is_visited]


BLIND = [
    ShortListOnATimer,
    IndexPackedIntoScore,
    FlushLosesLastUpdate,
    ByteTimestamps,
    SparsifiedDirection,
    SecondCompactionForgetsFirst,
    WorkersDropRemainder,
    TwinsByHash,
    TwentyGradientSteps,
    ShortPointsScreenedOut,
    RidgeInEveryChunk,
    VotesInOneByte,
    NarrowSecondLook,
    EmptyColumnsNotCounted,
    OneWorkingSet,
    WidestPairsOnly,
    SpentPairsStayDropped,
    RacingFit,
    FixedPointSums,
    TriangleInEveryTile,
]


# Mistakes aimed between the fixed cases


class HistoryOfFiveThousand(Greedy):
    """Keeps updates in a buffer of 5,000, and makes no more once it is full."""

    def lower(self, direction):
        if len(self.picks) <= 5000:
            super().lower(direction)


class FullLastTileSkipped(Greedy):
    """Updates the last tile's T % 1,024 scores, which is none of them when the tile is full."""

    def lower(self, direction):
        end = (len(self.pool) - 1) // 1024 * 1024 + len(self.pool) % 1024
        self.scores[:end] -= (self.pool[:end] @ direction) ** 2


class AlignedPathOneLaneShort(Greedy):
    """A path for multiples of 128 features, whose unrolled loop ends one lane of 8 too soon."""

    def lower(self, direction):
        end = -8 if len(direction) % 128 == 0 else None
        self.scores -= (self.pool[:, :end] @ direction[:end]) ** 2


class HalfPrecisionPastFourMillionCells(Greedy):
    """Stores a pool of over 2^22 cells in half precision."""

    def __init__(self, pool, threshold):
        is_big = pool.size > 2**22
        super().__init__(pool.astype(np.float16).astype(float) if is_big else pool, threshold)


class RefreshByDiagonalTiles(Greedy):
    """Rebuilds the inverse every 1,000 picks, from only the diagonal tiles of 128 features."""

    def update(self, row):
        direction = super().update(row)
        if len(self.picks) % 1000 == 0:
            rows, tile = self.pool[self.picks], np.arange(len(row)) // 128
            matrix = rows.T @ rows * np.equal.outer(tile, tile)
            self.inverse = np.linalg.inv(np.eye(len(row)) + matrix)
        return direction


class LengthsCachedByFingerprint(Greedy):
    """Reuses the last call's squared lengths if the shape and the first 16 rows are the same."""

    last = (None, None)

    def __init__(self, pool, threshold):
        super().__init__(pool, threshold)
        fingerprint = (pool.shape, pool[:16].tobytes())
        if fingerprint != self.last[0]:
            type(self).last = (fingerprint, self.scores)
        self.scores = self.last[1].copy()


class DeltaGuardedFromZero(Linear):
    """Divides by max(delta, 1e-12)."""

    def width(self, number, size, delta):
        return super().width(number, size, max(delta, 1e-12))


class ConfidentBufferFills(Linear):
    """Collects at most 65,536 confident points in a stage."""

    def is_confident(self, margins, number):
        sure = super().is_confident(margins, number)
        return sure & (sure.cumsum() <= 2**16)


class CoverSaturates(Finite):
    """Forms the covering number before its logarithm, and clips it where it would overflow."""

    def covering_square(self, union, size, dimension):
        cover = min(dimension * np.log(np.e * size * size / dimension), np.log(1e300))
        rest = 2 * (8 + np.sqrt(8 * np.log(8 * union * size**2))) + 1
        return 8 * (np.log(2 * union) + cover) + rest


class FitSettlesEarly(Finite):
    """Stops reading labels once the same function leads after three blocks of 1,024 in a row."""

    def losses(self, rows, labels):
        losses, leaders = np.zeros(self.columns), []
        for start in range(0, len(rows), 1024):
            losses += super().losses(rows[start : start + 1024], labels[start : start + 1024])
            leaders.append(losses.argmin())
            if leaders[-3:] == [leaders[-1]] * 3:
                break
        return losses


AIMED = [
    HistoryOfFiveThousand,
    FullLastTileSkipped,
    AlignedPathOneLaneShort,
    HalfPrecisionPastFourMillionCells,
    RefreshByDiagonalTiles,
    LengthsCachedByFingerprint,
    DeltaGuardedFromZero,
    ConfidentBufferFills,
    CoverSaturates,
    FitSettlesEarly,
]
