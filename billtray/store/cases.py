"""Cases, their history and resolutions, and what they have billed against orders."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, bindparam, exists, select

from billtray.clock import now
from billtray.domain.books.posts import PostState
from billtray.domain.cases.case import OPEN, Case, How, Resolution, State
from billtray.domain.documents import Document
from billtray.domain.errors import Refused
from billtray.domain.invoice import number_key
from billtray.domain.orders import Billed, order_key
from billtray.domain.reasons import Reason
from billtray.logs import redact
from billtray.store.rows import change, columns_of, delete, insert, is_id, value_of, values_of
from billtray.store.tables import billed, case_events, cases, deliveries, documents, outbox, posts, resolutions, tasks

_SENDING = exists().where(posts.c.case_id == cases.c.id, posts.c.state.in_([PostState.SENDING, PostState.DISPUTED]))
_CASES = select(*columns_of(Case, cases), _SENDING.label("sending")).order_by(cases.c.id)
_BY_ID = _CASES.where(cases.c.id == bindparam("id"))
_BY_NUMBER = _CASES.where(cases.c.number_key.in_(bindparam("keys", expanding=True)))
_BY_BILL = _CASES.where(
    *(cases.c[name] == bindparam(name) for name in ("supplier_id", "issue_date", "total")),
    cases.c.number_may_be_misread.in_(bindparam("misread", expanding=True)),
)
_RESOLUTIONS = select(*columns_of(Resolution, resolutions))
_RESOLUTIONS_OF = (
    _RESOLUTIONS.add_columns(resolutions.c.case_id)
    .where(resolutions.c.case_id.in_(bindparam("ids", expanding=True)))
    .order_by(resolutions.c.id)
)


def _load(db: Connection, query: Select[Any], **values: object) -> list[Case]:
    found = []
    for rows in db.execute(query, values).mappings().partitions(500):
        resolved = defaultdict(list)
        for *resolution, case_id in db.execute(_RESOLUTIONS_OF, {"ids": [row["id"] for row in rows]}):
            resolved[case_id].append(Resolution(*resolution))
        found += [Case(**row, resolutions=tuple(resolved[row["id"]])) for row in rows]
    return found


def where(db: Connection, *conditions: ColumnElement[bool]) -> list[Case]:
    return _load(db, _CASES.where(*conditions))


def by_id(db: Connection, case_id: int) -> list[Case]:
    return _load(db, _BY_ID, id=case_id) if is_id(case_id) else []


def get(db: Connection, case_id: int) -> Case:
    for case in by_id(db, case_id):
        return case
    raise Refused(f"There is no case {case_id}. See billtray case list.")


def still_open(db: Connection) -> list[Case]:
    return where(db, cases.c.state.in_(OPEN))


def numbered(db: Connection, numbers: Iterable[str]) -> list[Case]:
    return _load(db, _BY_NUMBER, keys=[number_key(number) for number in numbers])


def resembling(db: Connection, document: Document, supplier_id: int | None) -> list[Case]:
    """Those with this number, and this supplier's with this date and total where either number may be misread."""
    invoice = document.invoice
    bill = {"supplier_id": supplier_id, "issue_date": invoice.issue_date, "total": invoice.total}
    alike = _load(db, _BY_BILL, **bill, misread=[True, False] if document.number_may_be_misread else [True])
    return list({case.id: case for case in (*numbered(db, [invoice.invoice_number or ""]), *alike)}.values())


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
    reason = next((each for each in case.reasons if each != Reason.WITHDRAWN), None)
    first = {"first_reason": reason, "first_reason_at": now()} if reason and not needed_a_person(db, case.id) else {}
    change(db, cases.c.id, case.id, **_values(case), **first)
    return case


def keep_version(db: Connection, case: Case) -> None:
    """Undo the count of a save that changed nothing."""
    change(db, cases.c.id, case.id, version=case.version)


def dissolve(db: Connection, case_id: int) -> None:
    """Forget a case that no person ever saw, because its invoice turned out to be a duplicate."""
    for table in (deliveries, documents, outbox):
        change(db, table.c.case_id, case_id, case_id=None)
    for table in (tasks, posts, billed, case_events):
        delete(db, table.c.case_id, case_id)
    delete(db, cases.c.id, case_id)


def needed_a_person(db: Connection, case_id: int) -> bool:
    return value_of(db, cases.c.first_reason, cases.c.id, case_id) is not None


def note(db: Connection, case_id: int, actor: str, action: str, detail: str = "") -> None:
    insert(db, case_events, case_id=case_id, at=now(), actor=actor, action=action, detail=redact(detail))


def history(db: Connection, case_id: int) -> list[tuple[datetime, str, str, str]]:
    events = select(case_events).where(case_events.c.case_id == case_id).order_by(case_events.c.id)
    return [(event.at, event.actor, event.action, event.detail) for event in db.execute(events)]


def resolve(db: Connection, case: Case, resolution: Resolution) -> Case:
    insert(db, resolutions, case_id=case.id, **values_of(resolution, resolutions))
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
    delete(db, billed.c.case_id, case_id)
    if amounts:
        rows = [{"case_id": case_id, "order_key": order_key(each.po_number), **asdict(each)} for each in amounts]
        db.execute(billed.insert(), rows)
