"""The search: many short climbs, some from fresh starts and some from the best instances so far."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, cycle, islice, takewhile
from typing import Any

import numpy as np

from bounds import catalogue
from bounds.claims.claim import Claim
from bounds.search.instances import Instance
from bounds.search.moves import DIGITS, Moves, tidy
from bounds.search.trials import Goal, Trial
from bounds.search.witness import UnconfirmedError, Witness, confirm
from reference.base.inputs import as_choice, as_whole_number
from reference.base.progress import listening, reported
from reference.conformance.programs import Implementation
from reference.judge.replay import LEVELS

TRIES = 12_000

_TRIES_TO_MEET_THE_CONDITIONS = 2_000
_LOSS_IN_SHRINKING = 1e-3
_COST_OF_A_POINT = 2e-5
_STARTS = 12
_PATIENCE = 30
_GAIN = 3e-3  # a smaller share is kept, but buys a climb no more time


def worst_case(
    claim: str | Claim,
    *,
    quantity: str | None = None,
    level: str = "greedy",
    tries: int = TRIES,
    seed: int = 0,
    run: Implementation | None = None,
    width: str | float | None = None,
) -> Witness:
    """Search for the largest observed/bound of a sure or on-E claim. Returns a `Witness`.

    claim: an id, or the result of `conjecture`.
    quantity: which of the claim's quantities to make large, by its name in a report. The default is
        whichever comes closest to its bound.
    level: "greedy", or "admissible" for any picks above the threshold.
    tries: the default takes about a minute. More tries with one seed extend the same search. If no
        instance has met the claim's conditions by then, the search goes on, up to 2,000 tries in
        all.
    run: your own algorithm, in place of the reference, as `check_implementation` takes it. It must
        give one case the same trace every time. The judge does not vet its runs.
    width: search at this width only, such as "paper" or a number. By default the width varies too.

    >>> witness = worst_case("lemma-18", tries=100)
    >>> witness.ratio > 0.99, witness.refutes
    (True, False)
    """
    chosen = claim if isinstance(claim, Claim) else catalogue.claim(str(claim))
    goal = Goal(chosen, quantity, run, width)
    as_choice(level, "level", LEVELS)
    tries, seed = as_whole_number(tries, "tries"), as_whole_number(seed, "seed", least=0)
    search = Search(goal, Moves(goal, level, seed))
    steps = search.steps()
    spare = takewhile(lambda _: not search.records, range(tries, _TRIES_TO_MEET_THE_CONDITIONS))
    for _ in chain(
        reported(range(tries), "instances tried"),
        reported(spare, "more instances tried, since none has met the conditions"),
    ):
        with listening(lambda *_: None):  # the progress of a single run would only flicker
            next(steps)
        if goal.is_misspelt():
            break
    for record in reversed(search.records):
        for trial in (shrink(goal, record, 150 + tries // 20), record):
            with suppress(UnconfirmedError):
                witness = confirm(goal, trial.instance, level)
                if witness.refutes == trial.broken and np.isclose(witness.ratio, trial.ratio):
                    return witness
    if search.records:
        hint = "; take any random numbers in run from the case's seed" if run else ""
        raise ValueError(f"no instance gave {chosen.id} the same values when run again{hint}")
    raise ValueError(f"none of {search.tried:,} tries met the conditions of {goal.obstacle()}")


class Search:
    """No step depends on the budget. `records` holds each trial that beat all before it."""

    def __init__(self, goal: Goal, moves: Moves) -> None:
        self.goal, self.moves = goal, moves
        self.tried = 0
        self.records: list[Trial] = []
        # An easy optimum would crowd out the rest, so each shape of instance keeps its own best.
        self.best_by_shape: dict[Any, Trial] = {}

    def steps(self) -> Iterator[object]:
        """Yields after each try, for ever. Three climbers take turns."""
        climbers = self._from_fresh_starts(), self._from_the_best(), self._from_any_shape()
        return map(next, cycle(climbers))

    def _from_fresh_starts(self) -> Iterator[object]:
        while True:
            starts = []
            for _ in range(_STARTS):
                starts.append(self._attempt(self.moves.start()))
                yield starts[-1]
            if best := max(filter(None, starts), key=_rank, default=None):
                yield from self._climb(best, _PATIENCE + self.tried // 100)

    def _from_the_best(self) -> Iterator[object]:
        """For each number of stages in turn, since no small change leads from one to another."""
        while True:
            yield self._attempt(self.moves.start())
            for stages in (1, 2, 3, None):
                bests = self.best_by_shape.values()
                if known := [one for one in bests if stages in {None, _stages(one)}]:
                    yield from islice(self._climb(max(known, key=_rank), _PATIENCE), 4 * _PATIENCE)

    def _from_any_shape(self) -> Iterator[object]:
        while True:
            yield self._attempt(self.moves.start())
            if ranked := sorted(self.best_by_shape.values(), key=_rank, reverse=True):
                here = ranked[int(len(ranked) * self.moves.random.random() ** 3)]
                yield from islice(self._climb(here, _PATIENCE), 2 * _PATIENCE)

    def _climb(self, here: Trial, patience: int) -> Iterator[object]:
        """Keep each change that is no worse and has as many stages, until the gains dry up."""
        idle, mark = 0, here.ratio
        while idle < patience:
            kind, instance = self.moves.change(here)
            trial = self._attempt(instance)
            self.moves.learn(kind, trial is None or trial.ratio != here.ratio)
            if trial and _stages(trial) == _stages(here) and _rank(trial) >= _rank(here):
                here = trial
            idle += 1
            if here.ratio > mark + _GAIN * abs(mark):
                idle, mark = 0, here.ratio
            yield trial

    def _attempt(self, instance: Instance) -> Trial | None:
        self.tried += 1
        if (trial := self.goal.attempt(instance)) is None:
            return None
        if not self.records or _rank(trial) > _rank(self.records[-1]):
            if not self.goal.is_clear(trial):
                return None
            self.records.append(trial)
        shape = _shape(trial)
        self.best_by_shape[shape] = max(trial, self.best_by_shape.get(shape, trial), key=_rank)
        return trial


def _rank(trial: Trial) -> Any:
    """A pool may grow only for a gain, or the tries would become ever slower."""
    (broken, ratio, could_fail), size = trial.score, len(trial.instance.rows)
    return broken, ratio * (1 - np.sign(ratio) * size * _COST_OF_A_POINT), could_fail, -size


def _stages(trial: Trial) -> int:
    return len(trial.trace.stages) if trial.trace else 0


def _shape(trial: Trial) -> Any:
    size = trial.trace.label_count if trial.trace else len(trial.instance.rows)
    return min(_stages(trial), 5), trial.instance.points.shape[1], min(size, 3 + size.bit_length())


def shrink(goal: Goal, trial: Trial, tries: int) -> Trial:
    """Fewer points and shorter numbers, for a thousandth of the ratio at most."""
    least = trial.ratio * (1 - np.sign(trial.ratio) * _LOSS_IN_SHRINKING)
    place, unchanged = 0, True
    for _ in range(tries):
        if (simpler := next(islice(_simpler(trial.instance), place, None), None)) is None:
            if unchanged:
                break
            place, unchanged = 0, True
            continue
        keeps_width = goal.width in {None, simpler.settings.get("width")}
        found = goal.attempt(tidy(simpler)) if keeps_width else None
        if (
            found
            and found.ratio >= least
            and found.broken >= trial.broken
            and (found.ratio or found.vacuous <= trial.vacuous)
            and goal.is_clear(found)
        ):
            trial, unchanged = found, False
        else:
            place += 1
    return trial


def _simpler(instance: Instance) -> Iterator[Instance]:
    rows, columns = instance.points.shape
    for name, value in instance.settings.items():
        if instance.is_run:
            yield instance.with_settings(**{name: None})
        for shorter in filter(None, _shorter(value) if isinstance(value, float) else ()):
            yield instance.with_settings(**{name: shorter})
    for column in range(columns * (columns > 1)):
        yield instance.without_column(column)
    for row in range(rows):
        if rows > 1:
            yield instance.with_rows(np.arange(rows) != row)
        for fewer in sorted({1, instance.copies[row] // 2, instance.copies[row] - 1}):
            if 0 < fewer < instance.copies[row]:
                copies = np.where(np.arange(rows) == row, fewer, instance.copies)
                yield replace(instance, copies=copies)
    for name in ("points",) if instance.is_finite else ("truth", "points"):
        values = getattr(instance, name)
        for place, value in enumerate(values.flat):
            for shorter in _shorter(value):
                changed = values.copy()
                changed.flat[place] = shorter
                if instance.is_finite or np.linalg.norm(changed, axis=-1).max() <= 1:
                    yield replace(instance, **{name: changed})


def _shorter(value: float) -> list[float]:
    return [one for one in dict.fromkeys(round(value, n) for n in range(DIGITS)) if one != value]
