"""A clock that a test moves. It keeps ticking, and reaches every thread of this process but no other process."""

from datetime import UTC, datetime

import pytest
import time_machine


@pytest.fixture
def clock():
    with time_machine.travel(datetime.now(UTC)) as traveller:
        yield traveller
