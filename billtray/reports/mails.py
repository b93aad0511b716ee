"""Mails with their files, for `mail list` and `mail show`."""

from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from billtray.domain.labels import Label, label_of
from billtray.domain.queue import Mail
from billtray.store import mail_files, mails, tables, tasks


def held_mails(db: Connection) -> set[int | None]:
    return {task.mail_id for task in tasks.claimed(db)}


def shown_label(mail: Mail, held: set[int | None]) -> Label | None:
    return mail.label and label_of([mail.label], held=mail.id in held)


def mail_list(db: Connection, *conditions: ColumnElement[bool]) -> list[dict[str, Any]]:
    files, documents = tables.deliveries.c, tables.documents.c
    of_mails = select(files.mail_id, files.sha256, files.filename, documents.media_type).join(tables.documents)
    attached = defaultdict(list)
    for mail_id, sha256, filename, media_type in db.execute(
        of_mails.join(tables.mails, tables.mails.c.id == files.mail_id).where(*conditions).order_by(files.id)
    ):
        attached[mail_id].append({"sha256": sha256, "filename": filename, "media_type": media_type})
    held = held_mails(db)
    return [
        {
            "id": str(mail.id),
            "subject": mail.subject,
            "sender": mail.sender,
            "received_at": mail.received_at.isoformat(),
            "label": shown_label(mail, held),
            "reason": mail.reason,
            "detail": mail.detail,
            "documents": attached[mail.id],
        }
        for mail in mails.where(db, *conditions)
    ]


def mail_details(db: Connection, mail_id: int) -> dict[str, Any]:
    mail = mails.get(db, mail_id)
    (summary,) = mail_list(db, tables.mails.c.id == mail_id)
    files = [
        {
            "filename": each.filename,
            "sha256": each.sha256,
            "outcome": each.outcome,
            "reason": each.reason,
            "detail": each.detail,
            "case": each.case_id and str(each.case_id),
        }
        for each in mail_files.of_mail(db, mail_id)
        if each.filename or each.outcome
    ]
    return summary | {
        "next_step": mail.reason.next_step or None,
        "link": mail.link,
        "queued_at": mail.queued_at.isoformat(),
        "finished_at": mail.finished_at and mail.finished_at.isoformat(),
        "files": files,
        "steps": [{"at": at.isoformat(), "step": step, "text": text} for at, step, text in mails.history(db, mail_id)],
    }
