"""A second look at an open case, after its supplier, the orders or a related case changed."""

from billtray.domain.cases.case import DAEMON
from billtray.domain.reading import Reading
from billtray.domain.steps import MANY_PAGES, Lane, Step
from billtray.pipeline.cases.apply import save
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.cases.rereading import fresh_reading
from billtray.pipeline.step_context import Done, Next, Result, StepContext
from billtray.store import cases, documents, tasks


def reread(step: StepContext) -> Result:
    assert step.task.case_id
    with step.adapters.store.read() as db:
        pages = documents.content(db, cases.get(db, step.task.case_id).selected).pages
    if len(pages) > MANY_PAGES and step.task.lane != Lane.LONG:
        return Next(Step.REREAD, is_long=True)
    return recheck(step, fresh_reading(step.adapters, step.task.case_id))


def recheck(step: StepContext, reread: tuple[str, Reading] | None = None) -> Result:
    assert step.task.case_id
    checks = Checks(step.adapters, step.breaker.order_book())
    db = step.db
    tasks.finish(db, step.task)  # no post is queued while a second look is
    before = cases.get(db, step.task.case_id)
    if before.ending or before.sending:
        return Done()
    if reread:
        documents.update(db, reread[0], reading=reread[1])
    after = save(db, checks, before, tell=before.posts_itself)
    if after.reasons != before.reasons:
        cases.note(db, after.id, DAEMON, "checked again", ", ".join(after.reasons) or after.state)
    return Done()
