"""Delivering the outbox, apart from the work."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from billtray.clock import now
from billtray.config import Config
from billtray.domain.errors import Service, ServiceDown
from billtray.notify.messages import compose
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.circuit_breaker import CircuitBreaker
from billtray.pipeline.monitoring import outage_alerts
from billtray.store import outages, outbox
from billtray.store.outbox import FOR_REVIEWERS, Kind, Notice

log = logging.getLogger(__name__)

_BURST_ENDS = timedelta(seconds=3)  # without a new notice
_LONGEST_BURST = timedelta(seconds=30)
_REVIEW_CHAT = f"{Service.TELEGRAM} review chat"  # down by itself, so that a wrong id there holds no alert back


def deliver(adapters: Adapters, *, at_once: bool = False) -> None:
    """Sends the outbox, and raises only if the store fails. `at_once` waits for no burst and no back-off."""
    with adapters.store.read() as db:
        has_news = outage_alerts.has_news(db, adapters.config)
        span = outbox.span(db)
    if has_news:
        with adapters.store.write() as db:
            outage_alerts.tell(db, adapters.config)
            span = outbox.span(db)
    if not span:
        return
    gathering = timedelta() <= now() - span[1] < _BURST_ENDS and now() - span[0] < _LONGEST_BURST
    if gathering and not at_once:
        return
    with adapters.store.lock("outbox", wait=at_once) as ours:
        if ours:
            _deliver_all(adapters, at_once)


def _deliver_all(adapters: Adapters, at_once: bool) -> None:
    settings, breaker = adapters.config.telegram, CircuitBreaker(adapters)
    review_chat = settings and settings.review_chat_id
    chats = {Service.TELEGRAM.value: None} | ({_REVIEW_CHAT: review_chat} if review_chat else {})
    due = {name: chat for name, chat in chats.items() if at_once or not settings or not breaker.is_held(name)}
    if not due:
        return
    with adapters.store.read() as db:
        waiting, was_mended = outbox.waiting(db), not review_chat and _REVIEW_CHAT in outages.current(db)
    if was_mended:  # by taking it out of the config
        with adapters.store.write() as db:
            outages.ended(db, _REVIEW_CHAT)
    if settings and not settings.review_notices:
        _remove(adapters, [each for each in waiting if each.kind == Kind.REVIEW])
        waiting = [each for each in waiting if each.kind != Kind.REVIEW]
    for name, chat in due.items():
        notices = [each for each in waiting if not review_chat or (each.kind in FOR_REVIEWERS) == bool(chat)]
        with suppress(ServiceDown):  # on record now, and its notices stay in the outbox
            _deliver_to(adapters, name, chat, notices)


def _deliver_to(adapters: Adapters, name: str, chat: str | int | None, notices: Sequence[Notice]) -> None:
    for message in compose(notices, adapters.config, now()):
        # A store that could not record the delivery fails here, or the message would go again every second.
        with adapters.store.write() as db:
            outbox.count_try(db, message.notices[0])
        with CircuitBreaker(adapters).calling(Service.TELEGRAM, name, even_if_down=True):
            say(adapters.config, message.text, chat)
        _remove(adapters, message.notices)


def _remove(adapters: Adapters, notices: Sequence[Notice]) -> None:
    if notices:
        with adapters.store.write() as db:
            outbox.remove(db, notices)


def say(config: Config, text: str, chat: str | int | None = None) -> None:
    """Sends text to Telegram, or else to the log. It needs no store, so that the store's own failure can be told."""
    text = f"[Dry run] {text}" if config.dry_run else text
    if config.telegram:
        from billtray.notify.telegram import Telegram

        Telegram(config.telegram).send(text, chat)
    else:
        log.warning("%s", text)
