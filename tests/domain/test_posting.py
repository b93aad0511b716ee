from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from billtray.domain.books.posts import idempotency_key
from billtray.domain.invoice import DocumentType, Invoice

INVOICE = Invoice(DocumentType.INVOICE, "Northwind", "INV-0042", date(2026, 3, 4), currency="EUR", total=Decimal(100))


@pytest.mark.parametrize(
    ("change", "is_same"),
    [
        ({"invoice_number": "inv 42"}, True),
        ({"total": Decimal("100.00")}, True),
        ({"issue_date": date(2026, 4, 3), "supplier": "Northwind Ltd"}, True),
        ({"invoice_number": "INV-4-2"}, False),
        ({"total": Decimal("100.01")}, False),
        ({"issue_date": date(2027, 3, 4)}, False),
        ({"currency": "USD"}, False),
        ({"document_type": DocumentType.CREDIT_NOTE}, False),
    ],
)
def test_the_key_tells_invoices_apart_and_not_their_spellings(change, is_same):
    assert (
        idempotency_key("northwind", replace(INVOICE, **change)) == idempotency_key("northwind", INVOICE)
    ) == is_same


def test_the_key_never_changes_between_releases():
    """Trackers and stores hold old keys, and a second try must bring the same one."""
    assert idempotency_key("northwind", INVOICE) == "bc2ec4448a8c60eda1b094d93aea7353ffb04a1e7065e0fa65335c30941b9b37"
