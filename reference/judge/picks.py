"""Follows a stage's picks, and asks of each whether the definition allows it."""

from dataclasses import dataclass, field, replace

import numpy as np

from reference.base.arrays import Floats, Indices, Mask
from reference.base.progress import report_progress
from reference.classes.protocol import FunctionClass
from reference.judge.diversities import conditioning, picked_and_best, scores_left
from reference.judge.rules import FLOAT32, Tolerance
from reference.judge.verdict import BrokenRuleError, Verdict

COARSER_NOTE = (
    "An error this small may be a mistake, or rounding beyond that of ordinary single precision. "
    "For coarser arithmetic, give a number as the tolerance, such as 1e-3. From 1e-4 up, the kit "
    "also leaves out thresholds whose squares single precision cannot add to 1."
)


@dataclass
class PickJudge:
    """Judges the picks of one stage after another, and remembers how near the best they came."""

    level: str
    eta: float
    tolerance: Tolerance
    deviation: float = 0.0  # the most that the tolerance excused
    shortfalls: list[Floats] = field(default_factory=list)  # 1 - pick / best, in runs of steps

    def judge(
        self, function_class: FunctionClass, in_pool: Mask, picks: Indices, threshold: float | None
    ) -> None:
        """`in_pool` marks P_(l-1). Raises at the first pick that is wrong, or if one is missing.

        Without a threshold, no pick is too poor for it, and none is missing.
        """
        count = _count_available(in_pool, picks)
        unpicked = in_pool.copy()
        unpicked[picks[:count]] = False
        points = np.append(picks[:count], np.flatnonzero(unpicked))
        floor = None if threshold is None else threshold * threshold
        done, first = 0, 0.0  # the picks judged so far, and the best score at step 1
        for scores, best in picked_and_best(function_class, points, count):
            if not done:
                first = float(best[0])
            magnified = conditioning(function_class, first, np.maximum(best, floor or 0))
            allowed = self.tolerance.on_picks(magnified, done + 1 + np.arange(len(best)))
            taken = min(len(scores), count - done)  # the stage's last step has no pick
            wrong = self._first_wrong(scores[:taken], best[:taken], floor, allowed[:taken])
            if wrong is not None:
                step, score = done + wrong, scores[wrong]
                if floor is not None and not score > floor * (1 - allowed[wrong]):
                    broken = _below_threshold(points[step], score, floor)
                else:
                    broken = self._not_greedy(function_class, points, step, score)
                broken.amend(step=step + 1, point=int(picks[step]))
                raise self._with_rounding_note(broken, magnified[wrong])
            done += taken
            report_progress("picks judged in this stage", done, len(picks))
        if count < len(picks):
            raise _unavailable(in_pool, int(picks[count]), count + 1)
        # The last entries now belong to the step after the last pick.
        if floor is not None and best[-1] > floor:
            if best[-1] > floor * (1 + allowed[-1]):
                broken = _ended_early(*_best(function_class, points, count), count, floor)
                raise self._with_rounding_note(broken, magnified[-1])
            self.deviation = max(self.deviation, float(best[-1]) / floor - 1)

    def _first_wrong(
        self, scores: Floats, best: Floats, floor: float | None, allowed: Floats
    ) -> int | None:
        """Returns the first of these steps whose pick is wrong, and records how close each came."""
        needed = best * (1 - self.eta) if self.level == "greedy" else np.zeros(len(best))
        wrong = ~(scores >= needed * (1 - allowed))
        if floor is not None:
            wrong |= ~(scores > floor * (1 - allowed))
        first = int(wrong.argmax()) if wrong.any() else None
        self.shortfalls.append(_shortfalls(scores, best)[: None if first is None else first + 1])
        excused = _shortfalls(scores, np.maximum(needed, floor or 0))[:first]
        self.deviation = float(excused.max(initial=self.deviation))
        return first

    def _not_greedy(
        self, function_class: FunctionClass, points: Indices, step: int, score: float
    ) -> BrokenRuleError:
        rival, best = _best(function_class, points, step)
        allowance = f", and eta is {self.eta:g}" if self.eta else ""
        return BrokenRuleError(
            "pick-not-greedy",
            f"{_picked(points[step], score)}, but point {rival} has {best:.10g} "
            f"(the pick falls short by a relative {1 - score / best:.2g}{allowance})",
            found=score,
            allowed=best,
        )

    def _with_rounding_note(self, broken: BrokenRuleError, magnified: float) -> BrokenRuleError:
        """Adds a note if single precision could have lost the difference between the scores."""
        if self.tolerance != FLOAT32:
            return broken
        low, high = sorted([broken.verdict.found, broken.verdict.allowed])
        if low >= high * (1 - FLOAT32.diversity * magnified):
            broken.note(
                f"The cause is probably conditioning: by this step rounding errors are magnified "
                f"{magnified:.2g} times, which is too much for single precision. Use double "
                "precision, or a larger ridge."
            )
        if high - low <= FLOAT32.diversity:  # lost in a program that adds 1 to each score
            broken.note(COARSER_NOTE)
        return broken

    def passed(self, judged: str, deviations: dict[str, float], notes: tuple[str, ...]) -> Verdict:
        """The verdict on what was `judged`, such as "3 picks", when no rule was broken."""
        sizes = ", ".join(f"{name} {size:.2g}" for name, size in deviations.items())
        allowance = f" with eta {self.eta:g}" if self.eta and self.level == "greedy" else ""
        message = f"{judged} at level {self.level}{allowance}; largest deviations: {sizes}"
        return self.with_shortfall(Verdict(True, message, deviations=deviations, notes=notes))

    def with_shortfall(self, verdict: Verdict) -> Verdict:
        """The verdict, with the worst and the mean shortfall of the picks judged so far."""
        if not (shortfalls := np.concatenate([[], *self.shortfalls])).size:
            return verdict
        worst, mean = float(shortfalls.max()), float(shortfalls.mean())
        return replace(verdict, shortfall=worst, mean_shortfall=mean)


def _shortfalls(scores: Floats, wanted: Floats) -> Floats:
    return 1 - np.divide(scores, wanted, out=np.ones(len(scores)), where=scores < wanted)


def _count_available(in_pool: Mask, picks: Indices) -> int:
    """How many picks come before the first that is repeated, or is not in the pool."""
    is_new = np.zeros(len(picks) + 1, dtype=bool)
    is_new[np.unique(picks, return_index=True)[1]] = True
    is_new[:-1] &= in_pool[picks]
    return int(is_new.argmin())


def _best(function_class: FunctionClass, points: Indices, count: int) -> tuple[int, float]:
    """The most diverse point left after `count` picks, and its score."""
    scores = scores_left(function_class, points, count)
    return int(points[count + scores.argmax()]), float(scores.max())


def _picked(point: int, score: float) -> str:
    return f"point {point} is picked with squared diversity {score:.10g}"


def _below_threshold(point: int, score: float, floor: float) -> BrokenRuleError:
    message = f"{_picked(point, score)}, and a pick needs more than eps_l^2 = {floor:.10g}"
    return BrokenRuleError("pick-below-threshold", message, found=score, allowed=floor)


def _unavailable(in_pool: Mask, point: int, step: int) -> BrokenRuleError:
    rule, cause = "pick-repeated", "was already picked in this stage"
    if not in_pool[point]:
        rule = "pick-unavailable"
        cause = "left the pool in an earlier stage; indices are positions in the original pool"
    return BrokenRuleError(rule, f"point {point} {cause}", step=step, point=point)


def _ended_early(point: int, score: float, count: int, floor: float) -> BrokenRuleError:
    return BrokenRuleError(
        "stage-ended-early",
        f"the stage ends after {count} picks, but point {point} still has squared "
        f"diversity {score:.10g}, above eps_l^2 = {floor:.10g}",
        step=count + 1,
        point=point,
        found=score,
        allowed=floor,
    )
