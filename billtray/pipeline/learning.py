"""Correct once: what a person confirmed teaches the supplier's layout, and waiting cases get the benefit."""

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.cases import Case, Document, State
from billtray.domain.content import Method
from billtray.domain.delivery import Step
from billtray.domain.errors import Crashed, Refused
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.reading import DateOrder, Learned, Lesson, Reading, Supplier
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import identify, resembles, same_name
from billtray.pipeline import filing
from billtray.pipeline.checks import Checks, trust
from billtray.pipeline.job import Job, context_of
from billtray.pipeline.kit import Kit
from billtray.store import cases, deliveries, documents, mails, suppliers, tasks

# What knowing a supplier better can settle.
_TEACHABLE = (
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
_AFTER_ALL_MAIL = timedelta(days=365)  # as a rank in the queue
_MOST_MARKS = 5
_DAY_AND_MONTH_IN_FIGURES = re.compile(r"\d\d?\W+\d\d?\W")


def remember(db: Connection, case: Case, learned: Learned, actor: str) -> None:
    """Keep a confirmed document as an example, and learn its supplier from it."""
    document = documents.get(db, case.selected)
    documents.keep_example(db, document.sha256, document.invoice, actor)
    if case.supplier_id is None or Reason.BANK_ACCOUNT_CHANGED in case.reasons or Reason.NEW_SUPPLIER in case.reasons:
        return
    supplier = trust(db, suppliers.get(db, case.supplier_id), document)
    # There is one lesson a field, and a rare credit note must not undo what the invoices taught.
    is_credit = document.invoice.document_type == DocumentType.CREDIT_NOTE
    preferred, others = (supplier.lessons, learned.lessons) if is_credit else (learned.lessons, supplier.lessons)
    taught = replace(
        supplier,
        aliases=_with_name_as_printed(supplier, document),
        currency=document.invoice.currency,
        date_order=learned.date_order or supplier.date_order,
        lessons=_filled_up(preferred, others),
        marks=_each_once(learned.marks, supplier.marks)[:_MOST_MARKS],
    )
    _save_and_reread(db, taught, but=case.id)


def _filled_up(preferred: tuple[Lesson, ...], others: tuple[Lesson, ...]) -> tuple[Lesson, ...]:
    fields = {lesson.field for lesson in preferred}
    return (*preferred, *(lesson for lesson in others if lesson.field not in fields))


def _each_once(first: tuple[str, ...], second: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(first + second))


def _with_name_as_printed(supplier: Supplier, document: Document) -> tuple[str, ...]:
    """A variant that a person corrected to the known name is an alias. A misreading, such as the customer, is not."""
    printed = document.reading.invoice.supplier
    if not printed or any(same_name(printed, name) for name in supplier.names):
        return supplier.aliases
    is_variant = any(resembles(printed, name) for name in supplier.names)
    return (*supplier.aliases, printed) if is_variant else supplier.aliases


def _save_and_reread(db: Connection, supplier: Supplier, but: int | None = None) -> None:
    suppliers.save(db, supplier)
    look_again(db, Step.REREAD, (each for each in cases.waiting_ids(db, _TEACHABLE, supplier.id) if each != but))


def look_again(db: Connection, step: Step, case_ids: Iterable[int]) -> None:
    for case_id in case_ids:
        if not any(task.step == step and not task.claim for task in tasks.of_case(db, case_id)):
            tasks.add(db, step, now() + _AFTER_ALL_MAIL, case_id=case_id)


def reread(job: Job) -> None:
    assert job.task.case_id
    with job.kit.store.read() as db:
        document = documents.get(db, cases.get(db, job.task.case_id).selected)
        content = documents.content(db, document.sha256)
        context = context_of(db, job.kit, mails.get(db, deliveries.of_document(db, document.sha256)[0].mail_id))
    reading = job.kit.reader.reread(content, context, document.answer) if content.pages else document.reading
    _check_again(job, (document.sha256, reading) if len(reading.doubts) < len(document.reading.doubts) else None)


def recheck(job: Job) -> None:
    _check_again(job, None)


def _check_again(job: Job, better: tuple[str, Reading] | None) -> None:
    assert job.task.case_id
    rules = Checks(job.kit.config, job.services.order_book())
    with job.commit() as db:
        job.finish(db)
        before = cases.get(db, job.task.case_id)
        if before.state != State.WAITING:
            return
        if better:
            documents.update(db, better[0], reading=better[1])
        after = rules.assess(db, before, tell=False)
        if replace(after, version=before.version) == before:
            # Nothing new, so it keeps its version: a person may be looking at it now. Saving adds one.
            cases.save(db, replace(before, version=before.version - 1))
        elif after.reasons != before.reasons:
            cases.note(db, after.id, filing.DAEMON, "checked again", ", ".join(after.reasons) or after.state)


def date_order_shown(job: Job) -> DateOrder | None:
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
            None if supplier and supplier.date_order else job.kit.reader.learn(job.content, reading.invoice).date_order
        )
    except Crashed:  # the invoice is sure without it
        return None


def keep_date_order(db: Connection, supplier_id: int, order: DateOrder) -> None:
    _save_and_reread(db, replace(suppliers.get(db, supplier_id), date_order=order))


def merge_suppliers(kit: Kit, alias_id: int, main_id: int) -> None:
    """Two entries are one firm. The main one keeps its name and its lessons."""
    if alias_id == main_id:
        raise Refused("A supplier cannot be merged into itself. Pick another.")
    with kit.store.write() as db:
        alias, main = suppliers.get(db, alias_id), suppliers.get(db, main_id)
        merged = replace(
            main,
            aliases=_each_once(main.aliases, alias.names),
            tax_ids=_each_once(main.tax_ids, alias.tax_ids),
            bank_accounts=_each_once(main.bank_accounts, alias.bank_accounts),
            currency=main.currency or alias.currency,
            date_order=main.date_order or alias.date_order,
            lessons=_filled_up(main.lessons, alias.lessons),
            marks=_each_once(main.marks, alias.marks),
            trusted=main.trusted or alias.trusted,
        )
        suppliers.save(db, merged)
        suppliers.replace_with(db, alias_id, main_id)
        look_again(db, Step.REREAD, cases.waiting_ids(db, (*_TEACHABLE, Reason.WRONG_SUPPLIER), main_id))


def forget(kit: Kit, supplier_id: int, what: str, value: str = "") -> None:
    """Forget one thing: a lesson (by its field), an alias, tax id, bank account or mark, the currency or date order."""
    with kit.store.write() as db:
        supplier = suppliers.get(db, supplier_id)

        def without(known: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(each for each in known if each != value)

        choices = {
            "lesson": replace(supplier, lessons=tuple(each for each in supplier.lessons if each.field != value)),
            "alias": replace(supplier, aliases=without(supplier.aliases)),
            "tax_id": replace(supplier, tax_ids=without(supplier.tax_ids)),
            "bank_account": replace(supplier, bank_accounts=without(supplier.bank_accounts)),
            "mark": replace(supplier, marks=without(supplier.marks)),
            "currency": replace(supplier, currency=None),
            "date_order": replace(supplier, date_order=None),
        }
        if choices.get(what, supplier) == supplier:
            raise Refused(f"Nothing of that kind is on record for {supplier.name}. Look at the supplier again.")
        suppliers.save(db, choices[what])
