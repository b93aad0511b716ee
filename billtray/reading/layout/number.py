"""The document's own number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from billtray.domain.content import AGREED, Method
from billtray.domain.invoice import number_key
from billtray.reading.layout.document import Document, Labelled
from billtray.reading.layout.features import Features, declare
from billtray.reading.layout.names import is_address
from billtray.reading.layout.options import Option, Options, quoted
from billtray.reading.layout.sheet import PUNCTUATION, Cell, Label, Span
from billtray.reading.layout.titles import Title, is_quoted
from billtray.reading.vocabulary.tags import Tag

_OF_OTHER_THINGS = (
    *(Tag.ORDER, Tag.ORDER_NUMBER, Tag.CITED, Tag.OTHER_NUMBER, Tag.CUSTOMER, Tag.CONTACT, Tag.REGISTER),
    *(Tag.TAX_ID, Tag.CUSTOMER_TAX_ID, Tag.BANK, Tag.BANK_ACCOUNT, Tag.ACCOUNT, Tag.PAYMENT_NUMBER),
)
_CREDIT = (Tag.CREDIT_NUMBER, Tag.CREDIT_NOTE, Tag.CORRECTION)
_OWN = (Tag.INVOICE_NUMBER, Tag.RECEIPT_NUMBER, Tag.INVOICE, Tag.RECEIPT, *_CREDIT)
_SALE = (Tag.ORDER, Tag.ORDER_NUMBER, Tag.PAYMENT_NUMBER)
_SERIES = re.compile(r"(?:INV|FAC|FACT|FAT|FV|RE|RG|RN|SI|CN)[-/ ]?\d", re.IGNORECASE)
_NO_NUMBER = re.compile(r"\d|(19|20)\d\d|\d\d?[/.-](19|20)\d\d")
# Two OCR engines can agree on the wrong one of O and 0, or of I, l and 1, and on "10-" for "IO-".
_MIXED_UP = re.compile(r"\d[OoIl]|[OoIl]\d|^[0158][01][0158]?[-/]|^[01][58][-/]|[^ -~]")
_LOOK_ALIKE = re.compile(r"\d[SB]|[a-z][A-Z\d]")


class _Page:
    """What the features need to know of the whole document."""

    def __init__(self, document: Document, titles: list[Title]) -> None:
        self.document = document
        self.titles = {title.label: title for title in titles if title.label.means(*_OWN, Tag.STATEMENT)}
        self.is_credit = any(title.kind in _CREDIT for title in titles)
        self.is_receipt = any(title.kind == Tag.RECEIPT and title.alone for title in titles)
        self.invoice_pages = {label.cell.page for label in document.labels(Tag.INVOICE_NUMBER)}

    @cached_property
    def taken(self) -> dict[str, Labelled[Span]]:
        """The numbers of other things, by their keys."""
        return {number_key(found.value.text): found for found in self.labelled(*_OF_OTHER_THINGS)}

    def labelled(self, *tags: Tag) -> Iterator[Labelled[Span]]:
        for label in self.document.labels(*tags):
            yield from self.document.values_of(label, self.document.identifiers_in)


@dataclass(slots=True)
class _Number:
    """One printing of a number."""

    span: Span
    found: Labelled[Span] | None
    page: _Page

    def label(self, *tags: Tag) -> Label | None:
        return self.found.label if self.found and self.found.label.means(*tags) else None

    @property
    def where(self) -> str:
        return self.found.why if self.found else ""

    @property
    def number_label(self) -> Label | None:
        """Such as "Invoice no.", as against the mere word "Invoice"."""
        label = self.label(*_OWN)
        return label if label and ("#" in label.phrase or label.means(Tag.INVOICE_NUMBER)) else None

    @property
    def kind_word(self) -> Label | None:
        return None if self.number_label else self.label(*_OWN)

    @property
    def bare_label(self) -> Label | None:
        label = self.label(Tag.NUMBER)
        return label if label and label.start == 0 and not in_an_address(self) else None


feature: Features[_Number] = Features("invoice_number", base=-3)
REPEATED = declare("invoice_number", "repeated", +1, "it is printed more than once")
IN_SUBJECT = declare("invoice_number", "in_subject", +5, "the mail's subject names it")
ONLY_NUMBER = declare("invoice_number", "only_number", +2, "the document has no other number that is free")
ONLY_OWN = declare("invoice_number", "only_labelled_number", +2.5, "a document must have a number of its own")
OF_THE_SALE = declare("invoice_number", "of_the_sale", +6, "it {}, and the receipt has no other number")


@feature(+9, "it {}")
def number_label(it: _Number) -> object:
    return it.number_label and it.where


@feature(+6, "it {}")
def document_label(it: _Number) -> object:
    return not it.number_label and it.label(Tag.DOCUMENT_NUMBER) and it.where


@feature(+3, "it {}")
def after_kind_word(it: _Number) -> object:
    return it.kind_word and it.where


@feature(+4, "those words are the title")
def after_title(it: _Number) -> object:
    follows = it.found and (it.found.relation == "after" or it.found.label.after.strip() == ":")
    return it.kind_word in it.page.titles and follows and not it.span.before.endswith("(")


@feature(+3.5, "it stands by itself next to the title")
def beside_title(it: _Number) -> object:
    text = it.span.text
    alone = it.span.cell.text.lstrip("#: ") == text and (len(text) > 2 or "#" in it.span.before) and " " not in text
    return it.kind_word in it.page.titles and alone and not after_title(it)


@feature(+3, "it {}")
def bare_label(it: _Number) -> object:
    return it.bare_label and it.where


@feature(+4, "the title leads up to its label")
def bare_in_title(it: _Number) -> object:
    label = it.label(Tag.NUMBER)
    return label and label.opens and any(each.cell is label.cell and each.end <= label.start for each in it.page.titles)


@feature(+3, "it stands near the title")
def bare_near_title(it: _Number) -> object:
    label = it.label(Tag.NUMBER)
    if label is None or in_an_address(it) or (it.found and it.found.relation == "under" and len(it.span.text) < 3):
        return False
    titles = [title for title in it.page.titles if title.cell.page == label.cell.page]
    follows = label.opens and any(title.cell is label.cell and title.end <= label.start for title in titles)
    return follows or (label.start == 0 and any(-2 <= label.cell.row - title.cell.row <= 5 for title in titles))


@feature(+2.5, "the date stands next to it")
def bare_beside_date(it: _Number) -> object:
    label = it.bare_label
    return label and any(cell.opens_with(Tag.DATE, Tag.ISSUE_DATE) for cell in it.page.document.near(label.cell, 1))


@feature(+2.5, "it {}")
def reference(it: _Number) -> object:
    label = it.label(Tag.REFERENCE)
    return label and label.opens and it.where


@feature(+1.5, "it follows a caption that is not known")
def unknown_caption(it: _Number) -> object:
    left = it.page.document.left_of(it.span.cell)
    caption = it.span.before.rstrip() or (left.text if left and not left.labels else "")
    return it.found is None and (caption[-1:] in (":", "#", ".") or caption[-1:].islower())


@feature(+1.5, "it begins as invoice numbers do")
def invoice_series(it: _Number) -> object:
    return _SERIES.match(it.span.text) and not of_credited_invoice(it)


@feature(-2, "other words lead up to its label")
def label_inside_phrase(it: _Number) -> object:
    label = it.number_label or it.label(Tag.DOCUMENT_NUMBER)
    return label and not label.opens


@feature(-4, "it stands in a sentence")
def in_a_sentence(it: _Number) -> object:
    return it.found and it.found.label.cell.is_prose


@feature(-7, "it is the number of an earlier document")
def quoted_number(it: _Number) -> object:
    label = it.label(*_OWN, Tag.DOCUMENT_NUMBER)
    return label and label not in it.page.titles and is_quoted(label)


@feature(-7, "it may be the number of the invoice that is credited")
def of_credited_invoice(it: _Number) -> object:
    return it.page.is_credit and it.label(Tag.INVOICE, Tag.INVOICE_NUMBER)


@feature(-7, "a receipt for an invoice goes by that invoice's number")
def of_receipt_for_invoice(it: _Number) -> object:
    label = it.label(Tag.RECEIPT, Tag.RECEIPT_NUMBER)
    return label and (label.cell.page in it.page.invoice_pages or it.page.is_credit)


@feature(-4, "it looks like a year, a date or a count")
def unlike_a_number(it: _Number) -> object:
    odd = it.span.before.endswith("(") or _NO_NUMBER.fullmatch(it.span.text)
    return it.kind_word and odd


@feature(-8, "it is a date")
def is_a_date(it: _Number) -> object:
    return not it.number_label and it.page.document.is_date(it.span)


@feature(-3, "it stands in an address")
def in_an_address(it: _Number) -> object:
    label = it.label(Tag.NUMBER)
    return label and (label.cell.has(Tag.STREET) or it.span.after.startswith(","))


@feature(-6, "it stands under {}")
def under_another_heading(it: _Number) -> object:
    label, document = it.bare_label, it.page.document
    if label is None:
        return False
    above = document.above(label.cell.span(), 1.5)
    others = (Tag.CUSTOMER, Tag.SUPPLIER, Tag.ORDER, Tag.CITED, Tag.ACCOUNT)
    if above and above not in document.with_digits and above.has(*others) and not above.has(*_OWN):
        return quoted(above.text)
    centred = min(document.rows[label.cell.row - 1], key=lambda other: abs(other.left - label.cell.left))
    over_box = centred.opens_with(Tag.CUSTOMER) and len(centred.words) == 1 and centred.left > label.cell.left
    return over_box and quoted(centred.text)


@feature(-8, "it {}")
def of_another_thing(it: _Number) -> object:
    if it.label(*_OWN, Tag.DOCUMENT_NUMBER, *_SALE):
        return False
    other = it.page.taken.get(number_key(it.span.text))
    elsewhere = other and not other.value.overlaps(it.span) and (bare_near_title(it) or bare_beside_date(it))
    return other and not elsewhere and other.why


@feature(-7, "it goes on in the next line")
def cut_off(it: _Number) -> object:
    return it.span.after in ("-", "/") or (it.found and _rest_below(it.page.document, it.span))


@feature(-5, "a date is joined to it, and may be part of it")
def joined_to_date(it: _Number) -> object:
    joined = any(each.start == it.span.end + 1 for each in it.page.document.dates_in(it.span.cell))
    return (
        joined and it.span.after[0] == "/" and not (it.found and "date" in [t[0] for t in it.found.label.cell.tokens])
    )


def find_number(document: Document, titles: list[Title], subject: str) -> tuple[Options, dict[int, str]]:
    """Returns the options, and the number under which each page stands, where it has one."""
    page, options = _Page(document, titles), Options()
    by_page: dict[int, Option] = {}
    for found in page.labelled(*_OWN, Tag.DOCUMENT_NUMBER, Tag.NUMBER, Tag.REFERENCE):
        if found.label.cell.row in document.table_heads and not found.label.means(Tag.INVOICE_NUMBER):
            continue
        span = found.value
        printing = Option(span.text, span, feature.of(_Number(span, found, page)))
        options.offer(span.text, span, printing.grounds, number_key(span.text))
        if printing.is_strong and printing.score > by_page.setdefault(span.cell.page, printing).score:
            by_page[span.cell.page] = printing
    if not by_page:
        _offer_unlabelled(page, options)
        _offer_sale_number(page, options)
    for option in options.values():
        # Subjects name orders too, so a subject lifts a doubtful number but never settles a tie.
        corroborate(
            document, option, subject, lifts=sum(each.is_strong for each in options.values()) <= option.is_strong
        )
    return options, {number: option.value for number, option in by_page.items()}


def offer_printed(document: Document, options: Options, number: str, subject: str) -> Option | None:
    """Adds a number that something outside the layout names, if the document prints it."""
    key = number_key(number)
    printed = (span for cell in document.with_digits for span in document.identifiers_in(cell))
    if (span := next((each for each in printed if number_key(each.text) == key), None)) is None:
        return None
    option = options.offer(span.text, span, feature.of(_Number(span, None, _Page(document, []))), key)
    corroborate(document, option, subject, lifts=False)
    return option


def corroborate(document: Document, option: Option, subject: str, *, lifts: bool) -> None:
    """Adds what other printings of the number and the mail's subject say for it."""
    if not option.is_possible:
        return
    telling = len(option.value) >= 4 and not re.fullmatch(r"(19|20)\d\d", option.value)
    repeated = telling and _count(option.value, document.text) > 1
    in_subject = telling and _count(option.value.upper(), subject.upper()) > 0
    if repeated:
        option.add(REPEATED)
    if in_subject and lifts:
        option.add(IN_SUBJECT)
    if option.span and not in_subject and (document.source == Method.OCR or document.is_pictured(option.span)):
        agreed = all(word.confidence == AGREED for word in option.span.words)
        plain = not _LOOK_ALIKE.search(option.value) and (repeated or document.is_legible(option.span))
        option.misread = bool(_MIXED_UP.search(option.value)) or not (agreed or plain)


def _count(number: str, text: str) -> int:
    """How often the number stands by itself, and not as a part of a longer one."""
    before, *rests = text.split(number)
    count = 0
    for after in rests:
        count += not re.search(r"(?:[^\W_]|\w[-/.,])$", before[-2:]) and not re.match(r"[^\W_]|[-/.,]\d", after)
        before = after
    return count


def _rest_below(document: Document, span: Span) -> bool:
    """A narrow column wraps a long number, and its last digits then stand alone under it."""
    under = document.below(span, 0.4) if len(span.text) > 8 and span.text == span.cell.text else None
    if under is None or not re.fullmatch(r"[A-Z]?\d{1,5}", under.text):
        return False
    left = document.left_of(under)
    return left is None or left.right < span.left - 0.3 * document.pages[under.page].width


def _offer_unlabelled(page: _Page, options: Options) -> None:
    """Numbers under captions that the vocabulary lacks."""
    document = page.document
    for cell in document.with_digits:
        for span in document.identifiers_in(cell) if cell.page == 0 and _may_hold_number(document, cell) else ():
            captioned = span.before.strip() == "" or span.before.rstrip()[-1] in ":#." or not span.text.isdigit()
            if captioned and len(span.text) > 2 and not span.after.strip(PUNCTUATION):
                options.offer(span.text, span, feature.of(_Number(span, None, page)), number_key(span.text))
    free = [option for key, option in options.items() if option.is_possible and key not in page.taken]
    if len(free) != 1 or free[0].span is None:
        return
    is_own = _must_be_own(page, free[0].span.cell)
    if is_own or not (page.is_credit and page.invoice_pages):
        free[0].add(ONLY_NUMBER)
    if is_own:
        free[0].add(ONLY_OWN)


def _must_be_own(page: _Page, cell: Cell) -> bool:
    """A credit note's "invoice number" where it cites no invoice, or the "Ref." under a title."""
    document = page.document
    if cell.opens_with(Tag.REFERENCE):
        return any(title.alone and title.label.cell.row + 1 == cell.row for title in page.titles.values())
    cites_invoice = any(each.cell.is_prose or not each.opens for each in document.labels(Tag.INVOICE, *_CREDIT))
    labelled = any(other.opens_with(Tag.INVOICE_NUMBER) for other in (cell, document.left_of(cell)) if other)
    return page.is_credit and labelled and not cites_invoice


def _offer_sale_number(page: _Page, options: Options) -> None:
    """A receipt without a number of its own goes by that of its order or payment."""
    if not page.is_receipt or any(option.is_possible and option.score > -1.5 for option in options.values()):
        return
    for found in page.labelled(*_SALE):
        option = options[number_key(found.value.text)] = Option(found.value.text, found.value, feature.bare())
        option.add(OF_THE_SALE, found.why)


def _may_hold_number(document: Document, cell: Cell) -> bool:
    if cell.row in document.priced_rows or cell.is_prose or cell.has(Tag.STREET, *_OF_OTHER_THINGS):
        return False
    in_address = is_address(cell) and any(other is not cell and is_address(other) for other in document.near(cell, 1))
    return not in_address and cell.text[0] != "+"
