"""One case: everything that a decision needs, on one screen."""

from typing import Any

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import Connection

from billtray.domain.cases.case import OPEN, ORDER_REASONS, Case, State, WaitsOn
from billtray.domain.documents import Document
from billtray.domain.errors import BilltrayError, ServiceDown
from billtray.domain.mail import XML
from billtray.pipeline.cases.actions import CaseActions
from billtray.pipeline.cases.checks import Checks
from billtray.reports import queue
from billtray.store import cases, documents, mail_files, mails, suppliers, users
from billtray_review import acts
from billtray_review.access import actor
from billtray_review.comparison import comparison_of
from billtray_review.entries import entries_of, fields_in_doubt
from billtray_review.frame import done, page
from billtray_review.mail_text import mail_text
from billtray_review.order_panel import order_options
from billtray_review.pages.queue import filtered_url, wanted
from billtray_review.pool import pool
from billtray_review.sheets import sheet_of
from billtray_review.situation import situation_of, statements

blueprint = Blueprint("case", __name__)

_ENTERED_BY_HAND = "message/rfc822"
_STAYING = ("note", "claim", "take_over")


@blueprint.get("/cases/<int:case_id>")
def show(case_id: int, refusal: BilltrayError | None = None) -> ResponseReturnValue:
    with pool().store.read() as db:
        case = cases.get(db, case_id)
        document, known = documents.get(db, case.selected), suppliers.known(db)
        typed = acts.typed_changes(request.form) if case.state in OPEN else {}
        mistakes = refusal.mistakes if isinstance(refusal, acts.Mistyped) else {}
        return page(
            "case.html",
            refusal,
            case=case,
            situation=situation_of(case, document),
            statements=statements(case),
            entries=entries_of(case, document, known, typed, mistakes),
            supplier_names=sorted(each.name for each in known),
            people=sorted({*users.names(db), *queue.owners(db)} - {case.owner or ""}),
            files=[(each, mails.get(db, each.mail_id)) for each in mail_files.of_case(db, case.id)],
            history=cases.history(db, case.id),
            filtered_url=filtered_url,
            **_documents(db, case, document),
            **_orders(db, case, document),
            **_neighbours(db, case.id),
        )


def _documents(db: Connection, case: Case, selected: Document) -> dict[str, Any]:
    others = [each for each in documents.of_case(db, case.id) if each.sha256 != selected.sha256]
    others.sort(key=lambda each: each.sha256 == request.args.get("beside"))
    comparison = comparison_of(db, case, selected, others)
    shown = [comparison.earlier.document, comparison.later.document] if comparison else [selected]
    stressed = fields_in_doubt(case).union(comparison.differences if comparison else ())
    sheets = {each.sha256: sheet_of(db, each, stressed) for each in shown if each}
    text = None
    if selected.media_type == _ENTERED_BY_HAND:
        with pool().lend() as adapters:
            text = mail_text(adapters.worker, documents.original(db, selected.sha256))
    return {"others": others, "comparison": comparison, "sheets": sheets, "mail_text": text}


def _orders(db: Connection, case: Case, document: Document) -> dict[str, Any]:
    if not any(reason in ORDER_REASONS for reason in case.reasons):
        return {}
    with pool().lend() as adapters:
        try:
            checks = Checks(adapters.config, adapters.orders.current() if adapters.orders else None)
        except ServiceDown as down:
            return {"orders": [], "orders_down": down.message}
    return {"orders": order_options(db, checks, case, document)}


def _around(db: Connection, case_id: int) -> list[int]:
    """The other cases to decide, from the next one round to the one before."""
    others = [each for each in queue.to_decide(db, wanted(), actor()) if each != case_id]
    return sorted(others, key=lambda each: each < case_id)


def _neighbours(db: Connection, case_id: int) -> dict[str, Any]:
    if not (others := _around(db, case_id)):
        return {}
    upcoming = documents.get(db, cases.get(db, others[0]).selected)
    preload = None if upcoming.media_type in (XML, _ENTERED_BY_HAND) else upcoming.sha256
    return {"next_id": others[0], "previous_id": others[-1], "more": len(others), "preload": preload}


@blueprint.post("/cases/<int:case_id>")
def act(case_id: int) -> ResponseReturnValue:
    with pool().store.read() as db:
        before = cases.get(db, case_id)
    version = request.form.get("version", -1, type=int)  # a form without one counts as out of date
    try:
        with pool().lend() as adapters:
            after = acts.perform(CaseActions(adapters, case_id, actor(), version), before, request.form)
    except BilltrayError as refusal:
        return show(case_id, refusal)
    pressed = request.form["act"]
    if pressed in _STAYING:
        return done("Noted." if pressed == "note" else f"Case {case_id} is yours.", filtered_url(case_id))
    if after.id != case_id:
        return done(f"Case {case_id} is merged into this one. Select the version that holds.", filtered_url(after.id))
    if not (outcome := _outcome(after, pressed)):
        return done(f"Saved. Case {case_id} needs another decision.", filtered_url(case_id))
    with pool().store.read() as db:
        onward = filtered_url(next(iter(_around(db, case_id)), None))
    return done(f"Case {case_id} {outcome}.", onward, link=url_for("case.show", case_id=case_id))


def _outcome(case: Case, pressed: str) -> str | None:
    """None while the case still needs this person."""
    if case.state not in OPEN:
        if pressed == "split":
            return "is split, and each part will be read on its own"
        return f"is closed as {case.resolutions[-1].reference}" if case.state == State.CLOSED else "is rejected"
    if case.posts_itself:
        return "is ready, and will be posted"
    if case.owner != actor():
        return f"belongs to {case.owner} now" if case.owner else "is free for anyone"
    return "waits on the supplier" if pressed == f"wait:{WaitsOn.SUPPLIER}" else None
