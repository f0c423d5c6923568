"""Prints the table of our settings in results.md: python docs/scripts/settings.py"""

import sys
from itertools import product

import numpy as np

from bounds.studies.framework import Table, estimate_median
from bounds.studies.presentation import markdown
from reference import fast, problems
from reference.classes.linear import RidgeClass
from reference.running.trace import Classifier

POWERS, REPEATS = (14, 15, 16), 12
HEADERS = ["ridge / SVM", "ridge / random", "narrow: labels", "narrow: risk"]


def ratios(dimension, alpha, size, seed):
    """One pool's ratios in the order of HEADERS, and whether ridge was the plain refit."""
    problem = problems.linear(size, dimension, alpha=alpha, seed=seed)
    pool, labels, risk = problem.pool, problem.labels, problem.truth.excess_risk
    svm = fast.run_linear(pool, labels)
    ridge = fast.run_linear(pool, labels, classifier="ridge")
    narrow = fast.run_linear(pool, labels, classifier="ridge", width="narrow")
    bought = np.concatenate([stage.queried for stage in ridge.stages])
    drawn = np.random.default_rng([seed, 1]).permutation(size)[: len(bought)]
    refit, random = (RidgeClass(pool).fit(some, labels[some]).weights for some in (bought, drawn))
    return (
        risk(ridge.classifier) / risk(svm.classifier),
        risk(ridge.classifier) / risk(Classifier("queried-labels", random)),
        narrow.label_count / ridge.label_count,
        risk(narrow.classifier) / risk(ridge.classifier),
        np.allclose(ridge.weights, refit / max(1, np.linalg.norm(refit)), rtol=0, atol=1e-12),
    )


def main():
    cells, moved = [], 0
    for dimension, alpha in product((2, 10), (1, 2)):
        pools = product(POWERS, range(REPEATS))
        *found, plain = np.transpose(
            [ratios(dimension, alpha, 2**p, 100 * p + r) for p, r in pools]
        )
        cells.append([dimension, alpha, *map(estimate_median, found)])
        moved += np.sum(plain == 0)
        print(f"d = {dimension}, alpha = {alpha} is done.", file=sys.stderr)
    print(markdown(Table("", ["d", "alpha", *HEADERS], cells)))
    print(f"\nA pseudo-label moved the ridge classifier on {moved} pools.")


if __name__ == "__main__":
    main()
