"""A bad day: a backlog on real Dovecot and PostgreSQL, a slow model, several models, and Gmail's quota."""

import time
from contextlib import ExitStack

from benchmarks.figures import Figure, ratio
from billtray.pipeline.mail.polling import Poller
from tests.support.dovecot import running_imap
from tests.support.gmail import running_gmail
from tests.support.invoices import ISSUED, invoice_pdf, unsure_pdf
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office
from tests.support.ollama import scripted_ollama
from tests.support.postgres import running_postgres
from tests.support.servers import wait_until
from tests.support.tracker import TrackerDatabase, running_tracker

SUPPLIER = "Northwind Paper Ltd"
POLL_SECONDS = 2
MODEL_SECONDS = 1


def backlog(database):
    with running_imap() as site, running_tracker() as tracker:
        with running_office(site, tracker=tracker.config, duplicates=database.config) as office:
            for n in range(41):
                office.deliver(f"Fwd: Invoice #A-{1000 + n}", invoice_pdf(f"A-{1000 + n}"))
                if n % 5 == 2:
                    database.insert(f"A-{1000 + n}", SUPPLIER, "120.00", ISSUED)
            start = time.perf_counter()
            office.run("sweep")
            seconds = time.perf_counter() - start
        assert (site.counts(), len(tracker.posts)) == ({"PROCESSED": 33, "DUPLICATE": 8}, 33)
    return Figure("41 invoices, 8 of them known, from IMAP to the tracker", seconds, "s", at_most=15)


def duplicate_behind_the_model(database):
    with running_imap() as site, scripted_ollama() as model, running_office(site) as office:
        office.configure(duplicates=database.config, ollama={"url": model.url}, poll={"every": f"{POLL_SECONDS}s"})
        database.insert("K-77", SUPPLIER, "60.00")
        model.hang()
        for n in range(60):
            office.deliver(f"Please pay {n}", unsure_pdf(f"B-{2000 + n}"))
        office.start("run", "daemon")
        wait_until(lambda: office.log_path.read_text().count(" lookup: ") == 60, "60 documents to queue for the model")
        time.sleep(10)
        office.deliver("Invoice K-77", unsure_pdf("K-77", "60.00"))
        start = time.perf_counter()
        wait_until(lambda: site.subjects("DUPLICATE"), "the duplicate's label")
        seconds = time.perf_counter() - start
    name = "A known duplicate behind 60 documents for the model"
    return Figure(name, seconds, "s", at_most=POLL_SECONDS + 1, basis=f"polling every {POLL_SECONDS} s")


def drain_seconds(servers):
    """From the first model call to the last label."""
    with ExitStack() as stack:
        models = [stack.enter_context(scripted_ollama()) for _ in range(servers)]
        for model in models:
            model.latency = MODEL_SECONDS
        site = stack.enter_context(running_maildir())
        office = stack.enter_context(running_office(site, ollama={"url": [model.url for model in models]}))
        for n in range(60):
            office.deliver(f"Please pay {n}", unsure_pdf(f"B-{2000 + n}"))
        sweep = office.start("sweep")
        wait_until(lambda: any(model.calls for model in models), "the first model call")
        start = time.perf_counter()
        wait_until(lambda: len(site.files("REVIEW")) == 60, "the backlog to drain", seconds=300)
        seconds = time.perf_counter() - start
        sweep.wait()
    return seconds


def idle_requests(office):
    poller = Poller()
    poller.poll(office.wiring)
    before = len(office.site.requests)
    poller.poll(office.wiring)
    return len(office.site.requests) - before


def gmail_quota():
    with running_gmail() as site, running_office(site) as office:
        for n in range(60):
            office.deliver(f"Invoice A-{1000 + n}", invoice_pdf(f"A-{1000 + n}"))
        office.run("sweep")
        assert site.counts() == {"PROCESSED": 60}
        yield ratio("Gmail: a burst of 60 against the quota of a minute", site.units, 6000, "units", at_most=1)
        yield Figure("Gmail: most downloads of one mail", max(site.downloads.values()), "", at_most=1)
        yield Figure("Gmail: requests of an idle poll", idle_requests(office), "", at_most=1)
        office.configure(mailbox=site.config | {"intake": "INBOX"})
        yield Figure("Gmail: requests of an idle poll, with an intake", idle_requests(office), "", at_most=1)


def measure():
    with running_postgres() as postgres:
        database = TrackerDatabase(postgres.new_database())
        figures = [backlog(database), duplicate_behind_the_model(database)]
    one, four = drain_seconds(1), drain_seconds(4)
    basis = f"{four:.1f} s against {one:.1f} s, for 60 documents at {MODEL_SECONDS} s a call"
    return [
        *figures,
        Figure("Four model servers, faster than one", one / four, "times", at_least=3.5, basis=basis),
        *gmail_quota(),
    ]
