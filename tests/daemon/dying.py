"""Runs billtray, and kills it with SIGKILL at the moment that DIE_AT names."""

import os
import signal
import threading
from contextlib import contextmanager

from billtray.mailbox.maildir import MaildirMailbox
from billtray.store import mails
from billtray.store.database import Store
from billtray.tracker.http import HttpTracker
from billtray_cli.main import main


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_after_call(owner, name):
    real = getattr(owner, name)
    setattr(owner, name, lambda *arguments: (real(*arguments), die()))


def die_after_commit_of(words):
    """The transaction that writes this line of a mail's history."""
    note, write, doomed = mails.note, Store.write, threading.local()

    def watching_note(db, mail_id, step, text):
        doomed.now = getattr(doomed, "now", False) or f"{step} {text}".startswith(words)
        note(db, mail_id, step, text)

    @contextmanager
    def watching_write(store, **options):
        with write(store, **options) as db:
            yield db
        if getattr(doomed, "now", False):
            die()

    mails.note, Store.write = watching_note, watching_write


if __name__ == "__main__":
    moment = os.environ["DIE_AT"]
    if moment == "the tracker saved":
        die_after_call(HttpTracker, "send")
    elif moment == "the mail moved":
        die_after_call(MaildirMailbox, "move")
    else:
        die_after_commit_of(moment)
    main()
