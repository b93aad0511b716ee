"""The servers of the common mail providers, by the domain of an address."""

import re
from typing import NamedTuple


class Provider(NamedTuple):
    imap: str
    smtp: str  # with STARTTLS on port 587
    port: int = 993
    security: str = "tls"


MICROSOFT = Provider("outlook.office365.com", "smtp.office365.com")
_BY_DOMAIN = {
    r"gmail\.com|googlemail\.com": Provider("imap.gmail.com", "smtp.gmail.com"),
    r".+\.onmicrosoft\.com": MICROSOFT,
    r"(outlook|hotmail|live|msn)\.(co\.|com\.)?\w{2,3}": Provider(MICROSOFT.imap, "smtp-mail.outlook.com"),
    r"yahoo\.(com|co\.uk|com\.\w\w|\w\w)|ymail\.com": Provider("imap.mail.yahoo.com", "smtp.mail.yahoo.com"),
    r"(icloud|me|mac)\.com": Provider("imap.mail.me.com", "smtp.mail.me.com"),
    r"aol\.com": Provider("imap.aol.com", "smtp.aol.com"),
    r"fastmail\.(com|fm)": Provider("imap.fastmail.com", "smtp.fastmail.com"),
    r"zoho(mail)?\.com": Provider("imap.zoho.com", "smtp.zoho.com"),
    r"zoho(mail)?\.eu": Provider("imap.zoho.eu", "smtp.zoho.eu"),
    r"gmx\.(de|net|at|ch)": Provider("imap.gmx.net", "mail.gmx.net"),
    r"gmx\.com": Provider("imap.gmx.com", "mail.gmx.com"),
    r"web\.de": Provider("imap.web.de", "smtp.web.de"),
    r"t-online\.de": Provider("secureimap.t-online.de", "securesmtp.t-online.de"),
    r"mailbox\.org": Provider("imap.mailbox.org", "smtp.mailbox.org"),
    r"posteo\.\w+": Provider("posteo.de", "posteo.de"),
    r"proton\.me|protonmail\.(com|ch)|pm\.me": Provider("127.0.0.1", "", 1143, "starttls"),  # its Bridge
}


def provider_of(address: str) -> Provider | None:
    _, at, domain = address.lower().rpartition("@")
    return next((each for pattern, each in _BY_DOMAIN.items() if at and re.fullmatch(pattern, domain)), None)
