"""Never post twice: the idempotency key, and what to do when the outcome of a post is unknown."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, StrEnum, auto

from billtray.domain.invoice import Invoice, as_text, number_key


class PostState(StrEnum):
    SENDING = "sending"  # committed before the request; stays while the outcome is unknown
    DISPUTED = "disputed"  # the tracker answered "already have it", and we have yet to look
    UNCONFIRMED = "unconfirmed"  # only a person can find out
    CONFIRMED = "confirmed"


@dataclass(frozen=True, slots=True)
class Post:
    key: str
    case_id: int
    body: str
    state: PostState
    unknowns: int  # requests that went out and may have been saved
    first_sent_at: datetime
    sent_at: datetime
    empty_at: datetime | None = None  # when a look-up first failed to find it after the last request
    reference: str | None = None
    confirmed_at: datetime | None = None


def idempotency_key(supplier_key: str, invoice: Invoice) -> str:
    assert invoice.invoice_number and invoice.issue_date and invoice.total is not None
    parts = [
        supplier_key,
        invoice.document_type,
        number_key(invoice.invoice_number),
        invoice.issue_date.year,
        invoice.currency,
        as_text(invoice.total.normalize()),
    ]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


class Next(Enum):
    WAIT = auto()
    SEND_AGAIN = auto()
    ASK_A_PERSON = auto()


def after_unknown(
    post: Post, *, absence_counts: bool, honours_key: bool, others_went_through: bool, settle: timedelta, now: datetime
) -> Next:
    """What follows when a post may have been saved and no look-up has found it.

    `absence_counts`: the look-up came back empty, and it does find our last confirmed post.
    `others_went_through`: the tracker took other invoices between this one's first and last request.
    """
    if not absence_counts and not honours_key:
        return Next.ASK_A_PERSON
    if absence_counts and (post.empty_at is None or now < post.empty_at + settle):
        return Next.WAIT  # the write may still be under way
    return Next.ASK_A_PERSON if post.unknowns > 1 and others_went_through else Next.SEND_AGAIN
