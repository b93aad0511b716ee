"""The trackers, the database that is asked for duplicates, and the orders."""

from contextlib import closing
from functools import partial

from billtray.config import Config
from billtray.config.books import OdooSettings
from billtray.config.tracker import TrackerSettings
from billtray.domain.errors import BilltrayError
from billtray.notify.email import TrackerSmtp
from billtray.orders.source import OrderSource
from billtray.store import codes, entries, suppliers
from billtray.tracker.database import SqlLookup
from billtray.tracker.http import HttpTracker
from billtray.tracker.mail import MailTracker
from billtray.tracker.odoo import OdooTracker
from billtray_cli.doctor.finding import Findings, Patient, fail, ok, warn


def duplicates(patient: Patient) -> Findings:
    if patient.config.duplicates.dsn:
        yield ok(SqlLookup(patient.config.duplicates).check())


def tracker(patient: Patient) -> Findings:
    if patient.store:
        with patient.store.read() as db:
            gone = sorted(entries.companies_in(db) - patient.config.companies.keys())
        for key in gone:
            yield warn(f"There are entries of the company {key}, which the config lacks. Put [companies.{key}] back.")
    for company in patient.config.books:
        about = partial("{}: {}".format, company) if company else str
        try:
            for finding in _tracker(patient, company):
                yield finding._replace(text=about(finding.text))
        except BilltrayError as error:
            yield fail(about(str(error)))


def _tracker(patient: Patient, company: str | None) -> Findings:
    config = patient.config
    settings, sharing = config.tracker_of(company), [key for key in config.companies if config.books_of(key) == company]
    if settings is None:
        if sharing or not config.companies:
            yield ok(
                f"None is set, so invoices{' for ' * bool(sharing)}{' and '.join(sharing)} go to the built-in register"
            )
        return
    if settings.kind == "http":
        yield from _http(config, settings, company)
    elif settings.kind == "odoo":
        yield from _odoo(patient, settings, company)
    else:
        yield ok(MailTracker(settings, TrackerSmtp(settings.smtp, config.microsoft).session).check())
    if len(sharing) > 1 and not (settings.kind == "http" and "company" in settings.placeholders):
        yield warn(f"It cannot tell {' from '.join(sharing)}. Give each a tracker of its own under [companies].")


def _http(config: Config, settings: TrackerSettings, company: str | None) -> Findings:
    with closing(HttpTracker(settings)) as link:
        yield ok(link.check())
    if not (settings.lookup_url or (config.duplicates.dsn and not company) or settings.checks_duplicates):
        yield warn(
            "Invoices that others entered in the tracker cannot be seen. Set tracker.lookup_url or [duplicates]."
        )
    if not settings.tells_credit_notes:
        yield warn(
            "tracker.fields cannot tell a credit note from an invoice, so one would be booked as a bill to pay. "
            "Use {document_type}, {signed_total}, or a table of if_invoice and if_credit_note."
        )
    if settings.fields and "currency" not in settings.placeholders:
        yield warn(
            "tracker.fields does not send the currency, so a foreign amount would pass as yours. Use {currency}."
        )


def _odoo(patient: Patient, settings: OdooSettings, company: str | None) -> Findings:
    with closing(OdooTracker(settings)) as odoo:
        yield ok(odoo.check())
        yield from map(fail, odoo.lacks(settings.expense_account, settings.tax_code))
        if patient.store:
            with patient.store.read() as db:
                names, kept = {each.id: each.name for each in suppliers.known(db)}, codes.of_all(db)
            for (supplier_id, whose), each in kept.items():
                for problem in odoo.lacks(each.expense_account, each.tax_code) if whose == company else ():
                    yield warn(f"{names[supplier_id]}: {problem}")


def orders(patient: Patient) -> Findings:
    if settings := patient.config.orders:
        count = len(OrderSource(settings).current().lines)
        source = settings.file or "orders.query"
        yield ok(f"Lines in {source}: {count}") if count else warn(f"{source} has no order. Add the open ones.")
