"""Which of our companies an invoice is made out to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from billtray.domain.documents import Document
from billtray.domain.invoice import DocumentType, Field
from billtray.domain.names import legal_forms_differ, plain_words, same_name
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason
from billtray.domain.suppliers import same_tax_id, tax_id_core


@dataclass(frozen=True, slots=True)
class Company:
    key: str
    names: tuple[str, ...]
    tax_ids: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.names[0]

    def is_called(self, name: str | None) -> bool:
        return any(same_name(name, own) and not legal_forms_differ(name, own) for own in self.names) if name else False

    def has_tax_id(self, tax_id: str | None) -> bool:
        return any(same_tax_id(tax_id, own) for own in self.tax_ids) if tax_id else False


def billed_company(
    document: Document, companies: Sequence[Company], text: Callable[[], str]
) -> tuple[str | None, tuple[Doubt, ...]]:
    """The company's key, or the doubts that leave it open. `text` gives all that the document says."""
    invoice, confirmed = document.invoice, document.confirmed
    if not companies or invoice.document_type == DocumentType.OTHER:
        return None, ()
    has_our_id = Field.SUPPLIER not in confirmed.fields  # the reader may have taken the customer's for the seller's
    sellers = [each for each in companies if each.is_called(invoice.supplier)]
    if not sellers and not invoice.supplier and has_our_id:
        sellers = [each for each in companies if each.has_tax_id(invoice.tax_id)]
    buyers = [each for each in companies if each not in sellers]
    if chosen := next((each for each in buyers if each.key == confirmed.company), None):
        return chosen.key, ()

    by_name = _called(buyers, invoice.customer)
    words = text() if any(each.tax_ids for each in buyers) else ""
    by_id = [each for each in buyers if any(_stands_in(tax_id, words) for tax_id in each.tax_ids)]
    found = [each for each in by_id if each in by_name] or by_id or by_name
    if sellers and len(found) != 1:
        own = Doubt(Reason.OWN_INVOICE, f"It is from {sellers[0].name}.")
        is_for_another = invoice.customer and not sellers[0].is_called(invoice.customer)
        return None, (own, *([_not_ours(invoice.customer)] if is_for_another else []))
    if by_id and by_name and not set(by_id) & set(by_name):
        detail = f"It has the tax id of {by_id[0].name}, and the name of {by_name[0].name}."
        return None, (Doubt(Reason.UNSURE_COMPANY, detail),)
    if not found and invoice.customer and Reason.NOT_OUR_INVOICE not in confirmed.waived:
        return None, (_not_ours(invoice.customer),)
    if len(possible := found or buyers) == 1:
        return possible[0].key, ()
    return None, (Doubt(Reason.UNSURE_COMPANY, f"It may be for {' or '.join(each.name for each in possible)}."),)


def _not_ours(customer: str | None) -> Doubt:
    return Doubt(Reason.NOT_OUR_INVOICE, f"It is made out to {customer}.")


def _called(companies: Sequence[Company], name: str | None) -> list[Company]:
    """Sister companies may differ only in their legal form."""
    alike = [each for each in companies if each.is_called(name)]
    return [each for each in alike if plain_words(name or "") in map(plain_words, each.names)] or alike


def _stands_in(tax_id: str, text: str) -> bool:
    """However it is spaced or punctuated, with or without its country and its branch code, but in no longer figure."""
    core = re.sub(r"^[A-Z]{2,3}(?=\d)", "", tax_id_core(tax_id))
    branch = r"(?:[ .-]?0\d{2,4})?" if len(core) == 9 else ""
    return bool(re.search(rf"(?<!\d){'[ ./-]?'.join(core)}{branch}(?!\d)", text, re.IGNORECASE))
