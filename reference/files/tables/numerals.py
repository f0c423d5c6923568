"""Numbers as people write them: 0.5, 0,5, 1/3, 1,234.5 and 1.234,5."""

import re
import unicodedata

_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "<na>", "nan", "none", "null", "missing"}
_SPREADSHEET_ERROR = re.compile(r"#(n/a|[a-z/0]+[!?])")
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)", re.IGNORECASE)
_RATIO = re.compile(r"[-+]?[0-9]{1,400}/(?=0*[1-9])[0-9]{1,400}")
_DRESSED = re.compile(r"[^\w\s#]{0,2} ?[0-9][0-9., ]*[^0-9]{0,8}")


def _pattern(mark: str, between_thousands: str) -> re.Pattern[str]:
    # The lengths are capped because an exact 1e999999999 would never finish.
    whole = rf"(?:[0-9]{{1,400}}|[1-9][0-9]{{0,2}}(?:[{between_thousands}][0-9]{{3}}){{1,9}})"
    digits = rf"(?:{whole}(?:[{mark}][0-9]{{0,1100}})?|[{mark}][0-9]{{1,1100}})"
    return re.compile(rf"[-+]?{digits}(?:[eE][-+]?0?[0-9]{{1,3}})?")


_PATTERNS = {".": _pattern(".", ", '"), ",": _pattern(",", ". '")}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_TYPOGRAPHY = {ord("\N{MINUS SIGN}"): "-", ord("\N{RIGHT SINGLE QUOTATION MARK}"): "'"}
_WIDE = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_SPACES = dict.fromkeys(map(ord, "\N{NBSP}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"), " ")
_TO_ASCII = {**_TYPOGRAPHY, **_WIDE, **_SPACES}


def plain_number(cell: str, mark: str) -> str | None:
    """The cell as `Fraction` reads it, given the decimal mark, or None if it is no number."""
    cell = cell if cell.isascii() else cell.translate(_TO_ASCII)
    if _PATTERNS[mark].fullmatch(cell) and not cell.endswith(","):
        return cell.translate(_TO_PLAIN[mark])
    return cell if _RATIO.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark. NaN and infinity count."""
    return bool(plain_number(cell, ".") or plain_number(cell, ",") or _NOT_FINITE.fullmatch(cell))


def is_dressed_number(cell: str) -> bool:
    """Whether the cell is a number with something around it, as in $5, 5 kg or (5)."""
    return _DRESSED.fullmatch(cell) is not None


def is_missing(cell: str) -> bool:
    """Whether the cell is one of the usual ways to write that there is no value."""
    cell = cell.lower()
    return cell in _MISSING or _SPREADSHEET_ERROR.fullmatch(cell) is not None


def folded(text: str) -> str:
    """The form in which names and labels are compared: case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
