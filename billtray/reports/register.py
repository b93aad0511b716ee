"""The register: every invoice that is in the books, and the history of entries that led there."""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, select

from billtray.domain.books.entries import EntryKind
from billtray.domain.invoice import Invoice, as_text
from billtray.store.entries import STANDS
from billtray.store.tables import cases, entries

COLUMNS = (
    *("reference", "booked_at", *Invoice().as_json(), "booked_by", "case", "document"),
    *("signed_total", "company", "period"),
)
HISTORY_COLUMNS = (*COLUMNS, "entry")


def standing_query(*conditions: ColumnElement[bool]) -> Select[Any]:
    return select(entries).join(cases).where(STANDS, *conditions)


def standing(db: Connection, zone: tzinfo, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    """Each with the time at which its purchase was first booked."""
    for row in db.execute(standing_query(*conditions).order_by(entries.c.booked_at, entries.c.id)):
        yield _shown(row, row.booked_at.astimezone(zone))


def history(db: Connection, zone: tzinfo, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    """Every entry with its own time. A reversal's `signed_total` is its booking's, negated."""
    for row in db.execute(select(entries).where(*conditions).order_by(entries.c.id)):
        yield _shown(row, row.at.astimezone(zone)) | {"entry": row.kind}


def _shown(row: Row[Any], at: datetime) -> dict[str, Any]:
    signed = row.invoice.signed_total
    return {
        "reference": row.reference,
        "booked_at": at.isoformat(timespec="seconds"),
        **row.invoice.as_json(),
        "booked_by": row.actor,
        "case": str(row.case_id),
        "document": row.document,
        "signed_total": as_text(-signed if signed and row.kind == EntryKind.REVERSE else signed),
        "company": row.company,
        "period": row.period,
    }
