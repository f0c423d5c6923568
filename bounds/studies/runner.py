"""Running a study into a folder: the runs that it lacks, then its rows, figure and summary.

Each run is one file, written whole or not at all, so there is no moment at which a kill does harm.
"""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import create_model

from bounds.studies.framework import IN_A_RUN, QUESTIONS, Row, Study, Table, load_study, measured
from bounds.studies.presentation import caption, markdown, write_figure, write_rows
from bounds.studies.workers import as_completed, local_processes
from reference.base.progress import report_progress
from reference.files.disk import FilePath, quoted, read_json
from reference.files.formats import Document, Filled, StudyManifest, check_envelope
from reference.files.writing import check_writable, write_json, write_whole

VERSION = 1  # of the manifest and of each run's file
MANIFEST, RUNS, ROWS, SUMMARY = "study.json", "runs", "rows.csv", "summary.md"
_ELSEWHERE = "choose another folder"
_NO_EXECUTOR = "executor must be a concurrent.futures.Executor, a Dask client, or None"


@dataclass(frozen=True)
class Results:
    """`reused` of the `run_count` runs were already in the folder. `rows` are in run order."""

    run_count: int
    reused: int
    files: dict[str, Path]
    rows: list[Row] = field(repr=False)
    tables: list[Table] = field(repr=False)

    @property
    def ok(self) -> bool:
        """No run violated a sure or on-E claim."""
        return not any(row.get("violations") for row in self.rows)


def run_study(
    name: str, out: FilePath, *, full: bool = False, executor: Executor | None = None
) -> Results:
    """Run a study into the folder `out`, or finish the one that was interrupted there.

    Returns the rows, the tables, and the paths of the files written.

    full: the setting behind the published figures, in place of the quick one.
    executor: makes the runs, and is left open; a Dask client will do. By default, a local process
        for each core.
    """
    if isinstance(executor, type):
        raise ValueError(f"executor is a class; give an instance, such as {executor.__name__}()")
    if executor is not None and hasattr(executor, "get_executor"):
        executor = executor.get_executor()
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise ValueError(_NO_EXECUTOR)
    return conduct(load_study(name), out, full=full, executor=executor)


def conduct(
    study: Study,
    out: FilePath,
    *,
    full: bool = False,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Results:
    """Return what `run_study` does, for a `Study` itself. `workers` counts local processes."""
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError("out must be the name of a folder")
    folder = Folder(Path(out), study, full=full)
    reused = len(folder.finished)
    if reused < len(folder.runs):
        _finish(folder, executor, workers)
    rows = [row for place in sorted(folder.finished) for row in folder.finished[place]]
    write_rows(folder.files["rows"], study, rows)
    try:
        tables = study.tables(rows)
        write_figure(folder.files["figure"], study, rows)
    except KeyError as error:
        raise ValueError(f"the runs in {folder.path / RUNS} lack {error}; {_ELSEWHERE}") from error
    summary = [
        f"# {study.name}: {QUESTIONS[study.name]}",
        f"The {folder.manifest['setting']} setting, of {len(folder.runs):,} runs. The data are in "
        f"[{ROWS}]({ROWS}).",
        f"![{QUESTIONS[study.name]}]({folder.files['figure'].name})",
        *(f"{caption(table)}\n\n{markdown(table)}" for table in tables),
    ]
    write_whole(folder.files["summary"], "\n\n".join(summary) + "\n")
    return Results(len(folder.runs), reused, folder.files, rows, tables)


class Folder:
    """A study's folder. `finished` holds the rows of each stored run, by its place in `runs`."""

    def __init__(self, path: Path, study: Study, *, full: bool) -> None:
        """Start the study there, or take up the one that is there. Anything else is refused."""
        self.path, self.study = path, study
        names = {"rows": ROWS, "figure": f"{study.name}.png", "summary": SUMMARY}
        self.files = {role: path / name for role, name in names.items()}
        setting, runs = "full" if full else "quick", study.runs(full)
        if not (path / MANIFEST).exists():
            self._start(setting, runs)
        found = self.manifest = self._read_manifest()
        self.runs: list[Row] = found["runs"]
        if (found["study"], found["setting"]) != (study.name, setting):
            raise ValueError(
                f"{path} holds the {found['setting']} setting of the study "
                f"{quoted(found['study'])}, not the {setting} setting of {study.name!r}; "
                f"{_ELSEWHERE}"
            )
        if found["revision"] > study.revision:
            raise ValueError(f"{path} holds a later revision of this study; upgrade poolproof")
        self.finished = dict(self._stored_runs())
        changed = (found["revision"], self.runs) != (study.revision, runs)
        if changed and len(self.finished) < len(self.runs):
            raise ValueError(
                f"{path} is unfinished, and its runs are not those of this release; finish it with "
                f"poolproof {found['release']}, or {_ELSEWHERE}"
            )
        (path / RUNS).mkdir(exist_ok=True)
        for file in self.files.values():  # the manifest has shown that these are ours
            check_writable(file)

    def save(self, place: int, rows: list[Row]) -> None:
        # Two studies started at the same instant can both have found the folder empty.
        if self._read_manifest() != self.manifest:
            raise ValueError(f"another study has taken {self.path}; {_ELSEWHERE}")
        _write(self._file(place), "study-run", **self._stamp(place), rows=rows)
        self.finished[place] = rows

    def _start(self, setting: str, runs: list[Row]) -> None:
        path = self.path
        if path.exists() and not path.is_dir():
            raise ValueError(f"{path} is a file; give the name of a folder")
        for name in (MANIFEST, RUNS, *(file.name for file in self.files.values())):
            if os.path.lexists(path / name):
                raise ValueError(f"{path} holds no study, but has its own {name}; {_ELSEWHERE}")
        path.mkdir(parents=True, exist_ok=True)
        identity = {"study": self.study.name, "setting": setting, "revision": self.study.revision}
        _write(path / MANIFEST, "study", **identity, release=version("poolproof"), runs=runs)

    def _read_manifest(self) -> dict[str, Any]:
        return _read(self.path / MANIFEST, "study", StudyManifest, f"or {_ELSEWHERE}")

    def _stored_runs(self) -> Iterator[tuple[int, list[Row]]]:
        model, mend = _run_model(self.study), "move this file away to redo its run"
        for place in range(len(self.runs)):
            if (file := self._file(place)).exists():
                stored = _read(file, "study-run", model, mend)
                if any(stored[key] != value for key, value in self._stamp(place).items()):
                    raise ValueError(f"{file} is not the run that {MANIFEST} lists there ({mend})")
                yield place, stored["rows"]

    def _file(self, place: int) -> Path:
        return self.path / RUNS / f"{place:05}.json"

    def _stamp(self, place: int) -> dict[str, Any]:
        identity = {key: self.manifest[key] for key in ("study", "setting", "revision")}
        return identity | {"run": self.runs[place]}


def _run_model(study: Study) -> type[Document]:
    """What a run's file holds. A row needs each of the study's columns, except for the floats."""
    cells: dict[str, Any] = {
        name: (kind, None if kind is float else ...) for name, kind in study.columns.items()
    }
    row = create_model("Row", __base__=Document, **cells)
    stamp: dict[str, Any] = dict.fromkeys(("study", "setting", "revision", "run"), (Any, ...))
    return create_model("Run", __base__=Document, rows=(Filled[row], ...), **stamp)  # type: ignore[valid-type]


def _read(path: Path, kind: str, model: type[Document], mend: str) -> dict[str, Any]:
    try:
        check_envelope(document := read_json(path), kind, VERSION)
        return model.check(document, f"the {kind}").model_dump(exclude_unset=True)
    except ValueError as error:
        raise ValueError(f"{path}: {error} ({mend})") from None


def _write(path: Path, kind: str, **content: Any) -> None:
    write_json(path, {"format": f"poolproof-{kind}", "version": VERSION, **content})


def _finish(folder: Folder, executor: Executor | None, workers: int | None) -> None:
    """Make and store the runs that the folder lacks."""
    places: dict[Future[list[Row]], int] = {}
    task = f"{folder.study.name} runs"
    try:
        with local_processes(workers) if executor is None else nullcontext(executor) as source:
            report_progress(task, len(folder.finished), len(folder.runs))
            for place, run in enumerate(folder.runs):
                if place not in folder.finished:
                    places[_submit(folder, source, run)] = place
            for future in as_completed(places):
                with _noticing_a_lost_executor(folder):
                    rows = future.result()
                folder.save(places[future], rows)
                report_progress(task, len(folder.finished), len(folder.runs))
    finally:
        for future in places:  # the caller's executor lives on, and should not keep our work
            future.cancel()


def _submit(folder: Folder, executor: Executor, run: Row) -> Future[list[Row]]:
    with _noticing_a_lost_executor(folder):
        future = executor.submit(measured, folder.study.measure, folder.study.columns, run)
    if not isinstance(future, Future):
        raise ValueError(f"{_NO_EXECUTOR}; its submit gave no concurrent.futures.Future")
    return future


@contextmanager
def _noticing_a_lost_executor(folder: Folder) -> Iterator[None]:
    """Each kind of executor has errors of its own, so any that no run raised counts."""
    try:
        yield
    except Exception as error:
        if IN_A_RUN in getattr(error, "__notes__", ()):
            raise
        cause = f"the executor was closed or lost a worker ({type(error).__name__}: {error})"
        mend = "with one that works"
        if isinstance(error, BrokenExecutor):
            cause, mend = "a worker died, perhaps for want of memory", "with fewer workers"
        kept = f"{len(folder.finished)} of {len(folder.runs)} runs are kept"
        raise ChildProcessError(f"{cause}; {kept}, so start again, {mend}") from error
