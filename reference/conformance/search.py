"""Lets hypothesis look for a failing case, leaving no trace in the caller's own test suite."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random
from typing import TYPE_CHECKING

from reference.conformance.trials import Trial
from reference.files.cases import Case

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

EXAMPLES = 100


def find_failure(cases: "SearchStrategy[Case]", attempt: Callable[[Case], Trial]) -> Trial | None:
    """The simplest failure among a fixed number of cases, drawn from a fixed seed."""
    from hypothesis import Phase, Verbosity, errors, find, settings

    failures: list[Trial] = []

    def fails(case: Case) -> bool:
        if not (trial := attempt(case)).verdict:
            failures.append(trial)
        return not trial.verdict

    ours = settings(
        settings.get_profile("default"),
        max_examples=EXAMPLES,
        phases=[Phase.generate, Phase.shrink],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
    )
    # A failure that does not recur is a failure all the same.
    with _temporary_storage(), suppress(errors.NoSuchExample, errors.Flaky):
        find(cases, fails, settings=ours, random=Random(0))
    return failures[-1] if failures else None


@contextmanager
def _temporary_storage() -> Iterator[None]:
    """Even with no database, hypothesis keeps caches in ./.hypothesis."""
    from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

    home = storage_directory(intent_to_write=False)
    with tempfile.TemporaryDirectory(prefix="poolproof-") as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(str(getattr(home, "path", home)))  # older versions give a Path
