"""poolproof crowd: fits the labeller model to two tables, and ranks the next queries."""

import argparse

NAME = "crowd"
SUMMARY = "Fit the model of biased labellers to tables, and rank the next queries"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("features", metavar="FEATURES", help="a table with a row for each task")
    parser.add_argument("labels", metavar="LABELS", help="a table of (task, labeller, label) rows")

    flag = parser.add_argument_group("predictions and queries").add_argument
    flag("--target", metavar="LABELLER", help="whose labels to predict and to learn about")
    flag("--predictions", metavar="OUT.csv", help="write the prediction for every task here")
    flag("--queries", type=int, default=10, metavar="N", help="how many to list (default: 10)")
    flag(
        "--ask",
        action="append",
        metavar="LABELLER",
        help="rank queries to this labeller only; may be repeated",
    )
    flag(
        "--method",
        choices=("one-step", "importance", "naive"),
        default="one-step",
        help="how to estimate a query's effect (default: one-step)",
    )
    flag(
        "--utility",
        choices=("shift", "squared-shift", "entropy"),
        default="shift",
        help="what makes a query useful (default: shift, of the target's mean weights)",
    )

    flag = parser.add_argument_group("the model").add_argument
    flag("--components", type=int, default=6, metavar="K", help="shared preferences (default: 6)")
    flag("--alpha", type=float, default=1.0, help="about how many a labeller holds (default: 1)")
    flag("--variance", type=float, default=1.0, help="of a preference's weights (default: 1)")
    flag("--sweeps", type=int, default=2000, metavar="N", help="in each chain (default: 2000)")
    flag("--chains", type=int, default=4, metavar="N", help="independent chains (default: 4)")
    flag("--seed", type=int, default=0, help="decides every random draw (default: 0)")
    flag("--raw", action="store_true", help="do not standardise the features or add an intercept")

    flag = parser.add_argument_group("the tables (a COLUMN is a name or a position)").add_argument
    flag("--id", metavar="COLUMN", help="the task ids in FEATURES")
    flag("--ignore", action="append", metavar="COLUMN", help="leave out a feature; may be repeated")
    for role in ("task", "labeller", "label"):
        flag(f"--{role}", metavar="COLUMN", help=f"the {role}s in LABELS")
    flag("--positive", metavar="VALUE", help="the label that means +1 (default: the larger)")
    flag("--header", choices=("yes", "no"), help="whether both tables start with names")
    flag("--decimal", choices=("point", "comma"), help="the decimal mark in FEATURES")


def execute(arguments: argparse.Namespace) -> int:
    from reference.commands.crowd_analysis import analyse
    from reference.commands.crowd_report import print_report, write_predictions
    from reference.commands.output import print_json
    from reference.files.writing import check_outputs

    if arguments.target is None and (arguments.predictions or arguments.ask):
        raise ValueError("--predictions and --ask need --target, the labeller to predict")
    check_outputs([arguments.predictions], [arguments.features, arguments.labels])
    report = analyse(arguments)
    if arguments.predictions:
        write_predictions(arguments.predictions, report)
    if arguments.json:
        print_json(report)
    else:
        print_report(report)
    return 0
