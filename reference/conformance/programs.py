"""Runs a program on a case and judges the result, wherever the program lives.

`as_program` makes a program of a Python function, and `ExternalProgram` of a command.
"""

import itertools
import os
import re
import shutil
import signal
import subprocess
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from reference.base.arrays import Floats, Signs, as_array
from reference.base.inputs import as_indices
from reference.files.cases import Case
from reference.files.disk import MOST_STAGES, read_json
from reference.files.traces import trace_from_json
from reference.judge.replay import as_trace, validate
from reference.judge.verdict import BrokenRuleError, Verdict
from reference.running.trace import Trace

# Raises BrokenRuleError if the program gives no trace.
Program = Callable[[Case], Trace]

AGAIN = "-again"  # ends the id of a case that is run after another of its shape
_ROWS_AT_AN_END = 32


@dataclass(frozen=True)
class Trial:
    case: Case
    verdict: Verdict
    trace: Trace | None = None


def try_case(
    program: Program, case: Case, level: str, tolerance: str | float, eta: float = 0
) -> Trial:
    try:
        make_earlier_call(program, case)
        trace = program(case)
    except BrokenRuleError as broken:
        return Trial(case, broken.verdict)
    return Trial(case, validate(trace, case, level=level, eta=eta, tolerance=tolerance), trace)


def make_earlier_call(call: Callable[[Case], Any], case: Case) -> None:
    """If the case's id asks for it, calls the program on other numbers of the same shape."""
    if case.id.endswith(AGAIN):
        with suppress(BrokenRuleError):
            call(reordered(case))


def reordered(case: Case) -> Case:
    """The points and the columns in the opposite order, which makes a run of the same length.

    Under some seeds only the middle points move, since a cache may look at the first and the last.
    """
    rows, columns = np.arange(case.size)[::-1], np.arange(case.table.shape[1])[::-1]
    if case.seed % 3 == 1 and case.size > 4 * _ROWS_AT_AN_END:
        middle = slice(_ROWS_AT_AN_END, -_ROWS_AT_AN_END)
        rows, columns = np.arange(case.size), columns[::-1]
        rows[middle] = rows[middle][::-1]
    return with_table(case, case.table[rows][:, columns], case.labels[rows])


def with_table(case: Case, table: Floats, labels: Signs) -> Case:
    """The same settings on other points."""
    if case.pool is not None:
        return replace(case, pool=table, labels=labels)
    dimension = min(case.pseudo_dimension or 1, len(labels))
    return replace(case, values=table.T, labels=labels, pseudo_dimension=dimension)


Implementation = Callable[[dict[str, Any], Callable[[Any], Any]], Any]

_FRAMES_SHOWN = 4


def as_program(run: Implementation, *, judge_queries: bool = True) -> Program:
    """Gives `run` the case without its labels, and an oracle that counts what is asked for."""

    def program(case: Case) -> Trace:
        document, asked = case.to_json(), np.zeros(case.size, dtype=np.int64)
        del document["labels"]
        calls = itertools.count()

        def oracle(indices: Any) -> Any:
            """The labels of some pool positions, or of one."""
            if next(calls) > 2 * (case.size + MOST_STAGES):
                raise RuntimeError("the oracle is still being called; does the run ever stop?")
            given = list(indices) if isinstance(indices, set | frozenset | Iterator) else indices
            query = as_array(given, "the query")
            points = as_indices(np.atleast_1d(query), "the query", case.size, repeats=True)
            np.add.at(asked, points, 1)
            return case.labels[points] if query.ndim else int(case.labels[points[0]])

        with blaming_the_program():
            result = run(document, oracle)
        try:
            trace = as_trace(result)
        except ValueError as error:
            raise BrokenRuleError("format", f"the result cannot be read: {error}") from None
        if judge_queries:
            _judge_queries(trace, asked)
        return trace

    return program


@contextmanager
def blaming_the_program() -> Iterator[None]:
    """An exception inside the block is the program's crash."""
    try:
        yield
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-_FRAMES_SHOWN))
        message = f"the program raised {type(error).__name__}: {error}"
        raise BrokenRuleError("crash", message, notes=tuple(frames.splitlines())) from error


def _judge_queries(trace: Trace, asked: Any) -> None:
    queried = [point for stage in trace.stages for point in stage.queried.ravel().tolist()]
    if len(set(queried)) < len(queried) or not all(0 <= point < len(asked) for point in queried):
        return  # the replay rejects this trace, and says more about why
    listed = np.isin(np.arange(len(asked)), queried)
    if (wrong := np.flatnonzero(asked != listed)).size:
        point = wrong[0]
        if not listed[point]:
            cause = "was asked for, but the trace does not list the point as queried"
        elif asked[point]:
            cause = f"was asked for {asked[point]} times, and each label can be asked for once"
        else:
            cause = "is in the trace, but was never asked for"
        message = f"the label of point {point} {cause}"
        raise BrokenRuleError(
            "oracle", message, point=point, found=asked[point], allowed=int(listed[point])
        )


_BYTES_KEPT = 4096
_LINES_SHOWN = 12
_SECONDS_TO_END = 2
# The carriage return becomes part of the interpreter's name. After an option, it may be harmless.
_CRLF_AFTER_INTERPRETER = re.compile(rb"#![ \t]*(\S*/env[ \t]+)?[^\s-]\S*\r\n")


@dataclass(frozen=True)
class ExternalProgram:
    """A program in any language: `PROGRAM [ARG...] CASE.json TRACE.json`, run without a shell.

    `command` is all but the two files, which are kept in `folder`. The program is started inside
    `uninterrupted()`, since an interrupt at that moment would leave it running.
    """

    command: Sequence[str]
    folder: Path
    timeout: float
    uninterrupted: Callable[[], AbstractContextManager[None]] = nullcontext

    def __post_init__(self) -> None:
        if not hasattr(os, "killpg"):
            raise ValueError(
                "this system has no process groups, so a program could not be stopped; use a POSIX "
                "system such as WSL, or judge the program's traces with 'poolproof validate'"
            )
        name = self.command[0]
        if (path := shutil.which(name)) is None:
            mend = "check its name"
            if Path(name).is_file():
                mend = "give its path, as ./NAME, and make it executable, or name its interpreter"
            raise ValueError(f"there is no program {name!r} to run; {mend}")
        # A program need not be readable.
        with suppress(OSError), Path(path).open("rb") as file:
            if _CRLF_AFTER_INTERPRETER.match(file.readline(_BYTES_KEPT)):
                raise ValueError(
                    f"{name!r} cannot be started, since it has CRLF line ends; save it with LF "
                    "line ends, or name its interpreter before it"
                )

    def __call__(self, case: Case) -> Trace:
        case_path, trace_path = self.folder / "case.json", self.folder / "trace.json"
        _remove(case_path)
        _remove(trace_path)
        case.save(case_path)
        try:
            status, stderr = self._run([*self.command, str(case_path), str(trace_path)])
        except OSError as error:
            raise ValueError(
                f"{self.command[0]!r} cannot be started ({error.strerror}); a script must start "
                "with #! and an interpreter that exists, or else name its interpreter before it"
            ) from None
        try:
            self._judge_status(status)
            return _read_trace(trace_path)
        except BrokenRuleError as broken:
            broken.amend(notes=tuple(f"stderr: {line}" for line in stderr[-_LINES_SHOWN:]))
            raise

    def _run(self, command: Sequence[str]) -> tuple[int | None, list[str]]:
        """The exit status, or None if time ran out, and the last lines of stderr."""
        status, tail = None, bytearray()
        with suppress(subprocess.TimeoutExpired), ExitStack() as ending:
            with self.uninterrupted():
                process = subprocess.Popen(
                    command,
                    bufsize=0,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.PIPE,
                    start_new_session=True,  # a group of its own, so that its children end with it
                )
                ending.callback(_end_group, process)
            reader = threading.Thread(target=_keep_tail, args=(process.stderr, tail), daemon=True)
            reader.start()
            status = process.wait(self.timeout)
        reader.join(_SECONDS_TO_END)  # a child that left the group may hold the pipe open
        return status, bytes(tail).decode(errors="replace").splitlines()

    def _judge_status(self, status: int | None) -> None:
        if status is None:
            message = f"the program was stopped after {self.timeout:g} seconds; see --timeout"
            raise BrokenRuleError("timeout", message, allowed=self.timeout)
        if status != 0:
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise BrokenRuleError("crash", f"the program {how}", found=status, allowed=0)


def _remove(path: Path) -> None:
    """Whatever an earlier run left there must not pass for this run's, or stand in its way."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def _read_trace(path: Path) -> Trace:
    if not path.is_file():
        message = "the program wrote no trace; its last argument names the file to write"
        raise BrokenRuleError("format", message)
    try:
        return trace_from_json(read_json(path))
    except (ValueError, OSError) as error:
        raise BrokenRuleError("format", f"the trace cannot be read: {error}") from None


def _end_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    # An interrupt inside Popen.wait can leave its lock held, and a wait with no limit would hang.
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SECONDS_TO_END)


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while block := stream.read(2**16):
            tail[:] = (tail + block)[-_BYTES_KEPT:]
