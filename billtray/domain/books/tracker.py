"""What passes between Billtray and the user's books."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum

from billtray.domain.invoice import DocumentType


@dataclass(frozen=True, slots=True)
class KnownInvoice:
    """An invoice that is known already: a row of the tracker, or a case of our own."""

    reference: str | None
    invoice_number: str  # the number that was asked for, if the row gives none
    supplier: str | None = None
    total: Decimal | None = None  # positive on a credit note too
    issue_date: date | None = None
    document_type: DocumentType | None = None
    currency: str | None = None
    # The rest is known only of our own cases, and of tracker rows that we posted ourselves.
    case_id: int | None = None
    supplier_id: int | None = None
    arrived_on: date | None = None
    posted_date: date | None = None  # the issue date that we sent, for a row that comes back without one
    po_numbers: tuple[str, ...] = ()
    bank_accounts: tuple[str, ...] = ()
    number_may_be_misread: bool = False  # it came from OCR or the model, and no person confirmed it


@dataclass(frozen=True, slots=True)
class Origin:
    """The mail and file that an invoice came in, for the tracker's field mapping."""

    subject: str
    sender: str
    date: datetime
    link: str | None
    filename: str


class Reply(StrEnum):
    SAVED = "saved"
    ALREADY_THERE = "already_there"  # the tracker says that it has this invoice, or at least this number
    REFUSED = "refused"  # it objects to this invoice, and will again
    UNKNOWN = "unknown"  # it may have saved it


@dataclass(frozen=True, slots=True)
class Response:
    reply: Reply
    reference: str | None = None
    detail: str = ""
