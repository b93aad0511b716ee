"""The open cases, as the review page lists and walks them: oldest first."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, literal, select

from billtray.domain.cases.case import OPEN, WaitsOn
from billtray.domain.reasons import Reason
from billtray.reports.search import Listing, containing, listing
from billtray.store.tables import cases

NOBODY = "-"  # as an owner to filter by

_IS_OPEN = cases.c.state.in_(OPEN)


@dataclass(frozen=True, slots=True)
class Filter:
    text: str = ""
    reason: Reason | None = None
    owner: str = ""
    waits_on: WaitsOn | None = None

    def conditions(self) -> list[ColumnElement[bool]]:
        """A withdrawn case is listed only when that reason is asked for."""
        wanted = [_IS_OPEN, _has(self.reason) if self.reason else ~_has(Reason.WITHDRAWN)]
        wanted.append(containing(self.text, cases.c.supplier, cases.c.invoice_number, cases.c.total))
        if self.owner:
            wanted.append(cases.c.owner.is_(None) if self.owner == NOBODY else cases.c.owner == self.owner)
        if self.waits_on:
            wanted.append(cases.c.waits_on == self.waits_on)
        return wanted


def _has(reason: Reason) -> ColumnElement[bool]:
    return (literal(" ") + cases.c.reasons + " ").contains(f" {reason} ", autoescape=True)


def page_of(db: Connection, wanted: Filter, page: int) -> Listing:
    return listing(db, select(cases).where(*wanted.conditions()).order_by(cases.c.id), page)


def count(db: Connection, wanted: Filter) -> int:
    return db.scalar(select(func.count()).where(*wanted.conditions())) or 0


def reason_counts(db: Connection) -> dict[Reason, int]:
    """The most frequent first."""
    counts: Counter[Reason] = Counter()
    for reasons, number in db.execute(select(cases.c.reasons, func.count()).where(_IS_OPEN).group_by(cases.c.reasons)):
        counts.update(dict.fromkeys(map(Reason, reasons.split()), number))
    return dict(counts.most_common())


def owners(db: Connection) -> list[str]:
    return sorted(filter(None, db.scalars(select(cases.c.owner).where(_IS_OPEN).distinct())))


def oldest_opened_at(db: Connection) -> datetime | None:
    # Not min(opened_at): by that index, the database would walk every closed case that is older.
    return min(db.scalars(select(cases.c.opened_at).where(*Filter().conditions())), default=None)


def to_decide(db: Connection, wanted: Filter, actor: str) -> list[int]:
    """The cases that this person can settle now, unless the filter asks for others."""
    conditions = replace(wanted, waits_on=wanted.waits_on or WaitsOn.US).conditions()
    if not wanted.owner:
        conditions.append(cases.c.owner.is_(None) | (cases.c.owner == actor))
    return sorted(db.scalars(select(cases.c.id).where(*conditions)))
