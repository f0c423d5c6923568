"""`poolproof conform`: runs a program in any language on every case, and judges its traces."""

import argparse
import tempfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.validate import add_judging_arguments
from bounds.process import signals_held
from reference.conformance.cases import ALGORITHMS, fixed_cases
from reference.conformance.judge.final import gives_output
from reference.conformance.peeking import Peeking, look_for_peeking
from reference.conformance.programs import ExternalProgram, Trial, try_case
from reference.support.inputs import as_number
from reference.support.progress import report_progress

NAME = "conform"
SUMMARY = "Run a program on every case, as PROGRAM [ARG...] CASE.json TRACE.json, and judge it."

MOST_TIMEOUTS = 3  # in a row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- PROGRAM [ARG...]"
    parser.add_argument("program", nargs="+", metavar="PROGRAM", help="run without a shell")
    parser.add_argument("--algorithm", choices=ALGORITHMS, help="only its cases (default: both)")
    add_judging_arguments(parser)
    parser.add_argument(
        "--timeout", type=float, default=30, metavar="SECONDS", help="for one run (default: 30)"
    )


def execute(arguments: argparse.Namespace) -> int:
    timeout = as_number(arguments.timeout, "--timeout", "(0, inf)")
    cases = fixed_cases(arguments.algorithm)
    trials: list[Trial] = []
    scratch = tempfile.TemporaryDirectory(prefix="poolproof-", ignore_cleanup_errors=True)
    with scratch as folder:
        program = ExternalProgram(arguments.program, Path(folder), timeout, signals_held)
        for done, case in enumerate(cases):
            if [trial.verdict.rule for trial in trials[-MOST_TIMEOUTS:]] == [
                "timeout"
            ] * MOST_TIMEOUTS:
                peeking = Peeking(untested="peeking was not tested, since the program hangs")
                break
            report_progress("cases run", done, len(cases))
            trials.append(try_case(program, case, arguments.level, arguments.tolerance))
            if not arguments.json:
                _print_failure(trials[-1])
        else:
            peeking = look_for_peeking(program, trials)
    not_run = [case.id for case in cases[len(trials) :]]
    peeks = {failure.case.id: failure for failure in peeking.failures}
    trials = [peeks.get(trial.case.id, trial) for trial in trials]
    if arguments.json:
        print_json(_report(arguments, trials, peeking) | {"not_run": not_run})
    else:
        for failure in peeking.failures:
            _print_failure(failure)
        if not_run:
            say(
                f"Gave up after {MOST_TIMEOUTS} time-outs in a row, with {len(not_run)} of "
                f"{len(cases)} cases not run. If the program is only slow, raise --timeout."
            )
        _print_summary(arguments, trials, peeking)
    return FINE if all(trial.verdict for trial in trials) else FAILED


def _print_failure(trial: Trial) -> None:
    if trial.verdict:
        return
    say(f"FAILED {trial.case.id} (a case made to catch: {trial.case.catches})")
    for line in trial.verdict.lines():
        say(f"  {line}")


def _print_summary(arguments: argparse.Namespace, trials: list[Trial], peeking: Peeking) -> None:
    broken = Counter(trial.verdict.rule for trial in trials if not trial.verdict)
    say(
        f"{len(trials) - broken.total()} of {len(trials)} cases conform, at level "
        f"{arguments.level} and tolerance {arguments.tolerance}."
    )
    if deviations := _deviations(trials):
        say(f"Largest deviations: {', '.join(f'{k} {v:.2g}' for k, v in deviations.items())}.")
    if peeking.untested:
        say(f"Note: {peeking.untested}.")
    elif not peeking.failures:
        say("No peeking was seen.")
    if not broken:
        if not any(trial.trace and gives_output(trial.trace) for trial in trials):
            say("Note: no trace gives a final classifier, so none was judged.")
        return
    say(f"Rules broken: {', '.join(f'{rule} ({count})' for rule, count in broken.most_common())}.")
    passing = {trial.case.algorithm for trial in trials if trial.verdict}
    if arguments.algorithm is None and len(passing) == 1:
        say(f"If the program is for one algorithm only, give --algorithm {passing.pop()}.")
    say("'poolproof vectors DIR' writes the cases, so that you can run one by hand.")


def _deviations(trials: list[Trial]) -> dict[str, float]:
    largest: dict[str, float] = {}
    for trial in trials:
        for name, size in trial.verdict.deviations.items():
            largest[name] = max(size, largest.get(name, 0))
    return largest


def _report(arguments: argparse.Namespace, trials: list[Trial], peeking: Peeking) -> dict[str, Any]:
    return {
        "conforms": all(trial.verdict for trial in trials),
        "level": arguments.level,
        "tolerance": arguments.tolerance,
        "deviations": _deviations(trials),
        "peeking": {"tested": peeking.untested is None, "reason": peeking.untested},
        "cases": [
            {"id": trial.case.id, "catches": trial.case.catches} | asdict(trial.verdict)
            for trial in trials
        ],
    }
