"""Flat as it grows: ten times the mail, and a hundred times the store."""

import time
from contextlib import contextmanager, suppress
from functools import partial

import psutil

from benchmarks.figures import medians_in_turn, ratio
from benchmarks.stock import stock
from billtray.pipeline.mail.polling import Poller
from tests.support.layouts import make_invoice, make_style
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office


def sweep_of(count):
    """The seconds that it takes, and the peak memory of all its processes in MB."""
    styles = [make_style(seed) for seed in range(60)]
    with running_maildir() as site, running_office(site) as office:
        for n in range(count):
            office.deliver(f"mail {n}", make_invoice(styles[n % 60], n).pdf)
        start, sweep, peak = time.perf_counter(), office.start("sweep"), 0
        while sweep.poll() is None:
            with suppress(psutil.Error):
                parent = psutil.Process(sweep.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
            time.sleep(0.2)
        seconds = time.perf_counter() - start
        assert (sweep.returncode, site.files("FOR-PROCESSING")) == (0, [])
    return seconds, peak / 2**20


@contextmanager
def routines(invoices):
    """The commands are timed whole, as their users meet them. The poll is timed inside the process, as it runs."""
    with running_maildir() as site, running_office(site) as office:
        stock(office, invoices, open_cases=10)
        yield {
            "An idle poll": partial(Poller().poll, office.wiring),
            "status": partial(office.run, "status"),
            "A watchdog check": partial(office.run, "watchdog"),
            "A digest": partial(office.run, "digest", "--dry-run"),
        }


def measure():
    (few_s, few_mb), (many_s, many_mb) = sweep_of(400), sweep_of(4000)
    yield ratio("4,000 mails against 400: time", many_s, few_s, "s", at_most=11)
    yield ratio("4,000 mails against 400: peak memory", many_mb, few_mb, "MB", at_most=1.5)
    with routines(500) as small, routines(50_000) as large:
        for name in small:
            seconds = medians_in_turn(large[name], small[name], times=101 if name == "An idle poll" else 9)
            title = f"{name} with 50,000 invoices stored against 500"
            yield ratio(title, *(each * 1000 for each in seconds), "ms", at_most=1.5)
