"""`poolproof conform`: runs a program in any language on every case, and judges its traces."""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from bounds.commands.dispatch import FAILED, FINE
from bounds.commands.output import print_json, say
from bounds.commands.sources import apart_from
from bounds.commands.validate import add_judging_arguments
from bounds.process import signals_held
from reference.base.inputs import as_number
from reference.base.progress import report_progress
from reference.base.text import printable
from reference.conformance.cases import (
    ALGORITHMS,
    as_algorithms,
    case_named,
    fixed_cases,
    is_large,
    suits,
)
from reference.conformance.checks import (
    ALL_WITHIN_FLOAT32,
    is_slight,
    without_float32_note,
)
from reference.conformance.drawn import DRAWS, Draw, draw_named, draws_of
from reference.conformance.peeking import Peeking, look_for_peeking
from reference.conformance.programs import AGAIN, ExternalProgram, Program, Trial, try_case
from reference.conformance.shrinking import Retry, diagnose
from reference.files.cases import Case
from reference.files.writing import check_outputs, pattern_kind, write_whole
from reference.judge.final import gives_output
from reference.judge.replay import as_level_and_eta
from reference.judge.verdict import Verdict, largest_deviations, left_open

NAME = "conform"
SUMMARY = "Run a program on every case, as PROGRAM [ARG...] CASE.json TRACE.json, and judge it."

MOST_TIMEOUTS = 3  # in a row
PEEKING_TEST = "peeking was tested"
SECONDS, SECONDS_WITH_LARGE = 30, 300
_HANGS = Peeking(untested="peeking was not tested, since the program hangs")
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
    parser.add_argument("--seed", type=int, default=0, help="which cases are drawn (default: 0)")
    parser.add_argument(
        "--draws", type=int, metavar="N", help=f"drawn cases for each algorithm (default: {DRAWS})"
    )
    add_judging_arguments(parser)
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help=f"the limit for one run (default: {SECONDS}, or {SECONDS_WITH_LARGE} with large "
        "cases)",
    )
    parser.add_argument(
        "--strict",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="fail if two runs on one case differ, since peeking at labels cannot then be tested",
    )
    parser.add_argument("--junit", metavar="FILE", help="also write the results as JUnit XML")


def add_case_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--algorithm", choices=ALGORITHMS, help="only these cases (default: linear and nonlinear)"
    )
    parser.add_argument("--large", action="store_true", help="add the large cases")


class Result(NamedTuple):
    """What is kept of one trial. Its case and its trace may be large."""

    id: str
    catches: str | None
    algorithm: str
    verdict: Verdict
    gives_output: bool
    seconds: float


@dataclass
class Findings:
    """`failure` is the first, or the first that single precision would not explain."""

    results: list[Result] = field(default_factory=list)
    not_run: list[str] = field(default_factory=list)
    peeking: Peeking = _HANGS
    peeking_seconds: float = 0
    failure: Trial | None = None
    diagnosis: list[str] = field(default_factory=list)

    @property
    def has_gross_failure(self) -> bool:
        return self.failure is not None and not is_slight(self.failure.verdict)

    @property
    def hangs(self) -> bool:
        rules = [result.verdict.rule for result in self.results[-MOST_TIMEOUTS:]]
        return rules.count("timeout") == MOST_TIMEOUTS


def execute(arguments: argparse.Namespace) -> int:
    as_level_and_eta(arguments.level, arguments.eta)  # before any program starts
    kinds, cases = as_algorithms(arguments.algorithm), _chosen_cases(arguments)
    draws = draws_of(kinds, arguments.seed, arguments.draws, cases_given=bool(arguments.case))
    timeout = arguments.timeout
    if timeout is None:
        timeout = SECONDS_WITH_LARGE if any(map(is_large, cases)) else SECONDS
    timeout = as_number(timeout, "--timeout", "(0, inf)")
    named = [*arguments.program, *(arguments.case or ())]
    # Unlike Path.is_file, this takes an argument that is too long to be a name.
    inputs = [name for name in named if os.path.isfile(name)]  # noqa: PTH113
    check_outputs([(arguments.junit, _JUNIT)], inputs)
    with (
        apart_from(arguments.junit),
        tempfile.TemporaryDirectory(prefix="poolproof-", ignore_cleanup_errors=True) as folder,
    ):
        program = ExternalProgram(arguments.program, Path(folder), timeout, signals_held)
        found = _examine(arguments, program, cases, draws)
        conforms = all(result.verdict for result in found.results)
        conforms &= not (arguments.strict and found.peeking.untested)
        if arguments.json:
            print_json({"conforms": conforms, **_report(arguments, found)})
        else:
            _print_summary(arguments, found)
    if arguments.junit is not None:
        write_whole(arguments.junit, _junit(found, arguments.strict))
    return FINE if conforms else FAILED


def _chosen_cases(arguments: argparse.Namespace) -> list[Case]:
    if not arguments.case:
        fixed = fixed_cases(arguments.algorithm, large=arguments.large)
        return [case for case in fixed if suits(case, arguments.tolerance)]
    cases = {name: _case(name) for name in arguments.case}
    for name, case in cases.items():
        if arguments.algorithm not in (None, case.kind):
            raise ValueError(f"{name} is a {case.kind} case; leave out --algorithm, or that case")
    return list(cases.values())


def _case(name: str) -> Case:
    if (drawn := draw_named(name)) is not None:
        return drawn.case()
    if (fixed := case_named(name)) is not None:
        return fixed
    if not Path(name).exists():
        raise ValueError(
            f"--case {name} is neither a file nor the id of a case; "
            "'poolproof vectors DIR' writes the fixed cases under their ids"
        )
    case = Case.load(name)  # it is named by its path, since two files may hold the same id
    return replace(case, id=name + AGAIN if case.id.endswith(AGAIN) else name)


def _examine(
    arguments: argparse.Namespace, program: Program, cases: list[Case], draws: list[Draw]
) -> Findings:
    """Runs all the cases, tests for peeking, and then runs the draws until one fails."""
    found, trials = Findings(), list[Trial]()
    attempt = partial(
        try_case, program, level=arguments.level, tolerance=arguments.tolerance, eta=arguments.eta
    )

    def record(case: Case) -> Trial:
        report_progress("cases run", len(found.results), len(cases) + len(draws))
        start = time.monotonic()
        trial = attempt(case)
        has_output = trial.trace is not None and gives_output(trial.trace)
        verdict, seconds = without_float32_note(trial.verdict), time.monotonic() - start
        found.results.append(
            Result(case.id, case.catches, case.algorithm, verdict, has_output, seconds)
        )
        if not trial.verdict:
            _print_failure(arguments, case.id, verdict)
            if found.failure is None or not (found.has_gross_failure or is_slight(trial.verdict)):
                found.failure = trial
        return trial

    for case in cases:
        if found.hangs:
            found.not_run = [case.id for case in cases[len(trials) :]] + [one.id for one in draws]
            return found
        trials.append(record(case))
    _test_for_peeking(arguments, program, trials, found)
    for draw in draws:
        if found.has_gross_failure or found.peeking.failures:
            found.not_run.append(draw.id)
        elif suits(case := draw.case(), arguments.tolerance):
            record(case)
    # A failure on one point, at the first call, is already as plain as it can be.
    if (failure := found.failure) and (failure is not trials[0] or failure.case.size > 1):
        found.diagnosis = _diagnosis(failure, attempt)
    return found


def _test_for_peeking(
    arguments: argparse.Namespace, program: Program, trials: list[Trial], found: Findings
) -> None:
    start = time.monotonic()
    found.peeking = look_for_peeking(program, trials, every_case=bool(arguments.case))
    found.peeking_seconds = time.monotonic() - start
    peeks = {failure.case.id: failure.verdict for failure in found.peeking.failures}
    found.results = [one._replace(verdict=peeks.get(one.id, one.verdict)) for one in found.results]
    for name, verdict in peeks.items():
        _print_failure(arguments, name, verdict)


def _diagnosis(failure: Trial, retry: Retry) -> list[str]:
    """Cuts the failure down, and keeps the smallest case in a new temporary file."""
    diagnosis = diagnose(failure, retry)
    lines = diagnosis.lines
    if (drawn := draw_named(failure.case.id)) is not None:
        lines.insert(1, f"It is drawn with --seed {drawn.seed}, and --case {drawn.id} replays it.")
    if drawn is not None or diagnosis.smallest is not failure:
        descriptor, path = tempfile.mkstemp(prefix="poolproof-", suffix=".case.json")
        os.close(descriptor)
        Path(path).write_text(json.dumps(diagnosis.smallest.case.to_json()), encoding="utf-8")
        lines += [without_float32_note(diagnosis.smallest.verdict).lines()[0]]
        lines += [f"That case is saved, and --case {path} replays it."]
    return lines


def _print_failure(arguments: argparse.Namespace, name: str, verdict: Verdict) -> None:
    """A failure is printed as soon as it is known."""
    if arguments.json:
        return
    broken, *notes = verdict.lines()
    say(f"FAILED {name} {broken.removeprefix('Does not conform ')}")
    for note in notes:
        say(f"  {note}")


def _print_summary(arguments: argparse.Namespace, found: Findings) -> None:
    verdicts = [result.verdict for result in found.results]
    broken = Counter(verdict.rule for verdict in verdicts if not verdict)
    eta = f" with eta {arguments.eta:g}" if arguments.eta else ""
    if found.not_run:
        say(_why_not_run(found))
    say(
        f"{len(verdicts) - broken.total()} of {len(verdicts)} cases conform, at level "
        f"{arguments.level}{eta} and tolerance {arguments.tolerance}."
    )
    if deviations := largest_deviations(verdicts):
        say(f"Largest deviations: {', '.join(f'{k} {v:.2g}' for k, v in deviations.items())}.")
    if found.peeking.unrepeatable is not None and arguments.strict:
        say(f"FAILED: {found.peeking.untested}.")
        say('Take all randomness from the case\'s "seed", or give --no-strict to skip this test.')
    elif found.peeking.untested:
        say(f"Note: {found.peeking.untested}.")
    elif not found.peeking.failures:
        say("No peeking was seen.")
    if broken:
        say(f"Rules broken: {', '.join(f'{rule} ({n})' for rule, n in broken.most_common())}.")
        _print_advice(arguments, found)
        return
    if not any(result.gives_output for result in found.results):
        say("Note: no trace gives a final classifier, so none was judged.")
    for note in left_open(verdicts):
        say(note)


def _why_not_run(found: Findings) -> str:
    share = f"{len(found.not_run)} of {len(found.results) + len(found.not_run)} cases"
    if found.hangs:
        return (
            f"Gave up after {MOST_TIMEOUTS} time-outs in a row, with {share} not run. "
            "If the program is only slow, raise --timeout."
        )
    return f"No case is drawn after a failure, so {share} were not run."


def _print_advice(arguments: argparse.Namespace, found: Findings) -> None:
    for line in found.diagnosis:
        say(line)
    if found.failure is not None and not found.has_gross_failure and not found.peeking.failures:
        say(ALL_WITHIN_FLOAT32)
    passing = {result.algorithm for result in found.results if result.verdict}
    failing = {result.algorithm for result in found.results if not result.verdict}
    if len(passing) == 1 and failing - passing and not arguments.case:
        say(f"If the program is for one algorithm only, give --algorithm {passing.pop()}.")
    say(
        "--case ID runs one case alone, and 'poolproof vectors DIR' writes the fixed ones as files."
    )


def _report(arguments: argparse.Namespace, found: Findings) -> dict[str, Any]:
    return {
        "level": arguments.level,
        "eta": arguments.eta,
        "tolerance": arguments.tolerance,
        "seed": arguments.seed,
        "deviations": largest_deviations(result.verdict for result in found.results),
        "peeking": {"tested": found.peeking.untested is None, "reason": found.peeking.untested},
        "cases": [
            {"id": result.id, "catches": result.catches} | asdict(result.verdict)
            for result in found.results
        ],
        "not_run": found.not_run,
        "diagnosis": found.diagnosis,
    }


def _junit(found: Findings, strict: bool) -> str:
    """One test for each case, and one for whether peeking could be tested."""
    total = f"{sum(result.seconds for result in found.results) + found.peeking_seconds:.3f}"
    root = ElementTree.Element("testsuites", time=total)
    suite = ElementTree.SubElement(
        root, "testsuite", name="poolproof conform", errors="0", time=total
    )

    def add(name: str, seconds: float, outcome: str | None, lines: list[str], **rule: str) -> None:
        # XML cannot hold most control characters, even as references, so they are spelled out.
        names = {"classname": "poolproof.conform", "name": printable(name)}
        test = ElementTree.SubElement(suite, "testcase", names, time=f"{seconds:.3f}")
        if outcome is not None:
            element = ElementTree.SubElement(test, outcome, rule, message=printable(lines[0]))
            element.text = "\n".join(map(printable, lines))

    for result in found.results:
        verdict, lines = result.verdict, result.verdict.lines()
        if found.failure is not None and found.failure.case.id == result.id:
            lines += found.diagnosis
        add(
            result.id, result.seconds, None if verdict else "failure", lines, type=str(verdict.rule)
        )
    for name in found.not_run:
        add(name, 0, "skipped", [_why_not_run(found)])
    outcome = "failure" if strict and found.peeking.unrepeatable is not None else "skipped"
    reason = found.peeking.untested
    add(PEEKING_TEST, found.peeking_seconds, outcome if reason else None, [str(reason)])
    for count, path in (("tests", "testcase"), ("failures", "*/failure"), ("skipped", "*/skipped")):
        suite.set(count, str(len(suite.findall(path))))
    ElementTree.indent(root)
    return f"{ElementTree.tostring(root, 'utf-8', xml_declaration=True).decode()}\n"
