"""Pictures of a run's stages and of a report's ratios. Users' text is never read as mathtext."""

from __future__ import annotations

import io
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bounds.claims.proof import Explanation
from bounds.claims.report import Report, Row
from reference.base.arrays import Floats
from reference.base.inputs import as_indices
from reference.base.text import printable, show_number
from reference.classes.built_in import name_in_traces
from reference.counted.trace import CountedTrace, require_run_of
from reference.files.traces import trace_from_json
from reference.files.writing import pattern_kind, write_whole
from reference.problems.problem import as_problem, require_same_size
from reference.running.trace import Trace

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_GREY = "#999999"
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
_MARKS: dict[str, dict[str, Any]] = {
    "holds": {"marker": "o", "color": COLOURS[0], "markersize": 4.5},
    "holds, vacuous": {"marker": "o", "color": _GREY, "markersize": 6, "fillstyle": "none"},
    "undecided": {"marker": "s", "color": COLOURS[3], "markersize": 5},
    "unlucky": {"marker": "^", "color": COLOURS[4], "markersize": 7},
    "violated": {"marker": "X", "color": COLOURS[1], "markersize": 9},
}
_FARTHEST = 1e100  # a logarithmic axis needs room past its ends, within the range of floats

# How matplotlib records the creator of a PNG, a PDF and an SVG. The start of each rules out a
# document that only includes one of our plots.
_CREATOR = {"Creator": "poolproof check"}
PLOT = pattern_kind(
    "a plot that poolproof drew",
    rb"\x89PNG.*Creator\x00poolproof check"
    rb"|%PDF-\S+\n%\xac\xdc \xab\xba.*/Creator \(poolproof check\)"
    rb"|<\?xml[^>]*>\s*<!DOCTYPE svg.*<dc:title>poolproof check<",
)


def plot_stages(trace: Any, problem: Any = None, *, axis: Axes | None = None) -> Axes:
    """Draws what each stage queried and pseudo-labelled. Returns `axis`, or a new pyplot one.

    Given a problem whose pool has two features, it colours the points. Otherwise it draws how many
    there are, as it does for a counted run, whose later stages lie too close together to see.
    """
    if isinstance(trace, Mapping):
        trace = trace_from_json(trace)
    pool = _plane(trace, problem)
    axis = _chosen_axis(axis, 4.4)
    if pool is None:
        _draw_counts(axis, trace)
    else:
        _draw_pool(axis, trace, pool)
    labels, size = show_number(trace.label_count), show_number(trace.size)
    axis.set_title(f"{labels} labels for {size} points")
    return axis


def _plane(trace: Any, problem: Any) -> Floats | None:
    """The pool, if the run can be drawn on it."""
    if not isinstance(trace, Trace | CountedTrace):
        raise ValueError(f"trace must be a Trace or a counted run, not {type(trace).__name__}")
    if problem is None:
        return None
    if isinstance(trace, CountedTrace):
        require_run_of(trace, problem)
        return None
    given = as_problem(problem)
    require_same_size(trace, given)
    pool = given.pool
    function_class: Any = given.function_class
    if pool is None and name_in_traces(function_class) == "linear":
        pool = function_class.features
    return pool if pool is not None and pool.shape[1] == 2 else None


def _draw_counts(axis: Axes, trace: Trace | CountedTrace) -> None:
    count: Any = len if isinstance(trace, Trace) else np.sum
    queried = np.array([count(stage.queried) for stage in trace.stages])
    confident = np.array([count(stage.confident) for stage in trace.stages])
    numbers, left = np.arange(len(queried)) + 1, trace.size - np.cumsum(queried + confident)
    axis.bar(numbers - 0.22, queried, 0.22, color=COLOURS[1], label="queried")
    axis.bar(numbers, confident, 0.22, color=COLOURS[5], label="pseudo-labelled")
    axis.bar(numbers + 0.22, left, 0.22, color=_GREY, label="left")
    axis.set(xlabel="stage", ylabel="points", ylim=(0.5, 2 * trace.size), yscale="log")
    axis.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axis.set_xlim(0.4, len(numbers) + 0.6)
    if trace.stages:
        axis.legend(**_BESIDE)


def _draw_pool(axis: Axes, trace: Trace, pool: Floats) -> None:
    size = float(np.clip(250 / math.sqrt(len(pool)), 1, 6))
    left, key = np.ones(len(pool), dtype=bool), {}

    def dots(points: Any, colour: Any, label: str, layer: float, size: float = size) -> None:
        left[chosen := as_indices(points, label, len(pool), repeats=True)] = False
        look: dict[str, Any] = {"color": colour, "marker": "o", "linestyle": "", "mew": 0}
        axis.plot(*pool[chosen].T, ms=size, label=label, zorder=layer, rasterized=True, **look)
        if len(chosen):
            key[f"{label} ({len(chosen):,})"] = Line2D([], [], **look)

    for place, stage in enumerate(trace.stages):
        colour = np.array(to_rgb(COLOURS[place % len(COLOURS)])) * 0.6 ** (place // len(COLOURS))
        dots(stage.queried, 0.85 * colour, f"stage {place + 1}, queried", 2.2, max(size, 2))
        dots(stage.confident, 0.65 + 0.35 * colour, f"stage {place + 1}, pseudo-labelled", 2.1)
    dots(np.flatnonzero(left), _GREY, "left", 2)
    axis.set(aspect="equal", xlabel="feature 1", ylabel="feature 2")
    axis.locator_params(nbins=5)
    axis.legend(key.values(), key, fontsize="small", **_BESIDE)


def plot_ratios(report: Report | Explanation, *, axis: Axes | None = None) -> Axes:
    """Draws each row's observed value divided by its bound. Returns `axis`, or a new pyplot one.

    A claim's quantity has one line, with a mark for each stage. The scale is logarithmic, so
    ratios of 0 or less, and infinite ones, stand in shaded columns of their own.

    For the result of `explain`, each link has a line, with a bar from the previous link's value to
    its own.
    """
    if not isinstance(report, Report | Explanation):
        given = type(report).__name__
        raise ValueError(f"report must be a report of bounds.check, or an explanation, not {given}")
    rows, lines = _rows(report), _lines(report)
    axis = _chosen_axis(axis, _height(report), width=8.5)
    across = _ratio_scale(axis, np.array([row.ratio for row in rows], dtype=float))
    down = np.array([lines.index(_line(row)) for row in rows])
    measured = "observed"
    if isinstance(report, Explanation):
        axis.hlines(down[1:], across[:-1], across[1:], color=COLOURS[5], linewidth=6, zorder=1.5)
        measured = "value"
    for mark, look in _MARKS.items():
        if chosen := [place for place, row in enumerate(rows) if _mark(row) == mark]:
            axis.plot(across[chosen], down[chosen], linestyle="", label=mark, **look)
    axis.axvline(1, color="black", linewidth=0.8, zorder=1)
    axis.set_yticks(range(len(lines)), lines, fontsize="small", **_PLAIN)
    axis.set(ylim=(max(len(lines), 1) - 0.3, -0.7), xlabel=f"{measured} / bound", axisbelow=True)
    axis.grid(color="0.92")
    if rows:
        axis.legend(**_BESIDE)
    else:
        axis.set_title("Nothing was measured")
    return axis


def _ratio_scale(axis: Axes, ratios: Floats) -> Floats:
    """Sets the horizontal scale, and returns where each ratio stands on it."""
    zero, ordinary = ratios <= 0, (ratios > 0) & np.isfinite(ratios)
    powers = np.log10(ratios[ordinary].clip(1 / _FARTHEST, _FARTHEST))
    low, high = math.floor(powers.min(initial=-1)), math.ceil(powers.max(initial=0))
    step, gap = math.ceil((high - low) / 6), (high - low) / 8
    ticks = {n: f"$10^{{{n}}}$" if n else "1" for n in range(low, high + 1) if n % step == 0}
    places, names = np.zeros(len(ratios)), {float(n): name for n, name in ticks.items()}
    places[ordinary] = powers
    for column, place, name in [
        (zero, low - gap, r"$\leq 0$" if (ratios < 0).any() else "0"),
        (~zero & ~ordinary, high + gap, r"$\infty$"),
    ]:
        if column.any():
            places[column], names[place] = place, name
            axis.axvspan(10 ** (place - gap / 2), 10 ** (place + gap / 2), color="0.94", zorder=0)
    ends = min(low, *names) - gap / 2, max(high, *names) + gap / 2
    axis.set(xscale="log", xlim=10.0 ** np.array(ends))
    axis.set_xticks([10**place for place in names], names.values())
    axis.minorticks_off()
    return np.asarray(10**places)


def _mark(row: Row) -> str:
    return "holds, vacuous" if row.vacuous and row.status == "holds" else row.status


def _line(row: Row) -> str:
    return printable(f"{row.id}{' (ours)' * row.ours}: {row.quantity}")


def _rows(report: Report | Explanation) -> list[Row]:
    """What was measured. Each value of a chain becomes a row, against the chain's bound."""
    if isinstance(report, Report):
        return [row for row in report if row.ratio is not None]
    row = partial(Row, report.claim, stage=report.stage, kind="", bound=report.bound)
    links = [row(one.id, observed=one.value, status=one.status) for one in report]
    return [row(f"observed {report.quantity}", observed=report.observed, status="holds"), *links]


def _lines(report: Report | Explanation) -> list[str]:
    return list(dict.fromkeys(map(_line, _rows(report))))


def _height(report: Report | Explanation) -> float:
    return 1.4 + 0.17 * len(_lines(report))


def _chosen_axis(axis: Axes | None, height: float, width: float = 7.5) -> Axes:
    if isinstance(axis, Axes):
        return axis
    if axis is not None:
        raise ValueError(
            f"axis must be one matplotlib Axes, such as figure.add_subplot() gives, "
            f"not {type(axis).__name__}"
        )
    from matplotlib import pyplot  # only here, since it chooses a backend

    return pyplot.figure(figsize=(width, height), layout="compressed").add_subplot()


def file_format(path: str) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".png", ".pdf", ".svg"):
        raise ValueError(f"cannot draw {path}: its name must end in .png, .pdf or .svg")
    return suffix[1:]


def write_plots(path: str, runs: Mapping[str, tuple[Any, Any, Report | Explanation]]) -> None:
    """Both pictures of each titled (trace, problem, report), side by side."""
    heights = [max(_height(report), 4.5) for _, _, report in runs.values()]
    with matplotlib.style.context("default"):
        figure, drawn = Figure(figsize=(15, sum(heights)), layout="constrained"), io.BytesIO()
        strips = figure.subfigures(len(runs), height_ratios=heights, squeeze=False)[:, 0]
        for strip, (title, (trace, problem, report)) in zip(strips, runs.items(), strict=True):
            strip.suptitle(printable(title), fontweight="bold", **_PLAIN)
            left, right = strip.subplots(1, 2)
            plot_stages(trace, problem, axis=left).set(box_aspect=1, anchor="N")
            plot_ratios(report, axis=right)
        figure.savefig(
            drawn, format=file_format(path), dpi=100, bbox_inches="tight", metadata=_CREATOR
        )
    write_whole(path, drawn.getvalue())
