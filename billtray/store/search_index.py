"""Keeps the words of each case and mail up to date. Storing a change only marks its row, so no mail waits for this."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from sqlalchemy import Connection, Table, false, func, select

from billtray.domain.documents import Document
from billtray.domain.invoice import Invoice, as_text, compact
from billtray.domain.money import with_cents
from billtray.domain.search_terms import terms_in
from billtray.store import full_text, suppliers
from billtray.store.database import Store
from billtray.store.rows import columns_of
from billtray.store.tables import case_words, cases, deliveries, documents, entries, mail_words, mails

BATCH = 100  # few enough that the daemon's next write is not kept waiting
_MOST_TERMS = 10_000  # of one case or mail

Terms = dict[str, None]  # a set that keeps its order


def catch_up(store: Store) -> int:
    """Indexes one batch, the newest first. Returns how many cases and mails are still to do."""
    full_text.build_if_missing(store)
    with store.read() as db:
        if not _behind(db):
            return 0
    with store.write() as db:
        case_ids, mail_ids = (
            set(db.scalars(select(each.c.id).where(each.c.indexed == false()).order_by(each.c.id.desc()).limit(BATCH)))
            for each in (cases, mails)
        )
        # A case is found by its mails' subjects, and a mail by its cases' values.
        theirs = deliveries.c.case_id.in_(case_ids) | deliveries.c.mail_id.in_(mail_ids)
        for case_id, mail_id in db.execute(select(deliveries.c.case_id, deliveries.c.mail_id).where(theirs)):
            case_ids |= {case_id} - {None}
            mail_ids.add(mail_id)
        _index(db, case_ids, mail_ids)
        return _behind(db)


def _behind(db: Connection) -> int:
    return sum(db.scalar(select(func.count()).where(each.c.indexed == false())) or 0 for each in (cases, mails))


def _index(db: Connection, case_ids: Collection[int], mail_ids: Collection[int]) -> None:
    file = deliveries.c
    theirs = file.case_id.in_(case_ids) | file.mail_id.in_(mail_ids)
    files = db.execute(select(file.case_id, file.mail_id, file.sha256, file.filename).where(theirs)).all()
    own_of_case = _of_cases(db, {*case_ids, *(each.case_id for each in files if each.case_id)})
    own_of_mail = _of_mails(db, {*mail_ids, *(each.mail_id for each in files)})
    of_document = _of_documents(db, {each.sha256 for each in files if each.sha256})
    of_case = {case_id: dict(own_of_case[case_id]) for case_id in case_ids}
    of_mail = {mail_id: dict(own_of_mail[mail_id]) for mail_id in mail_ids}
    for each in files:
        of_file = _terms(each.filename) | of_document.get(each.sha256, {})
        if each.case_id in of_case:
            of_case[each.case_id] |= own_of_mail[each.mail_id] | of_file
        if each.mail_id in of_mail:
            of_mail[each.mail_id] |= own_of_case.get(each.case_id, {}) | of_file
    _store(db, cases, case_words, of_case)
    _store(db, mails, mail_words, of_mail)


def _of_cases(db: Connection, case_ids: Collection[int]) -> dict[int, Terms]:
    names = {each.id: each.names for each in suppliers.known(db)}
    references = defaultdict(list)
    booked = select(entries.c.case_id, entries.c.reference).where(entries.c.case_id.in_(case_ids))
    for case_id, reference in db.execute(booked):
        references[case_id].append(reference)
    return {
        row.id: _terms(*_values(row.invoice), *names.get(row.supplier_id, ()), *references[row.id])
        for row in db.execute(select(cases.c.id, cases.c.invoice, cases.c.supplier_id).where(cases.c.id.in_(case_ids)))
    }


def _of_mails(db: Connection, mail_ids: Collection[int]) -> dict[int, Terms]:
    rows = db.execute(select(mails.c.id, mails.c.subject, mails.c.sender).where(mails.c.id.in_(mail_ids)))
    return {row.id: _terms(row.subject, row.sender) for row in rows}


def _of_documents(db: Connection, hashes: Collection[str]) -> dict[str, Terms]:
    query = select(documents.c.content, *columns_of(Document, documents)).where(documents.c.sha256.in_(hashes))
    return {
        row.sha256: _terms(*_values(Document(*row[1:]).invoice), row.content.text if row.content else "")
        for row in db.execute(query)
    }


def _values(invoice: Invoice) -> Iterator[str | None]:
    yield from (invoice.supplier, invoice.currency, invoice.tax_id, invoice.customer, *invoice.bank_accounts)
    for number in filter(None, (invoice.invoice_number, *invoice.po_numbers)):
        yield from (number, compact(number))
    yield from (as_text(with_cents(each)) for each in (invoice.net, invoice.tax, invoice.total) if each is not None)
    yield from map(as_text, (invoice.issue_date, invoice.due_date))
    yield from (line.description for line in invoice.lines)


def _terms(*texts: str | None) -> Terms:
    return dict.fromkeys(terms_in(" ".join(filter(None, texts))))


def _store(db: Connection, table: Table, words: Table, found: Mapping[int, Terms]) -> None:
    if found:
        db.execute(words.delete().where(words.c.id.in_(found)))
        rows = [{"id": key, "words": " ".join(islice(terms, _MOST_TERMS))} for key, terms in found.items()]
        db.execute(words.insert(), rows)
        db.execute(table.update().where(table.c.id.in_(found)).values(indexed=True))
