"""A document as the page shows it: its pages, the places of its values, and its fields."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from billtray.domain.cases import Case, Document
from billtray.domain.content import Page
from billtray.domain.invoice import Field
from billtray.domain.reading import Candidate, Evidence, Supplier
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import resembles
from billtray.store import documents
from billtray_review.wording import typed_form

Box = tuple[float, float, float, float]  # left, top, width and height

_MOST_OPTIONS = 5
_SHORTEST_FOUND = 4  # letters; a shorter value could be any figure
_PUNCTUATION = re.compile(r"[\W_]")
_PADDING = 2  # points around a marked value
_CUTTING = (330, 56)  # points: a value with its label, and the lines above and below
_ORDER_OF_FIELDS = (
    Field.SUPPLIER,
    Field.DOCUMENT_TYPE,
    Field.INVOICE_NUMBER,
    Field.ISSUE_DATE,
    Field.DUE_DATE,
    Field.TOTAL,
    Field.CURRENCY,
    Field.NET,
    Field.TAX,
    Field.PO_NUMBERS,
    Field.TAX_ID,
    Field.BANK_ACCOUNTS,
)
# Doubts that no reading raised, and the field that a person looks at for each.
_CONCERNS = {
    Reason.SIMILAR_SUPPLIER: Field.SUPPLIER,
    Reason.SUPPLIER_CONFLICT: Field.SUPPLIER,
    Reason.NEW_SUPPLIER: Field.SUPPLIER,
    Reason.BANK_ACCOUNT_CHANGED: Field.BANK_ACCOUNTS,
    Reason.NOT_AN_INVOICE: Field.DOCUMENT_TYPE,
}


@dataclass(frozen=True, slots=True)
class Mark:
    """Where a value stands, in points."""

    field: Field
    value: str
    number: int  # of its page
    page: Page
    box: Box
    chosen: bool  # else it is one of the other candidates
    stressed: bool

    @property
    def cutting(self) -> str:
        """An SVG viewBox around it. Labels mostly stand to the left."""
        left, top, width, height = self.box
        across = min(self.page.width, max(_CUTTING[0], width + 20))
        down = max(across * _CUTTING[1] / _CUTTING[0], height)
        start = max(0, min(left - (across - width) * 0.8, self.page.width - across))
        return f"{start:.1f} {max(0, top + height / 2 - down / 2):.1f} {across:.1f} {down:.1f}"


@dataclass(frozen=True, slots=True)
class Sheet:
    document: Document
    pages: Sequence[Page]
    marks: Sequence[Mark]


@dataclass(frozen=True, slots=True)
class Entry:
    """One input."""

    field: Field
    stored: str
    value: str  # what was typed, if the form came back
    doubtful: bool
    options: Mapping[str, str]  # each value, and what speaks for it
    mistake: str


def fields_in_doubt(case: Case) -> set[Field]:
    return {field for doubt in case.doubts if (field := doubt.field or _CONCERNS.get(doubt.reason))}


def sheet_of(db: Connection, document: Document, stressed: Collection[Field]) -> Sheet:
    pages = documents.content(db, document.sha256).pages
    marks = []
    for field in Field:
        stored = getattr(document.invoice, field)
        values = stored if isinstance(stored, tuple) else (typed_form(stored),)
        for value, candidate in _candidates(document, field).items():
            evidence = candidate.evidence
            if evidence and 1 <= evidence.page <= len(pages) and (value in values or field in stressed):
                page = pages[evidence.page - 1]
                box = _in_points(evidence, page)
                marks.append(Mark(field, value, evidence.page, page, box, value in values, field in stressed))
        if not any(mark.chosen for mark in marks if mark.field == field):
            marks += filter(None, (_found(field, value, pages, field in stressed) for value in values))
    return Sheet(document, pages, marks)


def _found(field: Field, value: str, pages: Sequence[Page], stressed: bool) -> Mark | None:
    """For a value that came from sums, XML or a person: the last word that spells it, punctuation aside."""
    if len(wanted := _letters(value)) < _SHORTEST_FOUND or field in (Field.DOCUMENT_TYPE, Field.CURRENCY):
        return None
    for number, page in reversed(list(enumerate(pages, 1))):
        for word in reversed(page.words):
            if _letters(word.text) == wanted:
                box = _padded(word.left, word.top, word.right, word.bottom)
                return Mark(field, value, number, page, box, True, stressed)
    return None


def _letters(text: str) -> str:
    return _PUNCTUATION.sub("", text)


def _candidates(document: Document, field: Field) -> dict[str, Candidate]:
    """The best for each value."""
    best: dict[str, Candidate] = {}
    for candidate in document.reading.candidates.get(field, ()):
        best.setdefault(candidate.value, candidate)
    return dict(list(best.items())[:_MOST_OPTIONS])


def _in_points(evidence: Evidence, page: Page) -> Box:
    left, top, right, bottom = evidence.box
    return _padded(left * page.width, top * page.height, right * page.width, bottom * page.height)


def _padded(left: float, top: float, right: float, bottom: float) -> Box:
    left, top, right, bottom = left - _PADDING, top - _PADDING, right + _PADDING, bottom + _PADDING
    return round(left, 1), round(top, 1), round(right - left, 1), round(bottom - top, 1)


def entries_of(
    case: Case, document: Document, known: Sequence[Supplier], typed: Mapping[Field, str], mistakes: Mapping[Field, str]
) -> list[Entry]:
    doubtful, entries = fields_in_doubt(case), []
    for field in _ORDER_OF_FIELDS:
        stored = typed_form(getattr(document.invoice, field))
        options = _options(document, field, known) if field in doubtful else {}
        options = {} if list(options) == [stored] else options
        entries.append(
            Entry(field, stored, typed.get(field, stored), field in doubtful, options, mistakes.get(field, ""))
        )
    return entries


def _options(document: Document, field: Field, known: Sequence[Supplier]) -> dict[str, str]:
    if field in (Field.DOCUMENT_TYPE, Field.PO_NUMBERS, Field.BANK_ACCOUNTS):  # a menu, and lists
        return {}
    options = {value: "; ".join(candidate.why) for value, candidate in _candidates(document, field).items()}
    if field == Field.SUPPLIER and (name := document.invoice.supplier):
        alike = [each.name for each in known if any(resembles(name, other) for other in each.names)]
        options |= dict.fromkeys(alike[:_MOST_OPTIONS], "a known supplier")
    return options
