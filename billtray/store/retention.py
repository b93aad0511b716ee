"""Removing old files. The rows of their mails, documents and cases stay, so they still count as seen."""

from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, false, or_, select

from billtray.domain.cases.case import OPEN, State
from billtray.domain.labels import Label
from billtray.domain.reasons import Reason
from billtray.store import documents as stored_documents
from billtray.store.tables import cases, deliveries, documents, mails, originals, tasks

_AT_ONCE = 100  # so that the store is never locked for long
_BOOKED = (Reason.POSTED, Reason.CLOSED, Reason.LINKED, Reason.SAME_FILE, Reason.ALREADY_KNOWN)


def remove_some(db: Connection, other_before: datetime | None, booked_before: datetime | None) -> int:
    """Returns how many files and whole mails it removed. A file stays as long as any mail or case needs it."""
    expired = _expired(other_before, booked_before)
    whole = db.execute(select(mails.c.id, mails.c.raw).where(mails.c.raw.is_not(None), expired).limit(_AT_ONCE)).all()
    for mail_id, raw in whole:
        db.execute(mails.update().where(mails.c.id == mail_id).values(raw=None))
        stored_documents.drop_original(db, raw)
    carried = select(deliveries.c.id).join(mails).where(deliveries.c.sha256 == documents.c.sha256)
    was_invoice = cases.c.first_reason.is_distinct_from(Reason.NOT_AN_INVOICE)
    is_unbooked_invoice = (cases.c.state == State.REJECTED) & was_invoice
    unneeded = select(documents.c.sha256).where(
        exists().where(originals.c.sha256 == documents.c.sha256),
        carried.exists(),
        ~carried.where(expired.is_not(True)).exists(),
        ~exists().where(mails.c.raw == documents.c.sha256),
        ~exists().where(cases.c.id == documents.c.case_id, cases.c.state.in_(OPEN) | is_unbooked_invoice),
        ~exists().where(tasks.c.case_id == documents.c.case_id),
    )
    files = list(db.scalars(unneeded.limit(_AT_ONCE)))
    db.execute(originals.delete().where(originals.c.sha256.in_(files)))
    db.execute(documents.update().where(documents.c.sha256.in_(files)).values(content=None))
    return len(whole) + len(files)


def _expired(other_before: datetime | None, booked_before: datetime | None) -> ColumnElement[bool]:
    file, case = deliveries.alias(), cases.alias()
    # A file that a person rejected is an invoice unless it was held for being none.
    has_invoice = (
        exists()
        .where(
            file.c.mail_id == mails.c.id,
            case.c.id == file.c.case_id,
            case.c.first_reason.is_distinct_from(Reason.NOT_AN_INVOICE) | (file.c.reason != Reason.REJECTED),
        )
        .correlate(mails)
    )
    is_other = (mails.c.label == Label.NO_PDF) | ((mails.c.reason == Reason.REJECTED) & ~has_invoice)
    is_booked = mails.c.label.in_([Label.PROCESSED, Label.DUPLICATE]) & mails.c.reason.in_(_BOOKED)
    ages = ((is_other, other_before), (is_booked, booked_before))
    return or_(false(), *(kind & (mails.c.finished_at < before) for kind, before in ages if before))
