"""What a case asks of a person. The page offers one set of buttons for each situation."""

from enum import StrEnum

from billtray.domain.cases.case import OPEN, ORDER_REASONS, SUPPLIER_REASONS, Case, State
from billtray.domain.documents import Document
from billtray.domain.reasons import Reason


class Situation(StrEnum):
    SETTLED = "settled"
    SENDING = "sending"
    READY = "ready"  # the daemon posts it
    BY_HAND = "by_hand"  # a selected revision, which a person enters in the books
    REVISION = "revision"  # of a document in this case
    TRACKER_REVISION = "tracker_revision"  # of a row in the tracker
    UNCONFIRMED = "unconfirmed"
    DUPLICATE = "duplicate"
    SEVERAL = "several"
    NUMBER_TAKEN = "number_taken"
    ORDER = "order"  # nothing else is in doubt
    VALUES = "values"  # the only one that a single key settles


_BY_REASON = {
    Reason.POST_UNCONFIRMED: Situation.UNCONFIRMED,
    Reason.SEVERAL_INVOICES: Situation.SEVERAL,
    Reason.POSSIBLE_DUPLICATE: Situation.DUPLICATE,
    Reason.TRACKER_REFUSED_NUMBER: Situation.NUMBER_TAKEN,
}
# Accepting waives these, and habit must not do that: the person has to tick the statement.
_STATEMENTS = {
    Reason.BANK_ACCOUNT_CHANGED: "The supplier confirmed the new bank account, on a phone number that we already had.",
    Reason.SUPPLIER_CONFLICT: "I checked who sent this, and it is genuine.",
    Reason.SIMILAR_SUPPLIER: "This is a new supplier, and not the one that it resembles.",
    Reason.EINVOICE_MISMATCH: "The values shown here are the ones that hold.",
    Reason.SENT_AGAIN: "It was turned down before, and is to be booked this time.",
    Reason.WITHDRAWN: "It was taken out of the queue, and is to be booked after all.",
}


def situation_of(case: Case, document: Document) -> Situation:
    if case.state not in OPEN:
        return Situation.SETTLED
    if case.sending:
        return Situation.SENDING
    if case.state == State.READY:
        return Situation.READY if case.posts_itself else Situation.BY_HAND
    if case.state == State.REVISION_REVIEW:
        of_tracker = document.obstacle and document.obstacle.reason == Reason.REVISION_REVIEW
        return Situation.TRACKER_REVISION if of_tracker else Situation.REVISION
    for reason, situation in _BY_REASON.items():
        if reason in case.reasons:
            return situation
    return Situation.ORDER if all(reason in ORDER_REASONS for reason in case.reasons) else Situation.VALUES


def statements(case: Case, *, other_supplier: bool = False) -> dict[Reason, str]:
    """What must be ticked before accepting. Under another supplier's name, doubts about the supplier are not waived."""
    return {
        reason: _STATEMENTS[reason]
        for reason in case.reasons
        if reason in _STATEMENTS and not (other_supplier and reason in SUPPLIER_REASONS)
    }
