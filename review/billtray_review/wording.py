"""How values read on the page."""

from datetime import date, datetime, tzinfo
from decimal import Decimal

from flask import Flask

from billtray.clock import now, show_age, show_time
from billtray.domain.invoice import Field, as_text

FIELD_NAMES = {
    Field.DOCUMENT_TYPE: "Type",
    Field.SUPPLIER: "Supplier",
    Field.INVOICE_NUMBER: "Invoice number",
    Field.ISSUE_DATE: "Issue date",
    Field.DUE_DATE: "Due date",
    Field.CURRENCY: "Currency",
    Field.NET: "Net",
    Field.TAX: "Tax",
    Field.TOTAL: "Total",
    Field.PO_NUMBERS: "Order numbers",
    Field.TAX_ID: "Supplier's tax id",
    Field.BANK_ACCOUNTS: "Bank accounts",
}


def install(app: Flask, zone: tzinfo) -> None:
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(field_names=FIELD_NAMES, zone=zone)
    app.jinja_env.filters.update(
        age=age,
        amount=amount,
        day=day,
        quantity=lambda number: as_text(number.normalize()),
        words=lambda code: code.replace("_", " "),
        exact_time=lambda moment: show_time(moment, zone),
        short_time=lambda moment: f"{day(moment.astimezone(zone))}, {moment.astimezone(zone):%H:%M}",
    )


def typed_form(value: str | date | Decimal | tuple[str, ...] | None) -> str:
    """As it stands in an input."""
    return ", ".join(value) if isinstance(value, tuple) else as_text(value) or ""


def amount(value: Decimal | None) -> str:
    """Grouped, with two decimals or as many as it has."""
    if value is None:
        return ""
    return f"{value:,.2f}" if Decimal(f"{value:.2f}") == value else f"{value.normalize():,f}"


def day(value: date | None) -> str:
    """With the month's name, so that it cannot be read the other way round."""
    return f"{value.day} {value:%b %Y}" if value else ""


def age(since: datetime) -> str:
    return show_age(now() - since)
