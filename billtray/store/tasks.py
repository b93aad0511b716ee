"""The queue, and the claims on it."""

import uuid
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, exists, func, or_, select

from billtray.clock import now
from billtray.domain.books.posts import IN_FLIGHT
from billtray.domain.queue import Task
from billtray.domain.steps import Lane, Step
from billtray.store import outages, system_state
from billtray.store.rows import change, columns_of, delete, insert, records, value_of
from billtray.store.system_state import StateKey
from billtray.store.tables import cases, mails, posts, tasks

LEASE = timedelta(minutes=2)  # renewed while its holder lives, however long the step takes

_COLUMNS = columns_of(Task, tasks)
_UNCLAIMED = {"claim": None, "claimed_at": None, "lease_until": None}
_CLAIMED = select(*_COLUMNS).where(tasks.c.claim > "")  # unlike IS NOT NULL, this uses the index
_sent, _its, _theirs = tasks.alias("sent"), cases.alias("its"), cases.alias("theirs")
_SUPPLIER_IS_BUSY = exists().where(
    _sent.c.claim > "",
    _sent.c.step == Step.POST,
    _sent.c.lease_until >= bindparam("now"),
    _theirs.c.id == _sent.c.case_id,
    _its.c.id == tasks.c.case_id,
    _its.c.supplier_id == _theirs.c.supplier_id,
)
_NEXT_DUE = (
    select(tasks.c.id)
    .where(
        tasks.c.lane == bindparam("of_lane"),
        tasks.c.claim.is_(None) | (tasks.c.lease_until < bindparam("now")),
        ~tasks.c.parked,
        tasks.c.step.not_in(bindparam("left_alone", expanding=True)),
        (tasks.c.step != Step.POST) | ~_SUPPLIER_IS_BUSY,  # one supplier's posts go in order
        tasks.c.waiting_for.is_(None) | tasks.c.waiting_for.not_in(bindparam("down", expanding=True)),
        or_(
            tasks.c.not_before.is_(None),
            tasks.c.not_before <= bindparam("back_off_until"),
            tasks.c.tried_at < bindparam("sweep_start"),
            tasks.c.tried_at > bindparam("now"),  # the clock went back
        ),
    )
    .order_by(tasks.c.rank, tasks.c.mail_id, tasks.c.id)  # IMAP gives a burst of mail one time of arrival
    .limit(1)
)
# One conditional UPDATE, so that of two workers only one can win.
_CLAIM = (
    tasks.update()
    .where(tasks.c.id == _NEXT_DUE.with_for_update(skip_locked=True).scalar_subquery())
    .returning(*_COLUMNS)
)
_CLAIM_IF_OF_MAIL = _CLAIM.where(tasks.c.mail_id == bindparam("of_mail"))
_ANY_LEFT = select(tasks.c.id).where(~tasks.c.parked | tasks.c.claim.is_not(None)).limit(1)
_BEING_READ_AGAIN = (
    select(tasks.c.id)
    .where(
        tasks.c.step.not_in([Step.POST, Step.MODEL]),  # the model can take hours
        ~tasks.c.parked,
        tasks.c.waiting_for.is_(None),
        tasks.c.not_before.is_(None),
        exists().where(mails.c.id == tasks.c.mail_id, mails.c.maybe_posted),
    )
    .limit(1)
)
_HELD = select(tasks.c.id).where(tasks.c.claim == bindparam("mine")).with_for_update()


def add(
    db: Connection,
    step: Step,
    rank: datetime,
    *,
    mail_id: int | None = None,
    delivery_id: int | None = None,
    case_id: int | None = None,
    wait: tuple[datetime, datetime] | None = None,
) -> None:
    """Queues a step. `wait` is since when and until when it waits; a sweep that began after the first does not
    wait.
    """
    since, until = wait or (None, None)
    whose = {"mail_id": mail_id, "delivery_id": delivery_id, "case_id": case_id}
    insert(db, tasks, step=step, lane=step.lane, rank=rank, tried_at=since, not_before=until, **whose)


def of_mail(db: Connection, mail_id: int) -> list[Task]:
    return records(db, Task, tasks.c.mail_id, mail_id)


def of_case(db: Connection, case_id: int) -> list[Task]:
    return records(db, Task, tasks.c.case_id, case_id)


def claimed(db: Connection) -> list[Task]:
    return [Task(*row) for row in db.execute(_CLAIMED)]


def any_left(db: Connection) -> bool:
    return db.scalar(_ANY_LEFT) is not None


def any_in(db: Connection, lane: Lane) -> bool:
    return bool(db.scalar(select(exists().where(tasks.c.lane == lane, ~tasks.c.parked))))


def any_waiting_for(db: Connection, service: str) -> bool:
    return bool(db.scalar(select(exists().where(tasks.c.waiting_for == service, ~tasks.c.parked))))


def mails_left(db: Connection) -> int:
    return db.scalar(select(func.count(tasks.c.mail_id.distinct())).where(~tasks.c.parked)) or 0


def any_yet_to_post(db: Connection) -> bool:
    unsent = ~exists().where(posts.c.case_id == tasks.c.case_id, posts.c.state.in_(IN_FLIGHT))
    return bool(db.scalar(select(exists().where(tasks.c.step.in_([Step.CHECKS, Step.POST]), ~tasks.c.parked, unsent))))


def _is_reading_again(db: Connection) -> bool:
    """After a restore, posts wait for the mail from before it, or a resend could run ahead of its original."""
    if not system_state.get(db, StateKey.RESTORED_AT):
        return False
    return bool(system_state.get(db, StateKey.RESTORED)) or db.scalar(_BEING_READ_AGAIN) is not None


def _due(db: Connection, lane: Lane, sweep_start: datetime | None, but: Collection[Step]) -> dict[str, object]:
    """A sweep ignores back-off, and tries each task once."""
    paused = lane == Lane.POSTING and (system_state.get(db, StateKey.POSTING_PAUSED) or _is_reading_again(db))
    return {
        "of_lane": lane,
        "now": now(),
        "left_alone": [*but, Step.POST, Step.FOLLOW_UP] if paused else list(but),
        "down": [name for name, outage in outages.current(db).items() if outage.holds(sweep_start)],
        "back_off_until": None if sweep_start else now(),
        "sweep_start": sweep_start,
    }


def any_due(db: Connection, lane: Lane, sweep_start: datetime | None, but: Collection[Step] = ()) -> bool:
    return db.scalar(_NEXT_DUE, _due(db, lane, sweep_start, but)) is not None


def claim(
    db: Connection, lane: Lane, sweep_start: datetime | None, process: str, but: Collection[Step] = ()
) -> Task | None:
    """Takes the lane's oldest task that is due, other than at these steps."""
    values = {"claim": f"{process} {uuid.uuid4().hex}", "claimed_at": now(), "lease_until": now() + LEASE}
    row = db.execute(_CLAIM, _due(db, lane, sweep_start, but) | values).first()
    return Task(*row) if row else None


def pass_claim(db: Connection, done: Task, sweep_start: datetime | None, but: Collection[Step]) -> Task | None:
    """Gives a finished task's claim to the lane's next one if that is of the same mail, which saves a commit."""
    values = {"claim": done.claim, "claimed_at": now(), "lease_until": now() + LEASE, "of_mail": done.mail_id}
    row = db.execute(_CLAIM_IF_OF_MAIL, _due(db, done.lane, sweep_start, but) | values).first()
    return Task(*row) if row else None


def still_held(db: Connection, task: Task) -> bool:
    """Whether the claim is still this worker's. It locks the row until the transaction ends."""
    return db.scalar(_HELD, {"mine": task.claim}) is not None


def renew(db: Connection, claims: Collection[str]) -> None:
    db.execute(tasks.update().where(tasks.c.claim.in_(claims)), {"lease_until": now() + LEASE})


def release(db: Connection, task: Task, **values: Any) -> None:
    """Gives the task back with these values, unless its claim has passed to another worker."""
    change(db, tasks.c.claim, task.claim, **_UNCLAIMED, **values)


def move(db: Connection, task: Task, lane: Lane) -> None:
    change(db, tasks.c.id, task.id, lane=lane)


def advance(db: Connection, task: Task, step: Step, *, is_long: bool = False) -> Task | None:
    """Move a task to its next step. Returns it if its worker may go straight on with it."""
    fresh: dict[str, Any] = {"step": step, "strikes": 0, "waiting_for": None, "not_before": None}
    lane = Lane.LONG if (is_long or task.lane == Lane.LONG) and step.lane in (Lane.TEXT, Lane.OCR) else step.lane
    if lane == task.lane and not value_of(db, tasks.c.parked, tasks.c.id, task.id):
        change(db, tasks.c.id, task.id, **fresh)
        return replace(task, **fresh)
    release(db, task, lane=lane, **fresh)
    return None


def put_last(db: Connection, task: Task) -> None:
    last = db.scalar(select(func.max(tasks.c.rank)).where(tasks.c.lane == task.lane))
    change(db, tasks.c.id, task.id, rank=(last or now()) + timedelta(milliseconds=1))


def wake(db: Connection, task: Task) -> None:
    """Makes a task due now that the case it waited for has changed."""
    change(db, tasks.c.id, task.id, not_before=None, case_id=None)


def finish(db: Connection, task: Task) -> None:
    delete(db, tasks.c.id, task.id)


def park(db: Connection, mail_id: int, *, parked: bool) -> None:
    """Hold back or resume a mail's own steps. A post is its case's business."""
    db.execute(tasks.update().where(tasks.c.mail_id == mail_id, tasks.c.step != Step.POST), {"parked": parked})


def hurry(db: Connection, mail_id: int) -> None:
    change(db, tasks.c.mail_id, mail_id, not_before=None, waiting_for=None)
