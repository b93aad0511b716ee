"""Notices that are stored with the work that caused them, and delivered apart from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, select

from billtray.clock import now
from billtray.domain.labels import Label
from billtray.logs import redact
from billtray.store.rows import columns_of
from billtray.store.tables import deliveries, outbox


class Kind(StrEnum):
    REVIEW = "review"  # a file needs a person
    ERROR = "error"  # a file ended as an error
    WAITING = "waiting"  # a mail has waited too long
    STUCK = "stuck"  # a mail was in PROCESSING on two checks in a row
    IN_SPAM = "in_spam"  # a queued mail lies where the daemon does not look
    UNREAD_ERROR = "unread_error"  # under ERROR, and not by the daemon's doing
    OVERDUE = "overdue"  # a case has waited too long for its review
    NO_POLL = "no_poll"
    NO_QUEUE = "no_queue"  # FOR-PROCESSING was renamed or deleted
    NO_MAILBOX = "no_mailbox"  # the watchdog itself cannot look
    OUTAGE = "outage"  # a service is on record as down
    NO_DIGEST = "no_digest"
    OVER = "over"  # the end of something that was told
    DIGEST = "digest"  # its short form


FOR_REVIEWERS = (Kind.REVIEW, Kind.OVERDUE, Kind.DIGEST)


@dataclass(frozen=True, slots=True)
class Notice:
    id: int
    kind: Kind
    text: str  # in a list, the name of a mail or a case; empty for one that is only counted
    advice: str  # said once above its list
    past: str  # what is said instead of the text if it clears before it is delivered
    since: datetime | None
    case_id: int | None
    answers: int | None  # the notice whose end this one tells
    created_at: datetime
    cleared_at: datetime | None


def tell(db: Connection, kind: Kind, text: str, **values: Any) -> None:
    db.execute(outbox.insert(), {"kind": kind.value, "text": redact(text), "created_at": now(), **values})


def tell_outcome(db: Connection, label: Label, text: str, mail_id: int, case_id: int | None) -> None:
    """Queues the notice that a file needs review or ended as an error."""
    tell(db, Kind.ERROR if label == Label.ERROR else Kind.REVIEW, text, mail_id=mail_id, case_id=case_id)


def span(db: Connection) -> tuple[datetime, datetime] | None:
    """When the oldest and the newest of the waiting notices were written."""
    oldest, newest = db.execute(select(func.min(outbox.c.created_at), func.max(outbox.c.created_at))).one()
    return (oldest, newest) if oldest else None


def waiting(db: Connection) -> list[Notice]:
    still_so = exists().where(
        deliveries.c.mail_id == outbox.c.mail_id, func.lower(deliveries.c.outcome) == outbox.c.kind
    )
    settled = outbox.c.mail_id.is_not(None) & ~still_so
    notices = []
    for *values, is_settled in db.execute(select(*columns_of(Notice, outbox), settled).order_by(outbox.c.id)):
        notice = Notice(*values)
        notices.append(replace(notice, kind=Kind(notice.kind), cleared_at=now() if is_settled else notice.cleared_at))
    return notices


_ONE = outbox.c.id == bindparam("notice")


def mark_cleared(db: Connection, ids: Sequence[int]) -> None:
    if ids:
        db.execute(outbox.update().where(_ONE).values(cleared_at=now()), [{"notice": each} for each in ids])


def count_try(db: Connection, notice: Notice) -> None:
    db.execute(outbox.update().where(outbox.c.id == notice.id).values(tries=outbox.c.tries + 1))


def remove(db: Connection, notices: Sequence[Notice]) -> None:
    if notices:
        db.execute(outbox.delete().where(_ONE), [{"notice": each.id} for each in notices])
