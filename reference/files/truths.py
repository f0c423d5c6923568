"""What is known about how a pool's labels were drawn, from a table or from JSON."""

from reference.files.columns import as_floats, numeric_columns
from reference.files.documents import parse_json
from reference.files.fields import Fields
from reference.files.numerals import folded
from reference.files.reading import FilePath, naming, read_bytes
from reference.files.table import Table
from reference.files.tables import parse_table
from reference.problems.known import Truth
from reference.support.arrays import Floats

_COLUMN_NAMES = ("probability", "probabilities")


def read_truth(path: FilePath) -> Truth:
    """A column of probabilities, or a JSON object with them and weights, alpha or epsilon0."""
    with naming(path):
        content = read_bytes(path)
        # Without zero bytes and a byte order mark, UTF-16 begins as UTF-8 does.
        if content.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"[")):
            return _from_json(parse_json(content, path))
    probabilities = _probabilities(parse_table(content, path, expected=_COLUMN_NAMES))
    with naming(path):
        return Truth(probabilities)


def _from_json(document: object) -> Truth:
    fields = Fields(
        {"probabilities": document} if isinstance(document, list) else document, "the truth"
    )
    hard_margin = fields.optional(fields.value, "alpha") == "inf"  # JSON has no such number
    return Truth(
        fields.numbers("probabilities"),
        weights=fields.optional(fields.numbers, "weights"),
        alpha=float("inf") if hard_margin else fields.optional(fields.number, "alpha", "[0, inf)"),
        epsilon0=fields.optional(fields.number, "epsilon0", "(0, 1]"),
    )


def _probabilities(table: Table) -> Floats:
    named = [j for j, name in enumerate(table.names or ()) if folded(name) in _COLUMN_NAMES]
    columns = named or numeric_columns(table)
    if len(columns) == 1:
        return as_floats(table, columns)[:, 0]
    if columns and table.row_count == 1:  # as a function is written in a table of values
        return as_floats(table, columns).ravel()
    raise ValueError(
        f"{table.path}: there are {len(columns)} columns of numbers; keep one, or name one"
        " 'probability'. If the commas are decimal, make the first line sep=;"
    )
