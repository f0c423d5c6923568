"""Ridge runs in the plane, so bold that constraints bind, or that no hyperplane meets them all."""

import numpy as np

from reference import run_linear


def rough_run(seed, size=80, classifier="ridge"):
    rng = np.random.default_rng(seed)
    pool = rng.normal(size=(size, 2))
    pool /= np.linalg.norm(pool, axis=1).max()
    labels, widths = rng.choice([-1, 1], size), rng.uniform(0.7, 1.3, 10)
    return run_linear(pool, labels, width=widths.item, classifier=classifier), pool
