"""Original files, each kept once, and what was read from them."""

import hashlib
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, select

from billtray.clock import now
from billtray.domain.cases import Confirmed, Document
from billtray.domain.content import Content, Method
from billtray.domain.errors import Refused
from billtray.domain.invoice import Invoice
from billtray.domain.mail import Attachment
from billtray.domain.reading import Reading
from billtray.store.rows import columns_of, put
from billtray.store.tables import documents, examples, mails, model_calls, originals

UNREAD = Reading(Invoice(), Method.TEXT)


def keep_original(db: Connection, data: bytes) -> str:
    sha256 = hashlib.sha256(data).hexdigest()
    if not db.scalar(select(originals.c.sha256).where(originals.c.sha256 == sha256)):
        db.execute(originals.insert(), {"sha256": sha256, "data": data})
    return sha256


def original(db: Connection, sha256: str) -> bytes:
    data: bytes = db.execute(select(originals.c.data).where(originals.c.sha256 == sha256)).scalar_one()
    return data


def drop_original(db: Connection, sha256: str) -> None:
    """Unless a document or a mail still needs it."""
    if not db.scalar(select(exists().where(documents.c.sha256 == sha256) | exists().where(mails.c.raw == sha256))):
        db.execute(originals.delete().where(originals.c.sha256 == sha256))


def add(db: Connection, file: Attachment) -> str:
    sha256 = keep_original(db, file.data)
    if not db.scalar(select(documents.c.sha256).where(documents.c.sha256 == sha256)):
        values = {"sha256": sha256, "filename": file.filename, "media_type": file.media_type, "arrived_at": now()}
        db.execute(documents.insert(), values)
    return sha256


_DOCUMENTS = select(*columns_of(Document, documents)).order_by(documents.c.arrived_at, documents.c.sha256)


def _where(db: Connection, condition: ColumnElement[bool]) -> list[Document]:
    return [
        Document(**{**row, "reading": row["reading"] or UNREAD, "confirmed": row["confirmed"] or Confirmed()})
        for row in db.execute(_DOCUMENTS.where(condition)).mappings()
    ]


def get(db: Connection, sha256: str) -> Document:
    for document in _where(db, documents.c.sha256 == sha256):
        return document
    raise Refused(f"There is no document {sha256[:64]}.")


def of_case(db: Connection, case_id: int) -> list[Document]:
    return _where(db, documents.c.case_id == case_id)


def content(db: Connection, sha256: str) -> Content:
    return db.scalar(select(documents.c.content).where(documents.c.sha256 == sha256)) or Content()


def update(db: Connection, sha256: str, **values: Any) -> None:
    db.execute(documents.update().where(documents.c.sha256 == sha256), values)


def keep_example(db: Connection, sha256: str, invoice: Invoice, actor: str) -> None:
    put(db, examples, sha256=sha256, invoice=invoice, actor=actor, at=now())


def count_model_call(db: Connection, seconds: float) -> None:
    db.execute(model_calls.insert(), {"at": now(), "seconds": seconds})
