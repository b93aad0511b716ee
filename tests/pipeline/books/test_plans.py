"""A tracker that needs several requests for one booking, and that can take a booking out."""

from datetime import timedelta
from decimal import Decimal

import pytest
import time_machine

from billtray.clock import now
from billtray.domain.books.tracker import Book, Reply, Request, Response
from billtray.domain.invoice import Field
from billtray.pipeline.mail.polling import Poller
from tests.support.invoices import invoice_pdf


class Ledger:
    is_remote = can_reverse = True

    def __init__(self):
        self.got, self.loses = [], []

    def probe(self):
        """It is up."""

    def plan(self, change):
        if isinstance(change, Book):
            return [Request(str(change.invoice.total)), Request("", "attach")]
        return [Request("", "void")]

    def is_repeatable(self, request):
        return bool(request.name)

    def confirm(self, key, request):
        return None

    def send(self, key, request, document, reference):
        self.got.append((request.name or "bill", request.body or reference))
        if request.name in self.loses:
            self.loses.remove(request.name)
            return Response(Reply.UNKNOWN, detail="No reply came.")
        return Response(Reply.SAVED, f"L-{len(self.got)}")


@pytest.fixture
def ledger(office, tracker):
    office.configure(tracker={"url": tracker.url})
    office.wiring.tracker = Ledger()
    return office.wiring.tracker


def work_on(office):
    with time_machine.travel(now()) as clock:
        for _ in range(3):
            office.work()
            clock.shift(timedelta(hours=1))


def receive(office, pdf):
    office.deliver("it", pdf)
    Poller().poll(office.wiring)
    work_on(office)


def test_an_attachment_is_tried_again_alone(office, ledger):
    ledger.loses.append("attach")
    receive(office, invoice_pdf("A-1"))
    assert ledger.got == [("bill", "120.00"), ("attach", "L-1"), ("attach", "L-1")]
    assert office.register() == [("A-1", "120.00")]


def test_an_amendment_is_a_void_and_then_a_bill_even_if_a_reply_is_lost(office, ledger):
    receive(office, invoice_pdf("A-1"))
    ledger.loses.append("void")
    office.act(1).amend({Field.TOTAL: Decimal("60.00")}, "A discount.")
    work_on(office)
    assert ledger.got[2:] == [("void", "L-1"), ("void", "L-1"), ("bill", "60.00"), ("attach", "L-5")]
    assert office.register() == [("A-1", "60.00")]
