"""Our own cases and the tracker's rows, in the one shape that the duplicate rules compare with."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.cases.case import Case, State
from billtray.domain.documents import Document, Obstacle
from billtray.domain.duplicates import Match, Verdict
from billtray.domain.invoice import Invoice, number_key
from billtray.domain.reasons import Reason
from billtray.store import documents


def standing(found: Iterable[Case]) -> list[Case]:
    """A rejected or withdrawn invoice is not in the books and not on its way there, so nothing duplicates it."""
    return [case for case in found if case.state != State.REJECTED and Reason.WITHDRAWN not in case.reasons]


def has_number(found: Iterable[Case], invoice: Invoice) -> bool:
    wanted = number_key(invoice.invoice_number or "")
    return any(number_key(case.invoice.invoice_number or "") == wanted for case in found)


def rows_of(db: Connection, found: Iterable[Case]) -> list[KnownInvoice]:
    """A row for each document of each case: a second copy of a revision is a duplicate too."""
    pairs = ((case, document) for case in found for document in documents.of_case(db, case.id))
    return [_row(case, document) for case, document in pairs if document.invoice.invoice_number]


def _row(case: Case, document: Document) -> KnownInvoice:
    invoice = document.invoice
    return KnownInvoice(
        reference=case.resolutions[-1].reference if case.resolutions else None,
        invoice_number=invoice.invoice_number or "",
        supplier=invoice.supplier,
        total=invoice.total,
        issue_date=invoice.issue_date,
        document_type=invoice.document_type,
        currency=invoice.currency,
        case_id=case.id,
        supplier_id=case.supplier_id,
        arrived_on=case.opened_at.date(),
        po_numbers=invoice.po_numbers,
        bank_accounts=invoice.bank_accounts,
        number_may_be_misread=document.number_may_be_misread,
    )


def with_our_knowledge(rows: Iterable[KnownInvoice], ours: Sequence[Case]) -> list[KnownInvoice]:
    """Add to the rows that we posted ourselves what the tracker does not give back."""
    posted = {each.reference: (case, each.invoice) for case in ours for each in case.resolutions}

    def completed(row: KnownInvoice) -> KnownInvoice:
        if not row.reference or row.reference not in posted:
            return row
        case, invoice = posted[row.reference]
        return replace(
            row,
            supplier_id=case.supplier_id,
            arrived_on=case.opened_at.date(),
            posted_date=invoice.issue_date,
            document_type=row.document_type or invoice.document_type,
        )

    return [completed(row) for row in rows]


def obstacle_of(verdict: Verdict) -> Obstacle:
    """Only a row of the tracker makes a revision here. A revision of our own case joins that case instead."""
    revises_tracker = verdict.match == Match.REVISION and verdict.row is not None and verdict.row.case_id is None
    return Obstacle(
        Reason.REVISION_REVIEW if revises_tracker else Reason.POSSIBLE_DUPLICATE, verdict.detail, verdict.row
    )
