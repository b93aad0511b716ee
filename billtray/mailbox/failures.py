"""The two ways in which a mailbox fails: as a whole, or for one mail."""

from datetime import timedelta

from billtray.domain.errors import Service, ServiceDown, Unreadable
from billtray.domain.reasons import Reason


def down(message: str, *, needs_person: bool = False, retry_after: timedelta | None = None) -> ServiceDown:
    return ServiceDown(Service.MAILBOX, message, retry_after, needs_person)


def unreadable(mail: str, cause: str) -> Unreadable:
    return Unreadable(
        Reason.BROKEN_FILE,
        f"The mailbox cannot give the mail {mail}: {cause}. Check that a mail program can open it.",
    )
