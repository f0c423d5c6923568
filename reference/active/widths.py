"""The confidence width K_l. `size` is always T, the size of the original pool."""

from math import log, sqrt


def linear_width(stage: int, *, size: int, delta: float) -> float:
    """Algorithm 1's K_l, which serves the kernel class too."""
    return sqrt(2 * (log(2 * stage * (stage + 1) * size) - log(delta))) + 1


def covering_width(stage: int, *, size: int, delta: float, pseudo_dimension: float) -> float:
    """Algorithm 2's K_l, at the scale gamma = 1/T, so that 2 gamma T = 2."""
    log_cover = pseudo_dimension * (1 + log(size**2 / pseudo_dimension))  # (e T / (V gamma))^V
    union = log(stage * (stage + 1)) - log(delta)
    return sqrt(
        8 * (log(2) + union + log_cover) + 2 * (8 + sqrt(8 * (log(8 * size**2) + union))) + 1
    )


def finite_width(stage: int, *, functions: int, delta: float) -> float:
    """Not in the paper: a union bound over a finite F gives the same guarantee with less."""
    return sqrt(1 + 2 * (log(stage * (stage + 1) * functions) - log(delta)))


def constant_width(stage: int, *, width: float) -> float:
    """The same K in every stage. This gives up the claims that hold with probability 1 - delta."""
    return width
