"""One pass, now: every waiting mail is tried once, as far as it goes."""

import time
from collections.abc import Callable

from billtray.clock import now
from billtray.domain.errors import StoreDown
from billtray.domain.steps import Lane
from billtray.pipeline.mail.polling import Poller
from billtray.pipeline.monitoring import notices, upgrades, upkeep
from billtray.pipeline.steps.runner import Runner
from billtray.store import tasks
from billtray.wiring import Wiring
from billtray_daemon.lanes import LaneThread, Workers


def sweep(wiring: Wiring, progress: Callable[[int], None] = lambda left: None) -> None:
    """Raises if the mailbox or the store is out of reach. `progress` is told how many mails are left."""
    start = now()
    runner = Runner(wiring.store, sweep_start=start)
    workers = Workers(wiring, runner)

    def after_each_mail() -> bool:
        workers.wake(Lane.TEXT)
        return True

    def tend(own: Wiring) -> bool:
        workers.tend()
        with own.store.read() as db:
            progress(tasks.mails_left(db))
        return False

    def is_done() -> bool:
        """A daemon beside us may hold the rest; then its result is waited for. Under the write lock nothing moves."""
        for thread in workers.threads:
            if isinstance(thread.failure, StoreDown):
                raise thread.failure
        with wiring.store.read() as db:
            if tasks.claimed(db):
                return False
        with wiring.store.write() as db:
            return not workers.have_work() and not tasks.claimed(db)

    poller, tender = Poller(after_each_mail), LaneThread("claims", wiring, tend, looks_every=0.5)
    try:
        with runner.alive():
            tender.start()
            workers.start()
            try:
                upgrades.retry_internal_errors(wiring)
                upkeep.keep_up(wiring, start)
                poller.poll(wiring)
                workers.wake(*Lane)
                while not is_done():
                    poller.sync_labels(wiring, insist=True)
                    time.sleep(0.05)
            finally:
                tender.stop()
                workers.stop()
        poller.sync_labels(wiring, insist=True)
    finally:
        notices.deliver(wiring, at_once=True)
