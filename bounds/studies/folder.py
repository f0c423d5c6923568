"""A study's folder: whose it is, and the runs that are finished.

Each run is one file, written whole or not at all, so there is no moment at which a kill does harm.
"""

import math
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from bounds.studies.framework import Columns, Row, Run, Study
from reference.files.disk import naming, quoted, read_json
from reference.files.writing import write_json

VERSION = 1  # of the manifest and of each run's file
MANIFEST, RUNS, ROWS, SUMMARY = "study.json", "runs", "rows.csv", "summary.md"
_IDENTITY = ("study", "setting", "revision")
_ELSEWHERE = "choose another folder"


@dataclass(frozen=True)
class Folder:
    path: Path
    study: Study
    manifest: dict[str, Any]

    @property
    def runs(self) -> list[Run]:
        return list(self.manifest["runs"])

    def load(self) -> dict[int, list[Row]]:
        """The rows of each finished run, by its place in `runs`."""
        places = range(len(self.runs))
        return {place: self._load(place) for place in places if self._file(place).exists()}

    def save(self, place: int, rows: list[Row]) -> None:
        # Two studies started at the same instant can both have found the folder empty.
        if _read_manifest(self.path) != self.manifest:
            raise ValueError(f"another study has taken {self.path}; {_ELSEWHERE}")
        envelope = {"format": "poolproof-study-run", "version": VERSION}
        write_json(self._file(place), {**envelope, **self._stamp(place), "rows": rows})

    def _file(self, place: int) -> Path:
        return self.path / RUNS / f"{place:05}.json"

    def _stamp(self, place: int) -> dict[str, Any]:
        return {**{key: self.manifest[key] for key in _IDENTITY}, "run": self.runs[place]}

    def _load(self, place: int) -> list[Row]:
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


def _checked(rows: Any, columns: Columns) -> list[Row]:
    def fits(value: Any, kind: type) -> bool:
        if kind is float:
            return type(value) in {int, float} and math.isfinite(value)
        return type(value) is kind

    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise ValueError("'rows' must be a list of objects")
    for name, kind in columns.items():
        if not all(fits(row.get(name), kind) for row in rows):
            raise ValueError(f"each row needs {name!r}, of type {kind.__name__}")
    return [{name: row[name] for name in columns} for row in rows]
