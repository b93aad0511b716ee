"""The watchdog on its schedule."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from billtray.clock import now
from billtray.config import Config
from billtray.jobs import Rounds
from billtray.wiring import Wiring
from billtray_watchdog.check import check

if TYPE_CHECKING:
    from apscheduler.schedulers.base import BaseScheduler


class WatchdogJob:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._rounds = Rounds("watchdog's check", self._check)

    @staticmethod
    def next_run(config: Config, after: datetime) -> datetime:
        return (after.astimezone(UTC) + config.watchdog.every).astimezone(config.timezone)

    def start(self, scheduler: "BaseScheduler") -> None:
        config = self._wiring.config
        # Soon, but not at once: after a reboot the daemon has not had its first poll yet.
        first = now() + min(config.watchdog.every, config.poll.every)
        every = config.watchdog.every.total_seconds()
        scheduler.add_job(self._rounds.run, "interval", seconds=every, timezone=config.timezone, next_run_time=first)

    def _check(self) -> None:
        with self._wiring as wiring:
            check(wiring)

    def is_getting_on(self) -> bool:
        return self._rounds.is_getting_on()

    def stop(self) -> None:
        self._rounds.finish()
