"""What has to be noticed although no mail arrives: changed orders, services that are back, invoices booked by hand."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from billtray.clock import now
from billtray.domain.books.entries import How
from billtray.domain.cases.booking import entered
from billtray.domain.cases.case import ORDER_REASONS, Case
from billtray.domain.duplicates import is_full_match
from billtray.domain.errors import Service, ServiceDown
from billtray.domain.reasons import Reason
from billtray.domain.steps import Lane, Step
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.books import following
from billtray.pipeline.cases import dossiers, duplicates
from billtray.pipeline.cases.apply import Occasion, apply, save
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.cases.queueing import look_again
from billtray.pipeline.circuit_breaker import CircuitBreaker
from billtray.store import cases, outages, retention, suppliers, system_state, tasks
from billtray.store.system_state import StateKey

log = logging.getLogger(__name__)

_RETENTION_EVERY = timedelta(hours=1)


def keep_up(adapters: Adapters, sweep_start: datetime | None = None) -> None:
    breaker = CircuitBreaker(adapters, sweep_start)
    with suppress(ServiceDown):
        _notice_new_orders(adapters, breaker)
    with adapters.store.read() as db:
        down = outages.current(db)
    for name in down:
        with suppress(ServiceDown):
            theirs = adapters.of_company(company) if (company := name.partition(" of ")[2]) else adapters
            _see_if_back(theirs, breaker.using(theirs), name, probe=sweep_start is None)
    _remove_old_files(adapters, at_once=sweep_start is not None)
    following.follow(adapters, breaker, at_once=sweep_start is not None)


def _remove_old_files(adapters: Adapters, *, at_once: bool) -> None:
    settings = adapters.config.retention
    other, booked = (now() - age if age else None for age in (settings.other_mail, settings.booked_originals))
    with adapters.store.read() as db:
        last = system_state.moment(db, StateKey.LAST_RETENTION)
    if not (other or booked) or (last and not at_once and abs(now() - last) < _RETENTION_EVERY):
        return None
    while True:
        with adapters.store.write() as db:
            if not (removed := retention.remove_some(db, other, booked)):
                return system_state.record(db, StateKey.LAST_RETENTION, now())
        log.info("Removed %d old files from the store", removed)
        if not at_once:  # the daemon goes on at its next poll
            return None


def _notice_new_orders(adapters: Adapters, breaker: CircuitBreaker) -> None:
    book = breaker.order_book()
    fingerprint = book.fingerprint if book else None
    with adapters.store.read() as db:
        if system_state.get(db, StateKey.ORDERS) == fingerprint:
            return
    with adapters.store.write() as db:
        look_again(db, Step.RECHECK, cases.waiting_ids(db, ORDER_REASONS))
        if fingerprint:
            system_state.record(db, StateKey.ORDERS, fingerprint)
        else:
            system_state.forget(db, StateKey.ORDERS)


def _see_if_back(adapters: Adapters, breaker: CircuitBreaker, name: str, *, probe: bool) -> None:
    """Probes a service that is down, or its outage would stay on record until the next invoice."""
    service = name.partition(" ")[0]
    lookups = {Service.DATABASE.value: lambda: adapters.database, Service.LOOKUP.value: lambda: adapters.tracker_lookup}
    if service in lookups and breaker.name_of(service) == name and (lookup := lookups[service]()):
        if probe:
            with breaker.calling(Service(service)):
                lookup.find("0")
        return
    lane = {Service.MODEL.value: Lane.MODEL, Service.TRACKER.value: Lane.POSTING}.get(service)
    no_longer_configured = service in lookups or (service == Service.ORDERS and not adapters.config.orders)
    if service == Service.TRACKER and breaker.is_held(name):  # its pause is to outlast an empty queue
        return
    with adapters.store.write() as db:
        is_unneeded = service in (Service.READER, Service.OCR) and not tasks.any_waiting_for(db, service)
        if no_longer_configured or is_unneeded or (lane and not tasks.any_in(db, lane)):
            outages.ended(db, name)


def recheck_statements(adapters: Adapters) -> None:
    """Checks open statements again, since an invoice that one was missing may have arrived."""
    with adapters.store.write() as db:
        for case_id in cases.waiting_ids(db, [Reason.NOT_AN_INVOICE]):
            save(db, Checks(adapters), cases.get(db, case_id))


def close_booked_cases(adapters: Adapters) -> list[int]:
    """Look each open case up in the tracker, and close those that a person has booked there. Fails open."""
    breaker, closed = CircuitBreaker(adapters), []
    if not any(each.tracker_lookup or each.database for each in map(adapters.of_company, adapters.config.books)):
        return []
    try:
        checks = Checks(adapters, breaker.order_book())
        with adapters.store.read() as db:
            waiting = [case for case in cases.still_open(db) if _may_have_been_booked(case)]
        for case in waiting:
            theirs = adapters.of_company(case.company)
            if _close_if_booked(theirs, breaker.using(theirs), checks, case):
                closed.append(case.id)
    except ServiceDown as down:
        log.warning("Open cases were not looked up in the tracker: %s", down)
    return closed


def _may_have_been_booked(case: Case) -> bool:
    """Whether to look the case up. Not if it is held beside a row, since that row is what is in doubt."""
    in_doubt = {Reason.POSSIBLE_DUPLICATE, Reason.SEVERAL_INVOICES, Reason.EINVOICE_MISMATCH} & set(case.reasons)
    has_values = case.invoice.invoice_number and case.invoice.supplier and case.invoice.total is not None
    return bool(has_values) and not in_doubt and not case.posts_itself and not case.sending


def _close_if_booked(adapters: Adapters, breaker: CircuitBreaker, checks: Checks, case: Case) -> bool:
    number = case.invoice.invoice_number or ""
    rows = breaker.ask_tracker(number) or []
    with adapters.store.write() as db:
        if not rows or cases.get(db, case.id) != case:
            return False
        supplier = suppliers.get(db, case.supplier_id) if case.supplier_id else None
        rows = duplicates.with_our_knowledge(
            rows, [each for each in cases.with_digits(db, [number]) if each.id != case.id]
        )
        # With a revision open, only the newest document settles it: the books are expected to hold the older one.
        dossier = dossiers.load(db, adapters, case.id)
        document = dossier.documents[(case.revisions or [case.selected])[-1]]
        for row in filter(document.may_repeat, rows):
            was_there_before = any(is_full_match(row, each.invoice, supplier) for each in case.bookings)
            if is_full_match(row, document.invoice, supplier) and not was_there_before and not row.posted_date:
                apply(db, checks, entered(dossier, row.reference or number, How.FOUND, document.sha256), Occasion())
                return True
    return False
