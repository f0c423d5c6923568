"""Where a climb starts, and the changes that it may try. Every number has four decimals at most."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bounds.search.instances import ALL_WRONG, Instance
from bounds.search.trials import Goal, Trial
from reference.base.arrays import Floats

DIGITS = 4
MOST_POINTS = 400
MOST_POINTS_WITHOUT_A_RUN = {"class": 8, "pool": 5}  # such claims search all subsets
MOST_FEATURES = 6
MOST_FUNCTIONS = 10

_STEP = 10.0**-DIGITS
_LEANING_STAGES = 5
_PLENTY = 160
_WIDEST = 5


@dataclass(frozen=True)
class Setting:
    """A setting is one of its `usual` values, where None is its default, or lies `within`."""

    usual: Sequence[Any]
    within: tuple[float, float] | None = None
    digits: int | None = DIGITS  # None for a whole number


# A pick must exceed the threshold, so the widths just above a round one are the hardest.
_WIDTHS = [0.5001, 1.0001, 1.5001, 1.5001, 2.0001] * 2
_SHARED = {
    "delta": Setting([None, 1], (0.001, 1)),
    "batch_size": Setting([None, 2], (1, MOST_POINTS), None),
    "alpha": Setting([None, 0, 1, 2], (0.1, 50)),
    "epsilon0": Setting([None, 1, 1, 0.5], (0.05, 1)),
}
_OF_A_RUN = {
    "linear": {"classifier": Setting([None, None, "ridge"]), **_SHARED},
    "nonlinear": {
        "omega": Setting([None, 1], (0.01, MOST_POINTS + 1)),
        "empty_stage": Setting([None, "repaired"]),
        **_SHARED,
    },
}


def free_settings(goal: Goal, about: str, level: str) -> dict[str, Setting]:
    """Those of a run; or else the claim's own arguments, in the ranges that its formulas give."""
    if about in _OF_A_RUN:
        return _settings_of_a_run(goal, about, level)
    ranges = {k: v for formula in goal.claim.formulas for k, v in formula.intervals.items()}
    settings = {}
    for name in list(inspect.signature(goal.claim.measure).parameters)[1:]:
        ends = [float(end) for end in ranges[name][1:-1].split(",")]
        low, high = np.clip(ends, 0.01, 50).tolist()
        settings[name] = Setting([low, high], (low, high))
    return settings


def _settings_of_a_run(goal: Goal, about: str, level: str) -> dict[str, Setting]:
    # The first rule is the paper's, which is the default.
    widths = Setting([None, *goal.rules(about)[1:], *_WIDTHS], (0.1, _WIDEST))
    settings = {"width": widths if goal.width is None else Setting([goal.width])} | _OF_A_RUN[about]
    if level != "greedy":
        settings["picks"] = Setting([None, "in order", "in order"])
    ours = () if goal.run is None else ("classifier", "batch_size")  # which a case does not hold
    return {name: one for name, one in settings.items() if name not in ours}


class Moves:
    """Draws instances. A kind of change that seldom alters the ratio is seldom tried."""

    def __init__(self, goal: Goal, level: str, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.subjects, self.free_width = goal.subjects(), goal.width is None
        self.settings = {about: free_settings(goal, about, level) for about, _ in self.subjects}
        self.kinds: list[tuple[Callable[[Instance], Instance], float]] = [
            (self._value, 6),
            (self._point, 2),
            (self._copies, 2),
            (self._rows, 2),
            (self._columns, 1),
        ]
        if self.subjects[0][0] in _OF_A_RUN:
            self.kinds += [(self._truth, 2), (self._lean, 2), (self._label, 1), (self._family, 0.5)]
        for name in dict.fromkeys(name for some in self.settings.values() for name in some):
            self.kinds.append((partial(self._setting, name), 3 if name == "width" else 1))
        self.tried, self.mattered = np.ones(len(self.kinds)), np.ones(len(self.kinds))

    def start(self) -> Instance:
        about, finite = self._any(self.subjects)
        if finite:
            columns = self._any([2, 2, 3, 4, 5, 6, 8, MOST_FUNCTIONS])
        else:
            columns = self._any([1, 1, 1, 2, 2, 3, 4])
        truth = self._below(columns) if finite else self._directions(1, columns)[0]
        leans = [self._any_lean() for _ in range(_LEANING_STAGES)]
        none = np.zeros(0, np.int64)
        instance = Instance(about, np.zeros((0, columns)), none, none, truth, {}, tuple(leans))
        for name in self.settings[about]:
            instance = self._setting(name, instance)
        instance = tidy(self._family(instance))
        if instance.about == "nonlinear" and self._chance(0.2):  # it stops after one stage
            instance = instance.with_settings(omega=_just_above(len(instance.rows)))
        if not instance.is_run:
            return instance
        if self._chance(0.4):
            return _as_queried(instance, self._any([1, 2, 2]))
        if self.free_width and "picks" not in instance.settings and self._chance(0.4):
            return _narrowest(instance.with_settings(width=_WIDEST), len(instance.rows))
        return instance

    def change(self, parent: Trial) -> tuple[int, Instance]:
        """A kind of change, and the changed instance."""
        shares = self.mattered / self.tried + 0.03
        weights = np.cumsum([weight for _, weight in self.kinds] * shares)
        kind = int(np.searchsorted(weights, self.random.random() * weights[-1]))
        instance, trace = tidy(self.kinds[kind][0](parent.instance)), parent.trace
        if trace is None:
            return kind, instance
        before, after = parent.instance.settings, instance.settings
        if after.get("omega") != before.get("omega") and self._chance(0.3):
            left = trace.size - trace.label_count - sum(len(one.confident) for one in trace.stages)
            omega = _just_above(left / 4 ** (len(trace.stages) - 1))
            return kind, instance.with_settings(omega=omega)
        # A count is flat between its jumps, so the points, the width and the copies move together.
        moved = not np.array_equal(instance.points, parent.instance.points)
        if moved and self.free_width and self._chance(0.5):
            count = len(trace.stages[0].queried)
            instance = _narrowest(instance, count + self._any([0, len(instance.rows) - trace.size]))
        if moved or instance.settings.get("width") != before.get("width"):
            matters = trace.label_count == trace.size > len(instance.copies)
            if self._chance(0.7 if matters else 0.05):
                instance = _as_queried(instance, len(trace.stages))
        return kind, instance

    def learn(self, kind: int, mattered: bool) -> None:
        self.tried[kind] += 1
        self.mattered[kind] += mattered

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _below(self, count: int) -> int:
        return int(self.random.random() * count)

    def _any(self, choices: Sequence[Any]) -> Any:
        return choices[self._below(len(choices))]

    def _step(self, *shape: int) -> Any:
        """Of any size, from the last decimal to the whole range."""
        return self.random.standard_normal(shape) * 10 ** self.random.uniform(-3, -0.2)

    def _directions(self, count: int, columns: int) -> Floats:
        points = self.random.standard_normal((count, columns))
        return np.asarray(points / np.linalg.norm(points, axis=1, keepdims=True))

    def _near(self, value: float, finite: bool) -> float:
        """The value moved a little, drawn afresh, or snapped to a round number or beside one."""
        if self._chance(0.45):
            return float(value + self._step())
        if self._chance(0.3):
            return self.random.uniform(0 if finite else -1, 1)
        marks = [0, 0, 1, 1, 0.5] if finite else [-1, 0, 1, 1]
        return float(self._any(marks) + self._any([0, 0, 0, _STEP, -_STEP]))

    def _family(self, instance: Instance) -> Instance:
        """New points: random, corners, singletons, thresholds, orthonormal bases, or chains."""
        columns, finite = instance.points.shape[1], instance.is_finite
        count = self._any([1, 1, 2, 3, 4, 6, 8] if instance.is_run else [2, 3, 4, 5, 6])
        if finite:
            height = self._any([1, 1, self.random.random()])
            families = [
                self.random.random((count, columns)),
                self.random.integers(2, size=(count, columns)) * height,
                self.random.integers(3, size=(count, columns)) / 2,
                np.eye(columns)[1:] * height,
                np.tri(columns)[:-1] * height,
            ]
        else:
            count = self._any([count, columns + count])
            spread = self._directions(count, columns)
            squares = self.random.standard_normal((1 + self._below(3), columns, columns))
            families = [
                spread,
                spread * self.random.random((count, 1)),
                np.eye(columns),
                np.linalg.qr(squares)[0].reshape(-1, columns),
            ]
        points = self._any(families)
        most = self._any([1, 1, 4, 16, 64]) if instance.is_run else 1
        copies = np.full(len(points), 1 + self._below(most))
        if "picks" in instance.settings and _number(instance, "width") and self._chance(0.5):
            points = _chains(instance, 1 + self._below(2))
            copies = np.ones(len(points), np.int64)
        return replace(instance, points=points, copies=copies, labels=np.zeros_like(copies))

    def _value(self, instance: Instance) -> Instance:
        points = instance.points.copy()
        place = self._below(points.size)
        points.flat[place] = self._near(points.flat[place], instance.is_finite)
        return replace(instance, points=points)

    def _point(self, instance: Instance) -> Instance:
        """Move one point, one feature or function, or everything."""
        points, (rows, columns) = instance.points.copy(), instance.points.shape
        row, column = np.s_[self._below(rows)], np.s_[:, self._below(columns)]
        part = self._any([row, row, column, np.s_[:]])
        if self._chance(0.3):
            points[part] *= 1 + self._step()
        else:
            points[part] += self._step(*points[part].shape)
        return replace(instance, points=points)

    def _copies(self, instance: Instance) -> Instance:
        copies = instance.copies.copy()
        part = self._any([self._below(len(copies))] * 3 + [np.s_[:]])
        scaled = np.rint(copies[part] * self.random.lognormal(0, 0.6))
        copies[part] = np.maximum(self._any([copies[part] + 1, copies[part] - 1, scaled]), 1)
        return replace(instance, copies=copies)

    def _rows(self, instance: Instance) -> Instance:
        """Drop a point, move it in the order, or add a changed copy of it."""
        order = list(range(len(instance.points)))
        row, place = self._below(len(order)), self._below(len(order) + 1)
        if len(order) > 1 and self._chance(0.5):
            order.remove(row)
            kept = order if self._chance(0.6) else np.insert(order, place - 1, row)
            return instance.with_rows(kept)
        grown = instance.with_rows(np.insert(order, place, row))
        grown.copies[place] = 1
        grown.points[place] = [self._near(one, instance.is_finite) for one in grown.points[place]]
        return grown

    def _columns(self, instance: Instance) -> Instance:
        """Drop or add a feature or a function."""
        columns, finite = instance.points.shape[1], instance.is_finite
        most = MOST_FUNCTIONS if finite else MOST_FEATURES
        if columns == most or (columns > 1 + finite and self._chance(0.5)):
            return instance.without_column(self._below(columns))
        like = instance.points[:, self._below(columns)]
        added = [self._near(one, True) if finite else self._step() for one in like]
        truth = instance.truth if finite else np.append(instance.truth, 0)
        return replace(instance, points=np.column_stack([instance.points, added]), truth=truth)

    def _truth(self, instance: Instance) -> Instance:
        if isinstance(instance.truth, int):
            return replace(instance, truth=self._below(instance.points.shape[1]))
        weights = instance.truth.copy()
        place = self._below(len(weights))
        weights[place] = self._near(weights[place], False)
        return replace(instance, truth=weights)

    def _any_lean(self) -> Any:
        return self._any([None, None, None, 0, ALL_WRONG, self.random.uniform(-0.5, 1.5)])

    def _lean(self, instance: Instance) -> Instance:
        leans, stage = list(instance.leans), self._any([0, 0, 1, 1, self._below(_LEANING_STAGES)])
        fresh, nudged = self._any_lean(), (leans[stage] or 0) + self.random.normal(0, 0.2)
        leans[stage] = self._any([fresh, nudged])
        return replace(instance, leans=tuple(leans))

    def _label(self, instance: Instance) -> Instance:
        labels = instance.labels.copy()
        labels[self._below(len(labels))] = self._any([-1, 0, 1])
        return replace(instance, labels=labels)

    def _setting(self, name: str, instance: Instance) -> Instance:
        if (setting := self.settings[instance.about].get(name)) is None:
            return instance
        value = _number(instance, name)
        if setting.within is None or self._chance(0.3 if value else 0.7):
            return instance.with_settings(**{name: self._any(setting.usual)})
        low, high = setting.within
        if value and self._chance(0.8):
            value = min(max(value * math.exp(self._step()), low), high)
        else:
            value = low * (high / low) ** self.random.random()
        return instance.with_settings(**{name: round(value, setting.digits)})


def tidy(instance: Instance) -> Instance:
    """Within the limits on size, with short numbers, in [0, 1] or in the unit ball."""
    most = MOST_POINTS_WITHOUT_A_RUN.get(instance.about, MOST_POINTS)
    if instance.copies.sum() > most:
        instance = instance.with_rows(np.s_[:most])
        copies = np.maximum(instance.copies * most // instance.copies.sum(), 1)
        instance = replace(instance, copies=copies)
    if isinstance(instance.truth, int):
        return replace(instance, points=instance.points.clip(0, 1).round(DIGITS) + 0.0)
    return replace(instance, points=_in_ball(instance.points), truth=_in_ball(instance.truth))


def _in_ball(rows: Floats) -> Floats:
    rows = rows.round(DIGITS)
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    shortened = np.trunc(rows / np.maximum(lengths, 1) * 10**DIGITS) / 10**DIGITS
    return np.asarray(np.where(lengths > 1 + 1e-12, shortened, rows) + 0.0)  # no negative zero


def _number(instance: Instance, name: str) -> Any:
    """The setting, unless it is a word."""
    return None if isinstance(value := instance.settings.get(name), str) else value


def _just_above(value: float) -> float:
    return round((math.floor(value / _STEP + 1e-6) + 1) * _STEP, DIGITS)


def _chains(instance: Instance, stages: int) -> Floats:
    """For each stage, points on a line, each just diverse enough after those before it."""
    lengths: list[float] = []
    for number in range(1, stages + 1):
        threshold, total = 2.0**-number / instance.settings["width"], 1.0
        while len(lengths) < MOST_POINTS and (length := _just_above(threshold * total**0.5)) <= 1:
            lengths.append(length)
            total += length**2
    return np.outer(lengths or [1.0], np.eye(instance.points.shape[1])[0])


def _as_queried(instance: Instance, stages: int) -> Instance:
    """With as many copies of each point as these stages would ask for, if each had plenty."""
    plenty = np.maximum(instance.copies, _PLENTY // len(instance.copies))
    ample = tidy(replace(instance, copies=plenty))
    setup, pool = ample.setup(ample.selector()), np.arange(len(ample.rows))
    thresholds = (2.0**-number / setup.width(number) for number in range(1, stages + 1))
    picks = [setup.select(setup.function_class, pool, threshold) for threshold in thresholds]
    copies = np.bincount(ample.rows[np.concatenate(picks)], minlength=len(ample.copies))
    return tidy(replace(ample, copies=copies).with_rows(copies > 0)) if copies.any() else instance


def _narrowest(instance: Instance, count: int) -> Instance:
    """With the least width at which the first stage makes `count` picks, if that is near."""
    if count < 1 or not _number(instance, "width"):
        return instance
    threshold = (0.5 if "picks" in instance.settings else 0.35) / instance.settings["width"]
    function_class, pool = instance.function_class, np.arange(len(instance.rows))
    picks = np.asarray(instance.selector()(function_class, pool, threshold))[:count]
    if not len(picks):
        return instance
    score = function_class.squared_diversity(picks[:-1])[picks[-1]]
    return instance.with_settings(width=min(_just_above(0.5 / math.sqrt(score)), _WIDEST))
