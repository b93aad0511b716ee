"""The tracker, its database and the orders."""

from contextlib import closing

from billtray.orders.source import OrderSource
from billtray.tracker.database import SqlLookup
from billtray.tracker.http import HttpTracker
from billtray_cli.doctor.finding import Findings, Patient, ok, warn


def duplicates(patient: Patient) -> Findings:
    if patient.config.duplicates.dsn:
        yield ok(SqlLookup(patient.config.duplicates).check())


def tracker(patient: Patient) -> Findings:
    if not (settings := patient.config.tracker):
        yield ok("None is set, so invoices go to the built-in register")
        return
    with closing(HttpTracker(settings)) as link:
        yield ok(link.check())
    if not (settings.lookup_url or patient.config.duplicates.dsn or settings.checks_duplicates):
        yield warn(
            "Invoices that others entered in the tracker cannot be seen. Set tracker.lookup_url or [duplicates]."
        )


def orders(patient: Patient) -> Findings:
    if settings := patient.config.orders:
        count = len(OrderSource(settings).current().lines)
        source = settings.file or "orders.query"
        yield ok(f"Lines in {source}: {count}") if count else warn(f"{source} has no order. Add the open ones.")
