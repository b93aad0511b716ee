"""Which services are down, since when, and when to try them again."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from billtray.clock import now
from billtray.logs import redact
from billtray.store.rows import delete, put
from billtray.store.tables import outages

log = logging.getLogger(__name__)

_ALL = select(outages).order_by(outages.c.since)


@dataclass(frozen=True, slots=True)
class Outage:
    service: str  # a Service; with several model servers, "model" and the server's address
    since: datetime
    failed_at: datetime
    failures: int
    retry_at: datetime
    message: str
    needs_person: bool

    def holds(self, sweep_start: datetime | None = None) -> bool:
        """Whether to leave the service alone. A sweep ignores back-off, but not a failure that it met itself."""
        if sweep_start:
            return self.retry_at > self.failed_at and sweep_start <= self.failed_at <= now()
        return self.failed_at <= now() < self.retry_at  # a clock that jumped back must not prolong the wait


def current(db: Connection) -> dict[str, Outage]:
    return {row.service: Outage(*row) for row in db.execute(_ALL)}


def failed(db: Connection, service: str, message: str, pause: timedelta, *, needs_person: bool = False) -> None:
    earlier = current(db).get(service)
    moment = now()
    if earlier is None:
        log.warning("%s is down: %s", service, message)
    put(
        db,
        outages,
        service=str(service),
        since=earlier.since if earlier else moment,
        failed_at=moment,
        failures=earlier.failures + 1 if earlier else 1,
        retry_at=moment + pause,
        message=redact(message),
        needs_person=needs_person,
    )


def ended(db: Connection, service: str) -> None:
    if delete(db, outages.c.service, str(service)):
        log.info("%s is no longer down", service)
