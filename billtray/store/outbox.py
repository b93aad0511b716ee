"""Notices that are stored with the work that caused them, and delivered apart from it."""

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.labels import Label
from billtray.store.tables import outbox


def tell_outcome(db: Connection, label: Label, text: str, mail_id: int, case_id: int | None) -> None:
    """A file needs review, or ended as an error."""
    kind = "error" if label == Label.ERROR else "review"
    db.execute(
        outbox.insert(), {"kind": kind, "text": text, "mail_id": mail_id, "case_id": case_id, "created_at": now()}
    )
