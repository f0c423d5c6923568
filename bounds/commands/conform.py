"""`poolproof conform`: runs a program in any language on every case, and judges its traces."""

import argparse
import os
import tempfile
import time
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import apart_from
from bounds.commands.validate import add_judging_arguments
from bounds.process import signals_held
from reference.base.inputs import as_number
from reference.base.progress import report_progress
from reference.base.text import printable
from reference.conformance.cases import ALGORITHMS, case_named, fixed_cases, is_large, suits
from reference.conformance.peeking import Peeking, look_for_peeking
from reference.conformance.programs import ExternalProgram, Trial, try_case
from reference.files.cases import Case
from reference.files.writing import check_outputs, pattern_kind, write_whole
from reference.judge.final import gives_output
from reference.judge.replay import FLOAT32_NOTE, as_level_and_eta
from reference.judge.verdict import largest_deviations

NAME = "conform"
SUMMARY = "Run a program on every case, as PROGRAM [ARG...] CASE.json TRACE.json, and judge it."

MOST_TIMEOUTS = 3  # in a row
PEEKING_TEST = "peeking was tested"
SECONDS, SECONDS_WITH_LARGE = 30, 300
_JUNIT = pattern_kind(
    "a report of 'poolproof conform'",
    rb'<\?xml[^>]*>\s*<testsuites[^>]*>\s*<testsuite name="poolproof conform"',
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] -- PROGRAM [ARG...]"
    parser.add_argument("program", nargs="+", metavar="PROGRAM", help="run without a shell")
    add_case_arguments(parser)
    parser.add_argument(
        "--case", action="append", metavar="ID_OR_FILE", help="run only this case; may be repeated"
    )
    add_judging_arguments(parser)
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"the limit for one run (default: {SECONDS}, or {SECONDS_WITH_LARGE} with large "
        "cases)",
    )
    parser.add_argument("--strict", action="store_true", help="fail if peeking cannot be tested")
    parser.add_argument("--junit", metavar="FILE", help="also write the results as JUnit XML")


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--algorithm", choices=ALGORITHMS, help="only these cases (default: linear and nonlinear)"
    )
    parser.add_argument("--large", action="store_true", help="add the large cases")


def execute(arguments: argparse.Namespace) -> int:
    as_level_and_eta(arguments.level, arguments.eta)  # before any program starts
    cases = _chosen_cases(arguments)
    timeout = arguments.timeout
    if timeout is None:
        timeout = SECONDS_WITH_LARGE if any(map(is_large, cases)) else SECONDS
    timeout = as_number(timeout, "--timeout", "(0, inf)")
    named = [*arguments.program, *(arguments.case or ())]
    # Unlike Path.is_file, this takes an argument that is too long to be a name.
    inputs = [name for name in named if os.path.isfile(name)]  # noqa: PTH113
    check_outputs([(arguments.junit, _JUNIT)], inputs)
    with apart_from(arguments.junit):
        trials, peeking, seconds = _try_cases(arguments, cases, timeout)
        not_run = [case.id for case in cases[len(trials) :]]
        conforms = all(trial.verdict for trial in trials)
        conforms &= not (arguments.strict and peeking.untested)
        if arguments.json:
            report = _report(arguments, trials, peeking)
            print_json({"conforms": conforms, **report, "not_run": not_run})
        else:
            if not_run:
                say(
                    f"Gave up after {MOST_TIMEOUTS} time-outs in a row, with {len(not_run)} of "
                    f"{len(cases)} cases not run. If the program is only slow, raise --timeout."
                )
            _print_summary(arguments, trials, peeking)
    if arguments.junit is not None:
        write_whole(arguments.junit, _junit(trials, not_run, peeking, seconds, arguments.strict))
    return FINE if conforms else FAILED


def _chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    if not arguments.case:
        fixed = fixed_cases(arguments.algorithm, large=arguments.large)
        return [case for case in fixed if suits(case, arguments.tolerance)]
    cases = {}
    for name in arguments.case:
        if (case := case_named(name)) is None:
            if not Path(name).exists():
                raise ValueError(
                    f"--case {name} is neither a file nor the id of a case; "
                    "'poolproof vectors DIR' writes the cases under their ids"
                )
            case = replace(Case.load(name), id=name)  # two files may hold the same id
        if arguments.algorithm not in (None, kind := case.kind):
            raise ValueError(f"{name} is a {kind} case; leave out --algorithm, or that case")
        cases[name] = case
    return list(cases.values())


def _try_cases(
    arguments: argparse.Namespace, cases: list[Case], timeout: float
) -> tuple[list[Trial], Peeking, dict[str, float]]:
    """A trial for each case that was run, and the seconds that each test took.

    A failure is printed as soon as it is known.
    """
    trials: list[Trial] = []
    seconds: dict[str, float] = {}
    with tempfile.TemporaryDirectory(prefix="poolproof-", ignore_cleanup_errors=True) as folder:
        program = ExternalProgram(arguments.program, Path(folder), timeout, signals_held)
        for done, case in enumerate(cases):
            if sum(t.verdict.rule == "timeout" for t in trials[-MOST_TIMEOUTS:]) == MOST_TIMEOUTS:
                hangs = Peeking(untested="peeking was not tested, since the program hangs")
                return trials, hangs, seconds
            report_progress("cases run", done, len(cases))
            start = time.monotonic()
            trials.append(
                try_case(program, case, arguments.level, arguments.tolerance, arguments.eta)
            )
            seconds[case.id] = time.monotonic() - start
            if not arguments.json:
                _print_failure(trials[-1])
        start = time.monotonic()
        peeking = look_for_peeking(program, trials, every_case=bool(arguments.case))
        seconds[PEEKING_TEST] = time.monotonic() - start
    for failure in () if arguments.json else peeking.failures:
        _print_failure(failure)
    peeks = {failure.case.id: failure for failure in peeking.failures}
    return [peeks.get(trial.case.id, trial) for trial in trials], peeking, seconds


def _print_failure(trial: Trial) -> None:
    if trial.verdict:
        return
    broken, *notes = trial.verdict.lines()
    say(f"FAILED {trial.case.id} {broken.removeprefix('Does not conform ')}")
    for note in notes:
        say(f"  {note}")


def _print_summary(arguments: argparse.Namespace, trials: list[Trial], peeking: Peeking) -> None:
    broken = Counter(trial.verdict.rule for trial in trials if not trial.verdict)
    eta = f" with eta {arguments.eta:g}" if arguments.eta else ""
    say(
        f"{len(trials) - broken.total()} of {len(trials)} cases conform, at level "
        f"{arguments.level}{eta} and tolerance {arguments.tolerance}."
    )
    if deviations := largest_deviations(trial.verdict for trial in trials):
        say(f"Largest deviations: {', '.join(f'{k} {v:.2g}' for k, v in deviations.items())}.")
    if peeking.untested:
        say(f"{'FAILED under --strict' if arguments.strict else 'Note'}: {peeking.untested}.")
    elif not peeking.failures:
        say("No peeking was seen.")
    if not broken:
        if not any(trial.trace and gives_output(trial.trace) for trial in trials):
            say("Note: no trace gives a final classifier, so none was judged.")
        return
    say(f"Rules broken: {', '.join(f'{rule} ({count})' for rule, count in broken.most_common())}.")
    if all(trial.verdict or FLOAT32_NOTE in trial.verdict.notes for trial in trials):
        say("If the program computes in single precision, give --tolerance float32.")
    passing = {trial.case.algorithm for trial in trials if trial.verdict}
    if arguments.algorithm is None and not arguments.case and len(passing) == 1:
        say(f"If the program is for one algorithm only, give --algorithm {passing.pop()}.")
    say("--case ID runs one case alone, and 'poolproof vectors DIR' writes them as files.")


def _report(arguments: argparse.Namespace, trials: list[Trial], peeking: Peeking) -> dict[str, Any]:
    return {
        "level": arguments.level,
        "eta": arguments.eta,
        "tolerance": arguments.tolerance,
        "deviations": largest_deviations(trial.verdict for trial in trials),
        "peeking": {"tested": peeking.untested is None, "reason": peeking.untested},
        "cases": [
            {"id": trial.case.id, "catches": trial.case.catches} | asdict(trial.verdict)
            for trial in trials
        ],
    }


def _junit(
    trials: list[Trial],
    not_run: list[str],
    peeking: Peeking,
    seconds: dict[str, float],
    strict: bool,
) -> str:
    """One test for each case, and one for whether peeking could be tested."""
    total = f"{sum(seconds.values()):.3f}"
    root = ElementTree.Element("testsuites", time=total)
    suite = ElementTree.SubElement(
        root, "testsuite", name="poolproof conform", errors="0", time=total
    )

    def add(name: str, outcome: str | None, lines: list[str], **rule: str) -> None:
        # XML cannot hold most control characters, even as references, so they are spelled out.
        names = {"classname": "poolproof.conform", "name": printable(name)}
        test = ElementTree.SubElement(suite, "testcase", names, time=f"{seconds.get(name, 0):.3f}")
        if outcome is not None:
            element = ElementTree.SubElement(test, outcome, rule, message=printable(lines[0]))
            element.text = "\n".join(map(printable, lines))

    for trial in trials:
        verdict = trial.verdict
        add(trial.case.id, None if verdict else "failure", verdict.lines(), type=str(verdict.rule))
    for name in not_run:
        add(name, "skipped", [f"Not run, after {MOST_TIMEOUTS} time-outs in a row."])
    outcome = "failure" if strict else "skipped"
    add(PEEKING_TEST, outcome if peeking.untested else None, [str(peeking.untested)])
    for count, path in (("tests", "testcase"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(count, str(len(suite.findall(path))))
    ElementTree.indent(root)
    return f"{ElementTree.tostring(root, 'utf-8', xml_declaration=True).decode()}\n"
