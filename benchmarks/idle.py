"""What Billtray costs while nothing arrives, with every child process counted."""

import time
from contextlib import suppress

import psutil

from benchmarks.figures import Figure
from tests.support.dovecot import running_imap
from tests.support.invoices import invoice_pdf
from tests.support.office import running_office
from tests.support.servers import free_port, wait_until
from tests.support.telegram import running_telegram
from tests.support.tracker import running_tracker

SETTLE = 15  # seconds, in which idle lanes let their workers go
WINDOW = 60  # seconds: one whole poll at the default interval
INVOICES = 20


def measure():
    with (
        running_imap() as site,
        running_tracker() as tracker,
        running_telegram() as telegram,
        running_office(site, tracker=tracker.config, telegram=telegram.config, review={"port": free_port()}) as office,
    ):
        office.configure(poll=None)
        fresh = _start(office, "daemon")
        time.sleep(SETTLE)
        figures = _memory("Idle daemon, fresh", fresh, 150)
        fresh[0].terminate()
        fresh[0].wait()

        for number in range(INVOICES):
            office.deliver(f"Invoice A-{1000 + number}", invoice_pdf(f"A-{1000 + number}", f"{120 + number}.00"))
        office.deliver("Broken", b"%PDF-1.7")  # so that a notice is sent
        jobs = _start(office, "daemon", "watchdog", "digest", "review")
        wait_until(lambda: len(site.subjects("PROCESSED")) == INVOICES and telegram.sent, "the work", seconds=300)
        time.sleep(SETTLE)
        figures += _memory(f"Idle daemon, after {INVOICES} invoices and a notice", jobs[:1], 150)
        before = _cpu_seconds(jobs)
        time.sleep(WINDOW)
        share = (_cpu_seconds(jobs) - before) / WINDOW * 100
        figures += _memory("Four idle jobs as four processes", jobs, 350)
        return [*figures, Figure("Four idle jobs, share of a core", share, "%", at_most=1, basis=f"over {WINDOW} s")]


def _start(office, *names):
    office.log_path.write_text("")
    processes = [psutil.Process(office.start("run", name).pid) for name in names]
    wait_until(lambda: office.log_path.read_text().count("Started ") == len(names), "the jobs to start", seconds=120)
    return processes


def _family(processes):
    return [member for process in processes for member in (process, *process.children(recursive=True))]


def _memory(name, processes, limit):
    """RSS counts a page that several processes share once for each. PSS shares it out, so its sum is the real cost."""
    sizes = [member.memory_full_info() for member in _family(processes)]
    basis = f"{len(sizes)} processes"
    return [
        Figure(f"{name}, PSS", sum(size.pss for size in sizes) / 1e6, "MB", at_most=limit, basis=basis),
        Figure(f"{name}, RSS", sum(size.rss for size in sizes) / 1e6, "MB", at_most=limit, basis=basis),
    ]


def _cpu_seconds(processes):
    total = 0
    for member in _family(processes):
        with suppress(psutil.NoSuchProcess):  # then its time is in its parent's children_user and children_system
            times = member.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
