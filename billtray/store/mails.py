"""Mails, their history, and their copies in the mailbox."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Select, bindparam, select, union

from billtray.clock import now
from billtray.domain.delivery import Mail
from billtray.domain.errors import Refused
from billtray.domain.labels import Label
from billtray.domain.mail import Fetched, MailRef
from billtray.domain.reasons import Reason
from billtray.logs import redact
from billtray.store.rows import change, columns_of, delete, insert, is_id, put, records
from billtray.store.tables import copies, digests, mail_events, mails, tasks

log = logging.getLogger(__name__)

_MAILS = select(*columns_of(Mail, mails))
_COPIES = select(copies, mails.c.key, mails.c.hint, mails.c.label.label("wanted")).join(mails).order_by(mails.c.id)
_TO_CHECK = _COPIES.where(
    copies.c.address.in_(
        union(
            select(copies.c.address).where(copies.c.stale.is_(True)),
            select(copies.c.address).where(copies.c.label == Label.PROCESSING),
            select(copies.c.address).where(copies.c.mail_id.in_(select(tasks.c.mail_id).where(tasks.c.claim > ""))),
        )
    )
)


@dataclass(frozen=True, slots=True)
class Copy:
    address: str
    mail_id: int
    label: Label | None  # as the mailbox last confirmed it
    stale: bool
    key: str
    hint: str
    wanted: Label | None  # the mail's label in the store

    @property
    def ref(self) -> MailRef:
        return MailRef(self.key, self.address, self.hint)


def add(db: Connection, fetched: Fetched, raw: str | None, *, maybe_posted: bool) -> int:
    envelope = fetched.envelope
    mail_id: int = insert(
        db,
        mails,
        key=fetched.ref.key,
        hint=fetched.ref.hint,
        subject=envelope.subject,
        sender=envelope.sender,
        link=envelope.link,
        sent_at=envelope.sent_at,
        received_at=envelope.received_at,
        queued_at=now(),
        label=Label.FOR_PROCESSING,
        reason=Reason.QUEUED,
        raw=raw,
        maybe_posted=maybe_posted,
    )
    return mail_id


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Mail]:
    return [Mail(*row) for row in db.execute(_MAILS.where(*conditions).order_by(mails.c.id))]


def get(db: Connection, mail_id: int) -> Mail:
    for mail in records(db, Mail, mails.c.id, mail_id) if is_id(mail_id) else ():
        return mail
    raise Refused(f"There is no mail {mail_id}. See billtray mail list.")


def by_key(db: Connection, key: str) -> Mail | None:
    return next(iter(records(db, Mail, mails.c.key, key)), None)


def labelled(db: Connection, label: Label) -> list[Mail]:
    return records(db, Mail, mails.c.label, label)


def update(db: Connection, mail_id: int, **values: Any) -> None:
    change(db, mails.c.id, mail_id, **values)
    if "label" in values:
        change(db, copies.c.mail_id, mail_id, stale=values["label"] is not None)


def note(db: Connection, mail_id: int, step: str, text: str) -> None:
    """One transition: a line of the mail's history and of the log."""
    insert(db, mail_events, mail_id=mail_id, at=now(), step=str(step), text=redact(text))
    log.info("mail %d %s: %s", mail_id, step, text)


def history(db: Connection, mail_id: int) -> list[tuple[datetime, str, str]]:
    events = select(mail_events).where(mail_events.c.mail_id == mail_id).order_by(mail_events.c.id)
    return [(event.at, event.step, event.text) for event in db.execute(events)]


def is_own_digest(db: Connection, mark: str | None) -> bool:
    return mark is not None and db.scalar(select(digests.c.id).where(digests.c.mark == mark)) is not None


@cache
def _copies_by(column: Column[Any]) -> Select[*tuple[Any, ...]]:
    return _COPIES.where(column == bindparam("value"))


def _copies(db: Connection, column: Column[Any], value: object) -> list[Copy]:
    return [Copy(*row) for row in db.execute(_copies_by(column), {"value": value})]


def copies_of(db: Connection, mail_id: int) -> list[Copy]:
    return _copies(db, copies.c.mail_id, mail_id)


def copies_under(db: Connection, label: Label) -> list[Copy]:
    return _copies(db, copies.c.label, label)


def copy_at(db: Connection, address: str) -> Copy | None:
    return next(iter(_copies(db, copies.c.address, address)), None)


def known_addresses(db: Connection, addresses: list[str]) -> set[str]:
    batches = (addresses[start : start + 500] for start in range(0, len(addresses), 500))
    return {
        each for batch in batches for each in db.scalars(select(copies.c.address).where(copies.c.address.in_(batch)))
    }


def copies_to_check(db: Connection) -> list[Copy]:
    """Every copy whose label may have to change: its mail moved on, or a worker took or let go of it."""
    return [Copy(*row) for row in db.execute(_TO_CHECK)]


def put_copy(db: Connection, mail_id: int | None, address: str, label: Label | None, *, stale: bool) -> None:
    put(db, copies, address=address, mail_id=mail_id, label=label, stale=stale)


def drop_copies(db: Connection, addresses: Iterable[str]) -> None:
    for address in addresses:
        delete(db, copies.c.address, address)
