"""The product's own conditions, put to symbols. A proof may assume only what its claim asks for."""

from types import SimpleNamespace

from sympy import S, true

import bounds
from bounds.claims.letters import RANGES
from bounds.paper import conditions, linear_labels


def _asks_for(claim_id, condition):
    claim = bounds.claim(claim_id)
    return condition in claim.conditions + claim.late_conditions


def _assumed(claim_id, condition, **values):
    return condition(SimpleNamespace(**values)) if _asks_for(claim_id, condition) else true


def small_threshold(eps_l):
    return _assumed("lemma-10", linear_labels.small_threshold, eps=eps_l)


def small_first_threshold(claim_id, eps_1):
    stages = [SimpleNamespace(eps=eps_1)]
    return _assumed(claim_id, linear_labels.small_first_threshold, stages=stages)


def enough_points(claim_id, size, dimension):
    return _assumed(claim_id, conditions.enough_points, T=size, d=dimension)


def rising_width(claim_id, width, next_width):
    asked = _asks_for(claim_id, conditions.rising_width)
    return conditions.does_not_fall(width, next_width) if asked else true


def in_range(letter):
    """The letter is at most the upper end of its range. Its symbol knows the lower end."""
    _, most = RANGES[letter.name].strip("[]()").split(",")
    return letter <= S(most)
