"""Arithmetic and calendar checks on what was read."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import product

from billtray.domain.invoice import Field
from billtray.domain.reading import Doubt
from billtray.domain.reasons import Reason

CENT = Decimal("0.01")
_EARLIEST = date(1980, 1, 1)
_FURTHEST_AHEAD = timedelta(days=62)  # rent and subscriptions may be dated on the first of a coming month
_MOST_EXTRAS = 5  # more would explain any total by chance


def agree(a: Decimal, b: Decimal) -> bool:
    """Equal but for rounding."""
    return abs(a - b) <= CENT


def signed_sums(extras: Sequence[Decimal]) -> Iterator[Decimal]:
    """Each extra added, taken off or left out: invoices print discounts with and without a minus."""
    distinct = list(dict.fromkeys(abs(extra) for extra in extras if extra))[-_MOST_EXTRAS:]
    for signs in product((0, 1, -1), repeat=len(distinct)):
        yield sum((sign * extra for sign, extra in zip(signs, distinct, strict=True)), Decimal(0))


def is_tax_on(tax: Decimal, net: Decimal, rate: Decimal) -> bool:
    return abs(net * rate / 100 - tax) <= 2 * CENT


def implausible_date(issued: date, due: date | None, today: date) -> Doubt | None:
    if issued < _EARLIEST:
        detail = f"{issued} is too long ago."
    elif issued > today + _FURTHEST_AHEAD:
        detail = f"{issued} is far in the future."
    elif due and due < issued - _FURTHEST_AHEAD:
        detail = f"{issued} is months after the due date, {due}."
    else:
        return None
    return Doubt(Reason.UNSURE_DATE, detail, Field.ISSUE_DATE)
