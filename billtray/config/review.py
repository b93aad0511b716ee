"""[review]"""

from billtray.config.base import Section, Url


class ReviewSettings(Section):
    url: Url | None = None
    owner: str | None = None
    new_suppliers: bool = False

    def case_url(self, case_id: int) -> str | None:
        return f"{self.url.rstrip('/')}/cases/{case_id}" if self.url else None
