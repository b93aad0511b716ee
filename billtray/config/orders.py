"""[orders]"""

from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, model_validator

from billtray.config.base import ConfigPath, Interval, Secret, Section

if TYPE_CHECKING:
    from billtray.domain.orders import OrderRules

Percent = Annotated[Decimal, Field(ge=0, le=100)]


class OrdersSettings(Section):
    file: ConfigPath | None = None
    dsn: Secret | None = None
    query: str | None = None
    timeout: Interval = timedelta(seconds=10)
    required: bool = False
    price_tolerance_percent: Percent = Decimal(0)
    quantity_tolerance_percent: Percent = Decimal(0)
    amount_tolerance: Annotated[Decimal, Field(ge=0)] = Decimal("0.05")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (bool(self.file), bool(self.dsn), bool(self.query)) not in ((True, False, False), (False, True, True)):
            raise ValueError("give either file, or dsn and query")
        return self

    @property
    def rules(self) -> "OrderRules":
        from billtray.domain.orders import OrderRules  # every command loads the config, and few need the matcher

        return OrderRules(
            self.required, self.price_tolerance_percent, self.quantity_tolerance_percent, self.amount_tolerance
        )
