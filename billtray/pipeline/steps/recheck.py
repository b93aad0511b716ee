"""A second look at an open case, after its supplier, the orders or a related case changed."""

from billtray.domain.cases.case import DAEMON
from billtray.domain.reading import Reading
from billtray.pipeline.cases.apply import save
from billtray.pipeline.cases.checks import Checks
from billtray.pipeline.step_context import Done, Result, StepContext, context_of
from billtray.store import cases, documents, mail_files, mails, tasks


def reread(step: StepContext) -> Result:
    """Reads the selected document with what is known now, unless a person has accepted it or the books have it."""
    assert step.task.case_id
    with step.adapters.store.read() as db:
        case = cases.get(db, step.task.case_id)
        document, content = documents.get(db, case.selected), documents.content(db, case.selected)
        context = context_of(db, step.adapters, mails.get(db, mail_files.of_document(db, case.selected)[0].mail_id))
    if case.was_sent or not content.pages or document.is_accepted:
        return recheck(step)
    return recheck(step, (document.sha256, step.adapters.reader.reread(content, context, document.answer)))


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
