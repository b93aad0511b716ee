"""One entry for each purchase, however many documents speak of it."""

import pytest

from billtray.domain.books.links import LinkKind
from billtray.domain.errors import Refused
from tests.support.invoices import invoice_lines, invoice_pdf, text_pdf

INVOICE = invoice_pdf("INV-104")
RECEIPT = invoice_pdf("RC-9001", title="Receipt", more=["Payment for invoice INV-104"])
REPLACEMENT = invoice_pdf("INV-131", "180.00", more=["This invoice replaces invoice INV-104"])
FINAL = text_pdf(
    [*invoice_lines("INV-150", "600.00"), "Less deposit invoice INV-104: -120.00 EUR", "Amount due: 480.00 EUR"]
)
either_order = pytest.mark.parametrize("order", [1, -1], ids=["in order", "the other way round"])


def links(office, case_id):
    return [each["kind"] for each in office.json("case", "show", case_id)["links"]]


@either_order
def test_a_receipt_joins_its_invoice(office, order):
    office.receive(*(INVOICE, RECEIPT)[::order])
    assert (office.register(), office.site.counts()) == ([("INV-104", "120.00")], {"PROCESSED": 2})
    assert links(office, 1) == links(office, 2) == ["receipt_of"]


def test_a_receipt_that_the_tracker_has_already_stays_the_purchases_entry(office, tracker):
    office.configure(tracker=tracker.config)
    office.receive(RECEIPT, INVOICE)
    assert (tracker.numbers, office.site.counts()) == (["RC-9001"], {"PROCESSED": 2})


def test_a_receipt_that_only_has_the_amount_in_common_is_for_a_person(office):
    office.receive(INVOICE, invoice_pdf("RC-9001", title="Receipt"))
    assert office.case(2)["reasons"] == ["possible_receipt"]
    office.act(2).accept(not_duplicate=True)
    office.sweep()
    assert len(office.register()) == 2


def test_a_receipt_does_not_book_an_invoice_that_was_voided(office):
    office.receive(INVOICE)
    office.act(1).void("Not ours.")
    office.receive(RECEIPT)
    assert (office.register(), office.case(2)["state"]) == ([], "waiting")


def test_a_replacement_is_a_revision_and_takes_the_place_of_the_entry(office):
    office.receive(INVOICE, REPLACEMENT)
    assert (office.case(2)["state"], office.register()) == ("revision_review", [("INV-104", "120.00")])
    office.act(2).select(office.case(2)["selected"], claims_first=True)
    office.sweep()
    assert (office.register(), links(office, 2)) == ([("INV-131", "180.00")], ["replaces"])


def test_an_invoice_that_comes_after_its_replacement_is_held(office):
    office.receive(REPLACEMENT, INVOICE)
    assert (office.case(2)["state"], office.register()) == ("waiting", [("INV-131", "180.00")])


@either_order
def test_a_final_invoice_books_what_its_deposit_left(office, order):
    office.receive(*(INVOICE, FINAL)[::order])
    assert office.register() == [("INV-104", "120.00"), ("INV-150", "480.00")]


@either_order
def test_a_credit_note_is_booked_and_linked_to_the_invoice_that_it_names(office, order):
    office.receive(*(INVOICE, invoice_pdf("CN-7", "24.00", title="Credit note", more=["For invoice INV-104"]))[::order])
    assert (office.register(), links(office, 1)) == ([("CN-7", "-24.00"), ("INV-104", "120.00")], ["credit_against"])


def test_linking_later_corrects_the_entries_and_unlinking_brings_them_back(office):
    office.receive(INVOICE, invoice_pdf("X-77"))
    office.run("case", "link", 2, "--to", 1, "--kind", "receipt_of", "--as", "ana")
    assert office.register() == [("INV-104", "120.00")]
    with pytest.raises(Refused, match="linked"):
        office.act(1).link(2, LinkKind.REPLACES)
    office.run("case", "unlink", 2, "--as", "ana")
    office.sweep()
    assert office.register() == [("INV-104", "120.00"), ("X-77", "120.00")]
