"""The labeller model's two experiments: recovering known weights, and the stand-in for shapes."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from bounds.studies.framework import (
    Row,
    Rows,
    Table,
    column,
    estimate_mean,
    grouped,
)
from bounds.studies.presentation import COLOURS
from reference.crowd.experiments import recovery_experiment, shapes_experiment

_TITLES = {"recovery": "distance from the true weights", "shapes": "test error on the stand-in"}
_METHODS = {
    "recovery": {
        "pooled_probit_error": "one probit for all",
        "separate_probit_error": "a probit for each",
        "target_error": "the model, first labeller",
        "model_error": "the model",
    },
    "shapes": {
        "consensus_error": "the crowd's majority",
        "gold_error": "gold labels, logistic",
        "gold_probit_error": "gold labels, probit",
        "model_error": "the model",
        "random_error": "+ random queries",
        "one_step_error": "+ one-step queries",
        "uncertainty_error": "+ uncertainty queries",
    },
}
_PAIRS = (
    ("model_error", "consensus_error"),
    ("model_error", "gold_probit_error"),
    ("one_step_error", "random_error"),
    ("one_step_error", "uncertainty_error"),
)

COLUMNS = {"experiment": str, "seed": int, "quantity": str, "value": float}


def runs(full: bool) -> list[Row]:
    counts = {"recovery": 10, "shapes": 20} if full else {"recovery": 3, "shapes": 3}
    return [{"experiment": name, "seed": seed} for name in counts for seed in range(counts[name])]


def measure(experiment: str, seed: int) -> Iterator[Row]:
    results = recovery_experiment(seed) if experiment == "recovery" else shapes_experiment(seed)
    return ({"quantity": name, "value": value} for name, value in results.items())


def _values(rows: Rows) -> dict[tuple[str, str], list[float]]:
    """Over the seeds, in order."""
    groups = grouped(rows, "experiment", "quantity")
    return {key: column(some, "value") for key, some in groups.items()}


def tables(rows: Rows) -> list[Table]:
    values = _values(rows)
    means = Table("Means over seeds.", ["experiment", "quantity", "seeds", "mean"])
    for key, found in values.items():
        means.add(*key, len(found), estimate_mean(found))
    gains = Table(
        "The mean difference in test error on the same seed. Below 0, the first is better.",
        ["first", "second", "difference"],
    )
    for pair in _PAIRS:
        differences = np.subtract(values["shapes", pair[0]], values["shapes", pair[1]])
        names = [_METHODS["shapes"][name].removeprefix("+ ") for name in pair]
        gains.add(*names, estimate_mean(differences.tolist()))
    return [means, gains]


def draw(figure: Figure, rows: Rows) -> None:
    figure.set_size_inches(10, 3.8)
    values = _values(rows)
    for axes, (experiment, methods) in zip(figure.subplots(1, 2), _METHODS.items(), strict=True):
        for height, quantity in enumerate(methods):
            found = values[experiment, quantity]
            heights = height + np.linspace(-0.2, 0.2, len(found))
            axes.plot(found, heights, "o", color=COLOURS[0], alpha=0.5, label="one seed")
            axes.plot(np.mean(found), height, "|", color=COLOURS[1], ms=20, mew=2, label="mean")
        axes.set_yticks(range(len(methods)), methods.values())
        axes.set(title=_TITLES[experiment], ylim=(len(methods) - 0.5, -0.5))
    figure.axes[0].set_xscale("log")
    figure.axes[1].set_xlim(left=0)
