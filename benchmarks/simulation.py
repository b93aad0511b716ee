"""A simulated month: generated suppliers, the real pipeline on a set clock, a scripted reviewer, and no model."""

import hashlib
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import time_machine

from benchmarks.figures import Figure
from billtray.clock import now
from billtray.domain.cases.case import State
from billtray.domain.invoice import REQUIRED_FIELDS, Field, number_key
from billtray.domain.names import same_name
from billtray.pipeline.mail.polling import Poller
from billtray.pipeline.steps.runner import Runner
from billtray.reports.rates import WEEK, exceptions_between
from billtray.reports.warnings import early_warnings
from billtray.store import cases
from tests.support.layouts import make_invoice, make_style, restyle
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office

START = datetime(2026, 3, 2, tzinfo=ZoneInfo("Asia/Manila"))
DAYS = 30
CREDIT_NOTES = 0.02
FORWARDER = "Reception <desk@office.example>"
# By day: which supplier changes its layout, and how. It sends three invoices that day, as fewer raise no warning.
CHANGES = {12: (0, "number_in_foot"), 19: (1, "number_label"), 26: (2, "title")}


@dataclass
class Change:
    supplier: str
    named: bool = False  # in the next morning's warnings
    corrections: int = 0  # of its invoices, from the change to the month's end


@dataclass
class Month:
    office: object
    rng: random.Random
    styles: list
    clock: object = None
    truth: dict = field(default_factory=dict)  # by the file's SHA-256
    changes: list = field(default_factory=list)
    corrections: int = 0
    other_warnings: set = field(default_factory=set)

    def receive(self, day, count):
        """The busiest supplier sends about twelve times as much as the quietest."""
        senders = self.rng.choices(
            range(len(self.styles)), [1 / (rank + 5) for rank in range(len(self.styles))], k=count
        )
        credits = [self.rng.random() < CREDIT_NOTES for _ in senders]
        if day in CHANGES:
            index, oddity = CHANGES[day]
            self.styles[index] = restyle(self.styles[index], day, oddity)
            self.changes.append(Change(self.styles[index].name))
            senders[:3], credits[:3] = [index] * 3, [False] * 3
        for index, credit in zip(senders, credits, strict=True):
            style, issued = self.styles[index], now().astimezone(START.tzinfo).date() - timedelta(self.rng.randrange(5))
            sample = make_invoice(style, 1000 + len(self.truth), issued, credit=credit)
            self.truth[hashlib.sha256(sample.pdf).hexdigest()] = sample.invoice
            sender = FORWARDER if index % 4 == 1 else f"billing@{style.website.removeprefix('www.')}"
            self.office.deliver("Your document", sample.pdf, sender=sender)  # a subject that gives nothing away
        self._daemon_pass()

    def read_warnings(self, day):
        with self.office.wiring.store.read() as db:
            warnings = early_warnings(db, now(), START.tzinfo)
        if day - 1 in CHANGES:
            self.changes[-1].named = any(self.changes[-1].supplier in each for each in warnings)
        self.other_warnings |= {each for each in warnings if not any(c.supplier in each for c in self.changes)}

    def review(self):
        """One case of each supplier at a time, with the daemon's next pass in between, until none waits."""
        while waiting := self._cases(cases.still_open):
            for case in {self.truth[each.selected].supplier: each for each in reversed(waiting)}.values():
                self._correct(case)
            self.clock.shift(self.office.wiring.config.review.undo_within)  # cases that they taught wait this long
            self._daemon_pass()
            assert self._cases(cases.still_open) != waiting, f"Case {waiting[0].id} is stuck: {waiting[0].doubts}"

    def _daemon_pass(self):
        """Without the daemon's threads, whose timing would make one run differ from the next."""
        wiring, poller = self.office.wiring, Poller()
        poller.poll(wiring)
        Runner(wiring.store).work_through(wiring)
        poller.sync_labels(wiring)

    def _correct(self, case):
        true = self.truth[case.selected]
        wrong = {name: getattr(true, name) for name in wrong_fields(case.invoice, true)}
        self.office.act(case.id).accept(wrong, not_duplicate=True)
        self.corrections += 1
        for change in self.changes:
            change.corrections += change.supplier == true.supplier and true.document_type == "invoice"

    def _cases(self, query):
        with self.office.wiring.store.read() as db:
            return query(db)

    def figures(self):
        everything = self._cases(cases.where)
        posted = [(each.invoice, self.truth[each.document]) for case in everything for each in case.bookings]
        booked = sum(case.state == State.CLOSED for case in everything)

        def rate(name, start, **target):
            exceptions = len(self._cases(lambda db: exceptions_between(db, start, start + WEEK)))
            invoices = sum(start <= case.opened_at < start + WEEK for case in everything)
            return Figure(name, 100 * exceptions / invoices, "%", basis=f"{exceptions} of {invoices}", **target)

        return [
            rate("Simulation: exceptions in the first week", START),
            rate("Simulation: exceptions in the last week", START + timedelta(DAYS) - WEEK, at_most=2),
            Figure(
                "Simulation: wrong postings",
                sum(bool(wrong_fields(*pair)) for pair in posted),
                "",
                0,
                basis=f"of {len(posted)}",
            ),
            Figure("Simulation: invoices not booked", len(self.truth) - booked, "", 0),
            Figure("Simulation: corrections in the month", self.corrections, ""),
            Figure(
                "Simulation: changed layouts named the next morning",
                sum(each.named for each in self.changes),
                "",
                at_least=len(CHANGES),
            ),
            Figure(
                "Simulation: most corrections for one changed layout",
                max(each.corrections for each in self.changes),
                "",
                1,
            ),
            Figure("Simulation: other warnings", len(self.other_warnings), ""),
        ]


def wrong_fields(read, true):
    """A net, tax or due date may be left out, but not be wrong."""
    same = {Field.SUPPLIER: same_name, Field.INVOICE_NUMBER: lambda a, b: number_key(a) == number_key(b)}
    names = [*REQUIRED_FIELDS, *(name for name in (Field.NET, Field.TAX, Field.DUE_DATE) if getattr(read, name))]
    pairs = {name: (getattr(read, name), getattr(true, name)) for name in names}
    return [name for name, (a, b) in pairs.items() if a != b and not (a and name in same and same[name](a, b))]


def simulate(office, invoices, suppliers, seed):
    """Every third supplier is drawn with an oddity that the general rules have no word or place for."""
    rng = random.Random(seed)
    month = Month(
        office,
        rng,
        [make_style(each, odd=rank % 3 == 2) for rank, each in enumerate(rng.sample(range(400), suppliers))],
    )
    with time_machine.travel(START) as clock:
        month.clock = clock
        for day in range(DAYS + 1):
            clock.move_to(START + timedelta(days=day, hours=8))
            month.read_warnings(day)
            month.review()
            if day < DAYS:
                clock.move_to(START + timedelta(days=day, hours=12))
                month.receive(day, invoices * (day + 1) // DAYS - len(month.truth))
    return month


def measure(invoices=4000, suppliers=60, seed=7) -> list[Figure]:
    with running_maildir() as site, running_office(site) as office:
        return simulate(office, invoices, suppliers, seed).figures()
