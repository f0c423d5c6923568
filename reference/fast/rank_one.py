"""The innermost loop for the linear class: a burst of picks by Sherman-Morrison updates."""

import math

import numpy as np

from reference.active.selection import TIE
from reference.support.arrays import Floats

_LONGEST_BURST = 256
_DEEPEST_FALL = 16


def burst(columns: Floats, scores: Floats, inverse: Floats, bar: float) -> list[int]:
    """Greedy picks among `columns` while the best score is above `bar`. Overwrites `scores`.

    Updates subtract, so their error is relative to the first scores and grows with each pick. A
    burst ends while that error is still far below the width of a tie.
    """
    inverse = inverse.copy()
    bar = max(bar, scores.max() / _DEEPEST_FALL)
    direction, falls = np.empty(len(inverse)), np.empty(len(scores))
    upright, flat = direction[:, None], direction[None, :]
    picks = []
    # On a short list a call to numpy costs more than its arithmetic, so calls are kept few.
    for _ in range(_LONGEST_BURST):
        pick = int(scores.argmax())
        score = scores.item(pick)
        if score <= bar:
            break
        tied = score * (1 - TIE)
        if pick and scores.item(scores[:pick].argmax()) >= tied:
            pick = int((scores[:pick] >= tied).argmax())
            score = scores.item(pick)
        picks.append(pick)
        scores[pick] = -math.inf
        inverse.dot(columns[:, pick], direction)
        direction /= math.sqrt(1 + score)
        inverse -= upright.dot(flat)
        direction.dot(columns, falls)
        falls *= falls
        scores -= falls
    return picks
