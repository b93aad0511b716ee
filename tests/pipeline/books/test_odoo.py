"""From the mailbox into Odoo. `make test-odoo` runs these against the real one."""

import base64
import random
from datetime import timedelta

import pytest
import time_machine

from billtray.clock import now
from billtray.domain.invoice import Field
from tests.support.invoices import ISSUED, invoice_lines, invoice_pdf, text_pdf
from tests.support.odoo import CANCEL, CREATE, LOSE_REPLY, LOSE_REQUEST, WRITE, is_real
from tests.support.servers import wait_until


@pytest.fixture
def books(office, odoo):
    """An office that posts to Odoo, which knows the supplier."""
    office.configure(tracker=odoo.config)
    office.vendor = odoo.add_vendor()
    return office


def later(hours):
    return time_machine.travel(now() + timedelta(hours=hours))


def with_sums(number, net, tax, total, title="Invoice"):
    sums = [f"Subtotal: {net} EUR", f"VAT: {tax} EUR", f"Total: {total} EUR"]
    return text_pdf([*invoice_lines(number, title=title)[:-3], *sums])


def test_an_invoice_and_a_credit_note_become_drafts_with_their_currency_tax_and_original(books, odoo):
    due = ISSUED + timedelta(days=30)
    books.receive(
        pdf := invoice_pdf("A-1", more=[f"Due date: {due}"]), invoice_pdf("C-1", "60.00", title="Credit note")
    )
    bill, refund = odoo.bills("invoice_date", "invoice_date_due", "message_main_attachment_id", "attachment_ids")
    shown = ("move_type", "state", "amount_total", "amount_tax", "invoice_date")
    assert [bill[name] for name in shown] == ["in_invoice", "draft", 120, 20, str(ISSUED)]
    assert [refund[name] for name in shown] == ["in_refund", "draft", 60, 10, str(ISSUED)]
    assert (bill["partner_id"][0], bill["currency_id"][1], bill["invoice_date_due"]) == (books.vendor, "EUR", str(due))
    (file,) = odoo.search("ir.attachment", [["id", "in", bill["attachment_ids"]]], "datas")
    assert (base64.b64decode(file["datas"]), bool(bill["message_main_attachment_id"])) == (pdf, True)
    assert (books.site.counts(), books.case(1)["resolutions"][0]["reference"]) == ({"PROCESSED": 2}, str(bill["id"]))
    assert books.json("audit") == []


def test_a_tax_that_the_supplier_rounded_otherwise_is_kept_to_the_cent(books, odoo):
    books.receive(
        with_sums("A-1", "100.10", "20.03", "120.13"), with_sums("C-1", "100.10", "20.01", "120.11", "Credit note")
    )
    assert [(bill["amount_tax"], bill["amount_total"]) for bill in odoo.bills()] == [(20.03, 120.13), (20.01, 120.11)]


def test_a_bill_that_reads_back_otherwise_is_held_and_its_draft_cancelled(books, odoo):
    books.configure(tracker=odoo.config | {"tax_code": "12%"})
    books.receive(invoice_pdf("A-1"))
    assert (books.outcomes()["Mail 1"], odoo.numbers, books.register()) == (("REVIEW", "tracker_differs"), [], [])
    assert "the total 112.00 instead of 120.00" in books.mail("Mail 1")["detail"]
    books.configure(tracker=odoo.config)
    books.act(1).accept()
    books.sweep()
    assert (books.site.counts(), odoo.numbers) == ({"PROCESSED": 1}, ["A-1"])


def test_a_currency_that_is_changed_on_the_way_is_held(books, odoo):
    peso = odoo.search("res.currency", [["name", "=", "PHP"]], "name")[0]["id"]

    def change_it(call):
        if call == CREATE:
            odoo.call("account.move", "write", ids=[odoo.bills()[0]["id"]], vals={"currency_id": peso})

    odoo.after_call = change_it
    books.receive(invoice_pdf("A-1"))
    assert ("the currency PHP instead of EUR" in books.mail("Mail 1")["detail"], odoo.numbers) == (True, [])


def test_a_bill_that_a_person_entered_is_not_entered_again(books, odoo):
    odoo.enter_bill(books.vendor, "a 001", 120, ISSUED)
    books.receive(invoice_pdf("A-1"))
    assert (books.outcomes()["Mail 1"], odoo.numbers) == (("DUPLICATE", "already_known"), ["a 001"])


@pytest.mark.parametrize(
    ("call", "fault", "creates"), [(CREATE, LOSE_REPLY, 1), (WRITE, LOSE_REQUEST, 1), (CREATE, LOSE_REQUEST, 2)]
)
def test_a_lost_message_leaves_one_finished_bill_whatever_odoo_calls_the_vendor(office, odoo, call, fault, creates):
    office.configure(tracker=odoo.config)
    odoo.add_vendor("NWP Holding", vat="DE136695976")
    odoo.faults[call] = [fault]
    lines = invoice_lines("A-1", more=["VAT ID: DE136695976"])
    office.receive(text_pdf([*lines[:-3], "Subtotal: 100.00 EUR", "VAT: 20.01 EUR", "Total: 120.01 EUR"]))
    office.sweep()
    assert odoo.calls.count(CREATE) == 1
    with later(2):
        office.sweep()
    assert ([each["amount_total"] for each in odoo.bills()], office.site.counts()) == ([120.01], {"PROCESSED": 1})
    assert odoo.calls.count(CREATE) == creates


def test_a_refund_that_is_set_against_a_bill_in_odoo_still_lowers_what_is_due(books, odoo):
    books.receive(invoice_pdf("A-1"), invoice_pdf("C-1", "24.00", title="Credit note", more=["Credit for invoice A-1"]))
    odoo.set_off(*reversed(odoo.bills()))
    books.sweep()
    assert [each["amount"] for each in books.json("due")] == ["96.00"]


def test_a_void_cancels_and_an_amendment_replaces(books, odoo):
    books.receive(invoice_pdf("A-1"), invoice_pdf("A-2", "60.00"))
    odoo.faults[CANCEL] = [LOSE_REPLY]
    books.act(1).void("Sent in error")
    books.act(2).amend({Field.INVOICE_NUMBER: "A-22"}, "Misread")
    books.sweep()
    assert (odoo.numbers, books.register()) == (["A-22"], [("A-22", "60.00")])
    assert [bill["ref"] for bill in odoo.bills(cancelled=True)] == ["A-1", "A-2"]


def test_paid_is_taken_from_odoo_and_a_paid_bill_is_never_cancelled(books, odoo):
    books.receive(invoice_pdf("A-1"))
    odoo.pay(bill := odoo.bills()[0], day := ISSUED + timedelta(days=1))
    books.act(1).void("Sent in error")
    books.sweep()
    case = books.json("case", "show", 1)
    assert (case["paid_on"], odoo.numbers, books.register()) == (str(day), ["A-1"], [("A-1", "120.00")])
    assert "has a payment in Odoo" in case["doubts"][0]["detail"]
    assert books.act(1).undo().state == "closed"
    odoo.take_payment_off(bill)
    books.sweep()
    assert books.json("case", "show", 1)["paid_on"] is None


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        ({"api_key": "0" * 40}, "refuses the API key"),
        ({"database": "other"}, "tracker.database"),
        ({"company": "Nobody"}, "no company Nobody"),
    ],
)
def test_a_mistake_in_the_config_is_named_and_the_invoice_waits(books, odoo, mistake, named):
    books.configure(tracker=odoo.config | mistake)
    books.receive(invoice_pdf("A-1"))
    assert books.outcomes()["Mail 1"] == ("FOR-PROCESSING", "service_down")
    assert named in books.run("status", status=None).stdout
    books.configure(tracker=odoo.config)
    books.sweep()
    assert odoo.numbers == ["A-1"]


def test_what_odoo_lacks_is_named_holds_up_no_other_and_goes_on_once_it_is_there(books, odoo):
    francs = text_pdf([line.replace("EUR", "CHF") for line in invoice_lines("A-1")])
    books.receive(francs, invoice_pdf("K-1", supplier="Kestrel Freight GmbH"), invoice_pdf("A-2"))
    assert list(books.outcomes().values())[:2] == [("REVIEW", "missing_in_tracker"), ("REVIEW", "unknown_vendor")]
    assert ("CHF is not active" in books.mail("Mail 1")["detail"], odoo.numbers) == (True, ["A-2"])
    odoo.set_currency("CHF", active=True)
    odoo.add_vendor("KESTREL FREIGHT, GmbH")
    books.sweep()
    assert (books.site.counts(), sorted(odoo.numbers)) == ({"PROCESSED": 3}, ["A-1", "A-2", "K-1"])


@pytest.mark.timeout(3600)
def test_with_lost_messages_and_kills_each_invoice_is_there_once(books, odoo):
    chance, numbers = random.Random(17), [f"A-{1000 + n}" for n in range(200 if is_real() else 8)]
    faults, daemons = [], []
    books.configure(tracker=odoo.config | {"settle": "3s" if is_real() else "200ms"})
    for index, number in enumerate(numbers):
        books.deliver(number, invoice_pdf(number, f"{120 + 6 * index}.00"))

    def lose(call):
        if call in (CREATE, WRITE) and chance.random() < 0.15:
            faults.append(LOSE_REPLY if call == CREATE and len(faults) % 4 else LOSE_REQUEST)
            return faults[-1]
        return None

    def kill(call):
        if call in (CREATE, WRITE) and odoo.calls.count(call) % (23 if is_real() else 7) == 0:
            daemons[-1].kill()

    def is_done():
        if not daemons or daemons[-1].poll() is not None:
            daemons.append(books.start("run", "daemon"))
        counts = books.site.counts()
        return counts.get("PROCESSED", 0) + counts.get("REVIEW", 0) == len(numbers)

    odoo.on_call, odoo.after_call = lose, kill
    wait_until(is_done, "the backlog", seconds=3000 if is_real() else 240)
    print(f"{len(faults)} lost messages, {faults.count(LOSE_REPLY)} of them replies; {len(daemons) - 1} kills")
    assert (books.site.counts(), sorted(odoo.numbers)) == ({"PROCESSED": len(numbers)}, numbers)
    assert (len(daemons) > 1, bool(faults), odoo.bills(cancelled=True)) == (True, True, [])
