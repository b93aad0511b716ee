"""[mailbox]"""

from datetime import date, datetime, timedelta
from typing import Annotated, Literal

from pydantic import Field, SecretStr, ValidationInfo, field_validator
from pydantic_core import PydanticKnownError

from billtray.config.base import ConfigPath, Interval, Secret, Section, Url
from billtray.config.microsoft import MicrosoftSettings


class _Mailbox(Section):
    label_prefix: str = ""
    intake: str | None = None  # a folder, or a Gmail query
    intake_since: datetime | date | None = None  # in the configured zone unless it has its own


class GmailSettings(_Mailbox):
    kind: Literal["gmail"]
    api_url: Url = "https://gmail.googleapis.com"
    units_per_minute: int = Field(5500, ge=100)  # Google allows 6,000; the rest is left to commands run alongside


class ImapSettings(_Mailbox):
    kind: Literal["imap"]
    host: str = Field(min_length=1)
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["tls", "starttls", "none"] = "tls"
    ca_file: ConfigPath | None = None
    username: str
    microsoft: MicrosoftSettings | None = None
    password: Secret | None = Field(None, validate_default=True)
    timeout: Interval = timedelta(seconds=60)

    @field_validator("password")
    @classmethod
    def _one_way_in(cls, password: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if "microsoft" not in info.data:  # it has a mistake of its own
            return password
        if password is None and not info.data["microsoft"]:
            raise PydanticKnownError("missing")
        if password is not None and info.data["microsoft"]:
            raise ValueError("has no use beside [mailbox.microsoft]; remove it")
        return password


class MaildirSettings(_Mailbox):
    kind: Literal["maildir"]
    path: ConfigPath


MailboxSettings = Annotated[GmailSettings | ImapSettings | MaildirSettings, Field(discriminator="kind")]
