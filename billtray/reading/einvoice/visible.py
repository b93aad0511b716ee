"""Holding an e-invoice against the pages that a person sees."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal

from billtray.domain.content import Content, Method, Page, Word
from billtray.domain.invoice import Field, as_text, number_key
from billtray.domain.reading import Doubt, Evidence, Reading
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import same_name
from billtray.reading.einvoice.parse import Stated, whole_invoices

_LIKELY = 0.6  # the confidence from which a value in a text layer can contradict the XML
_TELLING_LENGTH = 5  # a shorter number may be on any page by chance


def twin_among(files: Sequence[bytes], content: Content, reading: Reading) -> bytes | None:
    """The XML file that is this same invoice, if one is."""
    if reading.certainly_no_invoice:
        return None  # a delivery note may quote the invoice's number
    ranked = [(_kinship(stated, content, reading), xml) for xml, stated in whole_invoices(files)]
    signs, xml = max(ranked, key=lambda pair: pair[0], default=((), None))
    return xml if any(signs) else None


def _kinship(stated: Stated, content: Content, reading: Reading) -> tuple[bool, ...]:
    """The signs that the two are one invoice, strongest first."""
    xml, seen = stated.invoice, reading.invoice
    number = xml.invoice_number or ""
    own_number = number_key(seen.invoice_number or "") == number_key(number)
    if content.einvoice is not None:  # a PDF that has an XML of its own gives way only to a copy of that
        return (own_number and (seen.total, seen.document_type) == (xml.total, xml.document_type),)
    total = xml.total is not None and find_amount(content.pages, xml.total) is not None
    quoted = find_text(content.pages, number) is not None
    only_quoted = reading.is_certain(Field.INVOICE_NUMBER) and not own_number and not total
    name = xml.supplier or ""
    supplier = same_name(seen.supplier or "", name) or find_text(content.pages, name) is not None
    return (
        own_number and total,
        own_number,
        quoted and not only_quoted and (total or len(number) >= _TELLING_LENGTH),
        supplier and total,
    )


def contradictions(stated: Stated, content: Content, visible: Reading) -> Iterator[Doubt]:
    """Where the pages clearly say something else. A value that the layout rules merely missed is no alarm."""
    xml, seen = stated.invoice, visible.invoice

    def is_clear(name: Field) -> bool:
        likely = any(candidate.confidence >= _LIKELY for candidate in visible.candidates.get(name, ()))
        return visible.is_certain(name) or (likely and content.source == Method.TEXT)

    def mismatch(name: Field, what: str) -> Doubt:
        printed, given = as_text(getattr(seen, name)), as_text(getattr(xml, name))
        return Doubt(Reason.EINVOICE_MISMATCH, f"The page gives the {what} {printed}, and the XML {given}.", name)

    if xml.invoice_number and seen.invoice_number and is_clear(Field.INVOICE_NUMBER):
        shortened = _holds(xml.invoice_number, seen.invoice_number)
        if not shortened and not find_text(content.pages, xml.invoice_number):
            yield mismatch(Field.INVOICE_NUMBER, "number")
    if xml.total is not None and seen.total is not None and is_clear(Field.TOTAL):
        agrees = seen.total in (xml.total, xml.total + stated.rounding)
        # The page may show the balance after a deposit, or the total again in a second currency.
        explained = seen.total == stated.payable or seen.currency not in (None, xml.currency)
        proven = seen.net is not None and seen.net + (seen.tax or 0) == seen.total != xml.net and not explained
        if not agrees and (proven or not (seen.total == stated.payable or find_amount(content.pages, xml.total))):
            yield mismatch(Field.TOTAL, "total")
    yield from (doubt for doubt in visible.doubts if doubt.reason == Reason.SEVERAL_INVOICES)


def find_text(pages: Sequence[Page], wanted: str) -> Evidence | None:
    """Where a name, number or account is printed, however it is spaced and punctuated."""
    bare = _bare(wanted)
    if not bare:
        return None
    longest = max(len(wanted.split()) + 2, len(bare) // 3)
    return _find(pages, longest, bare[-1], lambda text: _bare(text) == bare or _holds(text, wanted))


def find_amount(pages: Sequence[Page], amount: Decimal) -> Evidence | None:
    """The last place where an amount is printed, in any grouping, since sums stand at the end."""
    whole, _, decimals = format(abs(amount), "f").partition(".")
    grouped = r"[ .,'’]?".join(whole)
    decimals = decimals.rstrip("0")
    fraction = rf"[.,]{decimals}0*" if decimals else r"([.,]0{1,2}|[.,]0{4})?"
    printed = re.compile(rf"\D*{grouped}{fraction}\D*")
    return _find(pages, 4, (decimals or whole)[-1], lambda text: bool(printed.fullmatch(text)), last=True)


def find_date(pages: Sequence[Page], day: date) -> Evidence | None:
    """Where a date is printed. A month in letters is taken on trust, between the right day and year."""
    d, m, y = f"0?{day.day}", f"0?{day.month}", f"({day.year // 100})?{day.year % 100:02}"
    month = r"[^\W\d]{3,}"
    orders = ((d, m, y), (m, d, y), (str(day.year), m, d), (d, month, y), (month, d, y))
    printed = re.compile("|".join(r"\D*" + r"[ ./,-]{1,2}".join(order) + r"\W*" for order in orders))
    return _find(pages, 3, "", lambda text: bool(printed.fullmatch(text)))


def _find(
    pages: Sequence[Page], longest: int, needed: str, matches: Callable[[str], bool], last: bool = False
) -> Evidence | None:
    """The shortest run of words on one line that matches. Its last word has `needed` in it."""
    step = -1 if last else 1
    for number, page in list(enumerate(pages, 1))[::step]:
        for end in range(len(page.words))[::step]:
            if needed not in page.words[end].text.casefold():
                continue
            for start in range(end, max(end - longest, -1), -1):
                run = page.words[start : end + 1]
                if len(run) > 1 and not _follows(run[0], run[1]):
                    break
                if matches(text := " ".join(word.text for word in run)):
                    top, bottom = min(word.top for word in run), max(word.bottom for word in run)
                    left, right = run[0].left / page.width, run[-1].right / page.width
                    return Evidence(number, (left, top / page.height, right, bottom / page.height), text)
    return None


def _follows(one: Word, other: Word) -> bool:
    height = one.bottom - one.top
    return abs(one.bottom - other.bottom) < height / 2 and -height < other.left - one.right < 1.5 * height


def _holds(text: str, part: str) -> bool:
    """Whether the part is there as whole runs of letters and digits: `No.A-17` holds `A17`, and `A-170` does not."""
    return f"-{number_key(part)}-" in f"-{number_key(text)}-"


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
