import pytest
from hypothesis import HealthCheck, settings

from wltls_stream._core.base import base

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture
def fail_after():
    """Lets that many of the core's allocations succeed, and fails the rest."""
    yield base.fail_after
    base.fail_after(-1)
