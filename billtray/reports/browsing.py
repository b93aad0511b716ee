"""Mails, the register and suppliers, as the review page lists them."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from billtray.domain.labels import WAITING, Label
from billtray.reports.mails import held_mails
from billtray.reports.register import standing_query
from billtray.reports.search import Listing, containing, listing
from billtray.store.tables import cases, entries, mails


def mail_page(db: Connection, text: str, label: Label | None, page: int) -> Listing:
    """Newest first."""
    query = select(mails).where(containing(text, mails.c.subject, mails.c.sender))
    if label in WAITING:  # both are stored as one
        is_held = mails.c.id.in_(list(filter(None, held_mails(db))))
        query = query.where(mails.c.label == Label.FOR_PROCESSING, is_held if label == Label.PROCESSING else ~is_held)
    elif label:
        query = query.where(mails.c.label == label)
    return listing(db, query.order_by(mails.c.id.desc()), page)


def booked(text: str, since: datetime | None, before: datetime | None) -> list[ColumnElement[bool]]:
    """Conditions on the register's entries."""
    wanted = [containing(text, cases.c.supplier, cases.c.invoice_number, cases.c.total, entries.c.reference)]
    if since:
        wanted.append(entries.c.booked_at >= since)
    if before:
        wanted.append(entries.c.booked_at < before)
    return wanted


def register_page(db: Connection, conditions: Iterable[ColumnElement[bool]], page: int) -> Listing:
    """Newest first."""
    return listing(db, standing_query(*conditions).order_by(entries.c.booked_at.desc(), entries.c.id.desc()), page)


def cases_by_supplier(db: Connection) -> dict[int, int]:
    return dict(db.execute(select(cases.c.supplier_id, func.count()).group_by(cases.c.supplier_id)).all())


def supplier_page(db: Connection, supplier_id: int, page: int) -> Listing:
    """Its cases, newest first."""
    return listing(db, select(cases).where(cases.c.supplier_id == supplier_id).order_by(cases.c.id.desc()), page)
