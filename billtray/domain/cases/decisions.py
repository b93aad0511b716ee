"""What a person's accept or correction does to a document."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from billtray.domain.cases.case import ORDER_REASONS, SUPPLIER_REASONS, Case
from billtray.domain.documents import Confirmed, Document, Obstacle
from billtray.domain.errors import Refused
from billtray.domain.invoice import REQUIRED_FIELDS, DocumentType, Field, Invoice
from billtray.domain.reasons import Reason

_MAY_BE_KNOWN = (Reason.POSSIBLE_DUPLICATE, Reason.REVISION_REVIEW)


@dataclass(frozen=True, slots=True)
class Decision:
    values: Mapping[Field, Any]
    accept: bool = False  # all values are right, and the supplier is genuine
    not_duplicate: bool = False
    difference: bool = False  # from the order

    def describe(self, before: Document) -> str:
        """For the case's history."""
        changed = {name: value for name, value in self.values.items() if value != getattr(before.invoice, name)}
        parts = [f"{name}: {_show(getattr(before.invoice, name))} -> {_show(new)}." for name, new in changed.items()]
        parts += ["Not a duplicate."] * self.not_duplicate + ["The difference from the order stands."] * self.difference
        return " ".join(parts)


def _show(value: object) -> str:
    return (", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)) or "none"


def decided(document: Document, case: Case, decision: Decision) -> Document:
    """Only doubts that the person was shown are waived. One that a correction brings up is shown next."""
    values = _without_stale_sums(document.invoice, decision.values)
    invoice = replace(document.invoice, **{name.value: value for name, value in values.items()})
    fields = [*document.confirmed.fields, *values]
    waived = list(document.confirmed.waived)
    if decision.accept:
        _check_complete(invoice)
        fields += REQUIRED_FIELDS
        waived += [doubt.reason for doubt in document.reading.doubts]
        if invoice.supplier == document.invoice.supplier:
            waived += [reason for reason in case.reasons if reason in SUPPLIER_REASONS]
    if decision.difference:
        waived += [reason for reason in case.reasons if reason in ORDER_REASONS]
    obstacle, distinct = document.obstacle, document.confirmed.distinct_from
    if obstacle and obstacle.row and obstacle.reason in _MAY_BE_KNOWN and decision.not_duplicate:
        distinct, obstacle = (*distinct, obstacle.row), None
    elif obstacle and _is_lifted(obstacle, decision, document.invoice, invoice):
        obstacle = None
    confirmed = Confirmed(invoice, tuple(dict.fromkeys(fields)), tuple(dict.fromkeys(waived)), distinct)
    return replace(document, confirmed=confirmed, obstacle=obstacle)


def _is_lifted(obstacle: Obstacle, decision: Decision, before: Invoice, after: Invoice) -> bool:
    if obstacle.reason in _MAY_BE_KNOWN:  # with other values it is compared afresh
        return any(getattr(before, name) != getattr(after, name) for name in REQUIRED_FIELDS)
    return decision.accept or obstacle.reason != Reason.SENT_AGAIN


def _without_stale_sums(invoice: Invoice, values: Mapping[Field, Any]) -> dict[Field, Any]:
    """A net and a tax that were read beside a wrong total are guesses, unless they add up to the right one."""
    total = values.get(Field.TOTAL, invoice.total)
    if total == invoice.total or (invoice.net or 0) + (invoice.tax or 0) == total:
        return dict(values)
    return {Field.NET: None, Field.TAX: None, **values}


def _check_complete(invoice: Invoice) -> None:
    if invoice.document_type == DocumentType.OTHER:
        raise Refused("Only an invoice or a credit note can be accepted. Correct its type, or reject it.")
    if missing := invoice.missing():
        raise Refused(f"It cannot be accepted without its {', '.join(name.replace('_', ' ') for name in missing)}.")
