import pytest

from tests.reference.conformance.harness import leave_out_the_middle_cases


@pytest.fixture(autouse=True)
def _quick_cases(request, monkeypatch):
    if not request.node.get_closest_marker("thorough") and request.path.name != "test_scale.py":
        leave_out_the_middle_cases(monkeypatch)
