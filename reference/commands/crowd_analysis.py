"""The work of poolproof crowd: from its arguments to the document that --json prints."""

import argparse
import difflib
import warnings
from typing import Any

import numpy as np

from reference.commands.crowd_answers import Answers, headings, is_an_answer, read_answers
from reference.commands.crowd_tasks import Tasks, read_tasks
from reference.crowd import Posterior, rank_queries
from reference.crowd.fitting import AGREEMENT, kept_sweeps, sample
from reference.crowd.model import Observations, Prior
from reference.crowd.posterior import predictive
from reference.crowd.queries import check_ranking
from reference.files.reading import naming, note, quoted, read_bytes
from reference.files.scaling import scale_to_unit_ball
from reference.files.table import listed
from reference.support.arrays import Floats
from reference.support.inputs import as_whole_number
from reference.support.limits import TooLargeError

_MODEL = ("components", "alpha", "variance", "sweeps", "chains", "seed", "raw")
_RANKING = ("queries", "method", "utility")


def analyse(arguments: argparse.Namespace) -> dict[str, Any]:
    """Read, check everything that can be checked before the sampling, then fit and rank."""
    tasks, answers = _read(arguments)
    names = answers.names
    target = None if arguments.target is None else _find(arguments.target, names, "--target")
    chosen = {_find(name, names, "--ask") for name in arguments.ask or ()}
    asked = sorted(chosen or range(len(names)))
    features, to_table = (tasks.features, None) if arguments.raw else _standardised(tasks)
    data = Observations(features, len(names), answers.tasks, answers.labellers, answers.signs)
    ranking = as_whole_number(arguments.queries, "--queries", least=0) > 0
    if target is not None and ranking:
        _check_ranking(data, asked, arguments)

    prior = Prior(arguments.components, arguments.alpha, arguments.variance)
    posterior = sample(data, prior, arguments.sweeps, arguments.chains, arguments.seed)
    weights = posterior.weights if to_table is None else posterior.weights @ to_table
    counts = np.bincount(data.labellers)
    report: dict[str, Any] = {
        "settings": {name: getattr(arguments, name) for name in (*_MODEL, *_RANKING)},
        "task_count": len(tasks.ids),
        "label_count": len(data.labels),
        "positive": answers.words.positive or "+1",
        "negative": answers.words.negative or "-1",
        "features": tasks.feature_names,
        "labellers": [
            {
                "labeller": name,
                "label_count": counts[number],
                "weights": weights[number, : len(tasks.feature_names)],
                "intercept": 0.0 if to_table is None else weights[number, -1],
                "r_hat": posterior.r_hat[number],
            }
            for number, name in enumerate(names)
        ],
        "chains_agree": _chains_agree(posterior, names, target) if posterior.chains > 1 else None,
        "target": arguments.target,
        "predictions": [],
        "queries": [],
    }
    if target is not None:
        chances = posterior.predict(features, target).tolist()
        words = report["negative"], report["positive"]
        report["predictions"] = [
            {"task": task, "probability": chance, "label": words[chance >= 0.5]}
            for task, chance in zip(tasks.ids, chances, strict=True)
        ]
    if target is not None and ranking:
        how = {name: getattr(arguments, name) for name in ("method", "utility", "seed")}
        best = rank_queries(posterior, target, labellers=asked, **how)[: arguments.queries]
        report["queries"] = [
            {"task": tasks.ids[task], "labeller": names[labeller], "score": score}
            for task, labeller, score in best
        ]
    return report


def _read(arguments: argparse.Namespace) -> tuple[Tasks, Answers]:
    header = {"yes": True, "no": False}.get(arguments.header)
    decimal = {"point": ".", "comma": ","}.get(arguments.decimal)
    path, columns = arguments.labels, (arguments.task, arguments.labeller, arguments.label)
    with naming(path):
        content = read_bytes(path)
    names = headings(content, path, columns) if header is None else []
    tasks = read_tasks(
        arguments.features,
        arguments.id,
        alias=names[0] if names else arguments.task,
        ignored=arguments.ignore or (),
        header=header,
        decimal=decimal,
    )
    if names and is_an_answer(names, tasks):
        header = False
    answers = read_answers(
        content, path, tasks, columns, header=header, positive=arguments.positive
    )
    return tasks, answers


def _find(name: str, names: list[str], flag: str) -> int:
    if name not in names:
        close = difflib.get_close_matches(name, names, n=1)
        known = listed([quoted(each) for each in dict.fromkeys([*close, *names])])
        raise ValueError(f"{flag} {quoted(name)} has given no label; the labellers are {known}")
    return names.index(name)


def _standardised(tasks: Tasks) -> tuple[Floats, Floats]:
    """Features on the prior's scale, with a constant; and the map from their weights back.

    Weights times that matrix apply to the table's own columns, with the intercept last.
    """
    varies = tasks.features.max(axis=0) > tasks.features.min(axis=0)
    if not varies.all():
        constant = [quoted(tasks.feature_names[each]) for each in np.flatnonzero(~varies)]
        note(tasks.path, f"gave no weight to {listed(constant)}: the intercept covers a constant")
    rows, scaling = scale_to_unit_ball(tasks.features, intercept=True)
    to_table = np.diag(np.append(1 / scaling.spread, 1))
    to_table[:-1, -1] = -scaling.mean / scaling.spread
    kept = np.append(varies, True)
    return scaling.longest * rows[:, kept], to_table[kept]


def _check_ranking(data: Observations, asked: list[int], arguments: argparse.Namespace) -> None:
    states = arguments.chains * kept_sweeps(arguments.sweeps)
    try:
        check_ranking(
            data, asked, arguments.method, arguments.utility, arguments.components, states
        )
    except TooLargeError as error:
        raise TooLargeError(f"{error} (see --ask, --method, and --queries 0)") from None


def _chains_agree(posterior: Posterior, names: list[str], target: int | None) -> bool:
    """If they do not, warn, and say how much that matters for the predictions."""
    worst_first = np.argsort(-posterior.r_hat, kind="stable")
    doubtful = [quoted(names[each]) for each in worst_first if posterior.r_hat[each] > AGREEMENT]
    if not doubtful:
        return True
    effect = ""
    if target is not None:
        by_chain = np.split(posterior.samples(target), posterior.chains)
        votes = np.array([predictive(each, posterior.data.features) >= 0.5 for each in by_chain])
        split = np.sum(votes.any(axis=0) & ~votes.all(axis=0))
        effect = f", and about the target's label on {split:,} of {votes.shape[1]:,} tasks"
    warnings.warn(
        f"the chains disagree about the weights of {listed(doubtful, most=3)} "
        f"(R-hat up to {posterior.r_hat.max():.2f}){effect}; "
        "the results pool all chains, so raise --chains or --sweeps",
        stacklevel=2,
    )
    return False
