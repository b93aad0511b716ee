"""Whether a document is an invoice that is known already. docs/duplicates.md gives the table in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum

from billtray.domain.agreement import OTHER, SAME, SILENT, UNCLEAR, Comparison, TextComparer, compare_values
from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.content import Content, Method
from billtray.domain.invoice import Invoice, as_text, spelled_alike
from billtray.domain.names import resembles
from billtray.domain.reading import Reading, Supplier
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import identify
from billtray.domain.text_search import TextSearch

# Suppliers restart their numbering each year, so beyond this one number is two invoices.
NUMBER_LIFETIME = timedelta(days=300)


class Match(StrEnum):
    """How a document stands to a known invoice, in order of precedence among several rows."""

    DUPLICATE = "duplicate"
    REVISION = "revision"
    POSSIBLE = "possible"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Verdict:
    match: Match
    row: KnownInvoice | None = None
    detail: str = ""  # names the original and what differs


def judge_text(
    rows: Sequence[KnownInvoice],
    reading: Reading,
    content: Content,
    *,
    suppliers: Sequence[Supplier],
    today: date,
    trust_number: bool,
) -> Verdict:
    """The shortcut: hold a document, however unsure its reading, against the rows that the subject's numbers found."""
    several = any(doubt.reason == Reason.SEVERAL_INVOICES for doubt in reading.doubts)
    if not rows or several or reading.certainly_no_invoice:
        return Verdict(Match.NONE)
    scanned = reading.method != Method.EINVOICE and (content.needs_ocr or content.source == Method.OCR)
    seen = TextSearch(Content() if content.needs_ocr else content)
    supplier = identify(reading.invoice, suppliers).supplier
    comparer = TextComparer(reading, seen, scanned, supplier, suppliers)
    judge = _judge_scan if scanned else _judge
    return _weightiest([judge(comparer.compare(row), today, trust_number) for row in rows])


def judge_invoice(
    rows: Sequence[KnownInvoice],
    invoice: Invoice,
    *,
    supplier: Supplier | None,
    number_may_be_misread: bool,
    today: date,
    trust_number: bool,
) -> Verdict:
    """The check just before posting: hold certain values against the tracker's rows and our own cases."""
    comparisons = (compare_values(row, invoice, supplier, number_may_be_misread) for row in rows)
    return _weightiest([_judge(each, today, trust_number) for each in comparisons])


def is_full_match(row: KnownInvoice, invoice: Invoice, supplier: Supplier | None) -> bool:
    """Whether this row is this very invoice."""
    return _all_agrees(compare_values(row, invoice, supplier, number_may_be_misread=False))


def may_be_our_post(row: KnownInvoice, invoice: Invoice, supplier: Supplier | None) -> bool:
    """For an invoice that we have sent. A row that was not there before needs only the digits of its number."""
    if row.digits_only and spelled_alike(row.invoice_number, invoice.invoice_number or ""):
        row = replace(row, invoice_number=invoice.invoice_number or "")
    return is_full_match(row, invoice, supplier)


def _weightiest(verdicts: list[Verdict]) -> Verdict:
    # Our own case knows the order and the bank account, so it overrules the tracker's copy of the same invoice.
    revised = {
        each.row.reference for each in verdicts if each.match == Match.REVISION and each.row and each.row.case_id
    }
    standing = [
        each
        for each in verdicts
        if not (each.row and each.row.case_id is None and each.row.reference and each.row.reference in revised)
    ]
    return min(
        standing,
        key=lambda each: (list(Match).index(each.match), not (each.row and each.row.case_id)),
        default=Verdict(Match.NONE),
    )


def _all_agrees(held: Comparison) -> bool:
    essentials = (held.number, held.kind, held.supplier, held.total)
    is_plain = not held.changes and not held.row.flaw
    return all(each is SAME for each in essentials) and held.day in (SAME, SILENT) and is_plain


def _uncontradicted(held: Comparison) -> bool:
    values = (held.number, held.kind, held.total, held.day)
    return all(each in (SAME, SILENT) for each in values) and held.supplier is not OTHER and not held.changes


def _judge(held: Comparison, today: date, trust_number: bool) -> Verdict:
    match = _match(held, today, trust_number and held.row.case_id is None)
    return Verdict(match) if match == Match.NONE else Verdict(match, held.row, _explain(match, held))


def _match(held: Comparison, today: date, trust_number: bool) -> Match:
    row, issued = held.row, held.invoice.issue_date
    same_bill = held.supplier is SAME and held.total is SAME
    is_old = bool(row.issue_date and issued and abs(issued - row.issue_date) > NUMBER_LIFETIME)
    if held.kind is OTHER:
        return Match.NONE
    if held.number is OTHER:
        misread = held.number_may_be_misread and same_bill and held.day is SAME
        respelled = same_bill and not is_old and spelled_alike(row.invoice_number, held.invoice.invoice_number or "")
        return Match.POSSIBLE if misread or respelled else Match.NONE
    if held.day is OTHER and row.issue_date and issued and is_old:
        only_the_year = same_bill and (issued.month, issued.day) == (row.issue_date.month, row.issue_date.day)
        came_together = row.arrived_on is not None and today - row.arrived_on <= NUMBER_LIFETIME
        goods = tuple(line.description for line in held.invoice.lines)
        reprinted = same_bill and row.case_id is not None and not (goods and row.goods and goods != row.goods)
        return Match.POSSIBLE if reprinted or (only_the_year and came_together) else Match.NONE
    if _all_agrees(held) or (trust_number and _uncontradicted(held) and not row.flaw):
        return Match.DUPLICATE
    if held.supplier is OTHER:
        return Match.POSSIBLE if held.total in (SAME, UNCLEAR) else Match.NONE
    # On an undated row, another date than the one we posted may as well be next year's rent.
    other_date = held.day is OTHER and row.issue_date is not None
    if held.number is UNCLEAR and row.digits_only:
        return Match.POSSIBLE
    if held.supplier is SAME and (held.total is OTHER or other_date or held.changes):
        return Match.REVISION
    return Match.POSSIBLE


def _judge_scan(held: Comparison, today: date, trust_number: bool) -> Verdict:
    """Judges a scan. OCR garbles names and digits, so number and total make a duplicate, and a difference less."""
    if held.number is SAME and held.total is SAME:
        garbled = held.supplier is UNCLEAR and resembles(held.row.supplier or "", held.invoice.supplier or "")
        if held.row.supplier and (held.supplier is SILENT or garbled):
            held = replace(held, supplier=SAME)
    elif held.number is OTHER and held.day is not OTHER and held.supplier is SAME and held.total is SAME:
        held = replace(held, number=UNCLEAR)
    verdict = _judge(held, today, trust_number)
    return replace(verdict, match=Match.POSSIBLE) if verdict.match == Match.REVISION else verdict


def _explain(match: Match, held: Comparison) -> str:
    row, invoice = held.row, held.invoice
    where = f"case {row.case_id}" if row.case_id else f"tracker record {row.reference}" if row.reference else "tracker"
    original = f"{row.invoice_number}{f' from {row.supplier}' if row.supplier else ''} ({where})"
    if match == Match.DUPLICATE:
        return f"Known already as {original}."
    differences = [row.flaw] if row.flaw else []
    for what, agreement, ours, theirs in (
        ("number", held.number, invoice.invoice_number, row.invoice_number),
        ("type", held.kind, invoice.document_type, row.document_type or "invoice"),
        ("supplier", held.supplier, invoice.supplier, row.supplier),
        ("total", held.total, invoice.total, row.total),
        ("date", held.day, invoice.issue_date, row.issue_date or row.posted_date),
    ):
        if agreement is SAME or (what == "date" and agreement is SILENT):
            continue
        if theirs is None:
            differences.append(f"the original has no {what} to compare")
        elif ours is None or ours == theirs:
            differences.append(f"the {what} {as_text(theirs)} could not be confirmed in the document")
        else:
            differences.append(f"the {what} is {as_text(ours)}, not {as_text(theirs)}")
    lead = "Differs from" if match == Match.REVISION else "May be the same as"
    return f"{lead} {original}: {'; '.join((*differences, *held.changes))}."
