"""Correct once: what a person confirmed teaches the supplier's layout, and waiting cases get the benefit."""

import re
from dataclasses import replace

from sqlalchemy import Connection

from billtray.domain.cases.case import Case
from billtray.domain.content import Method
from billtray.domain.errors import Crashed
from billtray.domain.invoice import Field
from billtray.domain.knowledge import taught, trusted
from billtray.domain.reading import DateOrder, Learned, Supplier
from billtray.domain.reasons import Reason
from billtray.domain.steps import Step
from billtray.domain.suppliers import identify
from billtray.pipeline.steps.context import StepContext
from billtray.pipeline.steps.rechecks import look_again
from billtray.store import cases, documents, suppliers

# What knowing a supplier better can settle.
TEACHABLE = (
    Reason.UNSURE_DOCUMENT_TYPE,
    Reason.UNSURE_SUPPLIER,
    Reason.UNSURE_NUMBER,
    Reason.UNSURE_DATE,
    Reason.AMBIGUOUS_DATE,
    Reason.UNSURE_CURRENCY,
    Reason.UNSURE_TOTAL,
    Reason.SUMS_DISAGREE,
    Reason.NEW_SUPPLIER,
    Reason.SIMILAR_SUPPLIER,
    Reason.SUPPLIER_CONFLICT,
    Reason.BANK_ACCOUNT_CHANGED,
)
_DAY_AND_MONTH_IN_FIGURES = re.compile(r"\d\d?\W+\d\d?\W")


def remember(db: Connection, case: Case, learned: Learned, actor: str) -> None:
    """Keep a confirmed document as an example, and learn its supplier from it."""
    document = documents.get(db, case.selected)
    documents.keep_example(db, document.sha256, document.invoice, actor)
    if case.supplier_id is None or Reason.BANK_ACCOUNT_CHANGED in case.reasons or Reason.NEW_SUPPLIER in case.reasons:
        return
    supplier = trusted(suppliers.get(db, case.supplier_id), document.invoice)
    _save_and_reread(db, taught(supplier, document, learned), but=case.id)


def _save_and_reread(db: Connection, supplier: Supplier, but: int | None = None) -> None:
    suppliers.save(db, supplier)
    look_again(db, Step.REREAD, (each for each in cases.waiting_ids(db, TEACHABLE, supplier.id) if each != but))


def date_order_shown(job: StepContext) -> DateOrder | None:
    """A date such as 25/03 settles the order of day and month for the supplier's later invoices."""
    reading = job.document.reading
    if not reading.sure or reading.method == Method.EINVOICE or not reading.invoice.issue_date:
        return None
    printed = next((each.evidence.text for each in reading.candidates.get(Field.ISSUE_DATE, ()) if each.evidence), "")
    if reading.invoice.issue_date.day <= 12 or not _DAY_AND_MONTH_IN_FIGURES.match(printed):
        return None
    supplier = identify(reading.invoice, job.context.suppliers).supplier
    try:
        return (
            None
            if supplier and supplier.date_order
            else job.adapters.reader.learn(job.content, reading.invoice).date_order
        )
    except Crashed:  # the invoice is sure without it
        return None


def keep_date_order(db: Connection, supplier_id: int, order: DateOrder) -> None:
    _save_and_reread(db, replace(suppliers.get(db, supplier_id), date_order=order))
