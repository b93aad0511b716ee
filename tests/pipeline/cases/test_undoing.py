"""Taking decisions back: undo, reopen, void and amend, and what was learned from them."""

from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine

from billtray.clock import now
from billtray.domain.cases.case import WaitsOn
from billtray.domain.errors import Refused
from billtray.domain.invoice import Field
from tests.support.invoices import ISSUED, invoice_lines, invoice_pdf, sha, text_pdf, unsure_pdf

FIRST_ACCOUNT, OTHER_ACCOUNT = "IBAN: DE89 3704 0044 0532 0130 00", "IBAN: GB29 NWBK 6016 1331 9268 19"


def test_an_accept_on_the_page_is_posted_only_after_the_time_to_undo_it(office):
    office.receive(unsure_pdf("B-1"))
    with time_machine.travel(now()) as clock:
        office.act(1, on_page=True).accept()
        office.work()
        assert office.register() == []
        clock.shift(timedelta(seconds=16))
        office.work()
    assert office.register() == [("B-1", "120.00")]


def test_an_undone_accept_leaves_the_values_as_they_were_and_never_posts(office):
    office.receive(unsure_pdf("B-1"))
    office.act(1).accept({Field.TOTAL: Decimal("999.00")})
    assert "Undone: Accepted B-1 from Northwind Paper Ltd" in office.run("case", "undo", 1, "--as", "ana").stdout
    office.sweep()
    assert (office.case(1)["total"], office.case(1)["reasons"], office.register()) == ("120.00", ["unsure_number"], [])
    assert office.site.counts() == {"REVIEW": 1}


def test_once_it_is_booked_undo_points_to_void(office):
    office.receive(unsure_pdf("B-1"))
    office.act(1).accept()
    office.sweep()
    with pytest.raises(Refused, match="Void or amend it"):
        office.act(1).undo()


def test_a_rejected_case_is_reopened_and_waits_for_a_person(office):
    office.receive(unsure_pdf("B-1"))
    office.act(1).reject()
    office.run("case", "reopen", 1, "--as", "ben")
    office.sweep()
    assert (office.case(1)["state"], office.site.counts()) == ("waiting", {"REVIEW": 1})


def test_a_void_and_an_amendment_are_entries_of_their_own(office):
    office.receive(invoice_pdf("A-1"), invoice_pdf("A-2", "60.00"))
    assert "note" in office.run("case", "void", 1, "--as", "ana", status=1).stderr
    office.run("case", "void", 1, "--note", "Not ours.", "--as", "ana")
    office.run("case", "amend", 2, "total=66.00", "--note", "Postage.", "--as", "ana")
    assert office.register() == [("A-2", "66.00")]
    history = [(each["entry"], each["signed_total"]) for each in office.json("export", "--history")]
    assert history[2:] == [("reverse", "-120.00"), ("reverse", "-60.00"), ("book", "66.00")]


@pytest.mark.parametrize("remote", [False, True])
def test_a_voided_invoice_is_booked_again_only_after_reopening_and_accepting(office, tracker, remote):
    office.configure(tracker=tracker.config if remote else None)
    office.receive(invoice_pdf("A-1"))
    office.act(1).void("By mistake.")
    if remote:
        office.sweep()
        assert (office.case(1)["state"], office.register()) == ("ready", [("A-1", "120.00")])
        tracker.invoices.clear()
        office.act(1).close()
    office.act(1).reopen()
    office.sweep()
    assert office.register() == []
    office.act(1).accept()
    office.sweep()
    assert (office.register(), tracker.numbers) == ([("A-1", "120.00")], ["A-1"] * remote)


def test_using_a_revision_amends_the_entry_and_keeps_it_in_its_month(office):
    office.receive(invoice_pdf("A-1"))
    (first,) = office.json("export")
    with time_machine.travel(now() + timedelta(days=45)):
        office.receive(revision := invoice_pdf("A-1", "180.00"))
        office.act(1).select(sha(revision), claims_first=True)
        office.sweep()
    (entry,) = office.json("export")
    kept = ("reference", "booked_at", "period")
    assert (entry["total"], [entry[key] for key in kept]) == ("180.00", [first[key] for key in kept])
    assert entry["period"] == f"{ISSUED:%Y-%m}"


def test_a_revision_that_is_in_the_tracker_already_is_booked_with_its_own_amount(office, tracker):
    office.configure(tracker=tracker.config)
    office.receive(invoice_pdf("A-1"), invoice_pdf("A-1", "180.00"))
    office.act(1).booked("T-1")
    assert office.register() == [("A-1", "180.00")]


def test_what_is_no_duplicate_gets_an_entry_and_a_reference_of_its_own(office):
    office.receive(invoice_pdf("A-1"), unsure_pdf("B-1"))
    office.act(2).accept({Field.INVOICE_NUMBER: "A-1"})
    office.act(2).accept(not_duplicate=True)
    office.sweep()
    assert [each["reference"] for each in office.json("export")] == ["BT-000001", "BT-000002"]


def test_an_account_that_was_accepted_and_then_rejected_is_not_trusted(office):
    office.receive(invoice_pdf("A-1", more=[FIRST_ACCOUNT]), invoice_pdf("A-2", more=[OTHER_ACCOUNT]))
    office.act(2).accept()
    office.act(2).reject("It was fraud.")
    office.receive(invoice_pdf("A-3", more=[OTHER_ACCOUNT]))
    assert (office.case(3)["reasons"], office.register()) == (["bank_account_changed"], [("A-1", "120.00")])


def test_a_booking_that_borrowed_its_trust_does_not_keep_it_and_is_named(office):
    office.receive(invoice_pdf("A-1", more=[FIRST_ACCOUNT]), invoice_pdf("A-2", more=[OTHER_ACCOUNT]))
    office.act(2).accept()
    office.receive(invoice_pdf("A-3", more=[OTHER_ACCOUNT]))
    assert "A-3" in office.run("case", "void", 2, "--note", "It was fraud.", "--as", "ana").stdout
    office.receive(invoice_pdf("A-4", more=[OTHER_ACCOUNT]))
    assert office.case(4)["reasons"] == ["bank_account_changed"]


def test_a_known_suppliers_first_account_is_held(office):
    office.receive(invoice_pdf("A-1"), invoice_pdf("A-2", more=[FIRST_ACCOUNT]))
    assert office.case(2)["reasons"] == ["bank_account_changed"]


def test_a_new_tax_id_with_a_new_account_is_held_although_neither_has_a_right_checksum(office):
    office.receive(invoice_pdf("A-1", more=["VAT ID: DE136695976", FIRST_ACCOUNT]))
    office.receive(invoice_pdf("A-2", more=["VAT ID: DE111111111", "IBAN: DE11 1111 1111 1111 1111 11"]))
    assert (office.case(2)["state"], office.register()) == ("waiting", [("A-1", "120.00")])


def test_what_a_correction_taught_waits_for_the_undo_time_and_goes_with_it(office):
    office.receive(unsure_pdf("B-1"), unsure_pdf("B-2", "60.00"))
    with time_machine.travel(now()) as clock:
        office.act(1, on_page=True).accept()
        office.work()
        assert (office.case(2)["state"], office.register()) == ("ready", [])
        office.act(1, on_page=True).undo()
        clock.shift(timedelta(minutes=1))
        office.work()
    assert ([each["state"] for each in office.cases()], office.register()) == (["waiting"] * 2, [])


def test_the_bookings_that_rested_on_a_voided_lesson_are_listed(office):
    office.receive(unsure_pdf("B-1"), unsure_pdf("B-2", "60.00"))
    office.act(1).accept()
    office.sweep()
    assert "B-2" in office.run("case", "void", 1, "--note", "Misread.", "--as", "ana").stdout


def test_a_case_in_dispute_is_not_posted_when_it_is_read_again(office):
    office.receive(unsure_pdf("B-1"), unsure_pdf("B-2", "60.00"))
    office.act(2).wait(WaitsOn.SUPPLIER, "We never got the goods.")
    office.act(1).accept()
    office.sweep()
    assert (office.register(), office.case(2)["waits_on"]) == ([("B-1", "120.00")], "supplier")


def three_invoices():
    return text_pdf(*(invoice_lines(f"A-{n}", f"{n}20.00") for n in (1, 2, 3)))


def test_pages_that_a_split_leaves_out_become_another_part(office):
    office.receive(three_invoices())
    office.act(1).split([(1, 1), (3, 3)])
    office.sweep()
    assert office.register() == [("A-1", "120.00"), ("A-2", "220.00"), ("A-3", "320.00")]


def test_an_undone_split_leaves_one_case(office):
    office.receive(three_invoices())
    office.act(1).split([(1, 1)])
    office.act(1).undo()
    office.sweep()
    assert ([each["state"] for each in office.cases()], office.site.counts()) == (["waiting"], {"REVIEW": 1})


@pytest.mark.parametrize(("one_invoice", "booked"), [(False, 2), (True, 1)])
def test_accepting_a_file_of_several_invoices_keeps_the_others(office, one_invoice, booked):
    office.receive(text_pdf(invoice_lines("A-1"), invoice_lines("A-2", "60.00")))
    values = {Field.INVOICE_NUMBER: "A-1", Field.TOTAL: Decimal("120.00")}
    office.act(1).accept(values, one_invoice=one_invoice)
    office.sweep()
    assert office.register() == [("A-1", "120.00"), ("A-2", "60.00")][:booked]


@pytest.mark.parametrize("then", ["undo", "dismiss", "select the first", "select the second"])
def test_a_wrong_merge_loses_neither_invoice(office, then):
    pdfs = unsure_pdf("B-1"), unsure_pdf("B-2", "60.00")
    office.receive(*pdfs)
    office.act(2).merge(1)
    if then.startswith("select"):
        office.act(1).select(sha(pdfs["second" in then]))
    else:
        getattr(office.act(1), then)()
    for case in office.cases():
        if case["state"] == "waiting":
            office.act(case["id"]).accept()
    office.sweep()
    assert (office.register(), office.site.counts()) == ([("B-1", "120.00"), ("B-2", "60.00")], {"PROCESSED": 2})


def test_dismissing_one_of_two_revisions_leaves_the_other_to_decide(office):
    office.receive(invoice_pdf("A-1"), kept := invoice_pdf("A-1", "180.00"), invoice_pdf("A-1", "240.00"))
    office.act(1).dismiss()
    assert office.case(1)["state"] == "revision_review"
    office.act(1).select(sha(kept))
    office.sweep()
    assert (office.register(), office.site.counts()) == ([("A-1", "180.00")], {"PROCESSED": 3})


def test_an_undo_brings_back_a_mail_whose_move_a_kill_left_unrecorded(any_office):
    office = any_office
    office.receive(unsure_pdf("B-1"))
    office.act(1).reject()
    office.site.relabel("Mail 1", "PROCESSED")  # as the daemon did, just before it died
    office.act(1).undo()
    office.sweep()
    assert office.site.counts() == {"REVIEW": 1}
