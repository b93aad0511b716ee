"""Fits an invoice to the user's API, and finds values in that API's replies."""

import json
import re
from collections.abc import Mapping

from billtray.config.tracker import PLACEHOLDER, TrackerSettings
from billtray.domain.books.tracker import Book
from billtray.domain.reading import Reading
from billtray.domain.subject import MAX_SUBJECT


def body_of(change: Book, settings: TrackerSettings) -> str:
    reading, origin = Reading(change.invoice, change.method), change.origin
    extracted = {"file": origin.filename, **reading.as_json()}
    if settings.fields is None:
        return json.dumps(extracted)
    found = re.search(settings.subject_pattern or "", origin.subject[:MAX_SUBJECT])
    values = {
        **extracted,
        "tax_id": reading.invoice.tax_id,
        "bank_accounts": list(reading.invoice.bank_accounts),
        "mail_sender": origin.sender,
        "mail_subject": origin.subject,
        "mail_date": origin.date.isoformat(),
        "mail_link": origin.link,
        **{f"subject.{group}": text for group, text in (found.groupdict() if found else {}).items()},
    }
    return json.dumps(_fill(settings.fields, values))


def _fill(template: object, values: Mapping[str, object]) -> object:
    """Values go into the parsed structure, in one pass, so nothing in them is ever read as JSON or a placeholder."""
    if isinstance(template, dict):
        return {key: _fill(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [_fill(inner, values) for inner in template]
    if not isinstance(template, str):
        return template
    if alone := PLACEHOLDER.fullmatch(template):
        value = values.get(alone[1])
        # A float prints with the digits that it was made from, up to fifteen of them.
        return float(value) if alone[2] and isinstance(value, str) else value
    return PLACEHOLDER.sub(lambda found: _in_words(values.get(found[1])), template)


def _in_words(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return "" if value is None else str(value)


def at(data: object, path: str) -> object:
    """What stands at a path like `data.0.id`, or None. The empty path is the whole."""
    for step in path.split(".") if path else ():
        if isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            data = data.get(step) if isinstance(data, dict) else None
    return data
