"""Whether the daemon is at work, as the page and a monitor judge it."""

from datetime import datetime, timedelta

from billtray.clock import now
from billtray.config import Config

_LEAST_SILENCE = timedelta(minutes=10)


def is_silent(config: Config, last_poll: datetime) -> bool:
    """One slow or failed poll is no news."""
    return now() - last_poll > max(_LEAST_SILENCE, 3 * config.poll.every)
