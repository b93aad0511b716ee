"""A file as it was read, with what people and the books have said of it since."""

from dataclasses import dataclass, field, replace

from billtray.domain.books.tracker import KnownInvoice
from billtray.domain.content import Method
from billtray.domain.invoice import DocumentType, Field, Invoice
from billtray.domain.reading import UNSURE, Answer, Doubt, Reading
from billtray.domain.reasons import Reason


@dataclass(frozen=True, slots=True)
class Confirmed:
    """What people decided about a document. None of it is doubted again."""

    values: Invoice = field(default_factory=Invoice)
    fields: tuple[Field, ...] = ()  # those of `values` that count
    waived: tuple[Reason, ...] = ()
    distinct_from: tuple[
        KnownInvoice, ...
    ] = ()  # "not a duplicate" holds for the originals that were shown, and no others


@dataclass(frozen=True, slots=True)
class Obstacle:
    """What stands in a document's way that no reading of it can show: the books, the tracker, a past rejection."""

    reason: Reason
    detail: str = ""
    row: KnownInvoice | None = None  # the invoice that it may repeat or revise


@dataclass(frozen=True, slots=True)
class Document:
    sha256: str
    filename: str
    media_type: str
    reading: Reading
    answer: Answer | None = None
    confirmed: Confirmed = field(default_factory=Confirmed)
    obstacle: Obstacle | None = None
    case_id: int | None = None

    @property
    def invoice(self) -> Invoice:
        """As read, with what people confirmed or corrected in its place."""
        values = {name.value: getattr(self.confirmed.values, name) for name in self.confirmed.fields}
        return replace(self.reading.invoice, **values)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those of the reading that no person has lifted. A missing value cannot be waived."""
        doubts = [
            doubt
            for doubt in self.reading.doubts
            if doubt.field not in self.confirmed.fields and doubt.reason not in self.confirmed.waived
        ]
        if self.invoice.document_type == DocumentType.OTHER:
            others = [doubt for doubt in doubts if doubt.reason == Reason.NOT_AN_INVOICE]
            return tuple(others or [Doubt(Reason.NOT_AN_INVOICE), *doubts])
        doubts = [doubt for doubt in doubts if doubt.reason != Reason.NOT_AN_INVOICE]
        named = {doubt.field for doubt in doubts}
        return (*doubts, *(Doubt(UNSURE[name], "", name) for name in self.invoice.missing() if name not in named))

    def is_certain(self, *names: Field) -> bool:
        doubted = {doubt.field for doubt in self.doubts}
        return all(getattr(self.invoice, name) is not None and name not in doubted for name in names)

    @property
    def is_one_invoice(self) -> bool:
        """Only then can it be taken for a duplicate: the first of two invoices says nothing of the second."""
        return not {Reason.SEVERAL_INVOICES, Reason.EINVOICE_MISMATCH} & {doubt.reason for doubt in self.doubts}

    @property
    def number_may_be_misread(self) -> bool:
        return self.reading.method in (Method.OCR, Method.MODEL) and Field.INVOICE_NUMBER not in self.confirmed.fields

    def may_repeat(self, row: KnownInvoice) -> bool:
        return not any(
            row == other
            or (row.case_id is not None and row.case_id == other.case_id)
            or (row.reference is not None and row.reference == other.reference)
            for other in self.confirmed.distinct_from
        )
