"""[reading]"""

from datetime import timedelta

from pydantic import Field

from billtray.config.base import Interval, Secrets, Section
from billtray.domain.reading import DateOrder


class ReadingSettings(Section):
    own_names: tuple[str, ...] = ()
    default_currency: str | None = None
    date_order: DateOrder | None = None
    pdf_passwords: Secrets = ()
    trust_vision: bool = False
    timeout: Interval = timedelta(seconds=60)
    memory_mb: int = Field(1024, ge=256)
