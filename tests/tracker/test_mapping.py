"""Bodies for APIs that want a sign, lines, or another word for a credit note."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from pydantic import ValidationError

from billtray.config.tracker import TrackerSettings
from billtray.domain.books.tracker import Book, Origin
from billtray.domain.content import Method
from billtray.domain.invoice import DocumentType, Invoice, LineItem
from billtray.tracker.mapping import body_of

LINES = (
    LineItem("Paper {total}", Decimal(4), Decimal("20.00"), Decimal("80.00")),
    LineItem("Toner", None, None, Decimal("20.00")),
)
INVOICE = Invoice(DocumentType.INVOICE, "Acme", "A-1", net=Decimal("100.00"), total=Decimal("120.00"), lines=LINES)
ORIGIN = Origin("", "", datetime(2026, 3, 10, tzinfo=UTC), None, "a.pdf")
BY_TYPE = {"if_invoice": "bill", "if_credit_note": "refund of {total}"}


def settings(**fields):
    return TrackerSettings(url="http://127.0.0.1", fields=fields)


def test_a_credit_note_gets_its_sign_and_its_own_value():
    line = {"text": "{line.description}", "sum": "{line.signed_amount}"}
    mapping = settings(type=BY_TYPE, sum="{signed_total:number}", items={"for_each_line": line})
    credit = replace(INVOICE, document_type=DocumentType.CREDIT_NOTE, lines=LINES[:1])
    assert [json.loads(body_of(Book(each, Method.TEXT, ORIGIN), mapping)) for each in (INVOICE, credit)] == [
        {
            "type": "bill",
            "sum": 120,
            "items": [{"text": "Paper {total}", "sum": "80.00"}, {"text": "Toner", "sum": "20.00"}],
        },
        {"type": "refund of 120.00", "sum": -120, "items": [{"text": "A-1 from Acme", "sum": "-100.00"}]},
    ]


@pytest.mark.parametrize(
    ("value", "tells"),
    [("{total}", False), ("{signed_total}", True), ([{"a": "{document_type}"}], True), ({"b": BY_TYPE}, True)],
)
def test_whether_a_mapping_tells_a_credit_note(value, tells):
    assert settings(it=value).tells_credit_notes == tells


@pytest.mark.parametrize(
    ("value", "named"),
    [({"if_invoice": "bill"}, "must have if_invoice and if_credit_note"), ("{line.amount}", "unknown placeholder")],
)
def test_a_mistake_in_a_mapping_is_named(value, named):
    with pytest.raises(ValidationError, match=named):
        settings(it=value)
