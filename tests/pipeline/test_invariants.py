"""Five invariants of the books, held after every step of seeded stories of documents and people's decisions."""

import sys
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, timedelta
from decimal import Decimal

import pytest
import time_machine
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from sqlalchemy import select

from billtray.clock import now
from billtray.domain.cases import endings
from billtray.domain.cases.decisions import ActionName, Before, confirmed_by
from billtray.domain.errors import Refused
from billtray.domain.labels import Label
from billtray.pipeline.cases import ledger, moving
from billtray.pipeline.cases import suppliers as trust
from billtray.pipeline.mail.polling import Poller
from billtray.reports import register
from billtray.store import cases, decisions, documents, entries, mail_files, suppliers, tables, tasks
from tests.support import people
from tests.support.invoices import invoice_lines, invoice_pdf, text_pdf, unsure_pdf
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office
from tests.support.stores import content
from tests.support.tracker import running_tracker

ACCOUNTS = ("IBAN: DE89 3704 0044 0532 0130 00", "IBAN: GB29 NWBK 6016 1331 9268 19")
# Each page names its purchase as, U-101 to U-103 or S-101 to S-106.
DOCUMENTS = {
    "plain": lambda n: invoice_pdf(f"A-10{n}", f"{n}20.00", more=ACCOUNTS[:1]),
    "corrected": lambda n: invoice_pdf(f"A-10{n}", f"{n}80.00", more=ACCOUNTS[:1]),
    "other account": lambda n: invoice_pdf(f"A-10{n}", f"{n}20.00", more=ACCOUNTS[1:]),
    "receipt": lambda n: invoice_pdf(f"RC-90{n}", f"{n}20.00", title="Receipt", more=[f"Payment for invoice A-10{n}"]),
    "unsure": lambda n: unsure_pdf(f"U-10{n}", f"{n}32.00"),
    "several": lambda n: text_pdf(invoice_lines(f"S-10{n}", f"{n}44.00"), invoice_lines(f"S-10{n + 3}", f"{n}56.00")),
}
PURCHASES = [f"{series}-10{n}" for series in "AUS" for n in range(1, 7)]
picks = st.integers(0, 500)


class Books(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.clock = self.stack.enter_context(time_machine.travel(now()))
        self.office = self.stack.enter_context(running_office(self.stack.enter_context(running_maildir())))
        self.tracker, self.poller, self.mails = None, Poller(), 0

    @initialize(remote=st.booleans(), kinds=st.lists(st.sampled_from(sorted(DOCUMENTS)), min_size=3, max_size=3))
    def set_up(self, remote, kinds):
        if remote:
            self.tracker = self.stack.enter_context(running_tracker())
            self.office.configure(tracker=self.tracker.config)
        for n, kind in enumerate(kinds):
            self.a_document_arrives(kind, n % 2 + 1)

    @rule(kind=st.sampled_from(sorted(DOCUMENTS)), n=st.integers(1, 3))
    def a_document_arrives(self, kind, n):
        self.mails += 1
        self.office.deliver(f"Mail {self.mails}", DOCUMENTS[kind](n))
        self.the_daemon_works()

    @rule()
    def the_daemon_works(self):
        self.clock.shift(timedelta(minutes=10))
        self.poller.poll(self.office.wiring)
        self.office.work()

    @rule(steps=st.lists(st.tuples(picks, picks, st.booleans()), min_size=1, max_size=3))
    def a_person_acts(self, steps):
        for which, pick, on_page in steps:
            if choice := self.choose(which):
                self.act(*choice, pick, on_page)

    @rule(which=picks, pick=picks)
    def a_person_acts_and_undoes_it(self, which, pick):
        if choice := self.choose(which):
            self.act_and_undo(*choice, pick)

    def choose(self, which):
        """First the action and then the case, so that the rarely allowed actions are drawn as often as the others."""
        choices = people.choices(self.office)
        names = sorted({name for _, name in choices})
        fitting = [each for each in choices if each[1] == names[which % len(names)]]
        return fitting and fitting[which // len(names) % len(fitting)]

    def act(self, dossier, name, pick, on_page=True):
        stored, booked = content(self.office.wiring.store), self.office.entries()
        try:
            people.take(self.office, dossier, name, pick, on_page=on_page)
        except Refused:
            assert content(self.office.wiring.store) == stored, "a refusal changed something"
            return False
        if self.tracker:
            people.mirror(self.office, self.tracker, booked)
        return True

    def act_and_undo(self, dossier, name, pick):
        before = self.values_trust_and_balances()
        if name not in (ActionName.UNDO, ActionName.REOPEN) and self.act(dossier, name, pick):
            is_undone = self.act(dossier, ActionName.UNDO, 0)
            assert is_undone or self.office.entries() != before[2] or name in (ActionName.CLOSE, ActionName.SEND_AGAIN)
            after = self.values_trust_and_balances()
            after[0] = {case_id: after[0][case_id] for case_id in before[0]}
            assert not is_undone or after == before, f"undoing {name} did not restore what was"

    def values_trust_and_balances(self):
        with self.office.wiring.store.read() as db:
            values = {case.id: (case.selected, case.invoice) for case in cases.where(db)}
            trusted = [(each.bank_accounts, each.lessons) for each in suppliers.known(db) if each.trusted]
        return [values, trusted, self.office.entries()]

    def files(self, db):
        return [each for mail in self.office.mails() for each in mail_files.of_mail(db, int(mail["id"])) if each.sha256]

    def purchases_in(self, db, sha256):
        text = documents.content(db, sha256).text
        return {each for each in PURCHASES if each in text}

    @invariant()
    def pages_are_conserved(self):
        """Each file is queued, in an open case, or settled with a reason. The parts of a split file have its pages."""
        with self.office.wiring.store.read() as db:
            files = self.files(db)
            for file in files:
                case = file.case_id and cases.get(db, file.case_id)
                if file.outcome == Label.FOR_PROCESSING:
                    assert tasks.of_mail(db, file.mail_id) or (case and tasks.of_case(db, case.id)), file
                elif file.outcome == Label.REVIEW:
                    assert not case.ending, file
                elif case and case.ending == "split" and not tasks.any_left(db):
                    parts = decisions.of_case(db, case.id)[-1].data.parts
                    pages = [page for each in parts for page in documents.content(db, each).pages]
                    assert len(pages) == len(documents.content(db, case.selected).pages), "a page was lost"

    @invariant()
    def purchases_are_conserved(self):
        """Each is booked at most once. With no booking, it is pending, or a standing decision says why."""
        with self.office.wiring.store.read() as db:
            if tasks.any_left(db):
                return
            everything = cases.where(db)
            standing = [case for case in everything if case.booking]
            first_pages = [documents.content(db, case.booking.document).pages[0] for case in standing]
            booked = Counter(word.text for page in first_pages for word in set(page.words) if word.text in PURCHASES)
            said = [each for case in everything for each in decisions.of_case(db, case.id) if each.stands]
            if not any(each.action in (ActionName.BOOKED, ActionName.UNLINK, ActionName.REOPEN) for each in said):
                assert max(booked.values(), default=1) == 1, f"booked twice: {booked}"
            kept = [each for case in everything if not case.ending for each in (case.selected, *case.revisions)]
            kept += [case.selected for case in everything if case.ending == "linked"]
            named = (each for each in said if each.discards or each.action in (ActionName.BOOKED, ActionName.CLOSE))
            kept += [document for each in named if each.action != ActionName.SPLIT for document in each.documents]
            received = {purchase for each in self.files(db) for purchase in self.purchases_in(db, each.sha256)}
            lost = received - booked.keys() - {purchase for each in kept for purchase in self.purchases_in(db, each)}
            assert not lost, f"a purchase was lost: {lost}"

    @invariant()
    def money_is_conserved(self):
        def total(rows, key="signed_total"):
            return sum(Decimal(each[key]) for each in rows)

        with self.office.wiring.store.read() as db:
            assert total(register.history(db, UTC)) == total(self.office.entries()), "the entries do not add up"
        if self.tracker:
            assert total(self.tracker.invoices, "total") == total(self.office.entries())

    @invariant()
    def caches_equal_a_rebuild(self):
        with self.office.wiring.store.read() as db:
            for supplier in suppliers.known(db):
                assert supplier == trust.from_evidence(db, supplier.id), "a supplier's profile is stale"
            for sha256 in {each.sha256 for each in self.files(db) if each.case_id}:
                assert documents.get(db, sha256).confirmed == confirmed_by(decisions.about(db, sha256), sha256)
            stored = dict(db.execute(select(tables.cases.c.id, tables.cases.c.state)).all())
            assert stored == {case.id: case.state for case in cases.where(db)}

    def teardown(self):
        with self.stack:
            if self.mails and not sys.exception():
                self.the_daemon_works()
                assert "FOR-PROCESSING" not in [label for label, _ in self.office.outcomes().values()]
                self.purchases_are_conserved()
                self.money_is_conserved()


@pytest.mark.timeout(1200)
def test_the_invariants_hold():
    stories = settings(max_examples=25, stateful_step_count=15, phases=[Phase.generate], report_multiple_bugs=False)
    run_state_machine_as_test(Books, settings=stories)


@pytest.fixture
def books():
    story = Books()
    with story.stack:
        yield story


def choice(books, case_id, name):
    return next(each for each in people.choices(books.office) if (each[0].case.id, each[1]) == (case_id, name))


def test_a_split_that_drops_pages_is_caught(books, monkeypatch):
    monkeypatch.setattr(endings, "all_parts", lambda ranges, _: tuple(ranges))
    books.a_document_arrives("several", 1)
    books.act(*choice(books, 1, "split"), 0)
    books.the_daemon_works()
    with pytest.raises(AssertionError, match="a page was lost"):
        books.pages_are_conserved()


def test_a_merge_that_swallows_an_invoice_is_caught(books, monkeypatch):
    monkeypatch.setattr(moving, "strays", lambda *_: [])
    books.a_document_arrives("unsure", 1)
    books.a_document_arrives("unsure", 2)
    books.office.act(2).merge(1)
    books.office.act(1).select(books.office.case(1)["selected"])
    with pytest.raises(AssertionError, match="a purchase was lost"):
        books.purchases_are_conserved()


def test_a_reversal_of_another_amount_is_caught(books, monkeypatch):
    def reverse_one_euro(db, changes, case, actor):
        booking = replace(case.booking, invoice=replace(case.booking.invoice, total=Decimal(1)))
        return entries.add(db, replace(booking, kind="reverse", reverses=booking.id))

    monkeypatch.setattr(ledger, "_reverse", reverse_one_euro)
    books.a_document_arrives("plain", 1)
    books.office.act(1).void("It is not ours.")
    with pytest.raises(AssertionError, match="do not add up"):
        books.money_is_conserved()


def test_a_profile_that_is_not_rebuilt_is_caught(books, monkeypatch):
    books.a_document_arrives("plain", 1)
    monkeypatch.setattr(trust, "rebuild", lambda *_: None)
    books.office.act(1).void("It is not ours.")
    with pytest.raises(AssertionError, match="profile is stale"):
        books.caches_equal_a_rebuild()


def test_an_undo_that_restores_nothing_is_caught(books, monkeypatch):
    monkeypatch.setattr(Before, "restore", lambda _, case: case)
    books.a_document_arrives("plain", 1)
    books.a_document_arrives("corrected", 1)
    dossier, name = choice(books, 1, "select")
    with pytest.raises(AssertionError, match="did not restore"):
        books.act_and_undo(dossier, name, sorted(dossier.documents).index(dossier.case.revisions[0]))
