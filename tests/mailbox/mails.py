"""Mails and adapters for the mailbox tests."""

from datetime import UTC, datetime, timedelta

from billtray.domain.labels import Label

QUEUE = Label.FOR_PROCESSING
NOON = datetime(2026, 3, 9, 12, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def mail(subject, body="Please pay.", message_id=True):
    lines = [f"Subject: {subject}", "From: Acme <billing@acme.example>", "Date: Mon, 9 Mar 2026 08:00:00 +0800"]
    if message_id:
        lines.append(f"Message-ID: <{subject.replace(' ', '.') if message_id is True else message_id}@acme.example>")
    return "\r\n".join([*lines, "", body, ""]).encode()


def subjects(box, addresses):
    return [envelope.subject for envelope in box.envelopes(addresses)]


def queued(site, box, subject="Invoice 1", **options):
    """Deliver a mail, and give what the pipeline would keep of it."""
    before = box.under(QUEUE)
    site.deliver(mail(subject, **options))
    (address,) = set(box.under(QUEUE)) - set(before)
    return box.fetch(address).ref
