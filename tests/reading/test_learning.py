from dataclasses import replace
from datetime import date

import pytest

from billtray.domain.invoice import DocumentType, Field
from billtray.domain.reasons import Reason
from tests.reading.layout.reading import HEAD, PLAIN, read, reasons, required, taught
from tests.support.layouts import ODDITIES, make_invoice, make_style, restyle


def corrected(text, **values):
    return taught(text, replace(read(text).invoice, **values))


def first_invoice_confirmed(style):
    sample = make_invoice(style, 1)
    return taught(sample.pdf, sample.invoice)


@pytest.fixture(scope="module")
def others():
    return [first_invoice_confirmed(make_style(seed, odd=True)) for seed in range(100, 130)]


@pytest.mark.parametrize("oddity", ODDITIES)
def test_one_correction_makes_the_next_invoice_sure(oddity, others):
    for seed in range(6):
        style = make_style(seed, odd=oddity)
        following = make_invoice(style, 1234)
        reading = read(following.pdf, suppliers=[*others, first_invoice_confirmed(style)])
        assert (seed, reading.doubts, required(reading.invoice)) == (seed, (), required(following.invoice))


def test_a_changed_layout_goes_the_general_way():
    for seed in range(15):
        style = make_style(seed, odd=True)
        known = [first_invoice_confirmed(style)]
        plain, odd = (make_invoice(restyle(style, seed, odd), 77) for odd in (False, True))
        assert read(plain.pdf, suppliers=known).invoice == plain.invoice
        reading = read(odd.pdf, suppliers=known)
        assert not reading.sure or required(reading.invoice) == required(odd.invoice)


def test_a_supplier_whose_name_is_a_logo_is_known_by_its_address():
    text = "1 Elm Street\n50674 Köln\nPhone 0221 555 0101\n\nInvoice number: 17\nDate: 2026-03-04\nTotal: 5.00 EUR"
    known = [corrected(text, supplier="Acme Ltd")]
    reading = read(text.replace("17", "18"), suppliers=known)
    assert (reading.sure, reading.invoice.supplier) == (True, "Acme Ltd")
    assert not read(text.replace("1 Elm", "9 Oak").replace("0101", "0909"), suppliers=known).sure


def test_a_lesson_never_overrides_the_sums():
    text = HEAD + "Net: 100.00\nVAT: 20.00\nSettlement: 120.00 EUR"
    known = [corrected(text)]
    assert read(text, suppliers=known).sure
    assert reasons(read(text.replace("120.00", "150.00"), suppliers=known)) == {Reason.SUMS_DISAGREE}


def test_a_learned_total_does_not_take_the_balance_for_the_total():
    text = HEAD + "Total: 120.00 EUR\nAmount due: 120.00 EUR"
    later = HEAD + "Total: 120.00 EUR\nPaid: 50.00 EUR\nAmount due: 70.00 EUR"
    assert read(later, suppliers=[corrected(text)]).invoice.total == 120


def test_a_correction_of_a_sure_value_sticks():
    text = PLAIN + "Docket: D-55"
    reading = read(text.replace("D-55", "D-56"), suppliers=[corrected(text, invoice_number="D-55")])
    assert (reading.sure, reading.invoice.invoice_number) == (True, "D-56")


def test_two_labels_with_the_confirmed_date_must_go_on_agreeing():
    text = PLAIN.replace("Date: 2026-03-04", "Loaded: 2026-03-04\nRaised: 2026-03-04")
    known = [corrected(text)]
    assert read(text.replace("03-04", "04-09"), suppliers=known).sure
    assert not read(text.replace("03-04", "04-09", 1), suppliers=known).sure


def test_currency_and_date_order_are_learned():
    text = "Acme Ltd\nInvoice number: 17\nDate: 03/04/2026\nTotal: $5.00"
    known = [corrected(text, issue_date=date(2026, 3, 4), currency="CAD")]
    reading = read(text.replace("03/04", "05/06"), suppliers=known)
    assert (reading.sure, reading.invoice.issue_date, reading.invoice.currency) == (True, date(2026, 5, 6), "CAD")
    assert not read(text, suppliers=[replace(known[0], trusted=False)]).sure


def test_a_learned_title_does_not_make_the_suppliers_other_papers_invoices():
    text = "Acme Ltd\n# Lasku\nKirjaus: 1701\nDate: 2026-03-04\nTotal: 5.00 EUR"
    known = [corrected(text, document_type=DocumentType.INVOICE, invoice_number="1701")]
    assert read(text, suppliers=known).sure
    assert not read(text.replace("Lasku", "Tarjous"), suppliers=known).sure


def test_lessons_describe_themselves():
    lessons = {lesson.field: lesson.describe() for lesson in corrected(PLAIN).lessons}
    assert lessons[Field.INVOICE_NUMBER] == 'Invoice number: after "Invoice number"'
    assert lessons[Field.SUPPLIER] == "Supplier: at the top left of page 1"
