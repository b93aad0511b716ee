"""Writing the entries that a change asks for."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.books.entries import Entry, EntryKind
from billtray.domain.books.periods import open_period
from billtray.domain.books.posts import PostState
from billtray.domain.cases.action import Changes
from billtray.domain.cases.case import Case
from billtray.domain.cases.decisions import ActionName
from billtray.domain.invoice import DocumentType, as_text, show_value
from billtray.store import cases, decisions, entries, posts, system_state
from billtray.store.system_state import StateKey

_ASKING = (ActionName.VOID, ActionName.AMEND, ActionName.SELECT, ActionName.LINK, ActionName.UNLINK, ActionName.BOOKED)
_OF_THE_BOOKING = (PostState.CONFIRMED, PostState.QUEUED, PostState.UNCONFIRMED)


def write(db: Connection, changes: Changes, stored: Mapping[int, Case], actor: str, today: date) -> list[Entry]:
    written = [_reverse(db, changes, stored[case_id], actor) for case_id in changes.reverse]
    if changes.book:
        case = changes.cases[0]
        first_booked = min((each.booked_at for each in (*case.entries, *written)), default=now())
        period = open_period(case.invoice.issue_date or today, entries.locked_months(db, case.company))
        what = (case.company, period, case.selected, case.invoice, changes.book, changes.how)
        written.append(entries.add(db, Entry(0, case.id, EntryKind.BOOK, None, *what, actor, now(), first_booked)))
        if stored[case.id].was_sent:
            posts.mark(db, case.id, PostState.CONFIRMED, instead_of=[PostState.UNCONFIRMED])
    if changes.reverse or changes.cases[0].invoice.document_type == DocumentType.CREDIT_NOTE:
        system_state.forget(db, StateKey.ORDERS)  # quantity was given back, so an order may have room again
    return written


def _reverse(db: Connection, changes: Changes, case: Case, actor: str) -> Entry:
    booking = case.booking
    assert booking
    if not case.to_send or case.to_void:  # otherwise the posts are those of the booking that takes its place
        posts.mark(db, case.id, PostState.REVERSED, instead_of=_OF_THE_BOOKING)
    action, detail = _told(changes.cases[0], case, booking)
    cases.note(
        db, case.id, actor, action, f"{detail} {_why(db, changes.cases[0])}".strip(), for_digest=not case.to_send
    )
    period = open_period(date.fromisoformat(f"{booking.period}-01"), entries.locked_months(db, booking.company))
    reversal = replace(booking, kind=EntryKind.REVERSE, reverses=booking.id, period=period)
    return entries.add(db, replace(reversal, how=changes.how, actor=actor, at=now()))


def _why(db: Connection, case: Case) -> str:
    """Who asked for the change, and their note."""
    standing = [each for each in decisions.of_case(db, case.id) if each.stands and each.action in _ASKING]
    return f"By {standing[-1].actor}. {standing[-1].data.note}" if standing else ""


def _told(acted_on: Case, case: Case, booking: Entry) -> tuple[str, str]:
    """What the history and the digest say of a reversal."""
    was = booking.invoice
    entry = f"{booking.reference}, {as_text(was.total)} {was.currency or ''}".strip()
    if acted_on.id != case.id:
        return "entry replaced", f"{entry}, by {acted_on.invoice.invoice_number} in case {acted_on.id}."
    if case.to_void:
        return "entry voided", f"{entry}."
    if case.to_send and not was.differences(acted_on.invoice):
        return "entry moved", f"{entry}, to the tracker."
    values = ((name, getattr(was, name), getattr(acted_on.invoice, name)) for name in was.differences(acted_on.invoice))
    changed = "; ".join(f"{name.replace('_', ' ')} {show_value(old)} -> {show_value(new)}" for name, old, new in values)
    return "entry amended", f"{booking.reference}: {changed or 'another document'}."
