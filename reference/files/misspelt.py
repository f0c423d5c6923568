"""Finds the unknown keys of a trace that were probably meant for keys that it lacks.

Most of a run's output is optional, so under a misspelt key it would pass without being judged.
"""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from types import SimpleNamespace
from typing import Any

from reference.files.disk import quoted
from reference.files.formats import MODELS, Document, TraceStage

_ABOUT_THE_INPUT = ("source", "column_names", "positive")  # these may hold almost anything
_QUALIFIERS = {
    *("final", "stage", "last", "best", "fit", "fitted", "model", "classifier", "output", "l"),
    *("vector", "list", "array", "value", "values", "index", "idx", "id", "row", "kind", "type"),
}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def misspelt_keys(trace: Mapping[str, Any]) -> Iterator[str]:
    """A phrase that names both keys, for each such key in a trace that has been checked."""
    for key, known in _near_misses(trace, MODELS["trace"][trace["algorithm"]]):
        yield f"the key {quoted(key)} looks like {known!r}, which the trace lacks"
    for number, stage in enumerate(() if trace["stages"] is None else trace["stages"], start=1):
        for key, known in _near_misses(stage, TraceStage):
            yield f"the key {quoted(key)} looks like {known!r}, which stage {number} lacks"


def _near_misses(given: Mapping[str, Any], model: type[Document]) -> Iterator[tuple[str, str]]:
    fields = model.model_fields
    absent = [key for key in fields if given.get(key) is None and key not in _ABOUT_THE_INPUT]
    for key, value in given.items():
        if isinstance(key, str) and key not in fields and value is not None:
            for known in absent:
                words, wanted = [word.lower() for word in _WORD.findall(key)], known.split("_")
                if _is_very_near(words, wanted) or (
                    _is_near(words, wanted) and _could_hold(model, known, value)
                ):
                    yield key, known


def _could_hold(model: type[Document], known: str, value: object) -> bool:
    try:
        model.check_keys(SimpleNamespace(**{known: value}), [known])
    except ValueError:
        return False
    return True


def _is_very_near(words: list[str], wanted: list[str]) -> bool:
    """The same but for case, separators, a plural or one typo."""
    return len(words) <= len(wanted) and _are_alike("".join(words), "".join(wanted), 0.85)


def _is_near(words: list[str], wanted: list[str]) -> bool:
    """The same but for a prefix or suffix, an abbreviation or two typos."""
    words = [word for word in words if word in wanted or word not in _QUALIFIERS]
    if wanted in (["weights"], ["predictions"]):  # these may be anything's, as in svm_weights
        words = words[-1:]
    return len(words) == len(wanted) and all(
        _are_alike(word, other, 0.7) or _abbreviates(word, other)
        for word, other in zip(words, wanted, strict=True)
    )


def _are_alike(word: str, other: str, least: float) -> bool:
    return SequenceMatcher(None, word, other).ratio() >= least


def _abbreviates(word: str, other: str) -> bool:
    stem = word.removesuffix("s")
    return len(stem) >= 4 and other.startswith(stem)
