"""Invoice, credit note, or neither."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from billtray.domain.invoice import DocumentType, Field
from billtray.domain.names import related
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason
from billtray.domain.text import fold
from billtray.reading.layout.document import Document
from billtray.reading.layout.features import Features
from billtray.reading.layout.language import is_in_unknown_language
from billtray.reading.layout.names import legal_form
from billtray.reading.layout.options import Options, quoted
from billtray.reading.layout.sheet import Cell, Label, Span
from billtray.reading.layout.titles import BILLS, CREDITS, LARGER, Title
from billtray.reading.vocabulary import vocabulary
from billtray.reading.vocabulary.tags import Tag

_MUCH_LARGER = 1.4


class _Headings:
    """The titles of a document, sorted by what they say of it."""

    def __init__(self, document: Document, titles: list[Title], negative_total: bool, supplier: str) -> None:
        self.document, self.titles, self.negative_total, self.supplier = document, titles, negative_total, supplier
        self.own = [title for title in titles if title.kind in (*BILLS, *CREDITS)]
        self.alone = [title for title in self.own if title.alone]
        self.main = min(self.own, key=_prominence, default=None)
        self.first_page = self.main.label.cell.page if self.main else 0
        self.statement = next((title for title in titles if title.kind == Tag.STATEMENT and title.alone), None)
        others = (Tag.NOT_INVOICE, Tag.CITED, Tag.TERMS)
        self.others = [each for each in titles if each.kind in others and each.label.cell.page == self.first_page]
        self.listed = _listed_invoices(document)
        self.is_untitled = not (self.own or self.statement or self.listed or any(map(self.heads, self.others)))

    def leads(self, title: Title) -> bool:
        return title.size > LARGER * self.document.line_height or title.label.cell.row < 3

    def heads(self, title: Title) -> bool:
        """Only a heading is safe: an invoice in an unknown language may still name its order."""
        large = title.size > LARGER * self.document.line_height
        heads = large or (title.alone and (self.leads(title) or title.kind == Tag.NOT_INVOICE))
        document = self.document
        return (heads or (self.leads(title) and _is_quote(document, title))) and not _asks_for_money(document, title)

    @cached_property
    def bills_one_period(self) -> bool:
        labels = self.document.labels
        return bool(labels(Tag.PERIOD) and labels(Tag.DUE_DATE) and labels(Tag.GROSS, Tag.TAX))

    @property
    def billed_kind(self) -> DocumentType:
        credits = self.negative_total or (self.main is not None and self.main.kind in CREDITS)
        return DocumentType.CREDIT_NOTE if credits else DocumentType.INVOICE


@dataclass(slots=True)
class _Kind:
    kind: DocumentType
    page: _Headings

    @property
    def title(self) -> Title | None:
        """The main title, if this is the kind that the title and the total's sign give."""
        return self.page.main if self.kind == self.page.billed_kind else None

    @property
    def is_untitled_bill(self) -> bool:
        return self.page.is_untitled and self.kind == self.page.billed_kind

    @property
    def is_other(self) -> bool:
        return self.kind == DocumentType.OTHER


feature: Features[_Kind] = Features("document_type", base=-4)


@feature(+9, "it is headed {}")
def heading(it: _Kind) -> object:
    return it.title and it.title.alone and quoted(it.title.label.text)


@feature(+8, "it has a number under {}")
def number_label(it: _Kind) -> object:
    return it.title and not it.title.alone and quoted(it.title.label.text)


@feature(+0.5, "its total is negative")
def negative_total(it: _Kind) -> object:
    return it.kind == DocumentType.CREDIT_NOTE and it.page.negative_total


@feature(-5, "a correction may raise or lower an invoice")
def correction(it: _Kind) -> object:
    return it.title and it.title.kind == Tag.CORRECTION and not it.page.negative_total


@feature(+7.5, "it is headed {}, and bills one period")
def statement_of_one_period(it: _Kind) -> object:
    page = it.page
    bills = it.kind == page.billed_kind and not page.own and not page.listed and page.bills_one_period
    return bills and page.statement and quoted(page.statement.label.text)


@feature(+3.5, "it has no title, but speaks of an invoice or its date")
def speaks_of_invoice(it: _Kind) -> object:
    return it.is_untitled_bill and it.page.document.labels(Tag.INVOICE, Tag.INVOICE_NUMBER, Tag.ISSUE_DATE)


@feature(+1.5, "it has no title, but says what is due or when")
def asks_for_payment(it: _Kind) -> object:
    return it.is_untitled_bill and it.page.document.labels(Tag.DUE, Tag.DUE_DATE)


@feature(+1.5, "it has no title, but has a total")
def has_a_total(it: _Kind) -> object:
    return it.is_untitled_bill and it.page.document.labels(Tag.TOTAL, Tag.GROSS)


@feature(-3, "it speaks of other kinds of paper")
def speaks_of_other_papers(it: _Kind) -> object:
    return it.is_untitled_bill and it.page.document.labels(*CREDITS, Tag.NOT_INVOICE, Tag.CITED)


@feature(+8, "it is headed {}")
def other_heading(it: _Kind) -> object:
    titles = filter(it.page.heads, it.page.others) if it.is_other and not it.page.own else iter(())
    return next((quoted(title.label.text) for title in titles), None)


@feature(+12, "it is headed {}, and only names an invoice")
def other_heading_above_number(it: _Kind) -> object:
    page = it.page
    titles = page.others if it.is_other and page.own and not page.alone else ()
    return next((quoted(each.label.text) for each in titles if each.kind == Tag.NOT_INVOICE and page.leads(each)), None)


@feature(+8, "it lists several invoices")
def lists_invoices(it: _Kind) -> object:
    return it.is_other and it.page.listed


@feature(+3, "it is headed {}")
def statement_heading(it: _Kind) -> object:
    page = it.page
    plain = it.is_other and not page.alone and not page.bills_one_period
    return plain and page.statement and quoted(page.statement.label.text)


@feature(+8, "it says {}")
def disclaims(it: _Kind) -> object:
    labels = it.page.document.labels(Tag.DISCLAIMER) if it.is_other and it.page.is_untitled else ()
    return next((quoted(label.text) for label in labels if label.cell.page == 0), None)


@feature(+7.5, "it has no amounts")
def no_amounts(it: _Kind) -> object:
    document = it.page.document
    if not it.is_other or not it.page.is_untitled or document.priced_rows or not document.cells:
        return False
    telling = document.labels(Tag.INVOICE, Tag.INVOICE_NUMBER, Tag.ISSUE_DATE, Tag.TOTAL, Tag.GROSS, Tag.DUE)
    # OCR finds nothing like an invoice in a bad scan of one, either.
    cells = document.cells
    legible = len(cells) <= 6 or sum(document.is_legible(cell.span()) for cell in cells) > 0.7 * len(cells)
    few_figures = len(document.with_digits) <= max(4, len(cells) // 3)
    return legible and few_figures and all(label.cell.is_prose for label in telling)


def find_kind(document: Document, titles: list[Title], negative_total: bool, supplier: str) -> Options:
    page, options = _Headings(document, titles, negative_total, supplier), Options()
    for kind in (page.billed_kind, DocumentType.OTHER):
        grounds = feature.of(_Kind(kind, page))
        if len(grounds) > 1 or kind != DocumentType.OTHER:
            options.offer(kind, _title_of(page, kind), grounds)
    if objection := next(_objections(page), None):
        options[page.billed_kind].veto = Doubt(Reason.UNSURE_DOCUMENT_TYPE, objection, Field.DOCUMENT_TYPE)
    if stamp := _void_stamp(document):
        options[page.billed_kind].veto = Doubt(
            Reason.MARKED_VOID, f"It is marked {quoted(stamp)}.", Field.DOCUMENT_TYPE
        )
    return options


def _prominence(title: Title) -> tuple[int, bool, int, int]:
    return title.label.cell.page, not title.alone, -round(title.size), title.label.cell.row


def _title_of(page: _Headings, kind: DocumentType) -> Span | None:
    title = (next(iter(page.others), None) if kind == DocumentType.OTHER else page.main) or page.statement
    return title.label if title else None


def _objections(page: _Headings) -> Iterator[str]:
    """What forbids calling it an invoice or a credit note, however it is headed."""
    document, main = page.document, page.main
    yield from (f"It also says {quoted(span.text)}." for span in _rival_words(page))
    if page.listed:
        yield "It lists several invoices."
    if is_in_unknown_language(document):
        yield "It is in a language that is not known, so it may be another kind of paper."
    if main and not main.alone and (unknown := _unknown_heading(page, main)):
        yield f"It is headed {quoted(unknown.text)}, which may name another kind of paper."


def _rival_words(page: _Headings) -> Iterator[Span]:
    document, main = page.document, page.main
    size = max((title.size for title in page.alone or page.own), default=0)
    if main and not page.negative_total:
        if main.kind in CREDITS:
            yield from (t.label for t in page.alone if t.kind == Tag.INVOICE and t.size >= main.size * 0.95)
        else:
            yield from (title.label for title in page.own if title.kind in CREDITS)
    for title in page.others if main else ():
        if (title.kind == Tag.NOT_INVOICE and (page.leads(title) or not page.alone or title.size >= size * 0.95)) or (
            title.kind == Tag.CITED and title.alone and page.leads(title) and _outranks(title, page, size)
        ):
            yield title.label
    yield from (title.label for title in page.others if main and _is_subtitle(document, title, main))
    if main and page.statement and not page.alone and not document.labels(Tag.PERIOD):
        yield page.statement.label
    # An invoice's small print speaks of reminders too, but further down.
    body_end = min(document.priced_rows, default=0) + 2 if page.own and not page.alone else 0
    early = (label for label in document.labels(Tag.FOLLOW_UP, Tag.NOT_INVOICE) if label.cell.row < body_end)
    follow_ups = [label for label in early if label.phrase != ("draft",) or not document.is_item(label.cell)]
    yield from (each for each in (*document.labels(Tag.DISCLAIMER), *follow_ups) if each.cell.page == page.first_page)


def _is_subtitle(document: Document, title: Title, main: Title) -> bool:
    """A word such as "Pro forma" just under the title, as against the caption of a pro forma's number."""
    cell = title.label.cell
    values = (cell, document.right_of(cell), document.below(title.label, 1))
    is_caption = cell.text.endswith(":") or any(
        each in document.with_digits and (each is cell or not each.labels) for each in values if each
    )
    return title.kind == Tag.NOT_INVOICE and 0 <= cell.row - main.label.cell.row <= 2 and not is_caption


def _void_stamp(document: Document) -> str | None:
    """The word by itself, after a caption or a title, or as a stamp, which may lie at any angle."""
    for label in document.labels(Tag.VOID):
        cell = label.cell
        others = [each for each in cell.labels if each.means(Tag.VOID, Tag.NOT_A_NAME, Tag.ORNAMENT, *BILLS)]
        in_item = document.is_priced(cell) and cell.height < _MUCH_LARGER * document.line_height
        shouts = label.text.isupper() and label.start < 5 and label.after.lstrip()[:1] in ("-", "–", ":", "*", "(")
        if not in_item and (shouts or not any(word.isalpha() for word, _, _ in cell.span().tokens_outside(others))):
            return label.text
    large = _MUCH_LARGER * document.line_height
    stamps = (word.text for page in document.pages for word in page.words if word.bottom - word.top > large)
    return next((text for text in stamps if Tag.VOID in vocabulary().tags.get((fold(text).strip("*!-"),), ())), None)


def _unknown_heading(page: _Headings, main: Title) -> Cell | None:
    """Words of its own for a credit or another kind of paper, which outweigh a mere invoice number."""
    document = page.document
    for cell in document.cells:
        if cell.page != page.first_page or cell.row >= main.label.cell.row or cell in document.with_digits:
            continue
        names_paper = len(cell.words) <= 6 and (cell.opens_with(Tag.STATEMENT, Tag.CITED) or cell.has(*CREDITS))
        large = cell.height > _MUCH_LARGER * document.line_height and not document.is_pictured(cell.span())
        is_known = cell.has(*BILLS, Tag.SUPPLIER, Tag.CUSTOMER, Tag.NOT_A_NAME, Tag.ORNAMENT)
        is_title = large and len(cell.words) <= 3 and len(cell.text) > 4 and not is_known and not page.alone
        if (names_paper or (is_title and not related(cell.text, page.supplier))) and not legal_form(cell.span()):
            return cell
    for label in document.labels(Tag.REFUND):
        is_payment = len(label.phrase) == 1 and document.is_priced(label.cell)  # credit that was applied
        if label.opens and not label.after.strip(" :") and not is_payment:
            return label.cell
    return None


def _listed_invoices(document: Document) -> Label | None:
    """The first of several rows that each give an invoice with a date and an amount, or their column's heading."""

    def is_entry(row: list[Cell]) -> bool:
        return row[0].row in document.priced_rows and any(document.dates_in(cell) for cell in row)

    labels = [label for label in document.labels(Tag.INVOICE, Tag.INVOICE_NUMBER) if not label.cell.is_prose]
    entries = {
        label.cell.text: label for label in labels if label.start == 0 and is_entry(document.rows[label.cell.row])
    }
    if len({label.cell.row for label in entries.values()}) > 1:
        return next(iter(entries.values()))
    for label in labels:
        first = document.below(label) if len(document.rows[label.cell.row]) > 2 else None
        second = document.below(first.span()) if first else None
        if (
            first
            and second
            and all(document.identifiers_in(c) and is_entry(document.rows[c.row]) for c in (first, second))
        ):
            return label
    return None


def _is_quote(document: Document, title: Title) -> bool:
    """It has the number of a quote or a delivery note, speaks of one again, and never of an invoice."""
    never = (Tag.INVOICE, Tag.INVOICE_NUMBER, Tag.DUE, Tag.DUE_DATE)
    return title.label.means(Tag.OTHER_NUMBER) and bool(document.labels(Tag.CITED)) and not document.labels(*never)


def _asks_for_money(document: Document, title: Title) -> bool:
    """Terms above a total may be part of an invoice whose title is a picture."""
    return title.kind == Tag.TERMS and any(
        document.is_priced(label.cell) for label in document.labels(Tag.TOTAL, Tag.GROSS, Tag.DUE) if label.opens
    )


def _outranks(title: Title, page: _Headings, size: float) -> bool:
    first = min(each.label.cell.row for each in page.alone or page.own)
    return title.size > size * 1.05 or (title.size > size * 0.95 and title.label.cell.row < first)
