"""[orders]"""

from billtray.config.base import ConfigPath, Section


class OrdersSettings(Section):
    file: ConfigPath | None = None
    required: bool = False
