"""The ways in which people and programs write that a value is missing."""

import re

DASHES = {"-", "\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}"}
_MISSING = {"", "--", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "none", "null", "missing"}
_MISSING |= {*DASHES, "\\n"}  # databases write \N
_SPREADSHEET_ERROR = re.compile(r"#(n/a|[a-z/0]+[!?])")


def is_missing(text: str) -> bool:
    """Whether the text is one of the usual ways to write that there is no value."""
    text = text.strip().lower()
    return text in _MISSING or _SPREADSHEET_ERROR.fullmatch(text) is not None
