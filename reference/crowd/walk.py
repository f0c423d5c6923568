"""A random walk on a weighted graph, where one step of a perturbed chain can be judged exactly.

W is symmetric and positive, D = diag(W 1) and P = D^-1 W. The perturbation dW has rows that sum
to zero, so D stays as it is and dP = D^-1 dW. Equation numbers are those of Wauthier's slides.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from reference.base.arrays import Floats
from reference.base.inputs import as_numbers
from reference.base.limits import refuse_above

_MAX_NODES = 1000
_ROUNDING = 1e-12


class PerturbedWalk:
    """The walk on a graph's `weights`, W, and what their `change`, dW, does to it.

    `degrees` is the diagonal of D, `transitions` is P, and `transition_change` is dP. `spectrum`
    has the rising eigenvalues of A = D^-1/2 W D^-1/2, and its eigenvectors (Eq. 5 and 6).
    """

    def __init__(self, weights: ArrayLike, change: ArrayLike) -> None:
        self.weights = as_numbers(weights, "weights", axes=2)
        self.change = as_numbers(change, "change", axes=2)
        _check(self.weights, self.change)
        self.degrees: Floats = self.weights.sum(axis=1)
        self.transitions: Floats = self.weights / self.degrees[:, None]
        self.transition_change: Floats = self.change / self.degrees[:, None]
        self.spectrum: tuple[Floats, Floats] = np.linalg.eigh(self.normalised(self.weights))

    def normalised(self, matrix: Floats) -> Floats:
        """D^-1/2 M D^-1/2."""
        roots = np.sqrt(self.degrees)
        return np.asarray(matrix / np.outer(roots, roots))

    def law(self) -> Floats:
        """p, proportional to D^1/2 v_n (Eq. 7)."""
        unscaled = np.sqrt(self.degrees) * self.spectrum[1][:, -1]
        return np.asarray(unscaled / unscaled.sum())

    def perturbed_law(self) -> Floats:
        """phat, from Phat' phat = phat and 1' phat = 1, with no perturbation theory."""
        size, perturbed = len(self.weights), self.transitions + self.transition_change
        return np.asarray(solve(np.eye(size) - perturbed.T + 1, np.ones(size)))

    def first_order_shift(self) -> Floats:
        """delta = D^1/2 G D^-1/2 dP' p, the first-order part of phat - p."""
        roots = np.sqrt(self.degrees)
        return roots * (self._resolvent() @ (self.transition_change.T @ self.law() / roots))

    def printed_shift(self) -> Floats:
        """D^1/2 G dP' D^-1/2 p: Eq. 8 as printed, with dP' and D^-1/2 in the wrong order."""
        roots = np.sqrt(self.degrees)
        return roots * (self._resolvent() @ (self.transition_change.T @ (self.law() / roots)))

    def one_step_shift(self) -> Floats:
        """dP' p, which is what one step of the perturbed chain adds to p."""
        return self.transition_change.T @ self.law()

    def length(self, shift: Floats) -> float:
        """|u|, where |u|^2 = sum_i u_i^2 / p_i."""
        return float(np.sqrt(np.sum(shift**2 / self.law())))

    def contraction(self) -> float:
        """Dobrushin's tau: the largest total variation between two rows of Phat."""
        return float(pdist(self.transitions + self.transition_change, "cityblock").max() / 2)

    def _resolvent(self) -> Floats:
        """G = sum_{k<n} v_k v_k' / (1 - lambda_k)."""
        values, vectors = self.spectrum
        return vectors[:, :-1] / (1 - values[:-1]) @ vectors[:, :-1].T


def _check(weights: Floats, change: Floats) -> None:
    if len(weights) < 2 or not weights.shape == weights.T.shape == change.shape:
        raise ValueError("weights and change must be square matrices of one size, at least 2 x 2")
    refuse_above(len(weights), _MAX_NODES, of="nodes", instead="use a smaller graph")
    if (weights <= 0).any() or not np.allclose(weights, weights.T, rtol=_ROUNDING, atol=0):
        raise ValueError("weights must be symmetric, with every entry positive")
    if (np.abs(change.sum(axis=1)) > _ROUNDING * weights.sum(axis=1)).any():
        raise ValueError("each row of change must sum to 0, so that the degrees stay the same")
    if (weights + change < 0).any():
        raise ValueError("weights + change has a negative entry; make the change smaller")
    if connected_components(weights + change > 0, connection="strong")[0] > 1:
        raise ValueError("weights + change cuts some node off; make the change smaller")
