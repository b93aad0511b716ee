"""The watchdog's first check over a large backlog, alert included, on Dovecot and on the Gmail stand-in."""

import time
from datetime import timedelta

from benchmarks.figures import Figure
from billtray.clock import now
from billtray.pipeline.mail.polling import Poller
from billtray_watchdog.check import check
from tests.support.dovecot import running_imap
from tests.support.gmail import running_gmail
from tests.support.invoices import invoice_pdf
from tests.support.mails import make_mail
from tests.support.office import running_office
from tests.support.telegram import running_telegram

MAILS = 4000


def _seconds_of_a_check(site, *, taken_in=False):
    pdf = invoice_pdf("A-1")
    for number in range(MAILS):
        site.deliver(make_mail(f"Invoice A-{number}", ("a.pdf", pdf)), received_at=now() - timedelta(hours=2))
    with running_telegram() as telegram, running_office(site, telegram=telegram.config) as office:
        if taken_in:
            office.configure(watchdog={"waiting_after": "0s"})
            Poller().poll(office.wiring)
        start = time.perf_counter()
        check(office.wiring)
        seconds = time.perf_counter() - start
        (alert,) = telegram.texts()
        assert f"{MAILS:,} mails waiting" in alert, alert
    return seconds


def measure() -> list[Figure]:
    with running_imap() as site:
        unlisted = _seconds_of_a_check(site)
    with running_imap() as site:
        taken_in = _seconds_of_a_check(site, taken_in=True)
    with running_gmail() as gmail:
        on_gmail = _seconds_of_a_check(gmail)
    name = f"Watchdog check, {MAILS:,} waiting mails"
    return [
        Figure(f"{name}, IMAP, never listed", unlisted, "s", at_most=10),
        Figure(f"{name}, IMAP, taken in", taken_in, "s", at_most=10),
        Figure(f"{name}, Gmail stand-in", on_gmail, "s", at_most=10),
        Figure(f"{name}: Gmail bodies downloaded", gmail.downloads.total(), "", at_most=0),
        Figure(f"{name}: Gmail quota used", gmail.units, "units", basis="Google allows 6,000 a minute"),
    ]
