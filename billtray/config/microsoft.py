"""[mailbox.microsoft]"""

import re
from typing import Annotated

from pydantic import AfterValidator

from billtray.config.base import ConfigPath, Secret, Section, Url

IMAP_HOSTS = ("outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com")


def _tenant(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", value.strip()):
        raise ValueError(
            f'{value!r} is not a tenant; give its directory id, or a domain like "example.onmicrosoft.com"'
        )
    return value.strip()


def _client_id(value: str) -> str:
    if not re.fullmatch(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", bare := value.strip(" {}")):
        raise ValueError('is not an id; copy "Application (client) ID" from the app registration')
    return bare


def _https(url: str) -> str:
    if not url.startswith("https://"):
        raise ValueError("must start with https://")
    return url.rstrip("/")


class MicrosoftSettings(Section):
    tenant: Annotated[str, AfterValidator(_tenant)]
    client_id: Annotated[str, AfterValidator(_client_id)]
    client_secret: Secret | None = None  # with it the app signs in as itself, and no person does
    login_url: Annotated[Url, AfterValidator(_https)] = "https://login.microsoftonline.com"
    ca_file: ConfigPath | None = None
    token_cache: ConfigPath | None = None  # the whole config fills in its default, which lies in state_dir
