"""Mails, their history, and their copies in the mailbox."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, union

from billtray.clock import now
from billtray.domain.delivery import Mail
from billtray.domain.errors import Refused
from billtray.domain.labels import Label
from billtray.domain.mail import Fetched, MailRef
from billtray.domain.reasons import Reason
from billtray.logs import redact
from billtray.store.rows import columns_of, insert, put
from billtray.store.tables import copies, digests, mail_events, mails, tasks

log = logging.getLogger(__name__)

_MAILS = select(*columns_of(Mail, mails))
_COPIES = select(copies, mails.c.key, mails.c.hint, mails.c.label.label("wanted")).join(mails)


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
    return insert(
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


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Mail]:
    return [Mail(*row) for row in db.execute(_MAILS.where(*conditions).order_by(mails.c.id))]


def get(db: Connection, mail_id: int) -> Mail:
    for mail in where(db, mails.c.id == mail_id) if 0 < mail_id < 2**31 else ():
        return mail
    raise Refused(f"There is no mail {mail_id}. See billtray mail list.")


def by_key(db: Connection, key: str) -> Mail | None:
    return next(iter(where(db, mails.c.key == key)), None)


def labelled(db: Connection, label: Label) -> list[Mail]:
    return where(db, mails.c.label == label)


def update(db: Connection, mail_id: int, **values: Any) -> None:
    db.execute(mails.update().where(mails.c.id == mail_id), values)
    if "label" in values:
        db.execute(copies.update().where(copies.c.mail_id == mail_id), {"stale": values["label"] is not None})


def note(db: Connection, mail_id: int, step: str, text: str) -> None:
    """One transition: a line of the mail's history and of the log."""
    db.execute(mail_events.insert(), {"mail_id": mail_id, "at": now(), "step": str(step), "text": redact(text)})
    log.info("mail %d %s: %s", mail_id, step, text)


def history(db: Connection, mail_id: int) -> list[tuple[datetime, str, str]]:
    events = select(mail_events).where(mail_events.c.mail_id == mail_id).order_by(mail_events.c.id)
    return [(event.at, event.step, event.text) for event in db.execute(events)]


def is_own_digest(db: Connection, mark: str | None) -> bool:
    return mark is not None and db.scalar(select(digests.c.id).where(digests.c.mark == mark)) is not None


def _copies(db: Connection, condition: ColumnElement[bool]) -> list[Copy]:
    return [Copy(*row) for row in db.execute(_COPIES.where(condition).order_by(mails.c.id))]


def copies_of(db: Connection, mail_id: int) -> list[Copy]:
    return _copies(db, copies.c.mail_id == mail_id)


def copies_under(db: Connection, label: Label) -> list[Copy]:
    return _copies(db, copies.c.label == label)


def copy_at(db: Connection, address: str) -> Copy | None:
    return next(iter(_copies(db, copies.c.address == address)), None)


def known_addresses(db: Connection, addresses: list[str]) -> set[str]:
    batches = (addresses[start : start + 500] for start in range(0, len(addresses), 500))
    return {
        each for batch in batches for each in db.scalars(select(copies.c.address).where(copies.c.address.in_(batch)))
    }


def copies_to_check(db: Connection) -> list[Copy]:
    """Every copy whose label may have to change: its mail moved on, or a worker took or let go of it."""
    held = select(tasks.c.mail_id).where(tasks.c.claim > "")
    address = select(copies.c.address)
    suspects = union(
        address.where(copies.c.stale.is_(True)),
        address.where(copies.c.label == Label.PROCESSING),
        address.where(copies.c.mail_id.in_(held)),
    )
    return _copies(db, copies.c.address.in_(suspects))


def put_copy(db: Connection, mail_id: int | None, address: str, label: Label | None, *, stale: bool) -> None:
    put(db, copies, address=address, mail_id=mail_id, label=label, stale=stale)


def drop_copies(db: Connection, addresses: Iterable[str]) -> None:
    db.execute(copies.delete().where(copies.c.address.in_(list(addresses))))
