"""Gmail through its API."""

from billtray.mailbox.gmail.mailbox import GmailMailbox

__all__ = ["GmailMailbox"]
