"""Bytes that came before need no reading, unless reading them failed."""

from billtray.domain.cases.case import Case, State
from billtray.domain.documents import Document, Hold
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.labels import Label
from billtray.domain.reasons import Reason
from billtray.domain.steps import Step
from billtray.pipeline.cases import duplicates, filing
from billtray.pipeline.mail import outcomes
from billtray.pipeline.step_context import Done, Next, Result, StepContext
from billtray.store import cases, documents, mails


def known(step: StepContext) -> Result:
    retried, db, file = step.mail.retried, step.db, step.current_file()
    document = documents.get(db, file.sha256 or "")
    if document.case_id and _is_no_invoice(document, cases.get(db, document.case_id)):
        outcomes.settle(db, file, None, Reason.NOT_AN_INVOICE)
        return Done(f"{file.filename} came before, and is not an invoice")
    if document.case_id:
        return Next(Step.CHECKS, f"{file.filename} is a document of case {document.case_id}")
    for other in [] if retried else duplicates.same_file(db, file):
        if other.reason == Reason.ALREADY_KNOWN:
            filing.mark_duplicate(db, file, other.original, other.detail)
            return Done(f"{file.filename} came before, and was a duplicate then")
        if not mails.get(db, other.mail_id).withdrawn_at:
            outcomes.settle(db, file, Label.DUPLICATE, Reason.SAME_FILE, f"It came first in mail {other.mail_id}.")
            return Done(f"{file.filename} came before")
        detail = f"The same file came in mail {other.mail_id}, which a person took out of the queue."
        documents.update(db, document.sha256, obstacle=Hold(Reason.SENT_AGAIN, detail))
    return Next(Step.READ, f"{file.filename} is to be read")


def _is_no_invoice(document: Document, case: Case) -> bool:
    """Whether the document is known to be no invoice, like a leaflet that a person has rejected before."""
    if document.invoice.document_type in (DocumentType.INVOICE, DocumentType.CREDIT_NOTE):
        return False
    return document.is_certain(Field.DOCUMENT_TYPE) or case.state == State.REJECTED
