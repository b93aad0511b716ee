"""A store that has been in use for a long time, made in seconds by cloning the rows of two real invoices."""

import hashlib
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import func, select

from billtray.clock import now
from billtray.domain.invoice import number_key
from billtray.store import tables
from tests.support.invoices import invoice_pdf, unsure_pdf

BY_MAIL = (tables.copies, tables.mail_events, tables.deliveries)
BY_CASE = (tables.documents, tables.case_events, tables.entries, tables.posts)
BATCH = 2000


def stock(office, invoices, open_cases=0):
    """Spread over the past year and told in earlier digests. Only the two models lie in the mailbox. SQLite only."""
    office.deliver("Invoice M-1", invoice_pdf("M-1"))
    office.deliver("Please pay", unsure_pdf("M-2", "360.00"))
    office.sweep()
    with office.wiring.store.write() as db:
        for case_id, count in ((1, invoices - 1), (2, open_cases - 1)):
            model = _rows_of(db, case_id)
            first = db.scalar(select(func.max(tables.cases.c.id))) + 1
            for start in range(0, count, BATCH):
                numbers = range(start, min(count, start + BATCH))
                clones = [_clone(model, first + n, timedelta(days=365) * (1 - n / count)) for n in numbers]
                for table in tables.metadata.sorted_tables:
                    if rows := [row for clone in clones for row in clone.get(table, ())]:
                        db.execute(table.insert(), rows)


def _rows_of(db, case_id):
    (delivery,) = db.execute(tables.deliveries.select().where(tables.deliveries.c.case_id == case_id))
    conditions = {
        tables.mails: tables.mails.c.id == delivery.mail_id,
        tables.cases: tables.cases.c.id == case_id,
        tables.originals: tables.originals.c.sha256 == delivery.sha256,
        **{table: table.c.mail_id == delivery.mail_id for table in BY_MAIL},
        **{table: table.c.case_id == case_id for table in BY_CASE},
    }
    return {table: db.execute(table.select().where(where)).mappings().all() for table, where in conditions.items()}


def _clone(model, number, age):
    sha256, printed, at = hashlib.sha256(str(number).encode()).hexdigest(), f"S-{number}", now() - age
    changes = dict.fromkeys(("sha256", "selected", "document", "key", "address"), sha256) | {
        "mail_id": number,
        "case_id": number,
        "subject": f"Invoice {printed}",
        "invoice_number": printed,
        "number_key": number_key(printed),
        "digits_key": str(number),
        "reference": f"BT-{number:06d}",
        "reported": True,
    }

    def cloned(table, row):
        values = {name: at if hasattr(value, "tzinfo") else changes.get(name, value) for name, value in row.items()}
        if "invoice" in values:
            values["invoice"] = replace(values["invoice"], invoice_number=printed)
        values.pop("id", None)
        return values | ({"id": number} if table in (tables.mails, tables.cases) else {})

    return {table: [cloned(table, row) for row in rows] for table, rows in model.items()}
