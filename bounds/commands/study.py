"""`poolproof study`: many runs, written to a folder as rows, a figure and a summary."""

import argparse
from dataclasses import asdict

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, print_table, say, tell
from bounds.process import load_matplotlib
from bounds.studies.framework import QUESTIONS, load_study
from reference.base.inputs import as_whole_number
from reference.base.limits import refuse_above

NAME = "study"
SUMMARY = "Make many runs, and write their rows, a figure and a summary."

MOST_WORKERS = 1024


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "studies:\n" + "\n".join(f"  {n:<13}{text}" for n, text in QUESTIONS.items())
    add = parser.add_argument
    add("name", metavar="NAME", choices=QUESTIONS, help="one of the studies below")
    add("--out", required=True, metavar="DIR", help="the folder to write to, new or to resume")
    add("--full", action="store_true", help="run the published study, not a quick version")
    add("--workers", type=int, metavar="N", help="processes (default: one per core, at most 8)")


def execute(arguments: argparse.Namespace) -> int:
    if (workers := arguments.workers) is not None:
        as_whole_number(workers, "--workers")
        refuse_above(workers, MOST_WORKERS, of="workers", instead="use a cluster's executor")

    load_matplotlib()
    from bounds.studies.presentation import caption, shown
    from bounds.studies.runner import conduct

    study = load_study(arguments.name)
    try:
        results = conduct(study, arguments.out, full=arguments.full, workers=workers)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note("the finished runs are kept, and the same command resumes")
        raise
    if arguments.json:
        print_json(
            {
                "study": study.name,
                "setting": "full" if arguments.full else "quick",
                "ok": results.ok,
                "run_count": results.run_count,
                "reused": results.reused,
                "files": {role: str(path) for role, path in results.files.items()},
                "tables": [asdict(table) for table in results.tables],
            }
        )
    else:
        for table in results.tables:
            say(caption(table))
            print_table(table.headers, shown(table))
            say()
        say(f"{results.run_count:,} runs, of which {results.reused:,} were already stored.")
        say(f"Wrote {', '.join(map(str, results.files.values()))}")
    if not results.ok:
        tell(f"a sure claim was violated; see the column 'violations' in {results.files['rows']}")
    return FINE if results.ok else FAILED
