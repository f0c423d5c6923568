"""`poolproof crowd`: fits the labeller model to two tables, and ranks the next queries.

`analyse` turns the arguments into the document that --json prints. `print_report` shows that
document to a person, and `write_predictions` saves its predictions as a table.
"""

import argparse
import difflib
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from bounds.commands.crowd_tables import Crowd, read_crowd
from bounds.commands.dispatch import FINE
from bounds.commands.output import print_json, print_table, say
from bounds.commands.sources import apart_from
from reference.base.arrays import Floats
from reference.base.inputs import as_whole_number
from reference.base.limits import TooLargeError
from reference.base.text import page_width, show_number
from reference.crowd import Posterior, rank_queries
from reference.crowd.model import Observations, Prior
from reference.crowd.posterior import AGREEMENT, agreement, kept_sweeps, sample
from reference.crowd.queries import METHODS, UTILITIES, check_ranking
from reference.files.disk import quoted
from reference.files.writing import check_outputs, pattern_kind, write_csv
from reference.problems.scaling import scale_to_unit_ball
from reference.tables.cells import listed

NAME = "crowd"
SUMMARY = "Fit the model of biased labellers to tables, and rank the next queries."

_MODEL = ("components", "alpha", "variance", "sweeps", "chains", "seed", "raw")
_RANKING = {"queries": 10, "method": "one-step", "utility": "shift"}
_LEAST_KAPPA = 0.2  # the share of the way from chance to full agreement that a fit must come
_PREDICTIONS_SHOWN, _COLUMN_WIDTH = 10, 12


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("features", metavar="FEATURES", help="a table with a row for each task")
    parser.add_argument("labels", metavar="LABELS", help="a table of (task, labeller, label) rows")

    flag = parser.add_argument_group("predictions and queries").add_argument
    flag("--target", metavar="LABELLER", help="the labeller to predict and to learn about")
    flag("--predictions", metavar="OUT.csv", help="write the prediction for every task here")
    flag("--queries", type=int, metavar="N", help="list the N best queries (default: 10)")
    flag("--ask", action="append", metavar="LABELLER", help="whom queries may ask; may be repeated")
    flag("--method", choices=METHODS, help="how to estimate a query's effect (default: one-step)")
    flag("--utility", choices=list(UTILITIES), help="what makes a query useful (default: shift)")

    flag = parser.add_argument_group("the model").add_argument
    flag("--components", type=int, default=6, metavar="K", help="shared preferences (default: 6)")
    flag("--alpha", type=float, default=1.0, help="preferences per labeller, roughly (default: 1)")
    flag("--variance", type=float, default=1.0, help="the weights' prior variance (default: 1)")
    flag("--sweeps", type=int, default=2000, metavar="N", help="sweeps per chain (default: 2000)")
    flag("--chains", type=int, default=4, metavar="N", help="independent chains (default: 4)")
    flag("--seed", type=int, default=0, help="the seed of every random draw (default: 0)")
    flag("--raw", action="store_true", help="do not standardise the features or add an intercept")

    flag = parser.add_argument_group("the tables (a COLUMN is a name or a position)").add_argument
    flag("--id", metavar="COLUMN", help="the column of FEATURES that holds the task ids")
    flag("--ignore", action="append", metavar="COLUMN", help="leave out a feature; may be repeated")
    for role in ("task", "labeller", "label"):
        flag(f"--{role}", metavar="COLUMN", help=f"the column of LABELS that holds the {role}s")
    flag("--positive", metavar="VALUE", help="the label that means +1 (default: the larger)")
    flag("--header", choices=("yes", "no"), help="whether both tables start with names")
    flag("--decimal", choices=("point", "comma"), help="the decimal mark in FEATURES")


def execute(arguments: argparse.Namespace) -> int:
    _refuse_idle_flags(arguments)
    check_outputs([(arguments.predictions, _PREDICTIONS)], [arguments.features, arguments.labels])
    report = analyse(arguments)
    if arguments.predictions:
        write_predictions(arguments.predictions, report)
    if arguments.json:
        print_json(report)
    else:
        with apart_from(arguments.predictions):
            print_report(report)
    return FINE


def _refuse_idle_flags(arguments: argparse.Namespace) -> None:
    for flag in ("predictions", "queries", "ask", "method", "utility"):
        if getattr(arguments, flag) and arguments.target is None:
            raise ValueError(f"--{flag} needs --target, the labeller to predict")
    for flag in ("ask", "method", "utility"):
        if getattr(arguments, flag) and arguments.queries == 0:
            raise ValueError(f"--{flag} has no effect with --queries 0; remove one of them")


def analyse(arguments: argparse.Namespace) -> dict[str, Any]:
    """Read, check everything that can be checked before the sampling, then fit and rank."""
    settings = {name: getattr(arguments, name) for name in (*_MODEL, *_RANKING)}
    settings |= {name: default for name, default in _RANKING.items() if settings[name] is None}
    count = as_whole_number(settings["queries"], "--queries", least=0)
    crowd = read_crowd(arguments)
    names, width = crowd.labellers, len(crowd.feature_names)
    target = None if arguments.target is None else _find(arguments.target, names, "--target")
    chosen = {_find(name, names, "--ask") for name in arguments.ask or ()}
    asked = sorted(chosen or range(len(names)))
    data, to_table = (crowd.data, None) if arguments.raw else _standardised(crowd.data)
    how = {name: settings[name] for name in ("method", "utility")}
    if target is not None and count:
        states = arguments.chains * kept_sweeps(arguments.sweeps)
        try:
            check_ranking(data, asked, components=arguments.components, states=states, **how)
        except TooLargeError as error:
            raise TooLargeError(f"{error} (see --ask, --method, and --queries 0)") from None

    prior = Prior(arguments.components, arguments.alpha, arguments.variance)
    posterior = sample(data, prior, arguments.sweeps, arguments.chains, arguments.seed)
    weights = posterior.weights if to_table is None else posterior.weights @ to_table
    _warn_of_a_poor_fit(posterior)
    best = []
    if target is not None and count:
        best = rank_queries(posterior, target, labellers=asked, seed=arguments.seed, **how)
    return {
        "settings": settings,
        "task_count": len(crowd.tasks),
        "label_count": len(data.labels),
        "positive": crowd.positive,
        "negative": crowd.negative,
        "features": crowd.feature_names,
        "labellers": [
            {
                "labeller": names[number],
                "label_count": label_count,
                "weights": weights[number, :width],
                "intercept": 0.0 if to_table is None else weights[number, -1],
                "r_hat": posterior.r_hat[number],
            }
            for number, label_count in enumerate(np.bincount(data.labellers))
        ],
        "chains_agree": _chains_agree(posterior, names) if posterior.chains > 1 else None,
        "target": arguments.target,
        "predictions": [] if target is None else _predictions(posterior, target, crowd),
        "queries": [
            {"task": crowd.tasks[task], "labeller": names[labeller], "score": score}
            for task, labeller, score in best[:count]
        ],
    }


def _find(name: str, names: list[str], flag: str) -> int:
    if name not in names:
        close = difflib.get_close_matches(name, names, n=1)
        known = listed([quoted(each) for each in dict.fromkeys([*close, *names])])
        raise ValueError(f"{flag} {quoted(name)} has given no label; the labellers are {known}")
    return names.index(name)


def _standardised(data: Observations) -> tuple[Observations, Floats]:
    """Features on the prior's scale, with a constant; and the map from their weights back.

    Weights times that matrix apply to the table's own columns, with the intercept last. A column
    that never varies gets no weight, since the intercept covers it.
    """
    rows, scaling = scale_to_unit_ball(data.features, intercept=True)
    to_table = np.diag(np.append(1 / scaling.spread, 1))
    to_table[:-1, -1] = -scaling.mean / scaling.spread
    kept = np.append(data.features.max(axis=0) > data.features.min(axis=0), True)
    return replace(data, features=scaling.longest * rows[:, kept]), to_table[kept]


def _predictions(posterior: Posterior, target: int, crowd: Crowd) -> list[dict[str, Any]]:
    """The label is the target's own where they gave one. The probability is always the model's."""
    chances = posterior.predict(posterior.data.features, target)
    own = posterior.data.subset(posterior.data.labellers == target)
    positive = chances >= 0.5
    positive[own.tasks] = own.labels > 0
    return [
        {"task": task, "probability": chance, "label": crowd.positive if yes else crowd.negative}
        for task, chance, yes in zip(crowd.tasks, chances.tolist(), positive, strict=True)
    ]


def _warn_of_a_poor_fit(posterior: Posterior) -> None:
    right, by_chance = agreement(posterior)
    if right - by_chance < _LEAST_KAPPA * (1 - by_chance):
        warnings.warn(
            f"the fit agrees with {right:.0%} of the given labels, which is little better than "
            f"the {by_chance:.0%} of chance. The model predicts from a task's features, not from "
            "its votes, so use better features, or a majority vote",
            stacklevel=2,
        )


def _chains_agree(posterior: Posterior, names: list[str]) -> bool:
    """If they do not, warn."""
    worst_first = np.argsort(-posterior.r_hat, kind="stable")
    doubtful = [quoted(names[each]) for each in worst_first if posterior.r_hat[each] > AGREEMENT]
    if doubtful:
        warnings.warn(
            f"the chains disagree about the weights of {listed(doubtful, most=3)} (R-hat up to "
            f"{posterior.r_hat.max():.2f}); the results pool them, so raise --chains or --sweeps",
            stacklevel=2,
        )
    return not doubtful


def print_report(report: dict[str, Any]) -> None:
    settings = report["settings"]
    say(
        f"Tasks: {report['task_count']:,}. Labellers: {len(report['labellers']):,}. "
        f"Labels: {report['label_count']:,}. Chains: {settings['chains']} x "
        f"{settings['sweeps']:,} sweeps."
    )
    say()
    say(f"Mean weights, in the table's units; a positive sum favours {report['positive']!r}")
    _print_weights(report)
    if report["target"] is None:
        say("For predictions and the next queries, name a labeller with --target.")
        return

    shown = report["predictions"][:_PREDICTIONS_SHOWN]
    rest = f", the first {len(shown)} (all: --predictions or --json)"
    say(f"Predictions for {report['target']!r}{rest if shown != report['predictions'] else ''}")
    chance = f"Pr[{report['positive']}]"
    rows = ([row["task"], row["label"], f"{row['probability']:.3f}"] for row in shown)
    print_table(["task", "label", chance], rows, numeric=[chance])
    if queries := report["queries"]:
        say()
        say(f"Best next queries ({settings['method']}, {settings['utility']}), each scored alone")
        rows = ([row["task"], row["labeller"], show_number(row["score"])] for row in queries)
        print_table(["task", "labeller", "score"], rows, numeric=["score"])
    elif settings["queries"]:
        say()
        say("No query is left: those who could be asked have labelled every task.")


def _print_weights(report: dict[str, Any]) -> None:
    """A wide table goes in several parts, so that no number is folded."""
    names = ["labels", "R-hat", *report["features"]]
    if not report["settings"]["raw"]:
        names.append("intercept")
    cells = {
        row["labeller"]: [
            f"{row['label_count']:,}",
            f"{row['r_hat']:.2f}",
            *(f"{weight:.4g}" for weight in (*row["weights"], row["intercept"])),
        ][: len(names)]
        for row in report["labellers"]
    }
    across = max(1, page_width() // _COLUMN_WIDTH - 1)
    for start in range(0, len(names), across):
        part = slice(start, start + across)
        rows = ([name, *row[part]] for name, row in cells.items())
        print_table(["labeller", *names[part]], rows, numeric=names)
        say()


# A user's table may have our header. Ours is known by its 18 digits, one more than a float needs.
_CELL = rb'(?:(?:"[^"]*")++|[^,"\r\n]*+)'
_EIGHTEEN_DIGITS = rb"(?:(?:0\.0*[1-9]|[1-9]\.)[0-9]{17}(?:e-[0-9]+)?|0\.0{17})"
_PREDICTIONS = pattern_kind(
    "a table of predictions as poolproof writes it",
    rb"task,label,probability\r\n(?:%b,%b,%b\r\n)++\Z" % (_CELL, _CELL, _EIGHTEEN_DIGITS),
)


def write_predictions(path: str, report: dict[str, Any]) -> None:
    rows = ([p["task"], p["label"], f"{p['probability']:#.18g}"] for p in report["predictions"])
    write_csv(path, ["task", "label", "probability"], rows)
