"""The data and transaction of one running step."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from billtray.clock import now
from billtray.domain.content import Content
from billtray.domain.documents import Document
from billtray.domain.queue import Mail, MailFile, Task
from billtray.domain.reading import Context
from billtray.domain.steps import Step
from billtray.pipeline.adapters import Adapters
from billtray.pipeline.circuit_breaker import CircuitBreaker
from billtray.pipeline.mail import outcomes
from billtray.store import documents, mail_files, mails, suppliers, tasks


class ClaimLost(Exception):
    """Another worker has the task now, or a person made it moot."""


class StepContext:
    """A step reads what it needs, does its slow work, and ends in one `commit` that moves the task on."""

    def __init__(self, adapters: Adapters, task: Task, sweep_start: datetime | None, model_url: str | None) -> None:
        self.adapters = adapters
        self.task = task
        self.breaker = CircuitBreaker(adapters, sweep_start)
        self.model_url = model_url
        self.next: Task | None = None  # set when the same worker may go straight on

    @contextmanager
    def commit(self) -> Iterator[Connection]:
        """The step's result, its history, its notices and the mail's label are stored together or not at all."""
        with self.adapters.store.write() as db:
            if not tasks.still_held(db, self.task):
                raise ClaimLost
            yield db
            if self.task.mail_id:
                outcomes.refresh_mail(db, self.task.mail_id)

    def go_on(self, db: Connection, step: Step, result: str) -> None:
        self.next = tasks.advance(db, self.task, step)
        self.note(db, result)

    def finish(self, db: Connection, result: str | None = None) -> None:
        tasks.finish(db, self.task)
        if result:
            self.note(db, result)

    def note(self, db: Connection, text: str) -> None:
        if self.task.mail_id:
            mails.note(db, self.task.mail_id, self.task.step, text)

    @cached_property
    def mail(self) -> Mail:
        assert self.task.mail_id
        with self.adapters.store.read() as db:
            return mails.get(db, self.task.mail_id)

    @cached_property
    def mail_file(self) -> MailFile:
        with self.adapters.store.read() as db:
            return self.mail_file_now(db)

    def mail_file_now(self, db: Connection) -> MailFile:
        assert self.task.delivery_id
        return mail_files.get(db, self.task.delivery_id)

    @property
    def sha256(self) -> str:
        assert self.mail_file.sha256
        return self.mail_file.sha256

    @cached_property
    def document(self) -> Document:
        with self.adapters.store.read() as db:
            return documents.get(db, self.sha256)

    @cached_property
    def data(self) -> bytes:
        with self.adapters.store.read() as db:
            return documents.original(db, self.sha256)

    @cached_property
    def content(self) -> Content:
        with self.adapters.store.read() as db:
            return documents.content(db, self.sha256)

    @cached_property
    def context(self) -> Context:
        with self.adapters.store.read() as db:
            return context_of(db, self.adapters, self.mail)


def context_of(db: Connection, adapters: Adapters, mail: Mail) -> Context:
    return Context(now().astimezone(adapters.config.timezone).date(), mail.subject, mail.sender, suppliers.known(db))
