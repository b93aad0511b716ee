"""Delivering the outbox, apart from the work."""

import logging

from billtray.pipeline.kit import Kit
from billtray.store.tables import outbox

log = logging.getLogger(__name__)


def deliver(kit: Kit) -> None:
    with kit.store.read() as db:
        notices = db.execute(outbox.select().order_by(outbox.c.id)).all()
    for notice in notices:
        log.warning("%s: %s", notice.kind, notice.text)
        with kit.store.write() as db:
            db.execute(outbox.delete().where(outbox.c.id == notice.id))
