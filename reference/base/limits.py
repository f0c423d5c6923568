"""Quick refusals of work that would not finish."""

import math


class TooLargeError(ValueError):
    """The input is past a stated limit."""


def refuse_above(size: int, limit: int, *, of: str, instead: str) -> None:
    """Raise if `size` is over `limit`. `of` names what is counted, `instead` the way out."""
    if size > limit:
        shown = f"{size:,}" if size < 10**15 else f"about 10^{math.log10(size):.0f}"
        raise TooLargeError(f"this needs {shown} {of}, and the limit is {limit:,}; {instead}")
