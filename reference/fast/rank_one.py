"""The innermost loop for the linear class: a burst of picks by Sherman-Morrison updates."""

import math

import numpy as np

from reference.active.selection import TIE
from reference.fast.bar import Bar
from reference.support.arrays import Floats

# An update subtracts, so its error is relative to the burst's first scores, and errors add up.
# These two limits keep the sum far below the width of a tie.
_LONGEST_BURST = 256
_LEAST_SHARE = 0.6


def burst(columns: Floats, scores: Floats, inverse: Floats, bar: Bar) -> list[int]:
    """The next few greedy picks among `columns`, all above `bar`. Updates `scores` in place."""
    inverse = inverse.copy()
    least = float(scores.max()) * _LEAST_SHARE
    height = math.inf
    direction, falls = np.empty(len(inverse)), np.empty(len(scores))
    upright, flat = direction[:, None], direction[None, :]
    picks = []
    # On a short list a call to numpy costs more than its arithmetic: hence the spelling below.
    for _ in range(_LONGEST_BURST):
        pick = int(scores.argmax())
        score = scores.item(pick)
        if score <= height and score <= (height := max(least, bar.height(inverse, score))):
            break
        tied = score * (1 - TIE)
        if pick and scores.item(scores[:pick].argmax()) >= tied:
            pick = int((scores[:pick] >= tied).argmax())
            score = scores.item(pick)
        picks.append(pick)
        scores[pick] = -math.inf
        # With v = A^-1 z / sqrt(1 + z' A^-1 z), A^-1 falls by v v' and a score by (v'x)^2.
        inverse.dot(columns[:, pick], direction)
        direction /= math.sqrt(1 + score)
        inverse -= upright.dot(flat)
        direction.dot(columns, falls)
        falls *= falls
        scores -= falls
    return picks
