"""A program in any language: `PROGRAM [ARG...] CASE.json TRACE.json`, run without a shell."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from reference.active.trace import Trace
from reference.conformance.verdict import BrokenRuleError
from reference.files.cases import Case
from reference.files.documents import read_json
from reference.files.traces import trace_from_json

_BYTES_KEPT = 4096
_LINES_SHOWN = 12
_SECONDS_TO_DRAIN = 1.0


@dataclass(frozen=True)
class ExternalProgram:
    """Runs `command` on a case, with its two files in `folder`."""

    command: Sequence[str]
    folder: Path
    timeout: float

    def __post_init__(self) -> None:
        name = self.command[0]
        if shutil.which(name) is None:
            mend = "check its name"
            if Path(name).is_file():
                mend = "give its path, as ./NAME, and make it executable, or name its interpreter"
            raise ValueError(f"there is no program {name!r} to run; {mend}")

    def __call__(self, case: Case) -> Trace:
        case_path, trace_path = self.folder / "case.json", self.folder / "trace.json"
        case.save(case_path)
        _remove(trace_path)
        status, stderr = _run([*self.command, str(case_path), str(trace_path)], self.timeout)
        try:
            self._judge_status(status)
            return _read_trace(trace_path)
        except BrokenRuleError as broken:
            broken.amend(notes=tuple(f"stderr: {line}" for line in stderr[-_LINES_SHOWN:]))
            raise

    def _judge_status(self, status: int | None) -> None:
        if status is None:
            message = f"the program was stopped after {self.timeout:g} seconds; see --timeout"
            raise BrokenRuleError("timeout", message, allowed=self.timeout)
        if status != 0:
            how = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            raise BrokenRuleError("crash", f"the program {how}", found=status, allowed=0)


def _remove(path: Path) -> None:
    """An earlier run's trace must not pass for this run's."""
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


def _run(command: Sequence[str], timeout: float) -> tuple[int | None, list[str]]:
    """The exit status, or None if time ran out, and the last lines of stderr."""
    process = subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,  # a group of its own, so that its children can be ended with it
    )
    tail = bytearray()
    reader = threading.Thread(target=_keep_tail, args=(process.stderr, tail), daemon=True)
    try:
        reader.start()
        status: int | None = process.wait(timeout)
    except subprocess.TimeoutExpired:
        status = None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    reader.join(_SECONDS_TO_DRAIN)  # a child that left the group may hold the pipe open
    return status, bytes(tail).decode(errors="replace").splitlines()


def _keep_tail(stream: IO[bytes], tail: bytearray) -> None:
    with stream:
        while block := stream.read(2**16):
            tail[:] = (tail + block)[-_BYTES_KEPT:]
