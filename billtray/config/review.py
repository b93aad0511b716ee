"""[review]"""

from datetime import timedelta
from typing import Annotated, Self

from pydantic import Field, IPvAnyNetwork, model_validator

from billtray.config.base import Duration, OneOrSeveral, Secret, Section, Url


class ReviewSettings(Section):
    url: Url | None = None
    owner: str | None = None
    new_suppliers: bool = False
    undo_within: Duration = timedelta(seconds=15)
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8417, ge=1, le=65535)
    trusted_proxies: Annotated[tuple[IPvAnyNetwork, ...], OneOrSeveral] = ()
    user_header: str | None = Field(None, pattern=r"^[A-Za-z0-9-]+$")
    metrics_token: Secret | None = None

    @model_validator(mode="after")
    def _proxy_is_whole(self) -> Self:
        if bool(self.trusted_proxies) != bool(self.user_header):
            raise ValueError("give both trusted_proxies and user_header, or neither")
        if any(network.prefixlen == 0 for network in self.trusted_proxies):
            raise ValueError("trusted_proxies would let anyone in; name the proxy's own address")
        return self

    @property
    def address(self) -> str:
        """Where the page listens."""
        return f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    def case_url(self, case_id: int) -> str | None:
        return f"{self.url.rstrip('/')}/cases/{case_id}" if self.url else None
