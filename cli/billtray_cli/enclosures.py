"""For `extract`: a file that holds documents, such as a saved mail, a zip file or a PDF portfolio."""

from collections.abc import Callable
from typing import NamedTuple

from billtray.domain.content import Method
from billtray.domain.invoice import Invoice, number_key
from billtray.domain.mail import Unpacked
from billtray.domain.reading import Doubt, Reading
from billtray.domain.reasons import Reason


class Found(NamedTuple):
    reading: Reading
    part: str | None = None  # its name inside the file


def failed(reason: Reason, detail: str) -> Reading:
    return Reading(Invoice(), Method.TEXT, (Doubt(reason, detail),))


def read_enclosed(unpacked: Unpacked, read: Callable[[bytes], Reading], *, bodies: bool) -> list[Found]:
    """As a mailbox would treat them: the invoices and the failures, or else the body, or else why there is none."""
    documents = unpacked.attachments + (unpacked.enclosed_bodies if bodies else ())
    files = [Found(read(file.data), file.filename) for file in documents]
    lost = [each for each in unpacked.skipped if each.reason != Reason.PASSED_OVER]
    found = _invoices(files) + [Found(failed(each.reason, each.detail), each.filename) for each in lost]
    if not found and bodies:
        texts = [Found(read(body.data), "body") for body in unpacked.bodies]
        found = _invoices(texts) or texts[-1:]
    return found or files[:1] or [Found(failed(unpacked.if_empty, f"{unpacked.if_empty.meaning}."))]


def _invoices(found: list[Found]) -> list[Found]:
    """One that came both as a PDF and as XML is given once."""
    distinct: dict[object, Found] = {}
    for index, each in enumerate(found):
        invoice = each.reading.invoice
        if not each.reading.certainly_no_invoice:
            key = (invoice.document_type, number_key(invoice.invoice_number or ""), invoice.total, invoice.issue_date)
            distinct.setdefault(key if each.reading.sure else index, each)
    return list(distinct.values())
