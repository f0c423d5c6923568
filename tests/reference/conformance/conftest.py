import pytest

from tests.reference.conformance.harness import leave_out_the_middle_cases


@pytest.fixture(autouse=True)
def _quick_cases(request, monkeypatch):
    whole_kit = request.path.name in ("test_scale.py", "test_axes.py", "test_draws.py")
    if not request.node.get_closest_marker("thorough") and not whole_kit:
        leave_out_the_middle_cases(monkeypatch)
