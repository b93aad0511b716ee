"""[ollama]"""

from datetime import timedelta
from typing import Literal

from pydantic import Field

from billtray.config.base import Interval, Section, Url


class OllamaSettings(Section):
    url: Url | tuple[Url, ...] = Field("http://127.0.0.1:11434", min_length=1)
    model: str = "qwen3.5:4b"
    use: Literal["when-needed", "always"] = "when-needed"
    timeout: Interval = timedelta(minutes=30)

    @property
    def urls(self) -> tuple[str, ...]:
        return (self.url,) if isinstance(self.url, str) else tuple(dict.fromkeys(self.url))
