"""The result of poolproof crowd, for a person to read and as a table on disk."""

import shutil
import sys
from typing import Any

from reference.commands.output import print_table, say, show_number
from reference.files.writing import write_csv

_PREDICTIONS_SHOWN, _COLUMN_WIDTH = 10, 12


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
    if report["queries"]:
        say()
        say(f"Best next queries ({settings['method']}, {settings['utility']}), each scored alone")
        rows = (
            [row["task"], row["labeller"], show_number(row["score"])] for row in report["queries"]
        )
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
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 160
    across = max(1, width // _COLUMN_WIDTH - 1)
    for start in range(0, len(names), across):
        part = slice(start, start + across)
        rows = ([name, *row[part]] for name, row in cells.items())
        print_table(["labeller", *names[part]], rows, numeric=names)
        say()


def write_predictions(path: str, report: dict[str, Any]) -> None:
    header = ["task", "label", "probability"]
    write_csv(path, header, ([row[name] for name in header] for row in report["predictions"]))
