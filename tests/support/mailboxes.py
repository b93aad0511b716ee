"""Mailboxes as a person and a mail server handle them. Nothing here uses Billtray's adapters."""

import mailbox
import os
import shutil
import tempfile
import time
from contextlib import contextmanager
from email import message_from_bytes, policy
from pathlib import Path

import pytest

LABELS = ("PROCESSING", "FOR-PROCESSING", "ERROR", "REVIEW", "PROCESSED", "DUPLICATE", "NO-PDF")


def subject_of(raw):
    return str(message_from_bytes(raw.replace(b"\r\n", b"\n").partition(b"\n\n")[0], policy=policy.default)["Subject"])


class Site:
    """Labels are given without `prefix`, and None is the inbox. A subject picks the first mail that has it.

    Each kind has `config`, `deliver(raw, label, received_at)`, `subjects(label)`, `relabel(subject, label)`,
    `add_label(subject, label)`, `delete(subject)`, `is_unread(subject)`, `mark_read(subject)` and
    `delete_label(label)`.
    """

    prefix = "LT-"

    def install(self, state_dir):
        """Put into the state directory whatever Billtray needs to log in."""

    def counts(self):
        return {label: count for label in LABELS if (count := len(self.subjects(label)))}


class MaildirSite(Site):
    def __init__(self, path):
        self.path = path
        self._box = mailbox.Maildir(path)

    @property
    def config(self):
        return {"kind": "maildir", "path": str(self.path), "label_prefix": self.prefix}

    def folder(self, label):
        return self.path / f".{self.prefix}{label}" if label else self.path

    def files(self, label):
        found = [*self.folder(label).glob("new/*"), *self.folder(label).glob("cur/*")]
        return sorted(found, key=lambda file: (file.stat().st_mtime, file.name))

    def file(self, subject):
        files = (file for label in (*LABELS, None) for file in self.files(label))
        return next(file for file in files if subject_of(file.read_bytes()) == subject)

    def deliver(self, raw, label="FOR-PROCESSING", received_at=None):
        self._create(label)
        arrived = received_at.timestamp() if received_at else time.time()
        file = self.folder(label) / "tmp" / f"{time.time_ns()}.{os.getpid()}.test"
        file.write_bytes(raw)
        os.utime(file, (arrived, arrived))
        file.rename(self.folder(label) / "new" / file.name)

    def subjects(self, label):
        while True:
            try:
                return [subject_of(file.read_bytes()) for file in self.files(label)]
            except FileNotFoundError:
                continue  # a running daemon moved one

    def relabel(self, subject, label):
        self._create(label)
        file = self.file(subject)
        file.rename(self.folder(label) / file.parent.name / file.name)

    def add_label(self, subject, label):
        self._create(label)
        file = self.file(subject)
        shutil.copy2(file, self.folder(label) / file.parent.name)

    def delete(self, subject):
        self.file(subject).unlink()

    def is_unread(self, subject):
        return "S" not in self.file(subject).name.partition(":2,")[2]

    def mark_read(self, subject):
        file = self.file(subject)
        file.rename(file.parent.parent / "cur" / f"{file.name.partition(':')[0]}:2,S")

    def delete_label(self, label):
        for file in self.files(label):
            file.unlink()
        self._box.remove_folder(self.prefix + label)

    def _create(self, label):
        if label:
            self._box.add_folder(self.prefix + label)


@contextmanager
def running_maildir():
    with tempfile.TemporaryDirectory(prefix="billtray-maildir-") as folder:
        yield MaildirSite(Path(folder, "Maildir"))


@pytest.fixture
def maildir_site():
    with running_maildir() as site:
        yield site


@pytest.fixture(params=["maildir", "imap", "gmail"])
def mailbox_site(request):
    return request.getfixturevalue(f"{request.param}_site")
