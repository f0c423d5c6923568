"""The ways in which people and programs write that a value is missing."""

import re
from collections.abc import Collection

DASHES = {"-", "\N{MINUS SIGN}", "\N{EN DASH}", "\N{EM DASH}"}
_MISSING = {"", "--", ".", "?", "na", "n/a", "n.a.", "<na>", "nan", "none", "null", "missing"}
_MISSING |= {*DASHES, "\\n"}  # databases write \N
_SPREADSHEET_ERROR = re.compile(r"#(n/a|[a-z/0]+[!?])")


def is_missing(text: str) -> bool:
    """Whether the text is one of the usual ways to write that there is no value."""
    text = text.strip().lower()
    return text in _MISSING or _SPREADSHEET_ERROR.fullmatch(text) is not None


def first_gap(labels: Collection[object], positive: object = None) -> object:
    """The first of these distinct labels whose text marks a gap, or None.

    The label that the user calls `positive` is a class, and so are "none", and a dash beside "+".
    """
    words = {label: word for label in labels if (word := _word(label)) is not None}
    has_plus = "+" in {*words.values(), _word(positive)}
    for label, word in words.items():
        is_class = word == "none" or (word in DASHES and has_plus) or (word and label == positive)
        if is_missing(word) and not is_class:
            return label
    return None


def _word(label: object) -> str | None:
    text = label.decode(errors="replace") if isinstance(label, bytes) else label
    return text.strip().lower() if isinstance(text, str) else None
