"""[ollama]"""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from billtray.config.base import Interval, Section, Url


def _one_or_several(value: object) -> object:
    if value in ([], ()):
        raise ValueError("is an empty list; give at least one address")
    return value if isinstance(value, list | tuple) else [value]


class OllamaSettings(Section):
    url: Annotated[tuple[Url, ...], BeforeValidator(_one_or_several)] = ("http://127.0.0.1:11434",)
    model: str = Field("qwen3.5:4b", min_length=1)
    use: Literal["when-needed", "always"] = "when-needed"
    timeout: Interval = timedelta(minutes=30)
    keep_alive: Interval = timedelta(minutes=30)

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.url))
