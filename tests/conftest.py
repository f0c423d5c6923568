import os
import secrets

# Test processes run side by side, and BLAS threads would only fight over the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings

# Hypothesis mixes the literals of our imported modules into its draws, so any edit of the source
# may change a seeded test's examples. A test must therefore pass under every seed.
settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.data_too_large],
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=1000, derandomize=False
)


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="draw 25 times as many examples, from a fresh seed, and run the slow tests too",
    )


@pytest.hookimpl(tryfirst=True)  # before hypothesis reads its seed
def pytest_configure(config):
    thorough = config.getoption("--thorough")
    settings.load_profile("thorough" if thorough else "quick")
    if thorough and config.option.hypothesis_seed is None:
        # The processes that `-n` starts inherit the variable, and so draw from the same seed.
        fresh = str(secrets.randbits(32))
        config.option.hypothesis_seed = os.environ.setdefault("POOLPROOF_TEST_SEED", fresh)


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("--thorough"):
        seed = config.option.hypothesis_seed
        terminalreporter.write_line(
            f"To draw the same examples again, add --hypothesis-seed={seed}"
        )


def pytest_runtest_setup(item):
    option = item.config.getoption
    slow = item.get_closest_marker("slow") and option("markexpr") != "slow"
    if (slow or item.get_closest_marker("thorough")) and not option("--thorough"):
        pytest.skip("slow: run with --thorough")
