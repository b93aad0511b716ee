"""A mail's own words, for a person who enters its invoice by hand. Its HTML is never rendered."""

import email
import email.policy

from billtray.domain.errors import Crashed
from billtray.workers import Worker

_LONGEST = 20_000


def mail_text(worker: Worker, raw: bytes) -> str:
    try:
        return worker.run(_text_of, raw)
    except Crashed:
        return "Its text cannot be shown. Download the mail to read it."


def _text_of(raw: bytes) -> str:
    body = email.message_from_bytes(raw, policy=email.policy.default).get_body(("plain", "html"))
    text: str = body.get_content() if body else ""
    if body and body.get_content_subtype() == "html":
        from bs4 import BeautifulSoup  # only the worker needs it

        text = BeautifulSoup(text, "lxml").get_text("\n", strip=True)
    return text.strip()[:_LONGEST].encode(errors="replace").decode()
