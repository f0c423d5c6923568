"""The search for a failing case neither depends on the caller's hypothesis nor disturbs it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.configuration import storage_directory

from reference.conformance import ConformanceError, check_selector, checks
from reference.conformance.programs import Trial
from reference.judge.verdict import Verdict


def drawn():
    seen = []

    def attempt(number):
        seen.append((number, threading.current_thread()))
        return Trial(number, Verdict(True, ""))

    assert checks.find_failure(st.binary(min_size=8, max_size=8), attempt) is None
    assert {thread for _, thread in seen} == {threading.current_thread()}
    return [number for number, _ in seen]


@settings(max_examples=1)
@given(st.integers())
def test_a_check_works_inside_the_callers_own_property_test(number):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checks, "selection_cases", lambda _: [])  # so the search must find the fault
        with pytest.raises(ConformanceError, match="stage-ended-early"):
            check_selector(lambda pool, threshold: [])


@pytest.mark.parametrize("theirs", [{"backend": "hypothesis-urandom"}, {"derandomize": True}])
def test_the_same_cases_are_drawn_under_another_default_profile(theirs):
    usual, default = drawn(), settings.get_profile("default")
    settings.register_profile("default", default, max_examples=1, **theirs)
    try:
        assert drawn() == usual
    finally:
        settings.register_profile("default", default)
    assert len(usual) == checks.EXAMPLES


def test_searches_in_threads_leave_the_storage_where_it_was():
    def home():
        found = storage_directory(intent_to_write=False)
        return getattr(found, "path", found)

    before, usual = home(), drawn()
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda _: drawn(), range(3))) == [usual] * 3
    assert home() == before
