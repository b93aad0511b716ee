"""The files of each mail, and their outcomes."""

from typing import Any

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.labels import Label
from billtray.domain.queue import MailFile
from billtray.domain.reasons import Reason
from billtray.logs import redact
from billtray.store.rows import change, delete, insert, records
from billtray.store.tables import deliveries


def add(
    db: Connection,
    mail_id: int,
    filename: str,
    sha256: str | None,
    outcome: Label | None = Label.FOR_PROCESSING,
    reason: Reason = Reason.QUEUED,
    detail: str = "",
) -> MailFile:
    values = {"filename": filename, "sha256": sha256, "outcome": outcome, "reason": reason, "detail": detail}
    return get(db, insert(db, deliveries, mail_id=mail_id, outcome_at=now(), **values))


def get(db: Connection, delivery_id: int) -> MailFile:
    return records(db, MailFile, deliveries.c.id, delivery_id)[0]


def of_mail(db: Connection, mail_id: int) -> list[MailFile]:
    return records(db, MailFile, deliveries.c.mail_id, mail_id)


def of_case(db: Connection, case_id: int) -> list[MailFile]:
    return records(db, MailFile, deliveries.c.case_id, case_id)


def of_document(db: Connection, sha256: str) -> list[MailFile]:
    return records(db, MailFile, deliveries.c.sha256, sha256)


def update(db: Connection, delivery_id: int, **values: Any) -> None:
    change(db, deliveries.c.id, delivery_id, **values)


def set_outcome(db: Connection, mail_file: MailFile, outcome: Label | None, reason: Reason, detail: str) -> None:
    news = {"outcome_at": now(), "reported": False} if outcome != mail_file.outcome else {}
    update(db, mail_file.id, outcome=outcome, reason=reason, detail=redact(detail), **news)


def remove(db: Connection, delivery_id: int) -> None:
    delete(db, deliveries.c.id, delivery_id)
