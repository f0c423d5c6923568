"""Follows one stage's picks, and asks of each whether the definition allows it."""

import numpy as np

from reference.conformance.definition import Replay
from reference.conformance.diversity import Diversity, empty_diversity
from reference.conformance.verdict import BrokenRuleError
from reference.support.arrays import Floats, Indices, Mask
from reference.support.progress import report_progress


def judge_picks(replay: Replay, in_pool: Mask, picks: Indices, threshold: float) -> None:
    """`in_pool` marks P_(l-1). Raises at the first pick that is wrong, or if one is missing."""
    floor = threshold * threshold
    diversity = empty_diversity(replay.function_class)
    unpicked = in_pool.copy()
    # D never grows as Q grows, so a point's last computed score is a ceiling on its present one.
    ceilings = np.where(in_pool, np.inf, 0.0)
    replay.excuse("diversity", 0)
    for step, point in enumerate(picks.tolist(), start=1):
        try:
            _judge_availability(point, in_pool, unpicked)
            unpicked[point], ceilings[point] = False, 0
            score = float(diversity.at(picks[step - 1 : step])[0])
            _judge_against_floor(replay, point, score, floor)
            if replay.level == "greedy":
                _judge_against_rivals(replay, point, score, *_best(diversity, ceilings, score))
        except BrokenRuleError as broken:
            broken.amend(step=step, point=point)
            raise
        diversity.add(point)
        report_progress("picks judged in this stage", step, len(picks))

    point, score = _best(diversity, ceilings, floor)
    if score > floor * (1 + replay.tolerance.diversity):
        raise BrokenRuleError(
            "stage-ended-early",
            f"the stage ends after {len(picks)} picks, but point {point} still has squared "
            f"diversity {score:.10g}, above eps_l^2 = {floor:.10g}",
            step=len(picks) + 1,
            point=point,
            found=score,
            allowed=floor,
        )
    if score > floor:
        replay.excuse("diversity", score / floor - 1)


def _best(diversity: Diversity, ceilings: Floats, bar: float) -> tuple[int, float]:
    """The most diverse point left and its score, if that is above `bar`. Lowers `ceilings`."""
    above = ceilings > bar
    if 2 * np.count_nonzero(above) > len(above):  # quicker than singling out so many
        np.minimum(ceilings, diversity.at(None), out=ceilings)
        return (point := int(ceilings.argmax())), float(ceilings[point])
    rivals = np.flatnonzero(above)
    if not len(rivals):
        return -1, 0.0
    ceilings[rivals] = scores = diversity.at(rivals)
    best = scores.argmax()
    return int(rivals[best]), float(scores[best])


def _judge_availability(point: int, in_pool: Mask, unpicked: Mask) -> None:
    if not in_pool[point]:
        raise BrokenRuleError(
            "pick-unavailable",
            f"point {point} left the pool in an earlier stage; "
            "indices are positions in the original pool",
        )
    if not unpicked[point]:
        raise BrokenRuleError("pick-repeated", f"point {point} was already picked in this stage")


def _judge_against_floor(replay: Replay, point: int, score: float, floor: float) -> None:
    if not score > floor * (1 - replay.tolerance.diversity):
        raise BrokenRuleError(
            "pick-below-threshold",
            f"point {point} is picked with squared diversity {score:.10g}, "
            f"and a pick needs more than eps_l^2 = {floor:.10g}",
            found=score,
            allowed=floor,
        )
    if score < floor:
        replay.excuse("diversity", 1 - score / floor)


def _judge_against_rivals(
    replay: Replay, point: int, score: float, rival: int, best: float
) -> None:
    if score < best * (1 - replay.tolerance.diversity):
        raise BrokenRuleError(
            "pick-not-greedy",
            f"point {point} is picked with squared diversity {score:.10g}, but point {rival} has "
            f"{best:.10g} (the pick falls short by a relative {1 - score / best:.2g})",
            found=score,
            allowed=best,
        )
    if score < best:
        replay.excuse("diversity", 1 - score / best)
