"""Weeks of cases, written straight into a store without any reading."""

import itertools
from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine

from billtray.domain.cases.case import Case, Ending
from billtray.domain.documents import Hold
from billtray.domain.invoice import Invoice
from billtray.domain.mail import Envelope, Fetched, MailRef
from billtray.domain.reading import Doubt
from billtray.store import cases, mail_files, mails, suppliers


class History:
    def __init__(self, store):
        self.store = store
        self._keys = map(str, itertools.count())

    def add(self, at, supplier, reason=None, *, times=1, settled_after=None, sender="", read_as=None):
        """Without a reason the invoice goes through untouched. Without a supplier, that is unclear."""
        with time_machine.travel(at, tick=False), self.store.write() as db:
            known = {each.name: each for each in suppliers.known(db)}
            supplier_id = supplier and (known.get(supplier) or suppliers.add(db, supplier)).id
            for key in itertools.islice(self._keys, times):
                invoice, doubts = Invoice(supplier=supplier or read_as), (Doubt(reason),) if reason else ()
                stored = cases.add(db, Case(0, key, invoice, at, at))
                case = cases.save(db, replace(stored, invoice=invoice, supplier_id=supplier_id, doubts=doubts), stored)
                if not reason or settled_after:
                    with time_machine.travel(at + (settled_after or timedelta()), tick=False):
                        case = cases.save(db, replace(case, ending=Ending.BOOKED, doubts=()), case)
                mail = Fetched(MailRef(key, key), Envelope(key, "", sender, at), None)
                delivery = mail_files.add(db, mails.add(db, mail, None, maybe_posted=False), "", None)
                mail_files.update(db, delivery.id, case_id=case.id)
        return case

    def reopen(self, case, at, reason):
        with time_machine.travel(at, tick=False), self.store.write() as db:
            cases.save(db, case.holding(Hold(reason)), case)


@pytest.fixture
def history(office):
    return History(office.wiring.store)
