import pytest

from billtray.domain.books.companies import Company, billed_company
from billtray.domain.content import Method
from billtray.domain.documents import Confirmed, Document
from billtray.domain.invoice import DocumentType, Invoice
from billtray.domain.reading import Reading

MAIN = Company("main", ("Example Broadcasting Corp.", "EBC"), ("123-456-789-000",))
BERLIN = Company("berlin", ("Example Broadcasting GmbH",), ("DE136695976",))
SOLD = "own_invoice not_our_invoice"


def whose(companies, customer=None, text="", supplier="Northwind Paper Ltd", tax_id=None, **confirmed):
    invoice = Invoice(DocumentType.INVOICE, supplier, customer=customer, tax_id=tax_id)
    document = Document("0" * 64, "a.pdf", "application/pdf", Reading(invoice, Method.TEXT))
    key, doubts = billed_company(document.confirming(Confirmed(**confirmed)), companies, text)
    return key or " ".join(doubt.reason for doubt in doubts)


@pytest.mark.parametrize(
    ("document", "alone", "of_two"),
    [
        ({"customer": "EXAMPLE BROADCASTING CORPORATION"}, "main", "main"),
        ({"customer": "Example Broadcasting GmbH"}, "not_our_invoice", "berlin"),
        ({"customer": "Example Broadcasting"}, "main", "unsure_company"),
        ({"customer": "Example Logistics Corp."}, "not_our_invoice", "not_our_invoice"),
        ({"customer": "Example Broadcasting Corp, Accounts Payable"}, "main", "main"),
        ({"customer": "EBC Logistics"}, "not_our_invoice", "not_our_invoice"),
        ({"customer": "Broadcasting Corp", "text": "Example\nBroadcasting Corp"}, "main", "main"),
        ({"customer": "Broadcasting Corp", "text": "Broadcasting Corp"}, "not_our_invoice", "not_our_invoice"),
        ({"supplier": "Broadcasting Corp", "text": "Example\nBroadcasting Corp"}, "own_invoice", "own_invoice"),
        ({}, "main", "unsure_company"),
        ({"customer": "Ana Reyes", "text": "TIN: 123 456 789 00000"}, "main", "main"),
        ({"text": "Ihre USt-IdNr.: DE 136 695 976"}, "main", "berlin"),
        ({"customer": "Other Inc", "text": "Account 99123456789"}, "not_our_invoice", "not_our_invoice"),
        ({"customer": "EBC", "text": "VAT DE136695976"}, "main", "unsure_company"),
        ({"supplier": "EBC", "text": "TIN 123-456-789-000"}, "own_invoice", "own_invoice"),
        ({"supplier": "EBC", "customer": "Example Broadcasting GmbH"}, SOLD, "berlin"),
        ({"supplier": None, "customer": "Other Inc", "text": "TIN 123-456-789"}, SOLD, SOLD),
        ({"supplier": None, "customer": "Other Inc", "text": "Thank you, EBC"}, SOLD, SOLD),
        ({"customer": "EBC", "tax_id": "123456789"}, "own_invoice", "own_invoice"),
        ({"customer": "Other Inc", "company": "main"}, "main", "main"),
        ({"supplier": "EBC", "company": "main"}, "own_invoice", "own_invoice"),
    ],
)
def test_the_company_that_is_billed(document, alone, of_two):
    assert (whose([], **document), whose([MAIN], **document), whose([MAIN, BERLIN], **document)) == ("", alone, of_two)
