"""The width K_l of stage l under each rule, and the accuracy and threshold that go with it.

Stage l may fail with probability delta/(l (l + 1)). Those chances sum to less than delta.
"""

from sympy import E, LambertW, Min, exp, log, re, sqrt

from bounds.claims.formula import Real, formula


@formula("accuracy", "a stage's error off its queries", "legible")
def accuracy(l: Real) -> Real:
    return 2**-l


@formula("threshold", "eps_l", "legible")
def threshold(l: Real, K: Real) -> Real:
    return 2**-l / K


@formula("width-linear", "K_l", "reconstructed")
def linear_width(l: Real, T: Real, delta: Real) -> Real:
    return sqrt(2 * log(2 * T * l * (l + 1) / delta)) + 1


@formula("width-covering", "K_l", "reconstructed")
def covering_width(l: Real, T: Real, V: Real, delta: Real) -> Real:
    union, gamma = l * (l + 1) / delta, 1 / T  # gamma is the scale of the cover
    log_cover = V * log(E * T / (V * gamma))
    off_the_cover = 2 * gamma * T * (8 + sqrt(8 * log(8 * union * T**2)))
    return sqrt(8 * (log(2 * union) + log_cover) + off_the_cover + 1)


# The rest are ours, and not the paper's.


@formula("width-finite", "K_l")
def finite_width(l: Real, F: Real, delta: Real) -> Real:
    return sqrt(1 + 2 * log(F * l * (l + 1) / delta))


@formula("width-narrow-kernel", "K_l")
def narrow_kernel_width(l: Real, T: Real, delta: Real) -> Real:
    return sqrt(2 * log(2 * T * l * (l + 1) / delta))


@formula("width-narrow", "K_l")
def narrow_width(l: Real, T: Real, d: Real, delta: Real) -> Real:
    union = l * (l + 1) / delta
    # This is the root q > d of q - d - d log(q/d) = 2 log(union).
    by_ellipsoid = -d * re(LambertW(-exp(-1 - 2 * log(union) / d), -1))
    return sqrt(Min(2 * log(2 * union * T), by_ellipsoid))
