"""[telegram], [watchdog] and [digest]"""

from datetime import time, timedelta

from billtray.config.base import Duration, Interval, Secret, Section, Url, Zone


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


class DigestSettings(Section):
    at: time = time(8)
    timezone: Zone | None = None
