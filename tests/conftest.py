import os

# Numba checks no index by default, so the tests ask for it. Such code is cached apart from the fast code.
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("FASTSUM_EXAMPLES", 15 if os.environ.get("NUMBA_DISABLE_JIT") else 100)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiled") and os.environ.get("NUMBA_DISABLE_JIT"):
        pytest.skip("the JIT is off")
