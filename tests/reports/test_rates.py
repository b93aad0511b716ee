from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import time_machine

from billtray.clock import now
from billtray.domain.reasons import Reason
from billtray.domain.trends import Rate
from billtray.reports.rates import UNKNOWN_SUPPLIER, WEEK, weekly
from billtray.store import cases, documents
from tests.support.invoices import invoice_lines, invoice_pdf, text_pdf, unsure_pdf

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 4, 1, 12, tzinfo=ZONE)  # a Wednesday, three days after the clocks changed
MONDAY = datetime(2026, 3, 30, tzinfo=ZONE)


def weeks(history, count=2):
    with history.store.read() as db:
        return weekly(db, NOW, ZONE, count)


def test_weeks_without_invoices_are_listed_oldest_first_and_claim_no_share(history):
    found = weeks(history, 3)
    assert [week.start for week in found] == [date(2026, 3, 16), date(2026, 3, 23), date(2026, 3, 30)]
    assert {(week.invoices, week.share_untouched, week.median_seconds_to_settle) for week in found} == {(0, None, None)}


def test_exceptions_are_counted_by_reason_and_by_supplier_even_once_settled(history):
    history.add(NOW, "Acme", times=6)
    history.add(NOW, "Birch", Reason.UNSURE_NUMBER, times=2, settled_after=timedelta(hours=1))
    history.add(NOW, "Birch")
    history.add(NOW, None, Reason.UNSURE_SUPPLIER)
    _, week = weeks(history)
    assert (week.invoices, week.exceptions, week.share_untouched) == (10, 3, 0.7)
    assert list(week.by_reason.items()) == [(Reason.UNSURE_NUMBER, 2), (Reason.UNSURE_SUPPLIER, 1)]
    assert list(week.by_supplier.items()) == [
        ("Birch", Rate(2, 3)),
        (UNKNOWN_SUPPLIER, Rate(1, 1)),
        ("Acme", Rate(0, 6)),
    ]


def test_a_week_begins_at_midnight_on_monday_in_the_office(history):
    for monday in (MONDAY - WEEK, MONDAY):
        history.add(monday - timedelta(seconds=1), "Acme")
        history.add(monday, "Acme", times=2)
    assert [week.invoices for week in weeks(history, 3)] == [1, 3, 2]


def test_time_to_settle_is_the_median_of_the_settled_exceptions(history):
    for hours in (1, 2, 30):
        history.add(MONDAY, "Acme", Reason.UNSURE_TOTAL, settled_after=timedelta(hours=hours))
    history.add(MONDAY, "Acme", Reason.UNSURE_TOTAL)
    history.add(MONDAY, "Acme", times=5)
    assert weeks(history)[1].median_seconds_to_settle == 7200


def test_a_revision_counts_in_the_week_it_came(history):
    history.reopen(history.add(NOW - WEEK, "Acme"), NOW, Reason.REVISION_REVIEW)
    assert [week.by_supplier for week in weeks(history)] == [{"Acme": Rate(0, 1)}, {"Acme": Rate(1, 1)}]


def test_a_withdrawn_invoice_is_neither_an_exception_nor_untouched(history):
    history.add(NOW, "Acme", Reason.WITHDRAWN)
    _, week = weeks(history)
    assert (week.invoices, week.exceptions) == (0, 0)


def test_model_time_is_summed_by_week(history):
    for at, seconds in ((NOW - WEEK, 40), (NOW, 1.5), (NOW, 2)):
        with time_machine.travel(at), history.store.write() as db:
            documents.count_model_call(db, seconds)
    assert [week.model_seconds for week in weeks(history)] == [40, 3.5]


def test_reopening_and_settling_again_leave_a_past_week_as_it_was(history):
    settled = history.add(NOW - WEEK, "Acme", Reason.UNSURE_TOTAL, settled_after=timedelta(hours=1))
    untouched = history.add(NOW - WEEK, "Acme")
    before, _ = weeks(history)
    assert (before.invoices, before.median_seconds_to_settle) == (2, 3600)
    for case in (settled, untouched):
        history.reopen(case, NOW, Reason.REOPENED)
    assert weeks(history)[0] == before
    with time_machine.travel(NOW), history.store.write() as db:
        cases.save(db, settled, cases.get(db, settled.id))
    assert weeks(history)[0] == before


def test_duplicates_other_papers_and_split_files_are_no_invoices_even_once_reopened(office):
    def counted():
        with office.wiring.store.read() as db:
            found = weekly(db, now(), ZONE, 2)
        return sum(week.invoices for week in found), sum(week.exceptions for week in found)

    office.receive(
        invoice_pdf("N-1"),
        invoice_pdf("N-1", supplier="Birch Metals Ltd"),
        invoice_pdf("Q-1", title="Quotation"),
        text_pdf(invoice_lines("T-1", "24.00"), invoice_lines("T-2", "48.00")),
        unsure_pdf("M-2", "60.00"),
        unsure_pdf("M-3", "72.00"),
    )
    assert counted() == (5, 4)
    office.act(2).reject(), office.act(3).reject(), office.act(4).split([(1, 1), (2, 2)])
    office.act(5).reject(no_invoice=True), office.act(6).reject("Not ours")
    office.sweep()
    assert counted() == (4, 1)
    for case_id in (2, 3, 5, 6):
        office.act(case_id).reopen()
    assert counted() == (4, 1)
