"""The register: every invoice that is in the books, as it was last booked."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, select

from billtray.domain.invoice import Invoice
from billtray.store.tables import cases, resolutions

COLUMNS = ("reference", "booked_at", *Invoice().as_json(), "booked_by", "case", "document")


def entries_query(*conditions: ColumnElement[bool]) -> Select[Any]:
    later = resolutions.alias()
    is_latest = ~exists().where(later.c.case_id == resolutions.c.case_id, later.c.id > resolutions.c.id)
    return select(resolutions).join(cases).where(is_latest, *conditions)


def entries(db: Connection, zone: tzinfo, *conditions: ColumnElement[bool]) -> Iterator[dict[str, Any]]:
    for row in db.execute(entries_query(*conditions).order_by(resolutions.c.id)):
        yield {
            "reference": row.reference,
            "booked_at": row.at.astimezone(zone).isoformat(timespec="seconds"),
            **row.invoice.as_json(),
            "booked_by": row.actor,
            "case": str(row.case_id),
            "document": row.document,
        }
