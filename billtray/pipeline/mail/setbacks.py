"""Telling a mail that fails from a mailbox that fails, so that the one does not stop the others."""

import logging
import time
from collections.abc import Callable, Container, Hashable
from dataclasses import dataclass

from billtray.domain.errors import LoginRefused, Service, ServiceDown
from billtray.domain.queue import back_off
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.circuit_breaker import CircuitBreaker
from billtray.store import outages

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Setback:
    failures: int
    failure: ServiceDown
    due_at: float  # by time.monotonic


class Setbacks:
    """The items of one kind of work that have failed. Each has a back-off of its own, and the rest go on."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._is_news = False
        self.failed: dict[Hashable, Setback] = {}

    def attempt(self, adapters: Adapters, item: Hashable, work: Callable[[], object], *, insist: bool = False) -> bool:
        """Says whether the work was done. Raises ServiceDown only if the mailbox fails as a whole."""
        earlier = self.failed.get(item)
        if earlier and not insist and time.monotonic() < earlier.due_at:
            return False
        try:
            work()
        except ServiceDown as down:
            if down.retry_after is not None or isinstance(down, LoginRefused):
                raise
            adapters.mailbox.check()
            failures = earlier.failures + 1 if earlier else 1
            pause = back_off(failures, adapters.config.poll.every)
            self.failed[item] = Setback(failures, down, time.monotonic() + pause.total_seconds())
            self._is_news = True
            if not earlier:
                log.warning("One mail waits, and the others go on: %s", down)
            return False
        self.failed.pop(item, None)
        return True

    def report(self, adapters: Adapters, wanted: Container[Hashable]) -> None:
        """Forget the items that are no longer wanted, and keep an outage on record while any other fails."""
        self.failed = {item: setback for item, setback in self.failed.items() if item in wanted}
        is_news, self._is_news = self._is_news, False
        if self.failed and is_news:
            CircuitBreaker(adapters).failed(self._service, next(iter(self.failed.values())).failure)
        elif not self.failed:
            with adapters.store.read() as db:
                is_on_record = self._service in outages.current(db)
            if is_on_record:
                with adapters.store.write() as db:
                    outages.ended(db, self._service)
