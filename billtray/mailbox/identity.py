"""How a mail is known again: by its id on Gmail, and elsewhere by its bytes."""

import json
from dataclasses import astuple, dataclass
from hashlib import sha256
from typing import Self

from billtray.domain.mail import MailRef
from billtray.mailbox.headers import field

GMAIL_ID = r"[0-9a-f]{1,16}"


def gmail_link(gmail_id: str) -> str:
    return f"https://mail.google.com/mail/#all/{gmail_id}"


@dataclass(frozen=True, slots=True)
class Outline:
    """What can be compared without a body. It picks the candidates, and the key confirms one."""

    size: int
    head_hash: str
    message_id: str

    @classmethod
    def of(cls, size: int, head: bytes) -> Self:
        return cls(size, sha256(head).hexdigest(), field(head, "Message-ID"))

    @classmethod
    def from_hint(cls, hint: str) -> Self:
        return cls(*json.loads(hint))

    def key(self, raw: bytes | None) -> str:
        """The mail's identity. `raw` is None for a mail that is too large to download."""
        return sha256(f"{self.size} {self.head_hash}".encode() if raw is None else raw).hexdigest()

    def ref(self, address: str, raw: bytes | None) -> MailRef:
        return MailRef(self.key(raw), address, json.dumps(astuple(self)))
