"""Delivering the outbox, apart from the work, and putting outages into it."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection

from billtray.clock import now, show_time
from billtray.config import Config
from billtray.domain.errors import Service, ServiceDown
from billtray.notify.messages import compose
from billtray.pipeline.kit import Kit
from billtray.pipeline.services import Services
from billtray.store import alerts, outages, outbox
from billtray.store.alerts import Problem
from billtray.store.outbox import FOR_REVIEWERS, Kind, Notice

log = logging.getLogger(__name__)

_WORTH_TELLING = timedelta(minutes=10)  # an outage that is shorter has mended itself
_BURST_ENDS = timedelta(seconds=3)  # without a new notice
_LONGEST_BURST = timedelta(seconds=30)
_REVIEW_CHAT = f"{Service.TELEGRAM} review chat"  # down by itself, so that a wrong id there holds no alert back


def deliver(kit: Kit, *, at_once: bool = False) -> None:
    """Raises only if the store fails. `at_once` waits neither for a burst to end nor for Telegram's back-off."""
    with kit.store.read() as db:
        has_news = {problem.key for problem in _outages(db, kit.config)} != alerts.told(db, Kind.OUTAGE).keys()
        span = outbox.span(db)
    if has_news:
        with kit.store.write() as db:
            tell_outages(db, kit.config)
            span = outbox.span(db)
    if not span:
        return
    gathering = timedelta() <= now() - span[1] < _BURST_ENDS and now() - span[0] < _LONGEST_BURST
    if gathering and not at_once:
        return
    with kit.store.lock("outbox", wait=at_once) as ours:
        if ours:
            _deliver_all(kit, at_once)


def tell_outages(db: Connection, config: Config) -> None:
    problems = _outages(db, config)
    alerts.tell_new(db, problems)
    alerts.end_others(db, [Kind.OUTAGE], {problem.key for problem in problems})


def outage_key(service: str) -> str:
    return f"outage of {service}"


def _outages(db: Connection, config: Config) -> list[Problem]:
    down = outages.current(db)
    told = alerts.told(db, Kind.OUTAGE, Kind.NO_MAILBOX) if down else {}
    problems = []
    for name, outage in down.items():
        lasted = now() - outage.since >= _WORTH_TELLING
        if name == Service.TELEGRAM or not (lasted or outage.needs_person or outage_key(name) in told):
            continue
        is_mailbox = name == Service.MAILBOX
        problems.append(
            Problem(
                outage_key(name),
                Kind.OUTAGE,
                f"The {name} has been down since {show_time(outage.since, config.timezone)}. {outage.message}",
                since=outage.since,
                past=f"the {name} was down",
                ending="" if is_mailbox else f"The {name} works again.",  # the all-clear speaks for the mailbox
                stalls=is_mailbox,
                silent=is_mailbox and Kind.NO_MAILBOX in told,
            )
        )
    return problems


def _deliver_all(kit: Kit, at_once: bool) -> None:
    settings, services = kit.config.telegram, Services(kit)
    review_chat = settings and settings.review_chat_id
    chats = {Service.TELEGRAM.value: None} | ({_REVIEW_CHAT: review_chat} if review_chat else {})
    due = {name: chat for name, chat in chats.items() if at_once or not settings or not services.is_held(name)}
    if not due:
        return
    with kit.store.read() as db:
        waiting, was_mended = outbox.waiting(db), not review_chat and _REVIEW_CHAT in outages.current(db)
    if was_mended:  # by taking it out of the config
        with kit.store.write() as db:
            outages.ended(db, _REVIEW_CHAT)
    if settings and not settings.review_notices:
        _remove(kit, [each for each in waiting if each.kind == Kind.REVIEW])
        waiting = [each for each in waiting if each.kind != Kind.REVIEW]
    for name, chat in due.items():
        notices = [each for each in waiting if not review_chat or (each.kind in FOR_REVIEWERS) == bool(chat)]
        try:
            _deliver_to(kit, name, chat, notices)
        except ServiceDown as down:
            if down.service == Service.STORE:
                raise


def _deliver_to(kit: Kit, name: str, chat: str | int | None, notices: Sequence[Notice]) -> None:
    for message in compose(notices, kit.config, now()):
        # A store that could not record the delivery fails here, or the message would go again every second.
        with kit.store.write() as db:
            outbox.count_try(db, message.notices[0])
        with Services(kit).calling(Service.TELEGRAM, name, even_if_down=True):
            say(kit.config, message.text, chat)
        _remove(kit, message.notices)


def _remove(kit: Kit, notices: Sequence[Notice]) -> None:
    if notices:
        with kit.store.write() as db:
            outbox.remove(db, notices)


def say(config: Config, text: str, chat: str | int | None = None) -> None:
    """To Telegram, or to the log if there is none. Needs no store, so that the store's own failure can be told."""
    text = f"[Dry run] {text}" if config.dry_run else text
    if config.telegram:
        from billtray.notify.telegram import Telegram

        Telegram(config.telegram).send(text, chat)
    else:
        log.warning("%s", text)
