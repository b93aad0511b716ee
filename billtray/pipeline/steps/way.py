"""The way of a mail, top to bottom.

    unpack -> known -> read -> [ocr] -> lookup -> [model] -> checks -> post

The poller stores a queued mail with a task for the first step. Each step commits its result with the task's next
step, so a restart resumes there. Every commit also works the mail's label out again (`outcomes`), and the poller shows
it in the mailbox (`labelling`). A step that fails just raises: `runner` makes a wait, a retry or an ERROR of that.
"""

import hashlib
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from billtray.clock import now
from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.cases.case import Case, State
from billtray.domain.content import Content, Method
from billtray.domain.documents import Document, Obstacle
from billtray.domain.duplicates import Match, judge_text
from billtray.domain.errors import Service, ServiceDown
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.labels import Label
from billtray.domain.mail import XML
from billtray.domain.queue import back_off
from billtray.domain.reading import Context, Reading
from billtray.domain.reasons import Reason
from billtray.domain.steps import Step
from billtray.domain.subject import numbers_in
from billtray.pipeline.books.posting import CaseChanged, Posting
from billtray.pipeline.cases import duplicates, filing, learning
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.circuit_breaker import model_service
from billtray.pipeline.mail import outcomes
from billtray.pipeline.steps import rechecks
from billtray.pipeline.steps.context import StepContext
from billtray.store import cases, documents, mail_files, mails, tasks
from billtray.unpack.tasks import unpack as unpack_mail


def unpack(job: StepContext) -> None:
    """Find the files in the mail. From here on, each has a task of its own."""
    mail = job.mail
    assert mail.raw
    with job.adapters.store.read() as db:
        raw = documents.original(db, mail.raw)
    found = job.adapters.worker.run(unpack_mail, raw)
    has_document = any(not outcomes.is_picture(file.media_type) for file in found.attachments)
    with job.commit() as db:
        job.finish(db, f"files to read: {len(found.attachments)}; other parts: {len(found.skipped)}")
        outcomes.drop_fileless(db, mail.id)
        outcomes.queue_files(db, mail, found)
        if not has_document:  # this counts only if nothing else turns out to
            mail_files.add(db, mail.id, "", None, None, found.if_empty)
        elif all(part.reason == Reason.PASSED_OVER for part in found.skipped):
            mails.update(db, mail.id, raw=None)  # its files are kept, and once is enough
            documents.drop_original(db, mail.raw)


def known(job: StepContext) -> None:
    """Bytes that came before need no reading, unless reading them failed."""
    sha256, retried = job.sha256, job.mail.retried
    with job.commit() as db:
        mail_file, document = job.mail_file_now(db), documents.get(db, sha256)
        if document.case_id and _is_no_invoice(document, cases.get(db, document.case_id)):
            outcomes.settle(db, mail_file, None, Reason.NOT_AN_INVOICE)
            return job.finish(db, f"{mail_file.filename} came before, and is not an invoice")
        if document.case_id:
            return job.go_on(db, Step.CHECKS, f"{mail_file.filename} is a document of case {document.case_id}")
        for other in [] if retried else mail_files.of_document(db, sha256):
            on_its_way = other.outcome == Label.FOR_PROCESSING and other.id < mail_file.id
            if on_its_way and mails.get(db, other.mail_id).withdrawn_at:
                detail = f"The same file came in mail {other.mail_id}, which a person took out of the queue."
                documents.update(db, sha256, obstacle=Obstacle(Reason.SENT_AGAIN, detail))
            elif other.reason == Reason.ALREADY_KNOWN:
                filing.mark_duplicate(db, mail_file, other.original, other.detail)
                return job.finish(db, f"{mail_file.filename} came before, and was a duplicate then")
            elif on_its_way:
                detail = f"It came first in mail {other.mail_id}."
                outcomes.settle(db, mail_file, Label.DUPLICATE, Reason.SAME_FILE, detail)
                return job.finish(db, f"{mail_file.filename} came before")
        return job.go_on(db, Step.READ, f"{mail_file.filename} is to be read")


def _is_no_invoice(document: Document, case: Case) -> bool:
    """A leaflet that a person rejected once must not send every invoice that it comes with to review."""
    if document.invoice.document_type in (DocumentType.INVOICE, DocumentType.CREDIT_NOTE):
        return False
    return document.is_certain(Field.DOCUMENT_TYPE) or case.state == State.REJECTED


def read(job: StepContext) -> None:
    """E-invoice XML or the text layer, by rule."""
    _read_with(job, job.adapters.reader.read)


def ocr(job: StepContext) -> None:
    """The same rules, on the words that Tesseract finds."""
    _read_with(job, job.adapters.reader.ocr)


def _read_with(job: StepContext, reader: Callable[[bytes, Context, Sequence[bytes]], tuple[Content, Reading]]) -> None:
    with job.adapters.store.read() as db:
        others = [each.sha256 for each in mail_files.of_mail(db, job.mail.id) if each.sha256 not in (None, job.sha256)]
        xml = [each for each in others if each and documents.media_type(db, each) == XML]
        beside = [] if not xml or job.document.media_type == XML else [documents.original(db, each) for each in xml]
    content, reading = reader(job.data, job.context, beside)
    with job.commit() as db:
        mail_file = job.mail_file_now(db)
        if content.needs_ocr and job.task.step == Step.READ:
            documents.update(db, job.sha256, content=content, reading=reading)
            return job.go_on(db, Step.OCR, f"{mail_file.filename} needs OCR")
        documents.update(db, job.sha256, content=content, reading=reading, answer=None)
        for other in mail_files.of_mail(db, job.mail.id) if content.einvoice in beside else ():
            if other.sha256 == hashlib.sha256(content.einvoice or b"").hexdigest() and not other.case_id:
                outcomes.settle(db, other, None, Reason.PASSED_OVER, f"The same invoice as {mail_file.filename}.")
        if reading.certainly_no_invoice and not mail_file.case_id:
            outcomes.settle(db, mail_file, None, Reason.NOT_AN_INVOICE)
            outcomes.read_copies_instead(db, mail_file)
            return job.finish(db, f"{mail_file.filename} is not an invoice")
        return job.go_on(db, Step.LOOKUP, _summary(mail_file.filename, reading))


def _summary(filename: str, reading: Reading) -> str:
    doubts = ", ".join(dict.fromkeys(doubt.reason for doubt in reading.doubts))
    return f"{filename} read by {reading.method}: {'sure' if reading.sure else doubts}"


def lookup(job: StepContext) -> None:
    """The cheap check: an invoice that is in the books already leaves here, before the model is paid for."""
    document, config = job.document, job.adapters.config
    for_model = _is_for_model(job)
    # After a restore, the row in the tracker may be our own post of this very mail.
    shortcut_is_off = job.mail.retried or job.mail.maybe_posted or document.case_id or not document.is_one_invoice
    rows = [] if shortcut_is_off else _rows_named(job, for_model)
    verdict = rows and judge_text(
        rows,
        document.reading,
        job.content,
        suppliers=job.context.suppliers,
        today=job.context.today,
        trust_number=config.duplicates.trust_number,
    )
    with job.commit() as db:
        if not verdict or verdict.match == Match.NONE:
            return job.go_on(db, Step.MODEL if for_model else Step.CHECKS, "not known so far")
        if verdict.match == Match.DUPLICATE:
            filing.mark_duplicate(db, job.mail_file_now(db), verdict.row, verdict.detail)
            return job.finish(db, verdict.detail)
        documents.update(db, document.sha256, obstacle=duplicates.obstacle_of(verdict))
        return job.go_on(db, Step.CHECKS, verdict.detail)  # a person has to look anyway


def _rows_named(job: StepContext, for_model: bool) -> list[KnownInvoice]:
    document = job.document
    numbers = numbers_in(job.mail.subject, job.adapters.config.duplicates.subject_patterns)
    read = [document.invoice.invoice_number or ""] if document.is_certain(Field.INVOICE_NUMBER) else []
    with job.adapters.store.read() as db:
        ours = cases.numbered(db, numbers + read)
        # The checks compare with our own cases more closely. Only the model's cost is a reason to do it here.
        if document.reading.sure and not for_model and duplicates.has_number(ours, document.invoice):
            return []
        rows = duplicates.rows_of(db, duplicates.standing(ours)) if for_model else []
    if job.adapters.database and numbers:
        with suppress(ServiceDown), job.breaker.calling(Service.DATABASE):  # fails open
            for number in numbers:
                rows += duplicates.with_our_knowledge(job.adapters.database.find(number), ours)
    return rows


def _is_for_model(job: StepContext) -> bool:
    settings, reading = job.adapters.config.ollama, job.document.reading
    if settings is None or reading.method == Method.EINVOICE:
        return False
    if settings.asks_always:
        return True
    if reading.sure:
        return False
    is_scan = job.content.needs_ocr or job.content.source == Method.OCR  # a vision model may do better
    return (
        is_scan
        or job.adapters.reader.question(job.data, job.content, reading, everything=False, images=False) is not None
    )


def model(job: StepContext) -> None:
    """Ask about what is still in doubt. The answer goes through the same checks as any other value."""
    settings, reader = job.adapters.config.ollama, job.adapters.reader
    reading = reader.reread(job.content, job.context)  # its supplier may have been learned while it waited
    answer, started = None, time.monotonic()
    if settings and job.model_url and (settings.asks_always or not reading.sure):
        server = job.adapters.model(job.model_url)
        with job.breaker.calling(Service.MODEL, model_service(job.adapters.config, job.model_url)):
            reading, answer = reader.consult(
                server, job.data, job.content, reading, job.context, everything=settings.asks_always
            )
    seconds = time.monotonic() - started
    with job.commit() as db:
        documents.update(db, job.sha256, reading=reading, answer=answer)
        if answer:
            documents.count_model_call(db, seconds)
        job.go_on(db, Step.CHECKS, _summary(job.mail_file.filename, reading) if answer else "nothing to ask")


def checks(job: StepContext) -> None:
    """Find or open the document's case. One that passes every check gets a post; any other waits for a person."""
    rules = Checks(job.adapters.config, job.breaker.order_book())
    date_order = learning.date_order_shown(job)
    with job.commit() as db:
        mail_file = job.mail_file_now(db)
        try:
            case = filing.file(db, mail_file, rules)
        except filing.BeingSent as busy:
            return tasks.postpone(
                db, job.task, now() + back_off(9, job.adapters.config.poll.every), case_id=busy.case_id
            )
        if case.supplier_id and date_order and not case.doubts:
            learning.keep_date_order(db, case.supplier_id, date_order)
        return job.finish(db, f"{mail_file.filename} belongs to case {case.id}, which is {case.state}")


def post(job: StepContext) -> None:
    """Ask the books once more, make sure that the mail is still queued, and send the invoice, once."""
    try:
        Posting(job).run()
    except CaseChanged:  # so its checks have run again, and it starts over
        with job.commit() as db:
            tasks.release(db, job.task)


STEPS: dict[Step, Callable[[StepContext], None]] = {
    Step.UNPACK: unpack,
    Step.KNOWN: known,
    Step.READ: read,
    Step.OCR: ocr,
    Step.LOOKUP: lookup,
    Step.MODEL: model,
    Step.CHECKS: checks,
    Step.POST: post,
    Step.REREAD: rechecks.reread,
    Step.RECHECK: rechecks.recheck,
}
