"""Finds the files in a mail. From here on, each has a task of its own."""

from billtray.domain.reasons import Reason
from billtray.pipeline.mail import outcomes
from billtray.pipeline.step_context import Done, Result, StepContext
from billtray.store import documents, mail_files, mails
from billtray.unpack.tasks import unpack as unpack_mail


def unpack(step: StepContext) -> Result:
    mail = step.mail
    assert mail.raw
    with step.adapters.store.read() as db:
        raw = documents.original(db, mail.raw)
    found = step.adapters.worker.run(unpack_mail, raw)
    outcomes.drop_fileless(step.db, mail.id)
    outcomes.queue_files(step.db, mail, found)
    if all(outcomes.is_picture(file.media_type) for file in found.attachments):
        mail_files.add(step.db, mail.id, "", None, None, found.if_empty)  # this counts only if nothing else does
    elif all(part.reason == Reason.PASSED_OVER for part in found.skipped):
        mails.update(step.db, mail.id, raw=None)  # its files are kept, and once is enough
        documents.drop_original(step.db, mail.raw)
    return Done(f"files to read: {len(found.attachments)}; other parts: {len(found.skipped)}")
