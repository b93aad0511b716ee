"""A case is one invoice, however many mails and documents it took. These are the rules for acting on one."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from billtray.domain.errors import Refused
from billtray.domain.invoice import Invoice
from billtray.domain.labels import Label
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason

SUPPLIER_REASONS = (Reason.NEW_SUPPLIER, Reason.SIMILAR_SUPPLIER, Reason.SUPPLIER_CONFLICT, Reason.BANK_ACCOUNT_CHANGED)
ORDER_REASONS = (
    Reason.MISSING_ORDER,
    Reason.UNKNOWN_ORDER,
    Reason.WRONG_SUPPLIER,
    Reason.AMOUNT_DISAGREEMENT,
    Reason.ORDER_USED_UP,
    Reason.CURRENCY_MISMATCH,
)


class State(StrEnum):
    WAITING = "waiting"  # has reasons that a person must settle
    READY = "ready"  # passed every check; not posted yet
    REVISION_REVIEW = "revision_review"  # a differing document arrived
    CLOSED = "closed"  # in the books
    REJECTED = "rejected"  # will not be booked


OPEN = (State.WAITING, State.READY, State.REVISION_REVIEW)


class WaitsOn(StrEnum):
    US = "us"
    SUPPLIER = "supplier"
    SERVICE = "service"


class How(StrEnum):
    """How an invoice got into the books."""

    POSTED = "posted"
    FOUND = "found"  # the tracker had it already
    BY_HAND = "by_hand"


@dataclass(frozen=True, slots=True)
class Resolution:
    actor: str
    document: str
    reference: str
    how: How
    at: datetime
    invoice: Invoice


@dataclass(frozen=True, slots=True)
class Case:
    id: int
    state: State
    doubts: tuple[Doubt, ...]
    selected: str  # a document's SHA-256
    invoice: Invoice  # the selected document's current values
    supplier_id: int | None  # None while the supplier is in doubt
    owner: str | None
    waits_on: WaitsOn
    opened_at: datetime
    wait_since: datetime
    version: int = 0
    by_hand: bool = False  # the books hold an earlier version, so a person makes the change there
    number_may_be_misread: bool = False  # as of its selected document
    decided_by: str | None = None  # the last person to decide on its values
    resolutions: tuple[Resolution, ...] = ()
    sending: bool = False  # the tracker has the request, and we do not know the outcome

    @property
    def reasons(self) -> tuple[Reason, ...]:
        return tuple(dict.fromkeys(doubt.reason for doubt in self.doubts))

    @property
    def posts_itself(self) -> bool:
        return self.state == State.READY and not self.by_hand and not self.resolutions

    @property
    def outcome(self) -> tuple[Label, Reason, str]:
        """What an open case makes of its mails."""
        if self.posts_itself:
            return Label.FOR_PROCESSING, Reason.QUEUED, ""
        if not self.doubts:
            return Label.REVIEW, Reason.REVISION_REVIEW, "Change the entry in the books, then close the case."
        label = Label.ERROR if Reason.TRACKER_REFUSED in self.reasons else Label.REVIEW
        return label, self.doubts[0].reason, self.doubts[0].detail


def moved(case: Case, state: State, doubts: tuple[Doubt, ...], now: datetime) -> Case:
    """A new wait begins when the state or the reasons change, and only then."""
    changed = replace(case, state=state, doubts=doubts)
    if (changed.state, changed.reasons) == (case.state, case.reasons):
        return changed
    return replace(changed, wait_since=now, waits_on=WaitsOn.SERVICE if changed.posts_itself else WaitsOn.US)


def check_unchanged(case: Case, shown_version: int | None) -> None:
    if shown_version is not None and shown_version != case.version:
        owner = f" It belongs to {case.owner}." if case.owner else ""
        raise Refused(f"Case {case.id} changed since it was shown.{owner} Look at it again.")


def check_changeable(case: Case) -> None:
    if case.state not in OPEN:
        raise Refused(f"Case {case.id} is {case.state}, so it cannot be changed.")
    if case.sending:
        raise Refused(f"Case {case.id} is being sent to the tracker. Wait for the outcome.")


def claimed(case: Case, actor: str, *, take_over: bool = False) -> Case:
    if case.owner not in (None, actor) and not take_over:
        raise Refused(f"Case {case.id} belongs to {case.owner}. Ask them to release it, or take it over.")
    return replace(case, owner=actor)


def check_owner(case: Case, actor: str) -> None:
    if claimed(case, actor) != case:
        raise Refused(f"Case {case.id} has no owner. Claim it first.")


def check_no_revision(case: Case) -> None:
    if case.state == State.REVISION_REVIEW:
        raise Refused(f"Case {case.id} has a revision. Select a document or dismiss the revision first.")


def check_closable(case: Case, document: str) -> None:
    unconfirmed = Reason.POST_UNCONFIRMED in case.reasons
    check_no_revision(case)
    if case.state == State.WAITING and not unconfirmed:
        raise Refused(
            f"Case {case.id} is waiting ({', '.join(case.reasons)}). Settle that first, "
            "or record it as booked if it is in the tracker already."
        )
    if document != case.selected:
        raise Refused(f"Case {case.id} has document {case.selected[:12]} selected. Close it with that one.")


def check_rejectable(case: Case) -> None:
    if case.resolutions:
        reference = case.resolutions[-1].reference
        raise Refused(f"Case {case.id} is in the books as {reference}. Dismiss its revision instead.")


def required(text: str, what: str) -> str:
    if not text.strip():
        raise Refused(f"That needs {what}.")
    return text.strip()
