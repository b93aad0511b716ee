"""Flat as it grows: ten times the mail, and a hundred times the store."""

import time
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.figures import Figure, median_seconds
from benchmarks.stock import stock
from billtray.pipeline.polling import Poller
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


def routine_seconds(invoices):
    """The commands are timed whole, as their users meet them. The poll is timed inside the process, as it runs."""
    with running_maildir() as site, running_office(site) as office:
        stock(office, invoices, open_cases=10)
        return {
            "An idle poll": median_seconds(partial(Poller().poll, office.wiring), 51),
            "status": median_seconds(partial(office.run, "status"), 5),
            "A watchdog check": median_seconds(partial(office.run, "watchdog"), 5),
            "A digest": median_seconds(partial(office.run, "digest", "--dry-run"), 5),
        }


def measure():
    (few_s, few_mb), (many_s, many_mb) = sweep_of(400), sweep_of(4000)
    small, large = routine_seconds(500), routine_seconds(50_000)
    return [
        Figure(
            "4,000 mails against 400: time",
            many_s / few_s,
            "times",
            at_most=11,
            basis=f"{many_s:.0f} s against {few_s:.1f} s",
        ),
        Figure(
            "4,000 mails against 400: peak memory",
            many_mb / few_mb,
            "times",
            at_most=1.5,
            basis=f"{many_mb:.0f} MB against {few_mb:.0f} MB",
        ),
        *(
            Figure(
                f"{name} with 50,000 invoices stored against 500",
                large[name] / small[name],
                "times",
                at_most=1.5,
                basis=f"{large[name] * 1000:.0f} ms against {small[name] * 1000:.0f} ms",
            )
            for name in small
        ),
    ]
