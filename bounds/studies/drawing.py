"""What the figures share."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bounds.studies.framework import Estimate

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
MARKERS = "osD^vP"


def look(place: int) -> dict[str, Any]:
    """The colour and marker of a panel's `place`-th series."""
    return {"color": COLOURS[place], "marker": MARKERS[place]}


def band(axes: Axes, estimates: Mapping[Any, Estimate], place: int, label: str) -> None:
    """A line through the estimates, with their intervals shaded."""
    across, found = list(estimates), estimates.values()
    axes.plot(across, [one.value for one in found], label=label, **look(place))
    lows, highs = [one.low for one in found], [one.high for one in found]
    axes.fill_between(across, lows, highs, color=COLOURS[place], alpha=0.11, linewidth=0)


def legend_below(figure: Figure, columns: int) -> None:
    """One legend for all panels, with each label once."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
