import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables, which are not part of the repository."""
    folder = os.environ.get("HELDOUT_TEST_DATA")
    if not folder:
        pytest.skip("HELDOUT_TEST_DATA is not set; see docs/architecture.md")
    return Path(folder).resolve()
