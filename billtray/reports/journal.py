"""Entries as plain-text books, for hledger and beancount."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal

from billtray.domain.books.entries import Entry, EntryKind
from billtray.domain.books.periods import first_day, month_of
from billtray.domain.names import plain_words
from billtray.domain.text import one_line

_EXPENSES, _INPUT_TAX, _PAYABLE = "Expenses", "Assets:InputTax", "Liabilities:Payable"
_NO_CURRENCY = "XXX"  # ISO 4217's code for that


def as_hledger(entries: Sequence[Entry]) -> str:
    def text(value: str | None) -> str:
        """Without the marks that start a comment, end the payee or end the code."""
        return one_line(re.sub(r"[;|()]", " ", value or ""))

    lines = ["decimal-mark .", *(f"account {each}" for each in _accounts(entries))]
    lines += [f"commodity {each}" for each in sorted({_currency(entry) for entry in entries})]
    for entry in sorted(entries, key=_day):
        lines += ["", f"{_day(entry)} ({text(entry.reference)}) {text(entry.invoice.supplier)} | {text(_note(entry))}"]
        lines += [f"    ; case: {entry.case_id}", *_posting_lines(entry)]
    return "\n".join(lines) + "\n"


def as_beancount(entries: Sequence[Entry]) -> str:
    def text(value: str | None) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", one_line(value or "")) + '"'

    lines = [f"{min(map(_day, entries))} open {each}" for each in _accounts(entries)]
    for entry in sorted(entries, key=_day):
        lines += ["", f"{_day(entry)} * {text(entry.invoice.supplier)} {text(_note(entry))}"]
        lines += [f"    reference: {text(entry.reference)}", f"    case: {entry.case_id}", *_posting_lines(entry)]
    return "\n".join(lines) + "\n"


def _day(entry: Entry) -> date:
    """The issue date, unless that month was locked and the entry went into a later one."""
    issued = entry.invoice.issue_date
    return issued if issued and month_of(issued) == entry.period else first_day(entry.period)


def _note(entry: Entry) -> str:
    return f"{'Reversal of ' * (entry.kind == EntryKind.REVERSE)}{entry.invoice.invoice_number or ''}"


def _currency(entry: Entry) -> str:
    return entry.invoice.currency or _NO_CURRENCY


def _postings(entry: Entry) -> Iterator[tuple[str, Decimal]]:
    total, tax = entry.signed(entry.invoice.total), entry.signed(entry.invoice.tax)
    words = (re.sub(r"[^a-z0-9]", "", word) for word in plain_words(entry.invoice.supplier or ""))
    supplier = "".join(word.capitalize() for word in words) or "Other"  # beancount wants a capital or a digit first
    yield f"{_EXPENSES}:{supplier}", total - tax
    if tax:
        yield _INPUT_TAX, tax
    yield f"{_PAYABLE}:{supplier}", -total


def _posting_lines(entry: Entry) -> list[str]:
    return [f"    {account:<50}  {amount:>14f} {_currency(entry)}" for account, amount in _postings(entry)]


def _accounts(entries: Sequence[Entry]) -> list[str]:
    return sorted({account for entry in entries for account, _ in _postings(entry)})
