"""[telegram], [watchdog] and [digest]"""

import re
from datetime import time, timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from billtray.config.base import ConfigPath, Duration, Interval, Secret, Section, Url, Zone

_MAILBOX = r"[!#-'*+\--9=?A-Z^-~]+@[A-Za-z0-9.-]+"


def _address(text: str) -> str:
    if not re.fullmatch(rf"{_MAILBOX}|[^<>@,;\r\n]*<{_MAILBOX}>", text.strip()):
        raise ValueError(f'{text!r} is not a mail address; write it like "ana@example.com"')
    return text.strip()


def _as_list(value: object) -> object:
    return [each for each in re.split("[,;]", value) if each.strip()] if isinstance(value, str) else value


def _time_of_day(value: object) -> time:
    found = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", str(value).strip())
    if not found:
        raise ValueError(f'{value!r} is not a time of day; write it like "08:00", and name a zone in digest.timezone')
    hour, minute, second = map(int, found.groups("0"))
    return time(hour, minute, second)


Address = Annotated[str, AfterValidator(_address)]
Addresses = Annotated[tuple[Address, ...], BeforeValidator(_as_list)]


class TelegramSettings(Section):
    token: Secret
    chat_id: str | int
    review_chat_id: str | int | None = None
    review_notices: bool = True
    api_url: Url = "https://api.telegram.org"


class WatchdogSettings(Section):
    every: Interval = timedelta(minutes=30)
    waiting_after: Duration = timedelta(hours=1)
    review_after: Duration = timedelta(days=3)
    heartbeat_url: Url | None = None


class SmtpSettings(Section):
    host: str = Field(min_length=1)
    port: int | None = Field(None, ge=1, le=65535)
    security: Literal["tls", "starttls", "none"] = "starttls"
    ca_file: ConfigPath | None = None
    username: str | None = None
    password: Secret | None = None
    login: Literal["password", "microsoft"] = "password"

    @model_validator(mode="after")
    def _whole_login(self) -> Self:
        if self.login == "microsoft":
            if self.username is None or self.password is not None:
                raise ValueError('with login = "microsoft", give the sending mailbox as username, and no password')
        elif (self.username is None) != (self.password is None):
            raise ValueError("give both username and password, or neither")
        return self


class DigestSettings(Section):
    at: Annotated[time, BeforeValidator(_time_of_day)] = time(8)
    timezone: Zone | None = None
    to: Addresses = ()
    preview_to: Addresses = ()
    sender: Address | None = None
    smtp: SmtpSettings | None = None
    due: bool = True

    @property
    def recipients(self) -> tuple[str, ...]:
        return self.preview_to or self.to
