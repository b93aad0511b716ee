"""Cases with their mails and documents, for `case list` and `case show`."""

from collections import defaultdict
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from billtray.domain.cases.case import OPEN
from billtray.domain.invoice import as_text
from billtray.store import cases, documents, links, tables


def case_list(db: Connection, *conditions: ColumnElement[bool]) -> list[dict[str, Any]]:
    files = tables.deliveries.c
    # Dictionaries, as sets that keep their order.
    messages: dict[int, dict[str, None]] = defaultdict(dict)
    hashes: dict[int, dict[str, None]] = defaultdict(dict)
    of_cases = select(files.case_id, files.mail_id, files.sha256).join(tables.cases).where(*conditions)
    for case_id, mail_id, sha256 in db.execute(of_cases.order_by(files.id)):
        messages[case_id][str(mail_id)] = hashes[case_id][sha256] = None
    return [
        {
            "id": str(case.id),
            **case.invoice.as_json(),
            "state": case.state,
            "reasons": list(case.reasons),
            "owner": case.owner,
            "waits_on": case.waits_on if case.state in OPEN else None,
            "opened_at": case.opened_at.isoformat(),
            "wait_since": case.wait_since.isoformat(),
            "version": case.version,
            "selected": case.selected,
            "messages": list(messages[case.id]),
            "documents": list(hashes[case.id]),
            "resolutions": [
                {"actor": each.actor, "document": each.document, "reference": each.reference, "at": each.at.isoformat()}
                for each in case.bookings
            ],
        }
        for case in cases.where(db, *conditions)
    ]


def case_details(db: Connection, case_id: int) -> dict[str, Any]:
    case = cases.get(db, case_id)
    (summary,) = case_list(db, tables.cases.c.id == case_id)
    versions = [documents.get(db, sha256) for sha256 in summary["documents"]]
    return summary | {
        "doubts": [
            {"reason": each.reason, "detail": each.detail, "next_step": each.reason.next_step}
            for each in case.objections
        ],
        "versions": [{"sha256": each.sha256, "filename": each.filename, **each.invoice.as_json()} for each in versions],
        "history": [
            {"at": at.isoformat(), "actor": actor, "action": action, "detail": detail}
            for at, actor, action, detail in cases.history(db, case_id)
        ],
        "links": [
            {"kind": each.kind, "from": str(each.case_id), "to": str(each.to_id), "case": str(each.other(case_id))}
            for each in links.of_case(db, case_id)
        ],
        "ending": case.ending,
        "paid_on": as_text(links.paid_on(db, case_id)),
    }
