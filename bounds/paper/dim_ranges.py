"""What can be known of Dim on a run: a range that holds it, which further work makes narrower."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from bounds.claims.claim import CLEARANCE, Check, ends
from bounds.claims.run import Points, Run, StageView, once
from reference.base.limits import TooLargeError
from reference.classes.information import sum_over_copies
from reference.diversity.dimension import diversity_dimension

DimRange = tuple[float, float]

_MOST_POINTS_FOR_EXACT_DIM = 10  # in a link
_MOST_POINTS_IN_A_SEARCH = 6  # which tries thousands of runs


def is_one_value(low: float, high: float) -> bool:
    """Whether the ends of a range differ by rounding at most."""
    return high <= low * (1 + CLEARANCE)


def sum_in_order(run: Run, picks: Points) -> float:
    """The sum of D^2 over these picks, each when it was made."""
    return sum_over_copies(run.scores_when_picked(picks), picks.copies)


@once
def _exact(run: Run, points: Points) -> float | None:
    with suppress(TooLargeError):
        return float(diversity_dimension(run.class_on(points)))
    return None


def _narrowing(run: Run, points: Points) -> Iterator[DimRange]:
    """Ranges that hold Dim(F, points). Each is narrower than the last, and slower to find."""
    if not points.size:
        yield 0.0, 0.0
        return
    low, high = run.dimension_bracket(points)
    yield low, high
    # Any ordering of any subset is a lower end, and the order of the picks is a good one.
    picks = [one.queried for one in run.stages] if points is run.pool else [points]
    yield max(low, *(sum_in_order(run, one) for one in picks)), high
    if (exact := _exact(run, points)) is not None:
        yield exact, exact


@once
def _cheap_range(run: Run, points: Points, most_points: int) -> DimRange:
    """The bracket of Dim(F, points), or the narrowest range if there are few enough points."""
    ranges = _narrowing(run, points)
    low, high = next(ranges)
    if points.size <= most_points and not is_one_value(low, high):
        *_, (low, high) = ranges
    return low, high


def dimension_ranges(run: Run, points: Points) -> Iterator[DimRange]:
    """A check narrows Dim only until it can decide. A search needs all that is cheap to know."""
    if run.searched:
        return iter([_cheap_range(run, points, _MOST_POINTS_IN_A_SEARCH)])
    return _narrowing(run, points)


@once
def dimension_of_stage(run: Run, stage: StageView) -> DimRange:
    """A range for Dim(F, Q_l). The sum in the order of the picks is a lower end."""
    picks = stage.queried
    low, high = _cheap_range(run, picks, _MOST_POINTS_FOR_EXACT_DIM)
    return max(low, sum_in_order(run, picks)), high


@once
def dimension_of_pool(run: Run) -> DimRange:
    """A range for Dim(F, P). That of any stage's picks is a lower end."""
    low, high = _cheap_range(run, run.pool, _MOST_POINTS_FOR_EXACT_DIM)
    return max(low, *(dimension_of_stage(run, stage)[0] for stage in run.stages)), high


def at_dim(
    run: Run, check_at: Callable[..., Check], *arguments: object, of: Points | None = None
) -> Check:
    """`check_at(Dim, *arguments)`, at the Dim `of` some points, or else of the whole pool.

    The range for Dim is narrowed until it decides whether the claim holds.
    """
    for low, high in dimension_ranges(run, of or run.pool):
        check = check_at(low, *arguments)
        (tightest, _), (_, loosest) = ends(check.bound), ends(check_at(high, *arguments).bound)
        check = replace(check, bound=(tightest, loosest))
        if not is_one_value(low, high):
            between = f"Dim is known only to lie between {low:.6g} and {high:.6g}"
            check = replace(
                check,
                remark="; ".join(filter(None, [check.remark, _shown_at("lower")])),
                doubt=f"{check.doubt or between}; the bound shown takes Dim's lower end",
                failure=_shown_at("upper"),
            )
        if check.unmet or check.holds() is not None:
            break
    return check


def _shown_at(end: str) -> str:
    return f"Dim is only bracketed, and the bound shown takes its {end} end"
