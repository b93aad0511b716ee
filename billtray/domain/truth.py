"""Compares a reading with the values that a labelled document is known to have."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from difflib import SequenceMatcher
from typing import Self

from billtray.domain.invoice import REQUIRED_FIELDS, DocumentType, Field, Invoice, as_text
from billtray.domain.reading import Reading

_SHORTEST_NAME = 4  # letters; a shorter start is no match
_LEAST_LIKENESS = 0.85


@dataclass(frozen=True, slots=True)
class Truth:
    values: Mapping[Field, str]  # a field that is left out is not scored
    decidable: bool = True  # a careful bookkeeper could be sure of all six fields

    @classmethod
    def from_json(cls, labels: Mapping[str, object]) -> Self:
        values = {name: str(labels[name]) for name in REQUIRED_FIELDS if labels.get(name) is not None}
        return cls(values, labels.get("decidable") is not False)

    @classmethod
    def of(cls, invoice: Invoice) -> Self:
        return cls({name: as_text(getattr(invoice, name)) or "" for name in REQUIRED_FIELDS})

    @property
    def is_invoice(self) -> bool:
        return self.values.get(Field.DOCUMENT_TYPE) in (None, DocumentType.INVOICE, DocumentType.CREDIT_NOTE)

    def accepts(self, name: Field, value: str | None) -> bool:
        """Case and punctuation never count. A supplier may also lack its legal form or have a wrong letter."""
        if value is None:
            return False
        if name == Field.TOTAL:
            try:
                return Decimal(value) == Decimal(self.values[name])
            except InvalidOperation:
                return False
        short, long = sorted((_squashed(value), _squashed(self.values[name])), key=len)
        if name != Field.SUPPLIER or short == long:
            return short == long
        begins = len(short) >= _SHORTEST_NAME and long.startswith(short)
        return (
            begins or SequenceMatcher(None, _squashed(value), _squashed(self.values[name])).ratio() >= _LEAST_LIKENESS
        )

    def wrong_in(self, reading: Reading) -> list[Field]:
        return [name for name in self.values if not self.accepts(name, as_text(getattr(reading.invoice, name)))]


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())
