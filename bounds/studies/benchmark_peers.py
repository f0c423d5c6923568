"""Three other ways to select for x' A^-1 x, as one would first write them. None has a tie rule."""

from typing import Any

import numpy as np
from scipy.linalg.lapack import dpstrf

from reference.support.arrays import Indices


def ten_line_loop(linear_class: Any, candidates: Indices, threshold: float) -> Indices:
    """Inverts A and scores every candidate at every pick."""
    points = np.ascontiguousarray(linear_class.features[candidates])
    matrix, is_free, picks = np.eye(points.shape[1]), np.ones(len(points)), list[int]()
    while True:
        scores = np.einsum("ij,ij->i", points @ np.linalg.inv(matrix), points) * is_free
        pick = int(scores.argmax())
        if scores[pick] <= threshold**2:
            return candidates[picks]
        picks.append(pick)
        is_free[pick] = 0
        matrix += np.outer(points[pick], points[pick])


def sherman_morrison(linear_class: Any, candidates: Indices, threshold: float) -> Indices:
    """Updates A^-1 and every candidate's score at every pick."""
    points = np.asfortranarray(linear_class.features[candidates])  # the faster layout for this
    inverse, scores, picks = np.eye(points.shape[1]), (points**2).sum(axis=1), list[int]()
    while scores[pick := int(scores.argmax())] > threshold**2:
        picks.append(pick)
        direction = inverse @ points[pick] / np.sqrt(1 + scores[pick])
        inverse -= np.outer(direction, direction)
        scores -= (points @ direction) ** 2
        scores[pick] = -np.inf
    return candidates[picks]


def pivoted_cholesky(linear_class: Any, candidates: Indices, threshold: float) -> Indices:
    """LAPACK's pivots on I + X X' are greedy's picks. That matrix has T^2 entries."""
    points = linear_class.features[candidates]
    if (points**2).sum(axis=1).max() <= threshold**2:  # dpstrf always takes a first pivot
        return candidates[:0]
    gram = points @ points.T
    gram[np.diag_indices_from(gram)] += 1
    _, pivots, count, _ = dpstrf(gram.T, tol=1 + threshold**2, lower=1, overwrite_a=1)
    return np.asarray(candidates[pivots[:count] - 1])
