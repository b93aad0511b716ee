"""Gathering what the case machine needs to know about a case."""

from dataclasses import replace

from sqlalchemy import Connection

from billtray.domain.cases.action import Dossier
from billtray.domain.cases.case import Case
from billtray.domain.cases.decisions import ActionName, Decision
from billtray.domain.content import Content
from billtray.pipeline.adapters import Adapters
from billtray.store import cases, decisions, documents, links, mail_files


def for_posting(db: Connection, adapters: Adapters, case: Case) -> Dossier:
    """A light dossier, with only the selected document and the linked cases."""
    linked = tuple(links.of_case(db, case.id))
    others = cases.by_ids(db, [link.other(case.id) for link in linked])
    selected = {case.selected: documents.get(db, case.selected)}
    dossier = Dossier(
        case, selected, Content(), links=linked, others=others, companies=tuple(adapters.config.companies)
    )
    tracker = adapters.of_company(case.booking.company if case.booking else case.company).tracker
    return replace(dossier, can_reverse=tracker.can_reverse, has_tracker=tracker.is_remote)


def load(db: Connection, adapters: Adapters, case_id: int, other_id: int | None = None) -> Dossier:
    """The case's whole dossier. `other_id` is a case that the action names."""
    case = cases.get(db, case_id)
    dossier = replace(for_posting(db, adapters, case), decisions=tuple(decisions.of_case(db, case_id)))
    latest = dossier.latest
    named = {each.case_id for each in latest.data.before} if latest else set()
    named |= {case.original.case_id} if case.original and case.original.case_id else set()
    others = {**dossier.others, **cases.by_ids(db, named - {case_id})}
    if other_id is not None:
        others[other_id] = cases.get(db, other_id)
    files = dict.fromkeys(each.sha256 for each in mail_files.of_case(db, case_id) if each.sha256)
    return replace(
        dossier,
        documents={**{sha256: documents.get(db, sha256) for sha256 in files}, **dossier.documents},
        content=documents.content(db, case.selected),
        others=others,
        connected=frozenset(links.connected(db, case_id)),
        set_off=frozenset(links.set_off(db, [case_id, *others])),
        overtaken=_overtaken(db, latest, case_id) if latest else None,
        paid_on=links.paid_on(db, case_id),
    )


def _overtaken(db: Connection, decision: Decision, case_id: int) -> int | None:
    for before in decision.data.before:
        later = (each for each in decisions.of_case(db, before.case_id) if each.id > decision.id)
        if before.case_id != case_id and any(each.stands and each.action != ActionName.UNDO for each in later):
            return before.case_id
    for part in decision.data.parts:
        for case in cases.by_id(db, documents.get(db, part).case_id or 0):
            is_alone = case.selected == part and not case.revisions and not links.of_case(db, case.id)
            if case.was_sent or not is_alone or decisions.of_case(db, case.id):
                return case.id
    return None
