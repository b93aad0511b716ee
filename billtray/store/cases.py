"""Cases, their history and resolutions, and what they have billed against orders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, or_, select

from billtray.clock import now
from billtray.domain.cases import OPEN, Case, How, Resolution, State
from billtray.domain.errors import Refused
from billtray.domain.invoice import Invoice, number_key
from billtray.domain.orders import Billed, order_key
from billtray.domain.posting import PostState
from billtray.domain.reasons import Reason
from billtray.logs import redact
from billtray.store.rows import columns_of, insert, values_of
from billtray.store.tables import billed, case_events, cases, deliveries, documents, outbox, posts, resolutions, tasks

_SENDING = exists().where(posts.c.case_id == cases.c.id, posts.c.state.in_([PostState.SENDING, PostState.DISPUTED]))
_CASES = select(*columns_of(Case, cases), _SENDING.label("sending")).order_by(cases.c.id)
_RESOLUTIONS = select(*columns_of(Resolution, resolutions))


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Case]:
    rows = db.execute(_CASES.where(*conditions)).mappings().all()
    resolved = defaultdict(list)
    if rows:
        of_these = _RESOLUTIONS.add_columns(cases.c.id).join(cases).where(*conditions).order_by(resolutions.c.id)
        for *values, case_id in db.execute(of_these):
            resolved[case_id].append(Resolution(*values))
    return [Case(**row, resolutions=tuple(resolved[row["id"]])) for row in rows]


def by_id(db: Connection, case_id: int) -> list[Case]:
    return where(db, cases.c.id == case_id) if 0 < case_id < 2**31 else []


def get(db: Connection, case_id: int) -> Case:
    for case in by_id(db, case_id):
        return case
    raise Refused(f"There is no case {case_id}. See billtray case list.")


def still_open(db: Connection) -> list[Case]:
    return where(db, cases.c.state.in_(OPEN))


def numbered(db: Connection, numbers: Iterable[str]) -> list[Case]:
    return where(db, cases.c.number_key.in_([number_key(number) for number in numbers]))


def resembling(db: Connection, invoice: Invoice, supplier_id: int | None) -> list[Case]:
    """Those with this number, and this supplier's with this date and total."""
    alike = [cases.c.number_key == number_key(invoice.invoice_number or "")]
    if supplier_id and invoice.issue_date and invoice.total is not None:
        same_day = (cases.c.supplier_id == supplier_id) & (cases.c.issue_date == invoice.issue_date)
        alike.append(same_day & (cases.c.total == invoice.total))
    return where(db, or_(*alike))


def waiting_ids(db: Connection, reasons: Iterable[Reason], supplier_id: int | None = None) -> list[int]:
    """Waiting cases with any of these reasons. With a supplier: its cases, and those whose supplier is unknown."""
    query = select(cases.c.id, cases.c.reasons).where(cases.c.state == State.WAITING).order_by(cases.c.id)
    if supplier_id:
        query = query.where((cases.c.supplier_id == supplier_id) | cases.c.supplier_id.is_(None))
    wanted = set(reasons)
    return [row.id for row in db.execute(query) if wanted.intersection(row.reasons.split())]


def _values(case: Case) -> dict[str, Any]:
    invoice = case.invoice
    values = values_of(case, cases) | {
        "supplier": invoice.supplier,
        "invoice_number": invoice.invoice_number,
        "number_key": invoice.invoice_number and number_key(invoice.invoice_number),
        "issue_date": invoice.issue_date,
        "currency": invoice.currency,
        "total": invoice.total,
        "reasons": " ".join(case.reasons),
        "settled_at": None if case.state in OPEN else case.wait_since,
    }
    del values["id"]
    return values


def add(db: Connection, case: Case) -> Case:
    return replace(case, id=insert(db, cases, **_values(case)))


def save(db: Connection, case: Case) -> Case:
    case = replace(case, version=case.version + 1)
    this = cases.update().where(cases.c.id == case.id)
    db.execute(this.values(_values(case)))
    if reason := next((each for each in case.reasons if each != Reason.WITHDRAWN), None):
        db.execute(this.where(cases.c.first_reason.is_(None)).values(first_reason=reason, first_reason_at=now()))
    return case


def dissolve(db: Connection, case_id: int) -> None:
    """Forget a case that no person ever saw, because its invoice turned out to be a duplicate."""
    for table in (deliveries, documents, outbox):
        db.execute(table.update().where(table.c.case_id == case_id), {"case_id": None})
    for table in (tasks, posts, billed, case_events):
        db.execute(table.delete().where(table.c.case_id == case_id))
    db.execute(cases.delete().where(cases.c.id == case_id))


def needed_a_person(db: Connection, case_id: int) -> bool:
    return db.scalar(select(cases.c.first_reason).where(cases.c.id == case_id)) is not None


def note(db: Connection, case_id: int, actor: str, action: str, detail: str = "") -> None:
    values = {"case_id": case_id, "at": now(), "actor": actor, "action": action, "detail": redact(detail)}
    db.execute(case_events.insert(), values)


def history(db: Connection, case_id: int) -> list[tuple[datetime, str, str, str]]:
    events = select(case_events).where(case_events.c.case_id == case_id).order_by(case_events.c.id)
    return [(event.at, event.actor, event.action, event.detail) for event in db.execute(events)]


def resolve(db: Connection, case: Case, resolution: Resolution) -> Case:
    db.execute(resolutions.insert(), {"case_id": case.id, **values_of(resolution, resolutions)})
    return replace(case, resolutions=(*case.resolutions, resolution))


def last_in_tracker(db: Connection) -> Resolution | None:
    """The last invoice that the tracker itself confirmed."""
    query = _RESOLUTIONS.where(resolutions.c.how != How.BY_HAND).order_by(resolutions.c.id.desc()).limit(1)
    row = db.execute(query).first()
    return Resolution(*row) if row else None


def billed_by_others(db: Connection, case_id: int, po_numbers: Sequence[str]) -> list[Billed]:
    keys = [order_key(number) for number in po_numbers]
    query = select(*columns_of(Billed, billed)).where(billed.c.order_key.in_(keys), billed.c.case_id != case_id)
    return [Billed(*row) for row in db.execute(query.order_by(billed.c.id))]


def set_billed(db: Connection, case_id: int, amounts: Sequence[Billed]) -> None:
    db.execute(billed.delete().where(billed.c.case_id == case_id))
    if amounts:
        rows = [{"case_id": case_id, "order_key": order_key(each.po_number), **asdict(each)} for each in amounts]
        db.execute(billed.insert(), rows)
