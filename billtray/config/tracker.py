"""[tracker] and [duplicates]"""

from datetime import timedelta

from billtray.config.base import Duration, Interval, Secret, Section, Url


class DuplicatesSettings(Section):
    dsn: Secret | None = None
    query: str | None = None
    subject_patterns: tuple[str, ...] = ()
    trust_number: bool = False


class TrackerSettings(Section):
    url: Url
    lookup_url: Url | None = None
    duplicate_statuses: tuple[int, ...] = ()
    honours_idempotency_key: bool = False
    timeout: Interval = timedelta(seconds=30)
    settle: Duration = timedelta(minutes=2)

    @property
    def checks_duplicates(self) -> bool:
        """Whether the tracker says so when it has an invoice already."""
        return bool(self.duplicate_statuses)
