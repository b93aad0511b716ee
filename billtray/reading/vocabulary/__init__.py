"""The words that invoices use, loaded from one TOML file a language. docs/reading.md describes the files."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

from babel.dates import get_month_names


class Tag(StrEnum):
    """What a phrase means. Each is a key of a language file's [phrases]."""

    INVOICE = auto()
    RECEIPT = auto()
    CREDIT_NOTE = auto()
    CORRECTION = auto()  # may raise or lower an earlier invoice
    REFUND = auto()  # too weak for a title, and enough to doubt an invoice that has none
    STATEMENT = auto()  # an invoice only if it bills one period
    ORDER = auto()
    CITED = auto()  # other documents that an invoice may name: quotes, delivery notes, contracts
    NOT_INVOICE = auto()  # headings that no invoice has
    TERMS = auto()
    DISCLAIMER = auto()  # "this is not an invoice", and self-billing, where the buyer writes it
    FOLLOW_UP = auto()  # what a reminder or a notice of payment says, in case its heading is unknown
    ORNAMENT = auto()  # may stand beside a title without changing it: "original", "copy"
    EARLIER = auto()  # makes the label after it speak of another document

    NUMBER = auto()
    INVOICE_NUMBER = auto()
    RECEIPT_NUMBER = auto()
    CREDIT_NUMBER = auto()
    DOCUMENT_NUMBER = auto()
    ORDER_NUMBER = auto()
    OTHER_NUMBER = auto()
    PAYMENT_NUMBER = auto()  # numbers a receipt that has no other
    REFERENCE = auto()  # often repeats the invoice number

    DATE = auto()
    ISSUE_DATE = auto()
    DUE_DATE = auto()
    OTHER_DATE = auto()
    EVENT_DATE = auto()  # of the sale or its payment; dates a document that has no other
    PERIOD = auto()
    DAYS = auto()

    AMOUNT = auto()  # says nothing of which amount
    TOTAL = auto()
    GROSS = auto()
    DUE = auto()
    NET = auto()
    TAX = auto()
    NO_TAX = auto()  # says why none is charged
    INCLUDING = auto()
    EXCLUDING = auto()
    PLUS = auto()
    OF_WHICH = auto()
    BASE = auto()  # leads to the amount on which a tax is charged
    ADJUSTMENT = auto()  # shipping, discounts, rounding
    PAID = auto()
    WITHHELD = auto()
    BROUGHT_FORWARD = auto()
    NOT_MONEY = auto()
    CURRENCY = auto()

    DESCRIPTION = auto()
    QUANTITY = auto()
    UNIT_PRICE = auto()

    SUPPLIER = auto()
    CUSTOMER = auto()
    PAYEE = auto()
    NAME = auto()
    PERSON = auto()  # what follows is somebody's name, not a party's
    ATTENTION = auto()  # marks an address as the recipient's
    LETTER = auto()  # greetings, which show that there is a recipient
    THIRD_PARTY = auto()  # printers, software makers, carriers
    NOT_A_NAME = auto()
    STREET = auto()
    CONTACT = auto()
    TAX_ID = auto()
    CUSTOMER_TAX_ID = auto()
    REGISTER = auto()
    BANK = auto()
    BANK_ACCOUNT = auto()
    ACCOUNT = auto()  # a bank account only where a bank is named near it
    DIRECT_DEBIT = auto()

    COMMAND = auto()  # text that speaks to a language model


# Labels that need no listing: each phrase of the first tag, before or after a number word or a date word.
_WITH_NUMBER = {
    Tag.INVOICE: Tag.INVOICE_NUMBER,
    Tag.RECEIPT: Tag.RECEIPT_NUMBER,
    Tag.CREDIT_NOTE: Tag.CREDIT_NUMBER,
    Tag.CORRECTION: Tag.CREDIT_NUMBER,
    Tag.STATEMENT: Tag.DOCUMENT_NUMBER,
    Tag.ORDER: Tag.ORDER_NUMBER,
    Tag.CITED: Tag.OTHER_NUMBER,
    Tag.CUSTOMER: Tag.OTHER_NUMBER,
    Tag.SUPPLIER: Tag.OTHER_NUMBER,
    Tag.CONTACT: Tag.CONTACT,
    Tag.TAX: Tag.TAX_ID,
    Tag.TAX_ID: Tag.TAX_ID,
    Tag.CUSTOMER_TAX_ID: Tag.CUSTOMER_TAX_ID,
    Tag.REGISTER: Tag.REGISTER,
    Tag.BANK_ACCOUNT: Tag.BANK_ACCOUNT,
    Tag.ACCOUNT: Tag.ACCOUNT,
    Tag.REFERENCE: Tag.REFERENCE,
}
_WITH_DATE = {
    **dict.fromkeys((Tag.INVOICE, Tag.RECEIPT, Tag.CREDIT_NOTE, Tag.CORRECTION, Tag.STATEMENT), Tag.ISSUE_DATE),
    **dict.fromkeys((Tag.ORDER, Tag.CITED), Tag.OTHER_DATE),
}

# An identifier, an abbreviation of "number", or a word. The first keeps the INV of INV-7 from being a label.
_TOKEN = re.compile(r"(?:[a-z]{1,8}[-/_]){0,3}[a-z]{0,8}\d[\w/-]*|n\.? ?°|(?<![a-z.])[nc]\.(?![a-z]\.)|[^\W\d_]+|#")

Phrase = tuple[str, ...]
Token = tuple[str, int, int]  # in its standard form, with where it starts and ends


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = unicodedata.normalize("NFKD", chr(code))[0].lower()[0]
        return self[code]


_FOLDING = _Folding({ord(letter): plain for letter, plain in zip("łŁøØßº№’´", "lloos°#''", strict=True)})


def fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions stay the same."""
    return text.lower() if text.isascii() else text.translate(_FOLDING)


@dataclass
class Vocabulary:
    tags: dict[Phrase, frozenset[Tag]] = field(default_factory=dict)
    languages: dict[Phrase, set[str]] = field(default_factory=dict)
    openings: set[Phrase] = field(default_factory=set)  # every start of a phrase
    standard: dict[str, str] = field(default_factory=dict)  # number words are "#", date words "date", fillers ""
    endings: tuple[str, ...] = ()
    dated: set[str] = field(default_factory=set)
    legal_forms: set[str] = field(default_factory=set)
    currency_names: dict[str, str] = field(default_factory=dict)
    locales: set[str] = field(default_factory=set)

    def tokens(self, folded: str) -> list[Token]:
        found = []
        for match in _TOKEN.finditer(folded):
            word, (start, end) = match[0], match.span()
            if word.endswith(self.endings) and word not in self.standard and word.isalpha():
                stem = len(word) - next(len(ending) for ending in self.endings if word.endswith(ending))
                if stem > 1:
                    found.append((word[:stem], start, start + stem))
                    word, start = word[stem:], start + stem
            word = "#" if word[-1] == "°" else self.standard.get(word, word)
            if word == "#" and found and found[-1][0] == "#":
                found[-1] = ("#", found[-1][1], end)
            elif word:
                found.append((word, start, end))
        return found

    def add(self, phrase: Phrase, tag: Tag, language: str) -> None:
        self.tags[phrase] = self.tags.get(phrase, frozenset()) | {tag}
        self.languages.setdefault(phrase, set()).add(language)
        self.openings.update(phrase[:length] for length in range(1, len(phrase) + 1))


@cache
def vocabulary() -> Vocabulary:
    sources = {
        file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
        for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
        if file.name.endswith(".toml")
    }
    known = Vocabulary()
    for source in sources.values():
        _add_words(known, source)
    for language, source in sources.items():
        for key, listed in source["phrases"].items():
            tag = Tag(key)
            for phrase in _phrases(known, listed):
                known.add(phrase, tag, language)
                for word, derived in (("#", _WITH_NUMBER), ("date", _WITH_DATE)):
                    if tag in derived and word not in phrase:
                        known.add((*phrase, word), derived[tag], language)
                        known.add((word, *phrase), derived[tag], language)
    return known


@cache
def months() -> dict[str, int]:
    """Month names and their abbreviations. One that means two months in two languages is left out."""
    meanings: dict[str, set[int]] = {}
    for locale in vocabulary().locales:
        for width, context in product(("wide", "abbreviated"), ("format", "stand-alone")):
            for month, name in get_month_names(width, context, locale).items():  # type: ignore[arg-type]
                meanings.setdefault(fold(name).rstrip("."), set()).add(month)
    return {name: found.pop() for name, found in meanings.items() if len(found) == 1}


def _add_words(known: Vocabulary, source: dict[str, Any]) -> None:
    def listed(key: str) -> list[str]:
        return fold(source.get(key, "")).split()

    for key, standard in (("fillers", ""), ("number_words", "#"), ("date_words", "date")):
        known.standard.update(dict.fromkeys(listed(key), standard))
    known.endings += tuple(listed("compound_endings"))
    known.dated.update(listed("dated"))
    known.legal_forms.update(form.strip() for form in fold(source["legal_forms"]).split(","))
    known.currency_names.update({fold(name): code for name, code in source.get("currency_names", {}).items()})
    known.locales.update(source["locales"])


def _phrases(known: Vocabulary, listed: str) -> Iterator[Phrase]:
    """`amount|balance due, to pay` is three phrases."""
    for pattern in fold(listed).split(","):
        for words in product(*(slot.split("|") for slot in pattern.split())):
            if phrase := tuple(token for token, _, _ in known.tokens(" ".join(words))):
                yield phrase
