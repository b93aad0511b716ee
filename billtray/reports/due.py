"""The unpaid invoices, for `billtray due`, the Due page and the digest."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from sqlalchemy import Connection

from billtray.domain.books import payments
from billtray.domain.books.links import LinkKind
from billtray.domain.books.payments import Payable
from billtray.domain.invoice import as_text
from billtray.reports.register import standing_entries
from billtray.store import cases, links


def payables(db: Connection) -> list[Payable]:
    set_off = links.of_kinds(db, LinkKind.CREDIT_AGAINST, LinkKind.DEPOSIT_FOR)
    return payments.payables(list(standing_entries(db)), cases.supplier_ids(db), set_off, links.paid_days(db))


def totals(listed: Iterable[Payable]) -> dict[str, Decimal]:
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for payable in listed:
        sums[payable.invoice.currency or ""] += payable.amount
    return dict(sorted(sums.items()))


def as_row(payable: Payable) -> dict[str, str | None]:
    discount = payable.discount
    return {
        "case": str(payable.case_id),
        "supplier": payable.invoice.supplier,
        "invoice_number": payable.invoice.invoice_number,
        "due_date": as_text(payable.due_date),
        "currency": payable.invoice.currency,
        "amount": as_text(payable.amount),
        "discount_percent": as_text(discount.percent) if discount else None,
        "discount_until": as_text(discount.until) if discount else None,
        "company": payable.company,
    }
