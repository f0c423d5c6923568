"""Fills a drawn case with numbers, and plants what decides it at drawn positions, often late.

A case has four kinds of point:

- Contenders are long, and many of them are picked. The longest has a twin that is barely shorter.
  In some cases they are a few rows, repeated many times.
- Two probes score just over and just under a threshold, on columns of their own if there is room.
- Copies are shorter multiples of one pseudo-labelled contender. They are never picked, and they
  tell the final classifier nothing new. One or two lie very near the test of confidence.
- Padding is too short to matter. It keeps a large pool cheap, and makes the run go on.

The table has a row for each point, and a column for each feature or function. A function's values
are held as their distance from 1/2. All are whole numbers until the end, so that sums are exact.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from reference import fast
from reference.base.arrays import Floats, Indices, Mask, Signs
from reference.classes.finite import FiniteClass
from reference.classes.linear import RidgeClass
from reference.conformance.cases import reference_trace
from reference.conformance.stream import Stream, rounded
from reference.files.cases import Case
from reference.judge import rules
from reference.running.trace import Settings, Trace

_UNIT = 10**12
_PLANTED = 5  # the twin, two probes, and two copies
_MOST_CELLS_IN_AN_SVM = 2**19
_MOST_COPIES_UNDER_A_SOFT_MARGIN = 256
_MOST_COLUMNS_TO_RUN = 800  # copies are placed after a run, which is slow on more
_TINY = 1e-5
# A program that adds the ridge 1 to each score, as a pivoted Cholesky factorisation does, must see
# every gap between two scores.
_LEAST_GAP = 1e-13
_MOST_TINY_CONTENDERS = 100
# For each feature. Single precision loses the later updates of A^-1 if the probes' large entries
# are mixed into it.
_MOST_MIRRORED_PICKS = 50
_MOST_REPEATED_CONTENDERS = 1_500  # a lazy heap scores every equal row again at each pick


class Sizes(NamedTuple):
    """`columns` counts features or functions. The busiest stage has about so many `picks`."""

    rows: int
    columns: int
    picks: int

    @property
    def contenders(self) -> int:
        return min(2 * self.picks, self.rows - _PLANTED)

    def made_possible(self, kind: str, most_rows: int | None) -> Self:
        """With rows enough for the picks, and with a pair of functions."""
        room = 1.25 if kind == "linear" else 2  # Algorithm 2 makes some picks a stage earlier
        rows = max(self.rows, math.ceil(self.picks * room) + _PLANTED)
        rows = min(rows, most_rows or rows)
        picks = min(self.picks, int((rows - _PLANTED) / room))
        return type(self)(rows, max(self.columns, 2 if kind == "nonlinear" else 1), picks)


def planted_case(
    stream: Stream, kind: str, sizes: Sizes, for_selector: bool, names: dict[str, Any]
) -> Case:
    """`names` holds the case's id and seed."""
    lengths = np.linspace(0.999, 0.6, sizes.contenders + 1)
    is_tiny = kind == "linear" and len(lengths) <= _MOST_TINY_CONTENDERS and stream.share() < 0.15
    lengths *= _TINY if is_tiny else 1
    settings = _settings(stream, kind, sizes, lengths, for_selector)
    if kind == "kernel":
        return _kernel_case(stream, sizes, names | settings)

    own_columns = min(sizes.columns - (1 if kind == "linear" else 2), 2)
    gap = max(stream.choice([1e-8, stream.between(1e-8, 1e-2)]), _LEAST_GAP / lengths[-1] ** 2)
    probes = _probes(stream, sizes, settings, gap, own_columns, for_selector)
    overturned = kind == "nonlinear" and stream.share() < 0.6

    # The rows are the contenders, the twin and the probes, and then the padding.
    shape = sizes.contenders, sizes.columns - own_columns
    is_sparse = kind == "linear" and stream.share() < 0.2
    if kind == "linear":
        contenders, signs = _features(stream, *shape, is_sparse)
    else:
        contenders, signs = _functions(stream, *shape, blur=0 if overturned else 0.3)
    contenders *= lengths[:-1, None]
    is_repeated = len(contenders) <= _MOST_REPEATED_CONTENDERS and stream.share() < 0.25
    if is_repeated:
        sources = np.arange(len(contenders)) % stream.choice([1, 2, 3, 17])
        contenders, signs = contenders[sources], signs[sources]
        if kind == "linear":  # each lies on an axis, so that A stays diagonal
            on_axis = sources[:, None] % shape[1] == np.arange(shape[1])
            contenders = on_axis * (signs * lengths[sources])[:, None]
    live = np.vstack([contenders, contenders[0] * (1 - gap / 2)])
    live = _with_probes(kind, live, probes, own_columns)
    shortest = min(_threshold(sizes, settings, 1), lengths[-1]) / 2**13
    step = 0 if is_sparse else int(shortest * _UNIT / (9 * math.sqrt(sizes.columns)))
    table = step * stream.whole(9, sizes.rows, sizes.columns)
    table[: len(live)] = np.rint(live * _UNIT)
    labels = stream.signs(sizes.rows)
    labels[: len(signs)] = signs

    order, copies = _order_of_rows(stream, sizes, len(live), kind == "linear" and not for_selector)
    table, labels = table[order][:, _order_of_columns(stream, sizes.columns)], labels[order]
    is_long = sizes.contenders > _MOST_MIRRORED_PICKS * shape[1]
    if kind == "linear" and not (is_sparse or is_repeated or is_long):
        table = _mirrored(table, stream.signs(sizes.columns))

    def case() -> Case:
        if kind == "linear":
            return Case(pool=table / _UNIT, labels=labels, **names, **settings)
        return Case(values=0.5 + table.T / _UNIT, labels=labels, **names, **settings)

    def overturning(picks: Indices) -> Signs:
        labels[picks] *= _turned(len(picks), stream.place())
        return labels[picks]

    spare_rows = np.flatnonzero(order >= len(live))[: copies + 2]
    if for_selector:
        _plant_unpicked(
            stream, table, spare_rows, order < len(live), _threshold(sizes, settings, 1)
        )
    elif sizes.columns <= _MOST_COLUMNS_TO_RUN:
        trace = reference_trace(case(), fast.select, overturning if overturned else None)
        _plant_copies(stream, table, spare_rows, trace, gap)
    return case()


def _settings(
    stream: Stream, kind: str, sizes: Sizes, lengths: Floats, for_selector: bool
) -> dict[str, Any]:
    """A width that is a number lets the busiest stage make about `sizes.picks` picks."""
    settings: dict[str, Any] = {"algorithm": "linear", "delta": stream.between(1e-20, 0.9)}
    if kind != "linear":
        padding = max(sizes.rows - sizes.contenders, 1)
        settings |= {
            "algorithm": "nonlinear",
            "omega": rounded(8 * padding / 4 ** stream.choice([2, 2, 3, 4, 6, 9, 11])),
            "pseudo_dimension": min(stream.choice([1, 2, 3, 8]), sizes.rows),
            "empty_stage": stream.choice(["paper", "repaired"]),
        }
    formulas = ["paper", "paper", "paper", "finite"] if kind == "nonlinear" else ["paper"]
    if stream.share() < 0.45 and lengths[0] > _TINY:
        return settings | {"width": stream.choice(formulas)}

    # No function is confident in stage 1, so Algorithm 2 is busiest a stage later.
    first = 1 if kind == "linear" else 2
    last = first if for_selector else max(_stages_reached(sizes, settings.get("omega")), first)
    stage = min(first + stream.choice([0, 0, 0, 0, 1, 3]), last)
    # Two columns are the probes'. Random functions differ at half the points, as if in a plane.
    directions = max(sizes.columns - 2, 1)
    if kind == "nonlinear":
        directions = 1 if directions <= 2 else 2
    picked = lengths[: sizes.picks]
    shortest = (picked[-1] + lengths[len(picked)]) / 2
    growth = 1 + math.fsum(picked[directions:] ** 2) / directions
    return settings | {"width": rounded(0.5**stage * math.sqrt(growth) / shortest)}


def _probes(
    stream: Stream,
    sizes: Sizes,
    settings: dict[str, Any],
    gap: float,
    columns: int,
    for_selector: bool,
) -> list[float]:
    """Two lengths, just over and just under a threshold. In one column, they are a stage apart."""
    last = 1 if for_selector else _stages_reached(sizes, settings.get("omega"))
    apart = int(columns < 2)
    stage = max(min(stream.choice([1, 1, 2, 2, 3, 5, 8, 11]), last - apart), 1)
    over, under = (_threshold(sizes, settings, at) ** 2 for at in (stage, stage + apart))
    squares = over + max(over * gap, _LEAST_GAP), under - max(under * gap, _LEAST_GAP)
    return [math.sqrt(square) for square in squares if 0 < square <= 0.25]


def _stages_reached(sizes: Sizes, omega: float | None) -> int:
    """The padding alone takes the run through so many stages."""
    padding, stages = sizes.rows - sizes.contenders - _PLANTED, 1
    while padding >= (omega or sizes.columns) * 4 ** (stages - 1):
        stages += 1
    return stages


def _threshold(sizes: Sizes, settings: dict[str, Any], stage: int) -> float:
    """eps_l, to eleven digits. Of the class, the widths need only the number of functions."""
    blank = FiniteClass(np.zeros((sizes.columns, 1)))
    return rounded(rules.threshold(Settings(size=sizes.rows, **settings), blank, stage), 11)


def _features(stream: Stream, rows: int, columns: int, is_sparse: bool) -> tuple[Floats, Signs]:
    """Unit vectors that lean along one direction, and noisy labels that say which way.

    In half of the cases, the features' spreads follow a power law, as those of embeddings do.
    """
    direction = stream.signs(columns)
    cells = 2 * (stream.whole(500, rows, columns) + stream.whole(500, rows, 1) * direction) + 1
    if stream.share() < 0.5:
        ranks = 1 + np.argsort(stream.shares(columns), kind="stable")
        cells *= np.ceil(1000 / np.sqrt(ranks)).astype(np.int64)
    if is_sparse:
        rarity = stream.shares(rows, columns)
        cells[rarity > np.maximum(rarity.min(axis=1, keepdims=True), 0.05)] = 0
    noise = np.where(stream.shares(rows) < stream.choice([0, 0.03, 0.15]), -1, 1)
    labels = np.where(cells @ direction >= 0, 1, -1) * noise
    return cells / np.sqrt((cells**2).sum(axis=1, keepdims=True)), labels


def _functions(stream: Stream, rows: int, columns: int, blur: float) -> tuple[Floats, Signs]:
    """Functions with random signs. The last has the labels' signs, and the one before opposes it.

    Without `blur`, no function gains by keeping nearer to 1/2 than the others.
    """
    labels = stream.signs(rows)
    cells = stream.signs(rows, columns) * (1 - blur * stream.shares(rows, columns))
    cells[:, -2], cells[:, -1] = -labels, labels
    return cells / 2, labels


def _with_probes(kind: str, live: Floats, probes: list[float], columns: int) -> Floats:
    """Adds the probes, and columns for them. A new function is an old one at all other points."""
    added = np.zeros((len(live), columns)) if kind == "linear" else live[:, [-2] * columns]
    rows = np.zeros((len(probes), live.shape[1] + columns))
    for row, length in enumerate(probes):
        rows[row, -1 - row if columns == 2 else -1] = length
    return np.vstack([np.hstack([live, added]), rows])


def _order_of_rows(stream: Stream, sizes: Sizes, live: int, has_svm: bool) -> tuple[Indices, int]:
    """The order, and how many copies there are to be. If they are many, they come first."""
    most = min(sizes.rows, _MOST_CELLS_IN_AN_SVM // sizes.columns) if has_svm else sizes.rows
    copies = stream.choice([0, int(stream.between(1, most)), most, most])
    earliest = 1.0 if copies == most else stream.choice([0, stream.place()])
    places = stream.shares(sizes.rows)
    places[:live] = earliest + places[:live] * (1.001 - earliest)
    for row in (0, *range(sizes.contenders, live)):
        places[row] = 1.002 * stream.place()
    return np.argsort(places, kind="stable"), copies


def _order_of_columns(stream: Stream, columns: int) -> Indices:
    """The last three columns are the probes' own, and the best function."""
    places = stream.shares(columns)
    for column in range(columns)[-3:]:
        places[column] = stream.place() + stream.share() / 1e6
    return np.argsort(places, kind="stable")


def _mirrored(table: Indices, normal: Indices) -> Indices:
    """A reflection keeps every inner product, and leaves no cell at 0."""
    return np.asarray(table - np.outer(2 * (table @ normal) // len(normal), normal))


def _turned(count: int, place: float) -> Signs:
    """Signs for a stage's labels. Up to the place, -1 has a majority. The rest overturn it."""
    early = max(min(int(place * count), count - 4 * math.isqrt(count)), 0)
    share = min(0.5 + (count - early) / (4 * max(early, 1)), 1)
    turned = np.diff(np.floor(np.arange(early + 1) * share)) > 0
    return np.append(np.where(turned, -1, 1), np.ones(count - early, dtype=np.int64))


def _plant_unpicked(
    stream: Stream, table: Indices, rows: Indices, is_live: Mask, threshold: float
) -> None:
    """For a selector, any contender that is not picked can be the source of the copies."""
    live = table[is_live]
    picks = fast.select(RidgeClass(live / _UNIT), np.arange(len(live)), threshold)
    if len(others := np.delete(live, picks, axis=0)):
        source = others[int(stream.share() * len(others))]
        table[rows] = np.rint(np.outer(0.5 + 0.49 * stream.shares(len(rows)), source))


def _plant_copies(stream: Stream, table: Indices, rows: Indices, trace: Trace, gap: float) -> None:
    """Writes copies into these rows. A copy scores less than its source, so no pick changes."""
    numbers = [number for number, stage in enumerate(trace.stages, 1) if len(stage.confident)]
    if not numbers:
        return
    number, stage = numbers[0], trace.stages[numbers[0] - 1]
    source = table[stream.choice(stage.confident.tolist())].copy()
    margin = source @ stage.weights if stage.function is None else source[stage.function]
    least = rounded(0.5**number * _UNIT / abs(margin), 11)
    # A later stage may give the opposite pseudo-label to the copy that is not confident. The soft
    # margin that is then needed is slow on many points.
    if trace.final == "soft-margin":
        rows = rows[:_MOST_COPIES_UNDER_A_SOFT_MARGIN]
    factors = least + (1 - least) * (0.01 + 0.98 * stream.shares(len(rows)))
    factors[-1] = min(least * (1 + gap), factors[-1])
    if len(rows) <= _MOST_COPIES_UNDER_A_SOFT_MARGIN:
        factors[0] = least * (1 - gap)
    table[rows] = np.rint(np.outer(factors, source))
    if stage.function is not None:  # all functions agree on a copy, except on the two close ones
        table[rows[1:-1]] = table[rows[1:-1], stage.function, None]


def _kernel_case(stream: Stream, sizes: Sizes, settings: dict[str, Any]) -> Case:
    """A kernel has no short points, so every point is a contender. The units are drawn too."""
    directions, labels = _features(stream, sizes.rows, sizes.columns, stream.share() < 0.2)
    unit = stream.choice([1, stream.between(1e-6, 1e6)])
    pool = directions * stream.shares(sizes.rows, 1) * unit
    bandwidth = rounded(unit * stream.between(0.3, 3))
    return Case(pool=pool, labels=labels, kernel="gaussian", bandwidth=bandwidth, **settings)
