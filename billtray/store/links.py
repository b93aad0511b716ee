"""Links between cases, and payments."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import Connection, bindparam, select

from billtray.domain.books.links import Link, LinkKind
from billtray.store import decisions
from billtray.store.rows import columns_of, insert, values_of
from billtray.store.tables import cases, links, payments

_OF_CASE = (
    select(*columns_of(Link, links), links.c.stands)
    .where((links.c.case_id == bindparam("id")) | (links.c.to_id == bindparam("id")))
    .order_by(links.c.id)
)


def and_unlinked(db: Connection, case_id: int) -> tuple[list[Link], set[int]]:
    """The case's links, and the cases that a person has unlinked from it."""
    rows = [(Link(*values), stands) for *values, stands in db.execute(_OF_CASE, {"id": case_id})]
    return [link for link, stands in rows if stands], {link.other(case_id) for link, stands in rows if not stands}


def of_case(db: Connection, case_id: int) -> list[Link]:
    return and_unlinked(db, case_id)[0]


def connected(db: Connection, case_id: int) -> set[int]:
    """The cases that it is linked to, directly or through others."""
    found, left = {case_id}, [case_id]
    while left:
        current = left.pop()
        new = {link.other(current) for link in of_case(db, current)} - found
        found |= new
        left += new
    return found - {case_id}


def set_off(db: Connection, case_ids: Collection[int]) -> set[int]:
    """Those that are a deposit for, or a credit against, some invoice."""
    kinds = links.c.kind.in_([LinkKind.DEPOSIT_FOR, LinkKind.CREDIT_AGAINST])
    return set(db.scalars(select(links.c.case_id).where(links.c.case_id.in_(case_ids), links.c.stands, kinds)))


def remove(db: Connection, link: Link) -> None:
    db.execute(links.delete().where(links.c.case_id == link.case_id, links.c.to_id == link.to_id))


def put(db: Connection, link: Link, *, stands: bool = True) -> None:
    remove(db, link)
    insert(db, links, stands=stands, **values_of(link, links))


def add_payment(db: Connection, case_id: int, paid_on: date, decision_id: int | None) -> None:
    insert(db, payments, case_id=case_id, paid_on=paid_on, decision_id=decision_id)


def paid_on(db: Connection, case_id: int) -> date | None:
    """The day that a person or the tracker gave, or else the date of a linked receipt."""
    said = select(payments.c.paid_on).where(payments.c.case_id == case_id, decisions.stands(payments.c.decision_id))
    receipts = select(cases.c.issue_date).join(links, links.c.case_id == cases.c.id)
    receipts = receipts.where(links.c.to_id == case_id, links.c.kind == LinkKind.RECEIPT_OF, links.c.stands)
    day: date | None = db.scalar(said.limit(1)) or db.scalar(receipts.order_by(cases.c.issue_date).limit(1))
    return day
