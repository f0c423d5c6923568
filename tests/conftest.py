import os

# Test processes run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=1000)


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="draw 25 times as many examples, and run the slow tests too",
    )


def pytest_configure(config):
    settings.load_profile("thorough" if config.getoption("--thorough") else "quick")


def pytest_runtest_setup(item):
    option = item.config.getoption
    slow = item.get_closest_marker("slow") and option("markexpr") != "slow"
    if (slow or item.get_closest_marker("thorough")) and not option("--thorough"):
        pytest.skip("slow: run with --thorough")
