"""Tests that a program uses no label too soon, by changing labels and running it again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reference.base.arrays import Mask
from reference.base.progress import report_progress
from reference.conformance.programs import Program, Trial
from reference.files.cases import Case
from reference.judge.verdict import BrokenRuleError
from reference.running.trace import Trace

# A peek that still conforms can only settle ties, so these cases are full of them.
PEEKING_CASES = (
    "ties-unit-sphere",
    "linear-duplicates",
    "linear-grid",
    "finite-ties",
    "finite-duplicates",
    "finite-thresholds",
    "finite-tied-fits",
    "kernel-line",
    "kernel-empty-first-stage",
)
NOT_REPEATABLE = "peeking was not tested, since two runs of the program on one case differ"
_STAGES_FLIPPED = 3
_CONFIRMATIONS = 3


@dataclass(frozen=True)
class Peeking:
    """The cases on which a peek was seen. `untested` is the reason, if none was looked for.

    `unrepeatable` is a case on which two runs differed.
    """

    failures: tuple[Trial, ...] = ()
    untested: str | None = None
    unrepeatable: Case | None = None


def look_for_peeking(
    program: Program, trials: Sequence[Trial], *, every_case: bool = False
) -> Peeking:
    """Rerun the trials that conformed: those of `PEEKING_CASES`, or else all of them."""
    runs = [
        (trial.case, trial.trace)
        for trial in trials
        if (every_case or trial.case.id in PEEKING_CASES) and trial.verdict and trial.trace
    ]
    if not runs:
        return Peeking(untested="peeking was not tested, since the cases for it did not conform")
    for case, trace in runs:
        if not _repeats(program, case, trace):
            return Peeking(untested=NOT_REPEATABLE, unrepeatable=case)
    failures: list[Trial] = []
    for done, (case, trace) in enumerate(runs):
        report_progress("cases tested for peeking", done, len(runs))
        if (failure := _peek_on(program, case, trace)) is None:
            continue
        # A program that ignores its seed can repeat itself once by luck.
        if not failures and not all(_repeats(program, case, trace) for _ in range(_CONFIRMATIONS)):
            return Peeking(untested=NOT_REPEATABLE, unrepeatable=case)
        failures.append(failure)
    return Peeking(tuple(failures))


def _peek_on(program: Program, case: Case, trace: Trace) -> Trial | None:
    """The failure, if some change of labels changes what it must not."""
    for flips, flipped, through in _changes(trace):
        changed = replace(case, labels=np.where(flips, -case.labels, case.labels))
        try:
            other = program(changed)
        except BrokenRuleError as broken:
            broken.amend(message=f"with {flipped} flipped, {broken.verdict.message}")
            return Trial(changed, broken.verdict)
        if (peek := _difference(trace, other, through)) is not None:
            peek.amend(message=f"flipping {flipped} changes {peek.verdict.message}")
            return Trial(case, peek.verdict, trace)
    return None


def _changes(trace: Trace) -> Iterator[tuple[Mask, str, int | None]]:
    """Which labels to flip, in words too, and the last stage whose picks must stay; None: all."""
    unasked = np.ones(trace.size, dtype=bool)
    for number, stage in enumerate(trace.stages, start=1):
        if number <= _STAGES_FLIPPED and len(stage.queried):
            yield unasked.copy(), f"every label not asked for before stage {number}", number
        unasked[stage.queried] = False
    # A program that balances the two classes would not notice all the labels flipped at once.
    yield np.arange(trace.size) % 2 == 0, "the labels of the even-numbered points", 1
    if unasked.any():
        yield unasked, "every label never asked for", None


def _repeats(program: Program, case: Case, trace: Trace) -> bool:
    try:
        return _difference(trace, program(case), None) is None
    except BrokenRuleError:
        return False


def _difference(trace: Trace, other: Trace, through: int | None) -> BrokenRuleError | None:
    """Weights are left out, since threads may round them differently from run to run."""
    if len(other.stages[:through]) != len(trace.stages[:through]):
        return BrokenRuleError("peeking", "the number of stages")
    pairs = zip(trace.stages[:through], other.stages[:through], strict=True)
    for number, (stage, changed) in enumerate(pairs, start=1):
        picks = zip([*stage.queried, None], [*changed.queried, None], strict=False)
        for step, (before, after) in enumerate(picks, start=1):
            if before != after:
                message = f"this pick from point {before} to {after}"
                place = {"stage": number, "step": step, "point": before}
                return BrokenRuleError("peeking", message, **place, found=after, allowed=before)
        outcomes = [
            (s.function, dict(zip(s.confident, s.pseudo_labels, strict=False)))
            for s in (stage, changed)
        ]
        if number != through and outcomes[0] != outcomes[1]:
            return BrokenRuleError("peeking", "the fit or the pseudo-labels", stage=number)
    outputs = [(t.function, np.asarray(t.predictions).tolist()) for t in (trace, other)]
    if through is None and outputs[0] != outputs[1]:
        return BrokenRuleError("peeking", "the final classifier")
    return None
