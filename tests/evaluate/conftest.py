import numpy as np
import pytest


@pytest.fixture(scope="session")
def tagged():
    """Posts on eight subjects in turn, each with its own words and its hashtag."""
    rng = np.random.default_rng(0)
    return [" ".join(f"s{n % 8}w{w}" for w in rng.integers(30, size=6)) + f" #Tag{n % 8}" for n in range(1200)]
