"""What an invoice says, whoever read it."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import StrEnum


class DocumentType(StrEnum):
    INVOICE = "invoice"
    CREDIT_NOTE = "credit_note"
    OTHER = "other"


class Field(StrEnum):
    """Each is named after its attribute of `Invoice`."""

    DOCUMENT_TYPE = "document_type"
    SUPPLIER = "supplier"
    INVOICE_NUMBER = "invoice_number"
    ISSUE_DATE = "issue_date"
    DUE_DATE = "due_date"
    CURRENCY = "currency"
    NET = "net"
    TAX = "tax"
    TOTAL = "total"
    PO_NUMBERS = "po_numbers"
    TAX_ID = "tax_id"
    BANK_ACCOUNTS = "bank_accounts"


# Nothing is posted until all of these are certain.
REQUIRED_FIELDS = (
    Field.DOCUMENT_TYPE,
    Field.SUPPLIER,
    Field.INVOICE_NUMBER,
    Field.ISSUE_DATE,
    Field.CURRENCY,
    Field.TOTAL,
)


@dataclass(frozen=True, slots=True)
class LineItem:
    description: str
    quantity: Decimal | None
    unit_price: Decimal | None  # net
    amount: Decimal  # net; negative for a discount
    po_number: str | None = None  # where the line names its own order


@dataclass(frozen=True, slots=True)
class Invoice:
    """Unknown values are None. A credit note's amounts are positive."""

    document_type: DocumentType | None = None
    supplier: str | None = None
    invoice_number: str | None = None
    issue_date: date | None = None
    due_date: date | None = None
    currency: str | None = None
    net: Decimal | None = None
    tax: Decimal | None = None
    total: Decimal | None = None
    po_numbers: tuple[str, ...] = ()
    tax_id: str | None = None  # the supplier's, without spaces or punctuation
    bank_accounts: tuple[str, ...] = ()  # the supplier's, likewise
    lines: tuple[LineItem, ...] = ()  # only if they add up
    customer: str | None = None  # whom it bills, where the document plainly says so

    def missing(self) -> tuple[Field, ...]:
        return tuple(field for field in REQUIRED_FIELDS if getattr(self, field) in (None, ""))

    def as_json(self) -> dict[str, str | list[str] | None]:
        """The values as `extract`, `export` and the tracker's default body give them."""
        return {
            "document_type": as_text(self.document_type),
            "supplier": self.supplier,
            "invoice_number": self.invoice_number,
            "issue_date": as_text(self.issue_date),
            "due_date": as_text(self.due_date),
            "currency": self.currency,
            "net": as_text(self.net),
            "tax": as_text(self.tax),
            "total": as_text(self.total),
            "po_numbers": list(self.po_numbers),
        }


def as_text(value: str | date | Decimal | None) -> str | None:
    """ISO dates, and amounts without an exponent."""
    if value is None:
        return None
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def number_key(number: str) -> str:
    """An invoice or order number without case, punctuation or padding: `INV-0042` and `inv 42` are one number.

    Digit groups stay apart, because `1-12` and `11-2` are two.
    """
    runs = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", number).upper())
    return "-".join(run.lstrip("0") or "0" for run in runs)


def compact(identifier: str) -> str:
    """A tax id or bank account, without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", identifier).upper()
