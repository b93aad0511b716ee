"""What the watchdog and the digest share as jobs: a piece of work that a trigger runs now and then."""

import logging
import threading
import time
from collections.abc import Callable

from billtray.domain.errors import BilltrayError

log = logging.getLogger(__name__)

_LONGEST_ROUND = 15 * 60  # seconds; beyond what the time-outs inside one add up to


class Rounds:
    def __init__(self, name: str, work: Callable[[], object]) -> None:
        self._name = name
        self._work = work
        self._running = threading.Lock()
        self._began = 0.0

    def run(self) -> None:
        """Does nothing while an earlier round is still going."""
        if not self._running.acquire(blocking=False):
            return
        self._began = time.monotonic()
        try:
            self._work()
        except BilltrayError as error:
            log.error("The %s failed, and is tried again: %s", self._name, error)
        finally:
            self._running.release()

    def is_getting_on(self) -> bool:
        return not self._running.locked() or time.monotonic() - self._began < _LONGEST_ROUND

    def finish(self) -> None:
        """Let a round that is going end, so that what it has sent is recorded. No other starts."""
        self._running.acquire(timeout=30)
