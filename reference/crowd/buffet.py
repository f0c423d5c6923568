"""The prior on Z with pi integrated out, and its limit for large K, the Indian buffet process."""

import math
from collections import Counter

from reference.support.arrays import Mask


def log_prior(memberships: Mask, alpha: float) -> float:
    """ln p(Z), for the m x K matrix itself."""
    labellers, components = memberships.shape
    share = alpha / components
    return sum(
        math.log(share)
        + math.lgamma(holders + share)
        + math.lgamma(labellers - holders + 1)
        - math.lgamma(labellers + 1 + share)
        for holders in memberships.sum(axis=0)
    )


def log_class_prior(memberships: Mask, alpha: float) -> float:
    """ln p([Z]) at finite K: the probability of Z up to the order of its columns."""
    orders = _log_factorial(memberships.shape[1]) - _log_repeats(memberships)
    return orders + log_prior(memberships, alpha)


def log_buffet_prior(memberships: Mask, alpha: float) -> float:
    """ln p([Z]) in the limit of infinite K, where empty columns make no difference."""
    labellers = len(memberships)
    held = memberships[:, memberships.any(axis=0)]
    columns = sum(
        math.log(alpha)
        + _log_factorial(labellers - holders)
        + _log_factorial(holders - 1)
        - _log_factorial(labellers)
        for holders in held.sum(axis=0)
    )
    return columns - expected_components(labellers, alpha) - _log_repeats(held)


def expected_components(labellers: int, alpha: float) -> float:
    """E[K+] = alpha H_m: how many preferences somebody holds, in the limit."""
    return alpha * sum(1 / count for count in range(1, labellers + 1))


def _log_repeats(memberships: Mask) -> float:
    """ln prod_h K_h!, where K_h columns equal the pattern h."""
    patterns = Counter(column.tobytes() for column in memberships.T)
    return sum(_log_factorial(count) for count in patterns.values())


def _log_factorial(count: int) -> float:
    return math.lgamma(count + 1)
