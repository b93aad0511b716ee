"""The queue, and the claims on it."""

import uuid
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, or_, select

from billtray.clock import now
from billtray.domain.delivery import Lane, Step, Task
from billtray.store import facts, outages
from billtray.store.facts import Fact
from billtray.store.rows import columns_of
from billtray.store.tables import posts, tasks

LEASE = timedelta(minutes=2)  # renewed while its holder lives, however long the step takes

_COLUMNS = columns_of(Task, tasks)
_UNCLAIMED = {"claim": None, "claimed_at": None, "lease_until": None}
_CLAIMED = tasks.c.claim > ""  # unlike IS NOT NULL, this uses the index


def add(
    db: Connection,
    step: Step,
    rank: datetime,
    *,
    mail_id: int | None = None,
    delivery_id: int | None = None,
    case_id: int | None = None,
) -> None:
    owners = {"mail_id": mail_id, "delivery_id": delivery_id, "case_id": case_id}
    db.execute(tasks.insert(), {"step": step, "lane": step.lane, "rank": rank, **owners})


def _where(db: Connection, *conditions: ColumnElement[bool]) -> list[Task]:
    return [Task(*row) for row in db.execute(select(*_COLUMNS).where(*conditions))]


def of_mail(db: Connection, mail_id: int) -> list[Task]:
    return _where(db, tasks.c.mail_id == mail_id)


def of_case(db: Connection, case_id: int) -> list[Task]:
    return _where(db, tasks.c.case_id == case_id)


def claimed(db: Connection) -> list[Task]:
    return _where(db, _CLAIMED)


def any_in(db: Connection, lane: Lane) -> bool:
    return bool(db.scalar(select(exists().where(tasks.c.lane == lane, ~tasks.c.parked))))


def mails_left(db: Connection) -> int:
    return db.scalar(select(func.count(tasks.c.mail_id.distinct())).where(~tasks.c.parked)) or 0


def any_yet_to_post(db: Connection) -> bool:
    unsent = ~exists().where(posts.c.case_id == tasks.c.case_id)
    return bool(db.scalar(select(exists().where(tasks.c.step.in_([Step.CHECKS, Step.POST]), ~tasks.c.parked, unsent))))


def due(db: Connection, lane: Lane, sweep_start: datetime | None = None) -> Select[Any]:
    """The query for the next task that may be claimed. A sweep ignores back-off, and tries each task once."""
    moment = now()
    held = [name for name, outage in outages.current(db).items() if outage.holds(sweep_start)]
    time_has_come = tasks.c.tried_at < sweep_start if sweep_start else tasks.c.not_before <= moment
    query = select(tasks.c.id).where(
        tasks.c.lane == lane,
        tasks.c.claim.is_(None) | (tasks.c.lease_until < moment),
        ~tasks.c.parked,
        or_(tasks.c.not_before.is_(None), time_has_come, tasks.c.tried_at > moment),  # the last: the clock went back
    )
    if held:
        query = query.where(tasks.c.waiting_for.is_(None) | tasks.c.waiting_for.not_in(held))
    if lane == Lane.POSTING and facts.get(db, Fact.POSTING_PAUSED):
        query = query.where(tasks.c.step != Step.POST)
    return query.order_by(tasks.c.rank, tasks.c.id).limit(1)


def claim(db: Connection, next_due: Select[Any], process: str) -> Task | None:
    """One conditional UPDATE, so that of two workers only one can win."""
    pick = next_due.with_for_update(skip_locked=True).scalar_subquery()
    moment = now()
    values = {"claim": f"{process} {uuid.uuid4().hex}", "claimed_at": moment, "lease_until": moment + LEASE}
    row = db.execute(tasks.update().where(tasks.c.id == pick).values(values).returning(*_COLUMNS)).first()
    return Task(*row) if row else None


def still_held(db: Connection, task: Task) -> bool:
    """Also locks the row, so that the claim cannot be taken before this transaction ends."""
    mine = select(tasks.c.id).where(tasks.c.id == task.id, tasks.c.claim == task.claim)
    return db.scalar(mine.with_for_update()) is not None


def renew(db: Connection, claims: Collection[str]) -> None:
    db.execute(tasks.update().where(tasks.c.claim.in_(claims)), {"lease_until": now() + LEASE})


def release(db: Connection, task: Task, **values: Any) -> None:
    db.execute(tasks.update().where(tasks.c.id == task.id, tasks.c.claim == task.claim), {**_UNCLAIMED, **values})


def postpone(db: Connection, task: Task, until: datetime, **values: Any) -> None:
    release(db, task, not_before=until, tried_at=now(), **values)


def advance(db: Connection, task: Task, step: Step) -> Task | None:
    """Move a task to its next step. Returns it if its worker may go straight on with it."""
    values = {"step": step, "lane": step.lane, "strikes": 0, "waiting_for": None, "not_before": None}
    row = db.execute(tasks.update().where(tasks.c.id == task.id).returning(*_COLUMNS, tasks.c.parked), values).first()
    if row and step.lane == task.step.lane and not row.parked:
        return Task(*row[:-1])
    release(db, task)
    return None


def finish(db: Connection, task: Task) -> None:
    db.execute(tasks.delete().where(tasks.c.id == task.id))


def park(db: Connection, mail_id: int, *, parked: bool) -> None:
    """Hold back or resume a mail's own steps. A post is its case's business."""
    db.execute(tasks.update().where(tasks.c.mail_id == mail_id, tasks.c.step != Step.POST), {"parked": parked})


def hurry(db: Connection, mail_id: int) -> None:
    db.execute(tasks.update().where(tasks.c.mail_id == mail_id), {"not_before": None, "waiting_for": None})
