from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from billtray.workers import fork_ready_made

pytest.register_assert_rewrite("tests.support")

# Each module in tests/support brings its own fixtures.
pytest_plugins = [f"tests.support.{file.stem}" for file in Path(__file__).parent.glob("support/[a-z]*.py")]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Hundreds of sweeps start worker processes. With this they are forked ready, instead of importing it all each time.
fork_ready_made("billtray.unpack.mail", "billtray.reading.warm")
