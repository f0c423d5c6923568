"""A trace's `source`: how its files were read and scaled, and fingerprints of what they held."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from reference.files.disk import FilePath, quoted
from reference.files.documents import Fields
from reference.files.tables.pools import Reading
from reference.problems.scaling import METHODS, Scaling

PARTS = ("features", "labels", "points", "values")


@dataclass(frozen=True)
class Source:
    """`files` names the "pool" and "values" files. `fingerprints` has some of `PARTS` as keys."""

    reading: Reading = field(default_factory=Reading)
    bandwidth: float | None = None
    files: Mapping[str, str] = field(default_factory=dict)
    fingerprints: Mapping[str, str] = field(default_factory=dict)

    def to_json(self, columns: tuple[str, ...], scaling: Scaling | None) -> dict[str, Any]:
        """The columns and the scaling's numbers are there to apply the weights to new rows."""
        document = asdict(self.reading) | {
            "ignore": list(self.reading.ignore),
            "bandwidth": self.bandwidth,
            # A trace gets passed around, and the folders are nobody else's business.
            "files": {role: Path(path).name for role, path in self.files.items()},
            "fingerprints": dict(self.fingerprints),
            "columns": list(columns),
        }
        if scaling is not None:
            document["mean"], document["spread"] = scaling.mean.tolist(), scaling.spread.tolist()
            document["longest"] = scaling.longest
        return {key: value for key, value in document.items() if value not in (None, [])}

    @classmethod
    def from_json(cls, document: Mapping[str, Any] | None) -> Self:
        """The record; an empty one if the trace has none, or one that is not ours."""
        if document is None or "fingerprints" not in document:
            return cls()
        fields = Fields(document, "the trace's source", "the trace's source.")
        ignore = fields.optional(fields.items, "ignore") or []
        if not all(isinstance(name, str) for name in ignore):
            raise ValueError("the trace's source.ignore must be a list of column names")
        reading = Reading(
            label=fields.optional(fields.text, "label"),
            positive=fields.optional(fields.text, "positive"),
            ignore=tuple(ignore),
            header=fields.optional(fields.flag, "header"),
            decimal=fields.optional(fields.choice, "decimal", [".", ","]),
            scale=fields.optional(fields.choice, "scale", METHODS),
            intercept=fields.optional(fields.flag, "intercept") or False,
        )
        bandwidth = fields.optional(fields.number, "bandwidth", "(0, inf)")
        files = _texts(fields, "files", ("pool", "values"))
        return cls(reading, bandwidth, files, _texts(fields, "fingerprints", PARTS))

    def confirm(self, found: Mapping[str, str], path: FilePath, role: str) -> None:
        """Refuse a file if one of its fingerprints is not the recorded one."""
        for part, value in found.items():
            if self.fingerprints.get(part, value) != value:
                original = f" ({quoted(self.files[role])})" if role in self.files else ""
                raise ValueError(
                    f"{path}: its {part} are not those of the file that the trace was made"
                    f" from{original}; give that file, with no flags about how to read it"
                )


def _texts(fields: Fields, key: str, keys: tuple[str, ...]) -> dict[str, str]:
    inner = fields.inner(key, fields.value(key))
    return {name: inner.text(name) for name in keys if inner.has(name)}
