"""The pictures of docs/walkthrough.md, drawn from a real run."""

import numpy as np
from matplotlib.figure import Figure

import bounds
import reference

QUERIED, POSITIVE, NEGATIVE, WAITING = "#111111", "#d95f02", "#1f78b4", "#c4c4c4"


def draw(folder):
    problem = reference.problems.linear(size=10_000, dimension=2, seed=0)
    trace = reference.run_linear(problem.pool, problem.labels)
    for name, picture in [
        ("select", selection),
        ("fit", fit),
        ("stages", stages),
        ("final", final),
    ]:
        picture(problem, trace).savefig(folder / f"walkthrough-{name}.png", dpi=100)


def discs(titles, extra=0):
    figure = Figure(figsize=(2.7 * (len(titles) + extra), 3.6), layout="constrained")
    panels = figure.subplots(1, len(titles) + extra)
    for panel, title in zip(panels, titles, strict=False):
        panel.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
        panel.set_title(title, fontsize=10)
        panel.set_axis_off()
    return figure, panels


def dots(panel, points, colour, label=None, size=2):
    panel.scatter(*points.T, s=size, color=colour, linewidths=0, label=label)


def signed_dots(panel, points, signs, label, size=2):
    dots(panel, points[signs > 0], POSITIVE, f"{label} +1", size)
    dots(panel, points[signs < 0], NEGATIVE, f"{label} -1", size)


def level_line(panel, weights, level, style, label=None):
    foot = level * weights / (weights @ weights)
    along = np.array([-weights[1], weights[0]]) / np.linalg.norm(weights)
    panel.plot(*np.array([foot - along, foot + along]).T, style, color=QUERIED, lw=1, label=label)


def legend(figure):
    entries = {}
    for panel in figure.axes:
        handles, labels = panel.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    key = figure.legend(
        entries.values(), entries, loc="outside lower center", ncols=5, frameon=False, fontsize=9
    )
    for handle in key.legend_handles:
        if hasattr(handle, "set_sizes"):
            handle.set_sizes([30])
    return figure


def selection(problem, trace):
    pool, first = problem.pool, trace.stages[0]
    function_class, counts = reference.LinearClass(pool), [1, 6, len(first.queried)]
    figure, panels = discs([f"after pick {count}" for count in counts], extra=1)

    def diversity(count):
        return np.sqrt(reference.squared_diversity(function_class, first.queried[:count]))

    for panel, count in zip(panels, counts, strict=False):
        shading = panel.scatter(*pool.T, c=diversity(count), s=3, cmap="YlGn", vmin=0, vmax=1, lw=0)
        dots(panel, pool[first.queried[:count]], QUERIED, size=25 if count < 10 else 5)
    figure.colorbar(
        shading, ax=panels[:3], location="bottom", shrink=0.4, label="diversity D(x, Q)"
    )
    steps = np.arange(len(first.queried))
    panels[3].loglog(steps + 1, [diversity(step)[first.queried[step]] for step in steps], c=QUERIED)
    panels[3].axhline(first.threshold, color=POSITIVE, ls="--")
    panels[3].text(1, first.threshold * 1.08, r"threshold $\epsilon_1$", color=POSITIVE)
    panels[3].set(xlabel="pick", ylabel="its diversity")
    return figure


def fit(problem, trace):
    pool, first = problem.pool, trace.stages[0]
    figure, (hidden, fitted, confident) = discs(
        ["labels, all hidden", "query and fit", "pseudo-label"]
    )
    for sign, colour in [(1, POSITIVE), (-1, NEGATIVE)]:
        dots(hidden, pool[problem.labels == sign], colour, size=1.5)
    level_line(hidden, problem.truth.weights, 0, "-", "true boundary")
    for panel in (fitted, confident):
        dots(panel, pool, WAITING)
        level_line(panel, first.weights, 0, "--", "$w_1^T x = 0$")
    signed_dots(fitted, pool[first.queried], first.labels, "label", size=10)
    signed_dots(confident, pool[first.confident], first.pseudo_labels, "label")
    for level in (-0.5, 0.5):
        level_line(confident, first.weights, level, ":", "$|w_1^T x| = 1/2$")
    return legend(figure)


def stages(problem, trace):
    figure = Figure(figsize=(7.5, 4.4), layout="compressed")
    return bounds.plot_stages(trace, problem, axis=figure.add_subplot()).figure


def final(problem, trace):
    pool = problem.pool
    figure, (trained, output) = discs(["the SVM's training set", "the run's labels"])
    for stage in trace.stages:
        signed_dots(trained, pool[stage.confident], stage.pseudo_labels, "label")
    signed_dots(output, pool, trace.predictions, "label")
    level_line(trained, trace.weights, 0, "--", "SVM")
    level_line(output, problem.truth.weights, 0, "-", "true boundary")
    return legend(figure)
