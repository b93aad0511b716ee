from datetime import timedelta

from sqlalchemy import func, select

from billtray.store import tables
from tests.support.invoices import invoice_pdf, text_pdf, unsure_pdf

AGES = {"other_mail": "30d", "booked_originals": "365d"}


def kept_after(office, clock, days):
    clock.shift(timedelta(days=days))
    office.sweep()
    with office.wiring.store.read() as db:
        return db.scalar(select(func.count()).select_from(tables.originals))


def test_nothing_is_removed_by_default(office, clock):
    office.deliver("invoice", invoice_pdf("A-1"))
    office.deliver("newsletter")
    assert [kept_after(office, clock, days) for days in (0, 5000)] == [2, 2]


def test_each_kind_goes_at_its_age_and_still_counts_as_seen(office, tracker, clock):
    office.configure(retention=AGES, tracker={"url": tracker.url})
    mails = [office.deliver("invoice", invoice_pdf("A-1")), office.deliver("newsletter")]
    office.deliver("waits", unsure_pdf("B-2"))
    assert [kept_after(office, clock, days) for days in (0, 29, 2, 330, 5)] == [3, 3, 2, 2, 1]
    before = office.outcomes()
    for raw in mails:
        office.site.deliver(raw)
    office.deliver("same file", invoice_pdf("A-1"))
    office.deliver("reprint", invoice_pdf("A-1", more=["Second copy"]))
    office.sweep()
    again = {"same file": ("DUPLICATE", "same_file"), "reprint": ("DUPLICATE", "already_known")}
    assert (office.outcomes(), len(office.mails()), tracker.numbers) == (before | again, 5, ["A-1"])


def test_a_rejected_quote_is_other_mail_and_a_rejected_invoice_is_kept(office, clock):
    office.configure(retention=AGES)
    office.deliver("quote", text_pdf(["Northwind Paper Ltd", "QUOTATION", "Quote number: Q-1", "Total: 120.00 EUR"]))
    office.deliver("invoice", unsure_pdf("B-2"))
    office.sweep()
    for case in office.cases():
        office.act(case["id"]).reject()
    assert [kept_after(office, clock, days) for days in (0, 31, 400)] == [2, 1, 1]


def test_a_booking_can_be_amended_after_its_original_has_gone(office, clock):
    office.configure(retention=AGES)
    office.deliver("invoice", invoice_pdf("A-1"))
    assert [kept_after(office, clock, days) for days in (0, 366)] == [1, 0]
    office.run("case", "amend", 1, "due_date=2040-01-01", "--note", "agreed by phone", "--as", "ana")
    assert len(office.json("case", "show", 1)["resolutions"]) == 2
