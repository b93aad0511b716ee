"""A second look at waiting cases, after something was learned of their supplier or the orders changed."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.cases.case import State
from billtray.domain.reading import Reading
from billtray.domain.steps import Step
from billtray.pipeline.cases import filing
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.steps.context import StepContext, context_of
from billtray.store import cases, documents, mail_files, mails, tasks

_AFTER_ALL_MAIL = timedelta(days=365)  # as a rank in the queue


def look_again(db: Connection, step: Step, case_ids: Iterable[int]) -> None:
    for case_id in case_ids:
        if not any(task.step == step and not task.claim for task in tasks.of_case(db, case_id)):
            tasks.add(db, step, now() + _AFTER_ALL_MAIL, case_id=case_id)


def reread(job: StepContext) -> None:
    assert job.task.case_id
    with job.adapters.store.read() as db:
        document = documents.get(db, cases.get(db, job.task.case_id).selected)
        content = documents.content(db, document.sha256)
        context = context_of(db, job.adapters, mails.get(db, mail_files.of_document(db, document.sha256)[0].mail_id))
    reading = job.adapters.reader.reread(content, context, document.answer) if content.pages else document.reading
    _check_again(job, (document.sha256, reading) if len(reading.doubts) < len(document.reading.doubts) else None)


def recheck(job: StepContext) -> None:
    _check_again(job, None)


def _check_again(job: StepContext, better: tuple[str, Reading] | None) -> None:
    assert job.task.case_id
    checks = Checks(job.adapters.config, job.breaker.order_book())
    with job.commit() as db:
        job.finish(db)
        before = cases.get(db, job.task.case_id)
        if before.state != State.WAITING:
            return
        if better:
            documents.update(db, better[0], reading=better[1])
        after = checks.assess(db, before, tell=False)
        if replace(after, version=before.version) == before:
            cases.keep_version(db, before)  # nothing is new, and a person may be looking at it now
        elif after.reasons != before.reasons:
            cases.note(db, after.id, filing.DAEMON, "checked again", ", ".join(after.reasons) or after.state)
