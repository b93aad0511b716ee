"""Which case a document belongs to, and how a case ends."""

from dataclasses import replace

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.cases.case import OPEN, Case, How, Resolution, State, WaitsOn, moved
from billtray.domain.documents import Document, Obstacle
from billtray.domain.duplicates import Match, Verdict
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.labels import Label
from billtray.domain.queue import MailFile
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason
from billtray.domain.steps import Step
from billtray.pipeline.cases import duplicates
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.mail import outcomes
from billtray.store import cases, documents, mail_files, system_state, tasks
from billtray.store.system_state import StateKey

DAEMON = "billtray"  # the actor of what no person did


class BeingSent(Exception):
    """The case cannot change until the outcome of its post is known."""

    def __init__(self, case_id: int) -> None:
        self.case_id = case_id


def file(db: Connection, mail_file: MailFile, checks: Checks) -> Case:
    assert mail_file.sha256
    document = documents.get(db, mail_file.sha256)
    if document.case_id:
        return _same_bytes(db, mail_file, cases.get(db, document.case_id), checks)
    verdict = _among_own_cases(db, document, checks)
    if verdict is None or verdict.row is None or verdict.row.case_id is None:
        return open_case(db, mail_file, checks)
    case = cases.get(db, verdict.row.case_id)
    if verdict.match == Match.DUPLICATE and not duplicates.standing([case]):
        return _sent_again(db, mail_file, case, checks)
    if verdict.match == Match.DUPLICATE and document.is_one_invoice and Reason.TRACKER_REFUSED not in case.reasons:
        mark_duplicate(db, mail_file, verdict.row, verdict.detail)
        cases.note(db, case.id, DAEMON, "duplicate", f"{mail_file.filename} in mail {mail_file.mail_id}")
        return case
    _join(db, mail_file, case, "revision")
    return await_selection(db, case, verdict.detail, tell=True)


def _among_own_cases(db: Connection, document: Document, checks: Checks) -> Verdict | None:
    """The case with this supplier, kind and number. Nothing is merged on a guess."""
    if not document.is_certain(Field.DOCUMENT_TYPE, Field.INVOICE_NUMBER):
        return None
    supplier, _ = checks.supplier_of(db, document)
    if supplier is None:
        return None
    same = [
        case
        for case in cases.numbered(db, [document.invoice.invoice_number or ""])
        if case.supplier_id == supplier.id
        and case.invoice.document_type == document.invoice.document_type
        and all(doubt.field != Field.INVOICE_NUMBER for doubt in case.doubts)
    ]
    verdict = checks.judge(duplicates.rows_of(db, duplicates.standing(same) or same), document, supplier)
    return verdict if verdict.match in (Match.DUPLICATE, Match.REVISION) else None


def open_case(db: Connection, mail_file: MailFile, checks: Checks, *, tell: bool = True) -> Case:
    assert mail_file.sha256
    invoice, moment = documents.get(db, mail_file.sha256).invoice, now()
    owner = checks.config.review.owner
    case = cases.add(db, Case(0, State.WAITING, (), mail_file.sha256, invoice, None, owner, WaitsOn.US, moment, moment))
    _join(db, mail_file, case, "opened")
    case = checks.assess(db, case, tell=tell)
    cases.note(db, case.id, DAEMON, case.state, ", ".join(case.reasons))
    return case


def _join(db: Connection, mail_file: MailFile, case: Case, action: str) -> None:
    assert mail_file.sha256
    if case.sending:
        raise BeingSent(case.id)
    documents.update(db, mail_file.sha256, case_id=case.id)
    for each in mail_files.of_document(db, mail_file.sha256):
        if each.id == mail_file.id or each.reason == Reason.SAME_FILE:
            mail_files.update(db, each.id, case_id=case.id)
    cases.note(db, case.id, DAEMON, action, f"{mail_file.filename} in mail {mail_file.mail_id}")


def await_selection(db: Connection, case: Case, detail: str, *, tell: bool) -> Case:
    """Holds the case until a person selects a document."""
    kept = [doubt for doubt in case.doubts if doubt.reason == Reason.POST_UNCONFIRMED]
    case = cases.save(db, moved(case, State.REVISION_REVIEW, (Doubt(Reason.REVISION_REVIEW, detail), *kept), now()))
    outcomes.follow(db, case, tell=tell)
    return case


def _same_bytes(db: Connection, mail_file: MailFile, case: Case, checks: Checks) -> Case:
    if mail_file.case_id == case.id:  # a person had it read again
        if case.state == State.REVISION_REVIEW or case.sending:
            outcomes.follow(db, case, tell=False)
            return case
        return try_again(db, case, checks)
    if not duplicates.standing([case]):
        return _sent_again(db, mail_file, case, checks)
    if Reason.TRACKER_REFUSED in case.reasons:
        _join(db, mail_file, case, "sent again")
        return try_again(db, case, checks)
    original = next(iter(duplicates.rows_of(db, [case])), None)
    booked = f", booked as {case.resolutions[-1].reference}" if case.resolutions else ""
    mail_files.update(db, mail_file.id, case_id=case.id, original=original)
    outcomes.settle(db, mail_file, Label.DUPLICATE, Reason.SAME_FILE, f"It is a document of case {case.id}{booked}.")
    cases.note(db, case.id, DAEMON, "duplicate", f"{mail_file.filename} in mail {mail_file.mail_id}")
    return case


def try_again(db: Connection, case: Case, checks: Checks) -> Case:
    """Check the case afresh, without the tracker's last refusal."""
    obstacle = documents.get(db, case.selected).obstacle
    if obstacle and obstacle.reason in (Reason.TRACKER_REFUSED, Reason.TRACKER_REFUSED_NUMBER):
        documents.update(db, case.selected, obstacle=None)
    return checks.assess(db, case, tell=True)


def _sent_again(db: Connection, mail_file: MailFile, case: Case, checks: Checks) -> Case:
    _join(db, mail_file, case, "sent again")
    detail = f"Case {case.id} was {'rejected' if case.state == State.REJECTED else 'withdrawn'}."
    documents.update(db, case.selected, obstacle=Obstacle(Reason.SENT_AGAIN, detail))
    return checks.assess(db, case, tell=True)


def mark_duplicate(db: Connection, mail_file: MailFile, original: KnownInvoice | None, detail: str) -> None:
    mail_files.update(db, mail_file.id, original=original, case_id=original.case_id if original else None)
    outcomes.settle(db, mail_file, Label.DUPLICATE, Reason.ALREADY_KNOWN, detail)


def close(db: Connection, case: Case, actor: str, reference: str, how: How) -> Case:
    """The selected document is in the books."""
    case = cases.resolve(db, case, Resolution(actor, case.selected, reference, how, now(), case.invoice))
    if case.invoice.document_type == DocumentType.CREDIT_NOTE:
        system_state.forget(
            db, StateKey.ORDERS
        )  # it gave quantity back, so an order that was used up may have room again
    reason = Reason.POSTED if how == How.POSTED else Reason.CLOSED
    cases.note(db, case.id, actor, "closed", f"{how.replace('_', ' ')}, as {reference}")
    return end(db, case, State.CLOSED, Label.PROCESSED, reason, f"Booked as {reference}.")


def close_outside(db: Connection, case: Case, actor: str, reference: str, how: How, checks: Checks) -> Case:
    """It got into the books without us. Its orders still count as billed."""
    document = documents.get(db, case.selected)
    supplier, _ = checks.supplier_of(db, document)
    if orders := checks.match(db, case.id, document, supplier):
        cases.set_billed(db, case.id, orders.billed)
    return close(db, case, actor, reference, how)


def close_as_duplicate(db: Connection, case: Case, row: KnownInvoice, detail: str) -> None:
    """The books had it before we posted."""
    files = outcomes.unsettled(db, case.id)
    for mail_file in files:
        mail_files.update(db, mail_file.id, original=row)
    if cases.needed_a_person(db, case.id) or case.decided_by:
        found = Resolution(DAEMON, case.selected, row.reference or row.invoice_number, How.FOUND, now(), case.invoice)
        cases.note(db, case.id, DAEMON, "closed", detail)
        end(db, cases.resolve(db, case, found), State.CLOSED, Label.DUPLICATE, Reason.ALREADY_KNOWN, detail)
    else:  # like a duplicate that the subject gave away, it leaves no case, and can be retried
        _release_those_waiting_on(db, case)
        cases.dissolve(db, case.id)
        outcomes.conclude(db, files, Label.DUPLICATE, Reason.ALREADY_KNOWN, detail)


def end(db: Connection, case: Case, state: State, outcome: Label | None, reason: Reason, detail: str) -> Case:
    assert state not in OPEN
    if not case.resolutions:
        cases.set_billed(db, case.id, ())
    case = cases.save(db, moved(replace(case, sending=False), state, (), now()))
    _release_those_waiting_on(db, case)
    for task in tasks.of_case(db, case.id):
        tasks.finish(db, task)
    outcomes.conclude(db, outcomes.unsettled(db, case.id), outcome, reason, detail)
    return case


def _release_those_waiting_on(db: Connection, case: Case) -> None:
    for task in tasks.of_case(db, case.id):
        if task.step == Step.CHECKS:
            tasks.wake(db, task)
