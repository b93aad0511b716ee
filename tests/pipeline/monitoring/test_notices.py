import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import text

from billtray.domain.errors import StoreDown
from billtray.pipeline.monitoring import notices
from billtray.store import outages, outbox
from billtray.store.outbox import Kind
from tests.support.invoices import invoice_pdf, unsure_pdf
from tests.support.servers import wait_until
from tests.support.telegram import HANG, REVIEW_CHAT, TOKEN

BROKEN = invoice_pdf("B-1")[:300]


@pytest.fixture
def office(office, telegram):
    office.configure(telegram=telegram.config, poll={"every": "1m"})
    return office


def tell(office, *texts, kind=Kind.REVIEW):
    with office.wiring.store.write() as db:
        for each in texts:
            outbox.tell(db, kind, each)


def test_a_burst_is_one_message_with_each_invoice_its_reason_and_its_link(office, telegram):
    office.configure(review={"url": "https://review.example"})
    office.deliver("Please pay", unsure_pdf("U-1"))
    office.deliver("March statement", BROKEN)
    office.deliver("Invoice G-1", invoice_pdf("G-1", "240.00"))
    office.sweep()
    office.sweep()
    (message,) = telegram.take()
    assert "U-1 from Northwind Paper Ltd: Invoice number unclear https://review.example/cases/1" in message
    assert "March statement: A file is damaged or cut short" in message
    assert "G-1" not in message


def test_a_502_in_mid_sweep_costs_no_invoice_and_no_notice(office, telegram):
    telegram.down = 502
    office.deliver("Invoice G-1", invoice_pdf("G-1"))
    office.deliver("March statement", BROKEN)
    office.deliver("Invoice G-2", invoice_pdf("G-2", "240.00"))
    office.sweep()
    assert office.site.counts() == {"PROCESSED": 2, "ERROR": 1}
    assert telegram.requests == 3
    telegram.down = None
    office.sweep()
    (message,) = telegram.take()
    assert "March statement" in message


def test_the_daemon_works_on_while_telegram_hangs_and_never_shows_the_token(office, telegram):
    office.configure(poll={"every": "200ms"}, log={"level": "debug"})
    telegram.faults, telegram.down = [502], HANG
    office.deliver("March statement", BROKEN)
    office.start("run", "daemon")
    wait_until(lambda: telegram.requests > 1, "a try that hangs")
    office.deliver("Invoice G-1", invoice_pdf("G-1"))
    wait_until(lambda: office.site.subjects("PROCESSED"), "the invoice")
    assert not telegram.sent
    assert TOKEN not in office.log_path.read_text()


def test_an_error_page_that_quotes_the_token_reaches_neither_log_nor_store(office, telegram, caplog):
    telegram.down = (500, f'{{"ok": false, "description": "No route for /bot{TOKEN}"}}')
    tell(office, "U-1")
    notices.deliver(office.wiring, at_once=True)
    with office.wiring.store.read() as db:
        stored = outages.current(db)["telegram"].message
    assert "No route" in stored
    assert TOKEN not in stored + caplog.text


def test_the_daemon_gathers_a_burst_and_backs_off_while_telegram_is_down(office, telegram, clock):
    telegram.down = 429
    tell(office, "U-1")
    notices.deliver(office.wiring)
    assert telegram.requests == 0
    for _ in range(2):
        clock.shift(10)
        notices.deliver(office.wiring)
    assert telegram.requests == 1
    telegram.down = None
    tell(office, "U-2")
    clock.shift(60)
    notices.deliver(office.wiring)
    assert telegram.take() == ["Needs review:\n• U-1\n• U-2"]


def test_review_notices_can_go_to_another_chat_or_nowhere(office, telegram):
    for setting, reviewers_get in (({"review_chat_id": REVIEW_CHAT}, 1), ({"review_notices": False}, 0)):
        office.configure(telegram=telegram.config | setting)
        tell(office, "U-1")
        tell(office, "B-1", kind=Kind.ERROR)
        notices.deliver(office.wiring, at_once=True)
        assert telegram.take() == ["Error:\n• B-1"]
        assert telegram.take(REVIEW_CHAT) == ["Needs review:\n• U-1"] * reviewers_get


def test_a_wrong_review_chat_holds_no_alert_back_and_is_told_itself(office, telegram):
    office.configure(telegram=telegram.config | {"review_chat_id": "-7"})
    tell(office, "U-1")
    notices.deliver(office.wiring, at_once=True)
    tell(office, "B-1", kind=Kind.ERROR)
    notices.deliver(office.wiring, at_once=True)
    (message,) = telegram.take()
    assert "Chat not found" in message
    assert "B-1" in message


def test_a_burst_too_long_for_one_message_is_split_and_no_part_goes_twice(office, telegram):
    names = [f"U-{number:03} {'🧾' * 60}" for number in range(60)]
    tell(office, *names)
    telegram.faults = [None, 502, 502, 502]
    for _ in range(2):
        notices.deliver(office.wiring, at_once=True)
    assert [line[2:] for message in telegram.take() for line in message.splitlines()[1:]] == names


def test_jobs_that_deliver_side_by_side_send_a_notice_once(office, telegram):
    tell(office, "U-1")
    wirings = [office.wiring.for_thread() for _ in range(4)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda wiring: notices.deliver(wiring, at_once=True), wirings))
    assert len(telegram.sent) == 1


def test_a_case_that_was_settled_before_its_notice_went_is_told_in_the_past_tense(office, telegram):
    telegram.down = 502
    office.deliver("Please pay", unsure_pdf("U-1"))
    office.sweep()
    office.act(1).reject()
    telegram.down = None
    notices.deliver(office.wiring, at_once=True)
    (message,) = telegram.take()
    assert "1 invoice needed review (U-1" in message


def test_a_store_that_cannot_record_a_delivery_does_not_flood_the_chat(office, telegram):
    office.configure(store=None)
    tell(office, "U-1")
    with office.wiring.store.write() as db:
        for event in ("UPDATE", "DELETE"):
            db.execute(text(f"CREATE TRIGGER no_{event} BEFORE {event} ON outbox BEGIN SELECT * FROM full_disk; END"))
    with pytest.raises(StoreDown):
        notices.deliver(office.wiring, at_once=True)
    assert not telegram.sent


@pytest.mark.parametrize(("needs_person", "minutes", "told"), [(False, 9, False), (False, 10, True), (True, 0, True)])
def test_an_outage_is_told_once_after_ten_minutes_or_at_once_if_it_needs_a_person(
    office, telegram, clock, needs_person, minutes, told
):
    with office.wiring.store.write() as db:
        outages.failed(db, "tracker", "It answered 503.", timedelta(), needs_person=needs_person)
    clock.shift(timedelta(minutes=minutes))
    for _ in range(2):
        notices.deliver(office.wiring, at_once=True)
    assert ["Asia/Manila. It answered 503." in message for message in telegram.take()] == [True] * told
    with office.wiring.store.write() as db:
        outages.ended(db, "tracker")
    notices.deliver(office.wiring, at_once=True)
    assert telegram.take() == ["The tracker works again."] * told


def test_without_telegram_a_notice_goes_to_the_log_once(office, caplog):
    office.configure(telegram=None)
    tell(office, "U-1")
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            notices.deliver(office.wiring, at_once=True)
    assert caplog.text.count("U-1") == 1
