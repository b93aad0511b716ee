"""The tasks that belong to a case: its post, and second looks at it."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.cases.case import Case
from billtray.domain.queue import MailFile
from billtray.domain.steps import Step
from billtray.store import evidence, mails, tasks

_AFTER_ALL_MAIL = timedelta(days=365)  # as a rank in the queue
_LOOKS = (Step.REREAD, Step.RECHECK)


def look_again(db: Connection, step: Step, case_ids: Iterable[int]) -> None:
    """Queues a second look at each case, in place of its post. None of them may be in mid-post."""
    for case_id in case_ids:
        queued = tasks.of_case(db, case_id)
        for task in queued:
            if task.step == Step.POST:
                tasks.finish(db, task)
        if not any(task.step == step and not task.claim for task in queued):
            tasks.add(db, step, now() + _AFTER_ALL_MAIL, case_id=case_id)


def drop_post(db: Connection, case: Case) -> None:
    """Drop the post of a case that has changed. A worker that held the task can commit nothing after this."""
    for task in tasks.of_case(db, case.id):
        if task.step == Step.CHECKS:  # a document that waited for this case's post to end
            tasks.wake(db, task)
        elif task.step == Step.POST or (case.ending and task.step in _LOOKS):
            tasks.finish(db, task)


def queue_post(db: Connection, case: Case, files: list[MailFile], undo_within: timedelta) -> None:
    """Queue the post of a ready case, unless a second look at it is still to come."""
    if not case.posts_itself or any(task.step in _LOOKS for task in tasks.of_case(db, case.id)):
        return
    sources = [(mails.get(db, each.mail_id), each.sha256) for each in files]
    sources.sort(key=lambda source: (source[0].withdrawn_at is not None, source[1] != case.selected))
    mail = sources[0][0] if sources else None
    rank, wait = mail.received_at if mail else case.opened_at, _undo_time(db, case, undo_within)
    tasks.add(db, Step.POST, rank, mail_id=mail.id if mail else None, case_id=case.id, wait=wait)


def _undo_time(db: Connection, case: Case, undo_within: timedelta) -> tuple[datetime, datetime] | None:
    """The undo time of the decision on this case, or else of the one that last taught us of its supplier."""
    until = case.undo_until
    if not case.decided_by and case.supplier_id and (taught_at := evidence.last_decided(db, case.supplier_id, case.id)):
        until = max(taught_at + undo_within, until or taught_at)
    return (until - undo_within, until) if until and until > now() else None
