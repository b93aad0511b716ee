"""What `billtray run` needs of a job. Each job's package has a module `job` with a class `Job` like this."""

from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from billtray.config import Config
from billtray.wiring import Wiring

if TYPE_CHECKING:
    from apscheduler.schedulers.base import BaseScheduler


class Job(Protocol):
    def __init__(self, wiring: Wiring) -> None: ...

    @staticmethod
    def next_run(config: Config, after: datetime) -> datetime | None:
        """In the zone that the job keeps. None for a job that has no schedule."""

    def start(self, scheduler: "BaseScheduler") -> None:
        """Add triggers and start threads. Waits for no remote service."""

    def is_getting_on(self) -> bool:
        """False once it hangs, so that systemd restarts it."""

    def stop(self) -> None: ...
