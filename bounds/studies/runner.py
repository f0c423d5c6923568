"""Makes the runs that a folder lacks, then writes its rows, its figure and its summary."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, Executor, Future, as_completed
from dataclasses import dataclass, field
from pathlib import Path

from bounds.studies.folder import ROWS, SUMMARY, Folder, figure_name, open_folder
from bounds.studies.framework import Columns, Row, Run, Study, Table, load_study, typed
from bounds.studies.presentation import write_figure, write_rows, write_summary
from bounds.studies.workers import local_processes
from reference.files.disk import FilePath
from reference.files.writing import check_outputs
from reference.support.progress import report_progress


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

    full: the setting behind the published figures, in place of the quick one.
    executor: makes the runs, and is left open. By default, a local process for each core.
    """
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise ValueError("executor must be a concurrent.futures.Executor, or None")
    return conduct(load_study(name), out, full=full, executor=executor)


def conduct(
    study: Study,
    out: FilePath,
    *,
    full: bool = False,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Results:
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise ValueError("out must be the name of a folder")
    folder = open_folder(Path(out), study, full=full)
    names = {"rows": ROWS, "figure": figure_name(study), "summary": SUMMARY}
    files = {role: folder.path / name for role, name in names.items()}
    check_outputs(files.values(), [])
    finished = folder.load()
    reused = len(finished)
    if reused < len(folder.runs):
        _finish(folder, finished, executor, workers)
    rows = [row for place in sorted(finished) for row in finished[place]]
    write_rows(files["rows"], study, rows)
    tables = study.tables(rows)
    write_figure(files["figure"], study, rows)
    write_summary(files["summary"], folder, tables)
    return Results(len(folder.runs), reused, files, rows, tables)


def _finish(
    folder: Folder, finished: dict[int, list[Row]], executor: Executor | None, workers: int | None
) -> None:
    study, runs = folder.study, folder.runs
    places: dict[Future[list[Row]], int] = {}

    def collect(source: Executor) -> None:
        report_progress(f"{study.name} runs", len(finished), len(runs))
        for place, run in enumerate(runs):
            if place not in finished:
                places[source.submit(measured, study.measure, study.columns, run)] = place
        for future in as_completed(places):
            finished[places[future]] = future.result()
            folder.save(places[future], future.result())
            report_progress(f"{study.name} runs", len(finished), len(runs))

    try:
        if executor is None:
            with local_processes(workers) as local:
                collect(local)
        else:
            collect(executor)
    except BrokenExecutor as error:
        raise ChildProcessError(
            f"a worker died, perhaps for want of memory; {len(finished)} of {len(runs)} runs are "
            "kept, so start again, with fewer workers"
        ) from error
    finally:
        for future in places:  # the caller's executor lives on, and should not keep our work
            future.cancel()


def measured(measure: Callable[..., Iterable[Row]], columns: Columns, run: Run) -> list[Row]:
    """What a worker does. A row need not repeat the keywords of its run."""
    return [typed(run | row, columns) for row in measure(**run)]
