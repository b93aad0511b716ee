"""What the operator tells the reader. Plain values, so that its worker processes never load the config's machinery."""

from dataclasses import dataclass, field
from datetime import timedelta

from billtray.domain.reading import DateOrder


@dataclass(frozen=True, slots=True)
class ReadingPolicy:
    """The keys of [reading], with their defaults."""

    own_names: tuple[str, ...] = ()
    default_currency: str | None = None
    date_order: DateOrder | None = None
    min_confidence: float = 0.8
    min_lead: float = 0.1
    pdf_passwords: tuple[str, ...] = field(default=(), repr=False)
    trust_vision: bool = False
    timeout: timedelta = timedelta(seconds=60)
    memory_mb: int = 1024
    bodies: bool = True
