import pytest
from pydantic import TypeAdapter

from billtray.config.mailbox import MailboxSettings
from billtray.mailbox.gmail import GmailMailbox
from billtray.mailbox.imap import ImapMailbox
from billtray.mailbox.maildir import MaildirMailbox
from tests.mailbox.gmail_over_imap import running_gmail_over_imap


@pytest.fixture
def connect(tmp_path):
    """Gives the adapter for a site, with changes to its config."""
    opened = []

    def connect(site, **changes):
        settings = TypeAdapter(MailboxSettings).validate_python(site.config | changes)
        site.install(tmp_path)
        if settings.kind == "gmail":
            opened.append(GmailMailbox(settings, tmp_path / "gmail-token.json"))
        else:
            opened.append({"imap": ImapMailbox, "maildir": MaildirMailbox}[settings.kind](settings))
        return opened[-1]

    yield connect
    for box in opened:
        box.close()


@pytest.fixture
def gmail_over_imap_site():
    with running_gmail_over_imap() as site:
        yield site
