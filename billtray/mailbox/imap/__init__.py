"""Any IMAP server: labels are folders, except on Gmail."""

from billtray.mailbox.imap.mailbox import ImapMailbox

__all__ = ["ImapMailbox"]
