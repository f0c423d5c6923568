"""Cuts a failure down to a small case, and finds out whether it needs an earlier call."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from reference.base.inputs import MAX_FEATURES
from reference.base.progress import report_progress
from reference.conformance.drawn import MOST_FOR_A_SQUARE
from reference.conformance.programs import AGAIN, Trial, reordered, with_table
from reference.files.cases import Case
from reference.judge.replay import FLOAT32_NOTE, with_noun

Retry = Callable[[Case], Trial]

_MOST_TRIALS = 600
_CELLS_FOR_EACH_LENGTH = 20_000  # of a cut. On a case of more cells, only a few cuts are tried.
_FEWEST_CUTS = 3
# Rows and columns that give a case two new shapes. They keep what the usual block sizes leave over.
_PADDINGS = ((64, 8), (704, 24))
_OUT_OF_MEMORY = (
    f"If the program ran out of memory or time, as one that builds a T x T matrix will on over "
    f"{MOST_FOR_A_SQUARE:,} points, check it with draws=0, or --draws 0."
)
_EARLIER_CALL = (
    "This failure needs an earlier call, so the program keeps state from one call to the next. "
    f"A case whose id ends in '{AGAIN}' is run after one of the same shape with other numbers."
)
_NOT_REPEATED = (
    "The same case passed when it was run again. So the failure needs an earlier call, or the "
    "program is random."
)


@dataclass(frozen=True)
class Diagnosis:
    """The smallest failure that was found, and sentences about how it was found."""

    smallest: Trial
    lines: list[str]


def diagnose(failure: Trial, retry: Retry) -> Diagnosis:
    case = failure.case
    lines = [f"First seen on case {case.id}, of {_shape(case)}."]
    if failure.verdict.rule == "timeout" or _may_lack_memory(failure):
        # Smaller cases would be granted the memory, and each time-out would be waited for.
        return Diagnosis(failure, lines + [_OUT_OF_MEMORY] * (case.size > MOST_FOR_A_SQUARE))
    name = case.id.removesuffix(AGAIN).removesuffix("-shrunk") + "-shrunk"
    case = replace(case, id=name, catches=None)
    if (stateful := _after_an_earlier_call(case, retry)) is not None:
        failure = stateful
        lines.append(_EARLIER_CALL)
    elif not (again := retry(case)).verdict:
        failure = again
    elif failure.case.id.endswith(AGAIN):
        lines.append(_EARLIER_CALL)
    else:
        return Diagnosis(failure, [*lines, _NOT_REPEATED])
    smallest, is_minimal = shrink(failure, retry)
    end = "No point or column can be dropped from it."
    if not is_minimal:
        end = "The failure may need so large a case, but not every cut of it was tried."
    return Diagnosis(smallest, [*lines, f"The smallest case has {_shape(smallest.case)}. {end}"])


def _may_lack_memory(failure: Trial) -> bool:
    """Python says so. Of a program that exited or was killed, we know only the status."""
    verdict = failure.verdict
    is_possible = verdict.found is not None or "memory" in verdict.message.lower()
    return verdict.rule == "crash" and is_possible and failure.case.size > MOST_FOR_A_SQUARE


def _after_an_earlier_call(case: Case, retry: Retry) -> Trial | None:
    """The failure of a padded case that passes as the first of its shape, but not as the second."""
    if case.table.shape[1] + _PADDINGS[-1][1] > MAX_FEATURES:
        return None
    alone, after = (_padded(case, *padding) for padding in _PADDINGS)
    if not retry(alone).verdict or not retry(reordered(after)).verdict:
        return None
    trial = retry(replace(after, id=after.id + AGAIN))
    return None if trial.verdict else trial


def shrink(failure: Trial, retry: Retry) -> tuple[Trial, bool]:
    """A smaller case with the same fault, and whether every single cut of it was tried."""
    shapes: list[tuple[int, ...]] = []  # of the cases tried
    keeps_state = failure.case.id.endswith(AGAIN)

    def first_that_fails(cuts: Iterator[Case]) -> Trial | None:
        for smaller in cuts:
            # Such a program may remember the last case of this shape, which a replay would lack.
            if keeps_state and smaller.table.shape in shapes:
                continue
            if len(shapes) == _MOST_TRIALS:
                raise _GiveUpError
            report_progress("smaller cases tried", len(shapes))
            shapes.append(smaller.table.shape)
            trial = retry(smaller)
            if trial.verdict.rule == "timeout":
                raise _GiveUpError
            if not trial.verdict and (keeps_state or _fault(trial) == _fault(failure)):
                return trial
        return None

    before = None
    with suppress(_GiveUpError):
        while failure is not before:
            before = failure
            for axis in np.argsort(failure.case.table.shape)[::-1].tolist():
                # A power of 2 keeps a size that a block divides, and a point's place in its block.
                length = 2 ** failure.case.table.shape[axis].bit_length()
                while length:
                    smaller = first_that_fails(_cuts(failure.case, axis, length))
                    if smaller is None:
                        length //= 2
                    else:
                        failure, length = smaller, length * 2
        return failure, not keeps_state and _is_searched_whole(failure.case)
    return failure, False


class _GiveUpError(Exception):
    """Further cuts would take too long."""


def _cuts(case: Case, axis: int, length: int) -> Iterator[Case]:
    """The case without one run of `length` points, or columns, for some runs."""
    table = case.table
    count = table.shape[axis]
    starts = [*range(0, count - length, length), count - length] if length < count else []
    most = _cuts_for_each_length(case)
    if len(starts) > most:
        starts = [starts[at] for at in np.linspace(0, len(starts) - 1, most).astype(int)]
    for start in starts:
        kept = np.r_[:start, start + length : count]
        if axis == 0:
            yield with_table(case, table[kept], case.labels[kept])
        else:
            yield with_table(case, table[:, kept], case.labels)


def _cuts_for_each_length(case: Case) -> int:
    rows, columns = case.table.shape
    return int(max(_CELLS_FOR_EACH_LENGTH // ((rows + columns) * columns), _FEWEST_CUTS))


def _is_searched_whole(case: Case) -> bool:
    return all(count <= _cuts_for_each_length(case) for count in case.table.shape)


def _fault(trial: Trial) -> tuple[str | None, bool]:
    """A gross error must not shrink to one that looks like rounding, nor the other way round."""
    return trial.verdict.rule, FLOAT32_NOTE in trial.verdict.notes


def _shape(case: Case) -> str:
    columns = with_noun(case.table.shape[1], "function" if case.pool is None else "feature")
    return f"{with_noun(case.size, 'point')} and {columns}"


def _padded(case: Case, rows: int, columns: int) -> Case:
    blank = 0.5 if case.pool is None else 0
    table = np.pad(case.table, ((rows, 0), (columns, 0)), constant_values=blank)
    return with_table(case, table, np.pad(case.labels, (rows, 0), constant_values=1))
