"""How a mailbox says that it failed. The poller finds out whether that is the mailbox's fault or one mail's."""

from datetime import timedelta

from billtray.domain.errors import Service, ServiceDown


def down(message: str, *, needs_person: bool = False, retry_after: timedelta | None = None) -> ServiceDown:
    return ServiceDown(Service.MAILBOX, message, retry_after, needs_person)


def withheld(mail: str, cause: str) -> ServiceDown:
    return down(f"The mailbox cannot give the mail {mail}: {cause}. Check that a mail program can open it.")
