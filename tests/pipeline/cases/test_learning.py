from datetime import timedelta
from decimal import Decimal

import pytest

from billtray.domain.errors import Refused
from billtray.domain.invoice import Field
from billtray.pipeline.cases import suppliers as supplier_actions
from billtray.store import suppliers
from tests.support.invoices import ISSUED, invoice_lines, invoice_pdf, text_pdf, unsure_pdf
from tests.support.layouts import make_invoice, make_style

POSTED = ("PROCESSED", "posted")
NORTHWIND = "Northwind Paper Ltd"


def receive(office, **pdfs):
    for subject, pdf in pdfs.items():
        office.deliver(subject, pdf)
    office.sweep()


def teach(office):
    receive(office, first=unsure_pdf("K-101"))
    office.act(1).accept({Field.INVOICE_NUMBER: "K-101"})


def known(office):
    with office.wiring.store.read() as db:
        return {each.name: each for each in suppliers.known(db)}


def test_after_one_correction_the_next_invoice_is_posted_untouched_without_the_model(office, fake_ollama, tracker):
    office.configure(ollama={"url": fake_ollama.url}, tracker=tracker.config)
    teach(office)
    assert fake_ollama.calls == 1
    receive(office, second=unsure_pdf("K-202", "360.00"))
    assert [(each["invoice_number"], each["total"]) for each in tracker.invoices] == [
        ("K-101", "120.00"),
        ("K-202", "360.00"),
    ]
    assert fake_ollama.calls == 1


def test_an_invoice_that_waits_for_the_model_is_spared_it_by_a_correction(office, fake_ollama):
    receive(office, first=unsure_pdf("K-101"))
    office.configure(ollama={"url": fake_ollama.url})
    fake_ollama.has_model = False
    receive(office, second=unsure_pdf("K-202", "360.00"))
    assert office.outcomes()["second"] == ("FOR-PROCESSING", "service_down")
    office.act(1).accept({Field.INVOICE_NUMBER: "K-101"})
    fake_ollama.has_model = True
    office.sweep()
    assert (office.outcomes()["second"], fake_ollama.calls) == (POSTED, 0)


def test_the_suppliers_other_waiting_cases_are_read_again_and_nobody_elses(office):
    office.deliver("first", unsure_pdf("K-101"))
    receive(office, second=unsure_pdf("K-202", "360.00"), other=unsure_pdf("K-303", supplier="Birchwood Tools Ltd"))
    office.act(1).accept({Field.INVOICE_NUMBER: "K-101"})
    office.sweep()
    assert office.outcomes() == {"first": POSTED, "second": POSTED, "other": ("REVIEW", "unsure_number")}
    assert office.cases()[1]["invoice_number"] == "K-202"


def test_a_waiting_copy_that_is_read_again_is_not_posted_twice(office):
    receive(office, first=unsure_pdf("K-101"), copy=unsure_pdf("K-101") + b"\n")
    office.act(1).accept({Field.INVOICE_NUMBER: "K-101"})
    office.sweep()
    assert office.outcomes()["first"] == POSTED
    assert office.outcomes()["copy"] == ("REVIEW", "possible_duplicate")


def test_a_supplier_whose_name_is_only_a_logo_is_recognised_after_one_correction(office):
    style = make_style(3, "de_DE", odd="logo_only")
    first, second = (make_invoice(style, serial, ISSUED) for serial in (1001, 1002))
    receive(office, first=first.pdf, second=second.pdf)
    assert office.outcomes()["second"] == ("REVIEW", "unsure_supplier")
    office.act(1).accept({Field.SUPPLIER: style.name})
    office.sweep()
    assert (office.outcomes()["second"], office.cases()[1]["supplier"]) == (POSTED, style.name)


def test_a_lesson_never_overrides_the_checks(office):
    teach(office)
    lines = [line.replace("Invoice number:", "Our tag") for line in invoice_lines("K-202")]
    moved = [line.replace("Our tag K-202", "Batch K-303") for line in lines]
    receive(office, sums=text_pdf([*lines[:-1], "Total: 190.00 EUR"]), moved=text_pdf(moved))
    assert office.outcomes()["sums"] == ("REVIEW", "sums_disagree")
    assert office.outcomes()["moved"] == ("REVIEW", "unsure_number")


def test_a_confirmed_credit_note_does_not_undo_what_an_invoice_taught(office):
    teach(office)
    lines = invoice_lines("C-7", "60.00", title="Credit note")
    receive(office, credit=text_pdf([line.replace("Credit note number:", "Slip") for line in lines]))
    office.act(2).accept({Field.INVOICE_NUMBER: "C-7"})
    receive(office, next=unsure_pdf("K-202", "360.00"))
    assert office.outcomes()["next"] == POSTED


def test_a_date_that_can_be_read_only_one_way_settles_the_suppliers_ambiguous_ones(office):
    year = (ISSUED - timedelta(days=365)).year
    receive(office, ambiguous=invoice_pdf("A-1", issued=f"04/03/{year}"))
    assert office.outcomes()["ambiguous"] == ("REVIEW", "ambiguous_date")
    receive(office, plain=invoice_pdf("A-2", "360.00", issued=f"04/25/{year}"))
    assert (office.outcomes()["ambiguous"], office.cases()[0]["issue_date"]) == (POSTED, f"{year}-04-03")


def test_a_correction_does_not_put_a_new_bank_account_on_record(office):
    receive(office, first=invoice_pdf("A-1", more=["IBAN DE89 3704 0044 0532 0130 00"]))
    receive(office, second=invoice_pdf("A-2", "360.00", more=["IBAN GB29 NWBK 6016 1331 9268 19"]))
    case = office.act(2).correct({Field.TOTAL: Decimal("360.00")})
    assert case.reasons == ("bank_account_changed",)
    assert known(office)[NORTHWIND].bank_accounts == ("DE89370400440532013000",)


def test_a_variant_that_is_corrected_to_the_known_name_becomes_an_alias(office):
    receive(office, first=invoice_pdf("A-1"))
    receive(office, second=invoice_pdf("A-2", "240.00", supplier="Northwind Paper Mills Ltd"))
    office.act(2).accept({Field.SUPPLIER: NORTHWIND})
    receive(office, third=invoice_pdf("A-3", "360.00", supplier="Northwind Paper Mills Ltd"))
    assert (office.outcomes()["third"], list(known(office))) == (POSTED, [NORTHWIND])


def test_merged_suppliers_share_their_lessons_and_their_duplicates(office):
    teach(office)
    alias = "Birchwood Tools Ltd"
    receive(office, posted=invoice_pdf("B-1", "240.00", supplier=alias), waits=unsure_pdf("K-202", "360.00", alias))
    supplier_actions.merge(office.wiring, known(office)[alias].id, known(office)[NORTHWIND].id)
    receive(office, again=invoice_pdf("B-1", "240.00"))
    assert {name: each.aliases for name, each in known(office).items()} == {NORTHWIND: (alias,)}
    assert (office.outcomes()["waits"], office.outcomes()["again"][0]) == (POSTED, "DUPLICATE")


def test_a_forgotten_lesson_is_no_longer_followed(office):
    teach(office)
    supplier_actions.forget(office.wiring, 1, "lesson", Field.INVOICE_NUMBER)
    receive(office, second=unsure_pdf("K-202", "360.00"))
    assert office.outcomes()["second"] == ("REVIEW", "unsure_number")


def test_what_cannot_be_merged_or_forgotten_is_refused_and_changes_nothing(office):
    teach(office)
    before = known(office)
    with pytest.raises(Refused, match="into itself"):
        supplier_actions.merge(office.wiring, 1, 1)
    with pytest.raises(Refused, match="no supplier 9"):
        supplier_actions.merge(office.wiring, 1, 9)
    with pytest.raises(Refused, match="Nothing of that kind"):
        supplier_actions.forget(office.wiring, 1, "alias", "Nobody Ltd")
    assert known(office) == before
