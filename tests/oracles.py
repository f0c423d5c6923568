"""The definitions again, in rationals and by brute force. Nothing here uses the source."""

from fractions import Fraction
from itertools import combinations, permutations, product


def rational(table):
    return [[Fraction(value) for value in row] for row in table]


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True))


def solve(matrix, vector):
    """Gauss-Jordan elimination, for a positive definite matrix."""
    rows = [[*row, entry] for row, entry in zip(matrix, vector, strict=True)]
    for i in range(len(rows)):
        rows[i] = [entry / rows[i][i] for entry in rows[i]]
        for j in set(range(len(rows))) - {i}:
            rows[j] = [a - rows[j][i] * b for a, b in zip(rows[j], rows[i], strict=True)]
    return [row[-1] for row in rows]


def ridge_matrix(pool, picks):
    axes = range(len(pool[0]))
    return [
        [Fraction(i == j) + sum(pool[z][i] * pool[z][j] for z in picks) for j in axes] for i in axes
    ]


def linear_scores(pool, picks, points):
    matrix = ridge_matrix(pool, picks)
    return [dot(pool[x], solve(matrix, pool[x])) for x in points]


def finite_scores(values, picks, points):
    gaps = [[(a - b) ** 2 for a, b in zip(f, g, strict=True)] for f, g in product(values, values)]
    weighted = [(gap, 1 + sum(gap[z] for z in picks)) for gap in gaps]
    return [max(gap[x] / bottom for gap, bottom in weighted) for x in points]


def greedy(scores_of, table, candidates, threshold):
    picks, left = [], sorted(candidates)
    while left and max(scores := scores_of(table, picks, left)) > threshold**2:
        picks.append(left.pop(scores.index(max(scores))))
    return picks


def _stages(scores_of, table, size, width, omega, centred_fit):
    pool, stages = set(range(size)), []
    while True:
        step = Fraction(1, 2 ** (len(stages) + 1))
        picks = greedy(scores_of, table, pool, step / Fraction(width))
        fitted = centred_fit(picks)
        pool -= set(picks)
        confident = {x: 1 if fitted[x] > 0 else -1 for x in sorted(pool) if abs(fitted[x]) > step}
        pool -= set(confident)
        stages.append((picks, confident))
        if omega == 0 or omega / (2 * step) > 2 * step * len(pool):  # the paper's own form
            return stages


def algorithm_1(pool, labels, width):
    """For each stage, the picks and the pseudo-labels by point."""
    pool = rational(pool)

    def fit(picks):
        total = [sum(int(labels[z]) * pool[z][i] for z in picks) for i in range(len(pool[0]))]
        weights = solve(ridge_matrix(pool, picks), total)
        return [dot(weights, point) for point in pool]

    return _stages(linear_scores, pool, len(pool), width, len(pool[0]), fit)


def algorithm_2(values, labels, width, omega, repaired):
    values = rational(values)

    def fit(picks):
        if not picks and not repaired:
            return [0] * len(labels)
        best = min(values, key=lambda f: sum((int(labels[z] > 0) - f[z]) ** 2 for z in picks))
        return [value - Fraction(1, 2) for value in best]

    return _stages(finite_scores, values, len(labels), width, Fraction(omega), fit)


def as_stages(trace):
    """A trace in the form that the two functions above return."""
    return [
        (s.queried.tolist(), dict(zip(s.confident.tolist(), s.pseudo_labels.tolist(), strict=True)))
        for s in trace.stages
    ]


def dimension(scores_of, table, size):
    return max(
        sum(scores_of(rational(table), order[:t], [x])[0] for t, x in enumerate(order))
        for order in permutations(range(size))
    )


def is_independent(f, g, before, point, squared_scale):
    return sum((f[z] - g[z]) ** 2 for z in before) <= squared_scale < (f[point] - g[point]) ** 2


def eluder_dimension(values, scale):
    """Every sequence, repeats allowed, at every scale where any comparison could change."""
    values, points = rational(values), range(len(values[0]))
    pairs = list(combinations(values, 2))
    subsets = [subset for k in range(len(points) + 1) for subset in combinations(points, k)]
    sums = {sum((f[z] - g[z]) ** 2 for z in subset) for f, g in pairs for subset in subsets}

    def longest(sequence, level):
        extensions = (
            longest([*sequence, x], level)
            for x in points
            if any(is_independent(f, g, sequence, x, level) for f, g in pairs)
        )
        return max(extensions, default=len(sequence))

    least = Fraction(scale) ** 2
    return max(longest([], level) for level in sums | {least} if level >= least)


def pseudo_dimension(values):
    def shattered(points):
        return any(
            len({tuple(f[x] >= t for x, t in zip(points, levels, strict=True)) for f in values})
            == 2 ** len(points)
            for levels in product(*({f[x] for f in values} for x in points))
        )

    points = range(len(values[0]))
    return max(k for k in range(len(points) + 1) if any(map(shattered, combinations(points, k))))
