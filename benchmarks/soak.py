"""`make soak`: many mails through real Dovecot, with kills and lost replies, to a tracker that checks nothing."""

import argparse
import random
import sys
import time
from collections import Counter
from contextlib import ExitStack

from tests.support import tracker as faults
from tests.support.dovecot import running_imap
from tests.support.invoices import invoice_pdf
from tests.support.mailboxes import LABELS
from tests.support.office import running_office
from tests.support.postgres import running_postgres
from tests.support.servers import wait_until
from tests.support.tracker import running_tracker

SUPPLIERS = ("Northwind Paper Ltd", "Kestrel Freight GmbH", "Bluebell Catering Inc", "Oakhurst Tools LLC")


def deliver(office, count, chance):
    """Returns the label that each subject must end under, and the invoices that must be in the tracker."""
    labels, invoices = {}, []
    for n in range(count):
        kind = chance.choices(("new", "same", "reprint", "corrected", "broken", "none"), (82, 5, 4, 3, 3, 3))[0]
        if kind == "new" or not invoices:
            kind = "new"
            invoices.append((f"A-{1000 + n}", f"{12 * (n + 1)}.00", chance.choice(SUPPLIERS)))
        number, total, supplier = invoices[-1] if kind == "new" else chance.choice(invoices)
        total = f"{12 * (count + n + 1)}.00" if kind == "corrected" else total
        pdf = invoice_pdf(number, total, supplier=supplier, more=["Thank you."] * (kind == "reprint"))
        subject = f"Invoice {number}, mail {n}"
        office.deliver(subject, *{"broken": [pdf[:200]], "none": []}.get(kind, [pdf]))
        by_kind = {"new": "PROCESSED", "corrected": "REVIEW", "broken": "ERROR", "none": "NO-PDF"}
        labels[subject] = by_kind.get(kind, "DUPLICATE")
    return labels, invoices


def soak(count, kills, on_postgres, seed):
    chance = random.Random(seed)
    with ExitStack() as stack:
        tracker = stack.enter_context(running_tracker())
        store = {"store": {"url": stack.enter_context(running_postgres()).new_database()}} if on_postgres else {}
        site = stack.enter_context(running_imap())
        office = stack.enter_context(running_office(site, tracker=tracker.config | {"settle": "1s"}, **store))
        labels, invoices = deliver(office, count, chance)
        lost = set(chance.sample([number for number, _, _ in invoices], kills))
        tracker.on_post = lambda post: faults.save_and_hang_up if post.body["invoice_number"] in lost else None

        def steps_logged():
            return office.log_path.read_bytes().count(b" mail ") if office.log_path.exists() else 0

        killed_at_work = 0
        for _ in range(kills):
            # A mail logs about eight steps. This spreads the kills over the work, at moments that nobody chose.
            goal = steps_logged() + chance.randint(1, 9 * count // kills)
            daemon, deadline = office.start("run", "daemon"), time.monotonic() + 20
            while steps_logged() < goal and time.monotonic() < deadline:
                time.sleep(0.005)
            time.sleep(chance.random() / 50)
            killed_at_work += steps_logged() >= goal
            daemon.kill()
            daemon.wait()
        office.start("run", "daemon")
        wait_until(lambda: not site.subjects("FOR-PROCESSING") + site.subjects("PROCESSING"), "the queue", 1800)

        shown = Counter((subject, label) for label in LABELS for subject in site.subjects(label))
        booked = Counter((each["invoice_number"], each["total"], each["supplier"]) for each in tracker.invoices)
        wrong_labels = (shown - Counter(labels.items())) + (Counter(labels.items()) - shown)
        wrong_invoices = (booked - Counter(invoices)) + (Counter(invoices) - booked)
        print(
            f"{count} mails on {'PostgreSQL' if on_postgres else 'SQLite'}, {kills} kills "
            f"({killed_at_work} in mid-work), {len(lost)} lost replies: {site.counts()}\n"
            f"{len(tracker.invoices)} invoices in the tracker, of {len(invoices)}; "
            f"{len(wrong_invoices)} missing or doubled; {len(wrong_labels)} labels wrong"
        )
        outcomes = office.outcomes()
        for subject, label in wrong_labels:
            print(f"  {subject}: {label}; expected {labels[subject]}; the store has {outcomes.get(subject)}")
        return not wrong_labels and not wrong_invoices


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=1000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--postgres", action="store_true", help="keep the store in PostgreSQL")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    sys.exit(not soak(given.mails, given.kills, given.postgres, given.seed))
