"""What a document says of other documents: that it is a receipt or a correction, and which numbers it names."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache, cached_property
from importlib.resources import files
from itertools import combinations, product

from billtray.domain.books.relations import same_series
from billtray.domain.content import Content, Word
from billtray.domain.dates import dates_in
from billtray.domain.invoice import DocumentType, Invoice, Mention, Reference, Role, number_key
from billtray.domain.money import amount_of
from billtray.domain.reading import Reading
from billtray.domain.text import fold

_GAP = "   "  # between words that do not stand together
_TOKEN = re.compile(r"[^\W_]+(?:[-/._][^\W_]+)*")
_FIGURE = re.compile(r"(?<![\w/.,])(?<!\w-)(?:\d{1,3}(?: \d{3})+(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*)(?![\d/%]|-\d| %)")
_AFTER_A_TITLE = r"(?:\W*$|\W+(?:\S+ +){0,3}\S*\d\S*$| (?:from|von|de|van) )"
_MOST_PAGES = 4  # the first ones and the last
_MOST_NUMBERS = 40
_DEPOSIT_ROWS = 4  # that may follow the words "less deposits"


@cache
def _words(key: str) -> str:
    """A pattern for the phrases under this key, in every language."""
    languages = tomllib.loads(files(__package__).joinpath("relations.toml").read_text(encoding="utf-8"))
    phrases = {" ".join(fold(each).split()) for words in languages.values() for each in words[key].split(",")}
    patterns = (("" if each[0] == "*" else r"\b") + each.lstrip("*").replace("*", "[a-z]*") for each in phrases)
    return f"(?:{'|'.join(sorted(patterns, key=lambda each: (-len(each), each)))})(?![a-z])"


@cache
def _stems() -> frozenset[str]:
    """The longest run of letters of each phrase. Most documents have none, and need no closer look."""
    patterns = "|".join(map(_words, ("receipt", "correction", "replaces", "deposit"))).replace(r"\b", "")
    return frozenset(max(re.findall("[a-z]+", each), key=len) for each in patterns.split("|"))


def _says(key: str, folded: str) -> bool:
    return re.search(_words(key), folded) is not None


@dataclass
class _Line:
    words: list[Word]

    @cached_property
    def phrases(self) -> list[list[Word]]:
        runs: list[list[Word]] = []
        for word in sorted(self.words, key=lambda each: each.left):
            if runs and word.left - runs[-1][-1].right < 0.8 * (word.bottom - word.top):
                runs[-1].append(word)
            else:
                runs.append([word])
        return runs

    @cached_property
    def text(self) -> str:
        return _GAP.join(" ".join(word.text for word in phrase) for phrase in self.phrases)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def undated(self) -> str:
        text = self.text
        for day in dates_in(self.folded):
            text = text[: day.start] + " " * (day.end - day.start) + text[day.end :]
        return text

    @cached_property
    def amounts(self) -> list[Decimal]:
        return [amount for figure in _FIGURE.findall(self.undated) if (amount := amount_of(figure)) is not None]

    @cached_property
    def numbers(self) -> list[str]:
        """What may be a document's number: no date, and no figure with a separator."""
        text = _FIGURE.sub(lambda figure: figure[0] if figure[0].isdigit() else " ", self.undated)
        return [each for each in _TOKEN.findall(text) if len(each) >= 3 and any(map(str.isdigit, each))]


def with_relations(reading: Reading, content: Content) -> Reading:
    """Adds `role`, `refers_to` and `prepaid` from the pages, where an e-invoice's XML has not given them."""
    invoice, folded = reading.invoice, fold(content.text)
    is_credit_note = invoice.document_type == DocumentType.CREDIT_NOTE
    if not is_credit_note and not any(stem in folded for stem in _stems()):
        return reading
    lines = list(_lines(content))
    role = invoice.role or (None if is_credit_note else _role(lines))
    prepaid, deposits = (None, []) if is_credit_note else _deposits(lines, invoice)
    found = [*invoice.refers_to, *deposits, *_replaced(lines, role)]
    if is_credit_note or role:
        found += [Reference(number) for line in lines for number in line.numbers]
    references: dict[str, Reference] = {}
    for each in found:
        references.setdefault(number_key(each.number), each)
    if role != Role.RECEIPT:  # a receipt may be read under its invoice's number
        references.pop(number_key(invoice.invoice_number or ""), None)
    refers_to = tuple(references.values())[:_MOST_NUMBERS]
    return replace(
        reading, invoice=replace(invoice, role=role, refers_to=refers_to, prepaid=invoice.prepaid or prepaid)
    )


def _lines(content: Content) -> Iterator[_Line]:
    for page in (*content.pages[:-1][: _MOST_PAGES - 1], *content.pages[-1:]):
        words: list[Word] = []
        for word in sorted(page.words, key=lambda each: each.bottom):
            if words and word.bottom - words[0].bottom > (words[0].bottom - words[0].top) / 2:
                yield _Line(words)
                words = []
            words.append(word)
        if words:
            yield _Line(words)


def _role(lines: Sequence[_Line]) -> Role | None:
    """By its title: the largest short phrase that says what it is, and of those the first."""
    titles: list[tuple[int, Role | None]] = []
    for line in lines:
        for phrase in line.phrases:
            text, size = fold(" ".join(word.text for word in phrase)), round(phrase[0].bottom - phrase[0].top)
            if len(phrase) > 6:
                continue
            if re.match(_words("receipt") + _AFTER_A_TITLE, text):
                titles.append((size, Role.RECEIPT))
            elif len(phrase) <= 4 and _says("invoice", text):
                titles.append((size, Role.CORRECTION if _says("correction", text) else None))
    return max(titles, key=lambda title: title[0], default=(0, None))[1]


def _replaced(lines: Sequence[_Line], role: Role | None) -> Iterator[Reference]:
    """The number may be wrapped onto the next line. Under a correction's title, any invoice named is the old one."""
    for index, line in enumerate(lines):
        if _says("replaces", line.folded) or (role == Role.CORRECTION and _says("invoice", line.folded)):
            named = line.numbers or [number for each in lines[index + 1 : index + 2] for number in each.numbers]
            yield from (Reference(number, Mention.REPLACED) for number in named)


def _deposits(lines: Sequence[_Line], invoice: Invoice) -> tuple[Decimal | None, list[Reference]]:
    """What is taken off after the total, and the deposits that are named and not part of the total already."""
    cued = [index for index, line in enumerate(lines) if _says("deposit", line.folded)]
    totals = [index for index, line in enumerate(lines) if invoice.total in line.amounts] if cued else []
    if not totals or not invoice.total:
        return None, []
    rows = {row for index in cued for row in range(index, min(index + _DEPOSIT_ROWS, len(lines))) if row > totals[0]}
    prepaid, taken_off = _taken_off(lines, sorted(rows)[:8], invoice.total)
    is_line_item = {index for index in cued if index < totals[-1] and _has_money(lines[index]) and not prepaid}
    own = invoice.invoice_number or ""
    references = []
    for index in sorted({*cued, *taken_off} - is_line_item):
        for number in lines[index].numbers:
            is_invoice = same_series(number, own) or _says("invoice", lines[index].folded)
            if number_key(number) != number_key(own) and amount_of(number) != prepaid:
                references.append(Reference(number, Mention.DEPOSIT_INVOICE if is_invoice else Mention.DEPOSIT))
    return (None if prepaid == invoice.total and not references else prepaid), references


def _has_money(line: _Line) -> bool:
    return len(line.phrases) > 1 and bool(_FIGURE.search(line.text.rpartition(_GAP)[2]))


def _taken_off(lines: Sequence[_Line], rows: Sequence[int], total: Decimal) -> tuple[Decimal | None, tuple[int, ...]]:
    """An amount from each of some rows, such that the total less their sum is printed further down."""
    for count in (3, 2, 1):
        for chosen in combinations(rows, count):
            printed = {amount for line in lines[chosen[-1] + 1 :] for amount in line.amounts}
            for amounts in product(*(lines[row].amounts[-3:] for row in chosen)):
                deducted = sum(amounts, Decimal())
                if all(amounts) and total - deducted in printed and (deducted < total or count == 1):
                    return deducted, chosen
    return None, ()
