"""Running a study into a folder: the runs that it lacks, then its rows, figure and summary.

Each run is one file, written whole or not at all, so there is no moment at which a kill does harm.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bounds.studies.framework import (
    QUESTIONS,
    Columns,
    Job,
    Reading,
    Study,
    Table,
    load_study,
    typed,
)
from bounds.studies.presentation import caption, markdown, write_figure, write_rows
from bounds.studies.workers import as_completed, local_processes
from reference.base.progress import report_progress
from reference.files.disk import FilePath, naming, quoted, read_json
from reference.files.writing import check_writable, write_json, write_whole

VERSION = 1  # of the manifest and of each run's file
MANIFEST, RUNS, ROWS, SUMMARY = "study.json", "runs", "rows.csv", "summary.md"
_IDENTITY = ("study", "setting", "revision")
_ELSEWHERE = "choose another folder"
_IN_A_RUN = "This was raised by one of the study's runs."
_NO_EXECUTOR = "executor must be a concurrent.futures.Executor, a Dask client, or None"


@dataclass(frozen=True)
class Folder:
    """A study's folder: whose it is, and the runs that are finished."""

    path: Path
    study: Study
    manifest: dict[str, Any]

    @property
    def runs(self) -> list[Job]:
        return list(self.manifest["runs"])

    def load(self) -> dict[int, list[Reading]]:
        """The rows of each finished run, by its place in `runs`."""
        places = range(len(self.runs))
        return {place: self._load(place) for place in places if self._file(place).exists()}

    def save(self, place: int, rows: list[Reading]) -> None:
        # Two studies started at the same instant can both have found the folder empty.
        if _read_manifest(self.path) != self.manifest:
            raise ValueError(f"another study has taken {self.path}; {_ELSEWHERE}")
        envelope = {"format": "poolproof-study-run", "version": VERSION}
        write_json(self._file(place), {**envelope, **self._stamp(place), "rows": rows})

    def _file(self, place: int) -> Path:
        return self.path / RUNS / f"{place:05}.json"

    def _stamp(self, place: int) -> dict[str, Any]:
        return {**{key: self.manifest[key] for key in _IDENTITY}, "run": self.runs[place]}

    def _load(self, place: int) -> list[Reading]:
        from reference.files.formats import check_envelope

        try:
            check_envelope(document := read_json(self._file(place)), "study-run", VERSION)
            if any(document.get(key) != value for key, value in self._stamp(place).items()):
                raise ValueError(f"it is not the run that {MANIFEST} lists in this place")
            return _checked(document.get("rows"), self.study.columns)
        except ValueError as error:
            mend = "move this file away to redo its run"
            raise ValueError(f"{self._file(place)}: {error} ({mend})") from None


def open_folder(path: Path, study: Study, *, full: bool) -> Folder:
    """Start a study in the folder, or take up the one that it holds. Anything else is refused."""
    wanted: dict[str, Any] = {
        "format": "poolproof-study",
        "version": VERSION,
        "study": study.name,
        "setting": "full" if full else "quick",
        "revision": study.revision,
        "release": version("poolproof"),
        "runs": study.runs(full),
    }
    if not (path / MANIFEST).exists():
        _refuse_strangers(path, study)
        path.mkdir(parents=True, exist_ok=True)
        write_json(path / MANIFEST, wanted)
    found = _read_manifest(path)
    if (found["study"], found["setting"]) != (study.name, wanted["setting"]):
        raise ValueError(
            f"{path} holds the {found['setting']} setting of the study {quoted(found['study'])}, "
            f"not the {wanted['setting']} setting of {study.name!r}; {_ELSEWHERE}"
        )
    folder = Folder(path, study, found)
    if found["revision"] > study.revision:
        raise ValueError(f"{path} holds a later revision of this study; upgrade poolproof")
    changed = (found["revision"], found["runs"]) != (study.revision, wanted["runs"])
    if changed and len(folder.load()) < len(folder.runs):
        raise ValueError(
            f"{path} is unfinished, and its runs are not those of this release; finish it with "
            f"poolproof {found['release']}, or {_ELSEWHERE}"
        )
    (path / RUNS).mkdir(exist_ok=True)
    return folder


def figure_name(study: Study) -> str:
    return f"{study.name}.png"


def _refuse_strangers(path: Path, study: Study) -> None:
    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file; give the name of a folder")
    for name in (MANIFEST, RUNS, ROWS, SUMMARY, figure_name(study)):
        if (path / name).exists() or (path / name).is_symlink():
            raise ValueError(f"{path} holds no study, but has its own {name}; {_ELSEWHERE}")


def _read_manifest(path: Path) -> dict[str, Any]:
    from reference.files.formats import StudyManifest, check_envelope

    try:
        with naming(path / MANIFEST):
            check_envelope(document := read_json(path / MANIFEST), "study", VERSION)
            runs = StudyManifest.check(document, "the study").runs
            if not isinstance(runs, list) or not runs:
                raise ValueError("'runs' must list the runs")
    except ValueError as error:
        raise ValueError(f"{error} (or {_ELSEWHERE})") from None
    return dict(document)


def _checked(rows: Any, columns: Columns) -> list[Reading]:
    def fits(value: Any, kind: type) -> bool:
        if kind is float:
            return type(value) in {int, float} and math.isfinite(value)
        return type(value) is kind

    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise ValueError("'rows' must be a list of objects")
    for row in rows:
        for name, kind in columns.items():
            unmeasured = kind is float and name not in row
            if not unmeasured and not fits(row.get(name), kind):
                raise ValueError(f"each row needs {name!r}, of type {kind.__name__}")
    return [{name: row[name] for name in columns if name in row} for row in rows]


@dataclass(frozen=True)
class Results:
    """`reused` of the `run_count` runs were already in the folder. `rows` are in run order."""

    run_count: int
    reused: int
    files: dict[str, Path]
    rows: list[Reading] = field(repr=False)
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
    folder = open_folder(Path(out), study, full=full)
    names = {"rows": ROWS, "figure": figure_name(study), "summary": SUMMARY}
    files = {role: folder.path / name for role, name in names.items()}
    for path in files.values():  # the manifest has shown that these are ours
        check_writable(path)
    finished = folder.load()
    reused = len(finished)
    if reused < len(folder.runs):
        _finish(folder, finished, executor, workers)
    rows = [row for place in sorted(finished) for row in finished[place]]
    write_rows(files["rows"], study, rows)
    try:
        tables = study.tables(rows)
        write_figure(files["figure"], study, rows)
    except KeyError as error:
        raise ValueError(f"the runs in {folder.path / RUNS} lack {error}; {_ELSEWHERE}") from error
    _write_summary(files["summary"], folder, tables)
    return Results(len(folder.runs), reused, files, rows, tables)


def _finish(
    folder: Folder,
    finished: dict[int, list[Reading]],
    executor: Executor | None,
    workers: int | None,
) -> None:
    study, runs = folder.study, folder.runs
    places: dict[Future[list[Reading]], int] = {}

    @contextmanager
    def noticing_a_lost_executor() -> Iterator[None]:
        """Each kind of executor has errors of its own, so any that no run raised counts."""
        try:
            yield
        except Exception as error:
            if _IN_A_RUN in getattr(error, "__notes__", ()):
                raise
            cause = f"the executor was closed or lost a worker ({type(error).__name__}: {error})"
            mend = "with one that works"
            if isinstance(error, BrokenExecutor):
                cause, mend = "a worker died, perhaps for want of memory", "with fewer workers"
            raise ChildProcessError(
                f"{cause}; {len(finished)} of {len(runs)} runs are kept, so start again, {mend}"
            ) from error

    def collect(source: Executor) -> None:
        report_progress(f"{study.name} runs", len(finished), len(runs))
        for place, run in enumerate(runs):
            if place not in finished:
                with noticing_a_lost_executor():
                    future = source.submit(measured, study.measure, study.columns, run)
                if not isinstance(future, Future):
                    raise ValueError(
                        f"{_NO_EXECUTOR}; its submit gave no concurrent.futures.Future"
                    )
                places[future] = place
        for future in as_completed(places):
            with noticing_a_lost_executor():
                finished[places[future]] = future.result()
            folder.save(places[future], future.result())
            report_progress(f"{study.name} runs", len(finished), len(runs))

    try:
        if executor is None:
            with local_processes(workers) as local:
                collect(local)
        else:
            collect(executor)
    finally:
        for future in places:  # the caller's executor lives on, and should not keep our work
            future.cancel()


def measured(
    measure: Callable[..., Iterable[Reading]], columns: Columns, run: Job
) -> list[Reading]:
    """What a worker does. A row need not repeat the keywords of its run."""
    try:
        return [typed(run | row, columns) for row in measure(**run)]
    except Exception as error:
        error.add_note(_IN_A_RUN)
        raise


def _write_summary(path: Path, folder: Folder, tables: list[Table]) -> None:
    name = folder.study.name
    parts = [
        f"# {name}: {QUESTIONS[name]}",
        f"The {folder.manifest['setting']} setting, of {len(folder.runs):,} runs. The data are in "
        f"[{ROWS}]({ROWS}).",
        f"![{QUESTIONS[name]}]({figure_name(folder.study)})",
        *(f"{caption(table)}\n\n{markdown(table)}" for table in tables),
    ]
    write_whole(path, "\n\n".join(parts) + "\n")
