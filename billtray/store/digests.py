"""The digests that went out or were tried, and which outcomes they told."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Select, bindparam, select

from billtray.clock import now
from billtray.domain.queue import Mail, MailFile
from billtray.store.rows import change, columns_of, insert
from billtray.store.tables import case_events, deliveries, digests, mails


@dataclass(frozen=True, slots=True)
class Dispatch:
    id: int
    mark: str  # in the mail's header, where the poller knows it by
    day: date  # the local date that it is the digest of
    tried_at: datetime
    delivered_at: datetime | None
    failure: str | None
    short_form_told: bool


_NEWEST = select(*columns_of(Dispatch, digests)).order_by(digests.c.id.desc()).limit(1)


def _one(db: Connection, query: Select[Any]) -> Dispatch | None:
    row = db.execute(query).mappings().first()
    return Dispatch(**row) if row else None


def last_tried(db: Connection) -> Dispatch | None:
    return _one(db, _NEWEST)


def last_delivered(db: Connection) -> Dispatch | None:
    return _one(db, _NEWEST.where(digests.c.delivered_at.is_not(None)))


def went_out(db: Connection, day: date) -> bool:
    return _one(db, _NEWEST.where(digests.c.delivered_at.is_not(None), digests.c.day == day)) is not None


def begin(db: Connection, day: date) -> Dispatch:
    """Records a try at that day's digest. A further try on the same day reuses the row."""
    last = last_tried(db)
    if last and last.day == day and not last.delivered_at:
        update(db, last, tried_at=now())
    else:
        insert(db, digests, mark=secrets.token_hex(16), day=day, created_at=now(), tried_at=now())
    return Dispatch(*db.execute(_NEWEST).one())


def update(db: Connection, dispatch: Dispatch, **values: Any) -> None:
    db.execute(digests.update().where(digests.c.id == dispatch.id), values)


def mark_reported(db: Connection, files: Sequence[MailFile], withdrawn: Sequence[Mail], events: Sequence[int]) -> None:
    """Marks outcomes as told, except any that changed while the digest was being sent."""
    if files:
        unchanged = deliveries.update().where(
            deliveries.c.id == bindparam("file"),
            deliveries.c.outcome == bindparam("told"),
            deliveries.c.outcome_at == bindparam("at"),
        )
        told = [{"file": each.id, "told": each.outcome, "at": each.outcome_at} for each in files]
        db.execute(unchanged.values(reported=True), told)
    for event_id in events:
        change(db, case_events.c.id, event_id, untold=False)
    for mail in withdrawn:
        same = mails.update().where(mails.c.id == mail.id, mails.c.withdrawn_at == mail.withdrawn_at)
        db.execute(same, {"withdrawal_reported": True})
