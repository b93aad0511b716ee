"""Posts invoices to a tracker's HTTP API, and looks them up there."""

import json
from contextlib import closing
from typing import Any
from urllib.parse import quote

from billtray.config.tracker import PLACEHOLDER, TrackerSettings
from billtray.domain.books import Origin, Receipt, Reply, Row
from billtray.domain.errors import BilltrayError
from billtray.domain.invoice import number_key
from billtray.domain.mail import Attachment
from billtray.domain.reading import Reading
from billtray.tracker.link import Link, NoReply, Response, down
from billtray.tracker.mapping import at, body_of
from billtray.tracker.rows import NotUnderstood, digits_of, fields_of, row_of

_USUAL_LISTS = ("", "results", "data", "items", "invoices", "records", "value")
_UNUSED_NUMBER = "1907253641"  # digits that fit an integer column


class HttpTracker:
    def __init__(self, settings: TrackerSettings) -> None:
        self._settings = settings
        self._link = Link(settings)

    def body(self, reading: Reading, origin: Origin) -> str:
        return body_of(reading, origin, self._settings)

    def send(self, key: str, body: str, document: Attachment | None) -> Receipt:
        settings = self._settings
        headers = {"Idempotency-Key": f'"{key}"' if settings.quote_idempotency_key else key}
        payload: dict[str, Any] = {"content": body}
        if document and settings.attach_document:
            payload = {"files": self._parts(body, document)}
        else:
            headers["Content-Type"] = "application/json"
        try:
            response = self._link.request("POST", settings.url, headers=headers, **payload)
        except NoReply as error:
            return Receipt(Reply.UNKNOWN, detail=f"The invoice was sent, but the tracker did not confirm it: {error}.")
        return self._receipt(response, body)

    def check(self) -> str:
        """Try the address, the credentials and the look-up, without posting."""
        response = _ask(self._link, "HEAD", self._settings.url)
        # An address that only takes posts may answer like this.
        proves_nothing = response.status in (404, 405, 501)
        if not proves_nothing:
            self._link.raise_if_turned_away(response, "tracker.url")
            if response.status >= 500:
                raise down(f"The tracker answered {response.status}. See its own log.")
        found = f"The tracker answers {response.status} to HEAD"
        found += "; only a post can prove its address and credentials." if proves_nothing else "."
        if not self._settings.lookup_url:
            return found
        with closing(HttpLookup(self._settings)) as lookup:
            return f"{found} {lookup.check()}"

    def close(self) -> None:
        self._link.close()

    def _parts(self, body: str, document: Attachment) -> list[tuple[str, tuple[str | None, str | bytes, str | None]]]:
        file = (self._settings.document_part, (document.filename or "invoice", document.data, document.media_type))
        if self._settings.body_part:
            return [(self._settings.body_part, (None, body, "application/json")), file]
        form = ((name, value) for name, value in json.loads(body).items() if value is not None)
        return [
            *((name, (None, each if isinstance(each, str) else json.dumps(each), None)) for name, each in form),
            file,
        ]

    def _receipt(self, response: Response, body: str) -> Receipt:
        said = f"The tracker answered {response.status}: {self._link.excerpt(response.text) or 'no text'}"
        reference = _reference(at(response.data, self._settings.reference))
        if self._says_duplicate(response, body):
            return Receipt(Reply.ALREADY_THERE, reference, said)
        # A 409 may mean that the first try is still running, and a 303 is how some servers say that they saved it.
        if response.status in (303, 409) or response.status >= 500:
            return Receipt(Reply.UNKNOWN, detail=said)
        self._link.raise_if_turned_away(response, "tracker.url")
        if response.status >= 400:
            return Receipt(Reply.REFUSED, detail=said)
        if response.data is None and response.text.strip() not in ("", "null"):
            return Receipt(Reply.UNKNOWN, detail=said)  # perhaps a login page
        if _reports_failure(response.data):
            return Receipt(Reply.UNKNOWN if reference else Reply.REFUSED, detail=said)
        return Receipt(Reply.SAVED, reference)

    def _says_duplicate(self, response: Response, body: str) -> bool:
        when = self._settings.duplicate_when
        if response.status in self._settings.duplicate_statuses:
            return True
        if when and when.text:
            # A reply may echo what we sent, and the mail's own words must not count.
            text = when.text.casefold()
            return text in _unescaped(response.text) and text not in _unescaped(body)
        if when and when.field:
            return str(at(response.data, when.field)).casefold() == str(when.equals).casefold()
        return False


def _unescaped(text: str) -> str:
    try:
        return json.dumps(json.loads(text), ensure_ascii=False).casefold() + text.casefold()
    except (ValueError, RecursionError):
        return text.casefold()


def _reference(value: object) -> str | None:
    return (str(value).strip() or None) if isinstance(value, str | int) and not isinstance(value, bool) else None


def _reports_failure(data: object) -> bool:
    if not isinstance(data, dict):
        return data is False
    said = {key.lower(): value for key, value in data.items()}
    return (
        any(said.get(key) is False for key in ("success", "ok", "saved"))
        or any(said.get(key) for key in ("error", "errors", "fault"))
        or any(str(said.get(key)).lower() in ("error", "fail", "failed", "failure") for key in ("status", "result"))
    )


def _ask(link: Link, method: str, url: str) -> Response:
    """A request that changes nothing, so that no reply just means that the tracker is down."""
    try:
        return link.request(method, url)
    except NoReply as error:
        raise down(f"Asking the tracker failed: {error}. Check that it is up.") from None


class HttpLookup:
    def __init__(self, settings: TrackerSettings) -> None:
        if settings.lookup_url is None:
            raise BilltrayError("The tracker has no look-up address. Set tracker.lookup_url.")
        self._url = settings.lookup_url
        self._settings = settings
        self._link = Link(settings)
        self._known_to_filter = False

    def find(self, number: str) -> list[Row]:
        key = digits_of if "{digits}" in self._url else number_key
        if not key(number):
            return []  # nothing to ask for; and "" or ".." would ask another address
        try:
            records = self._records(number)
            if any(record["invoice_number"] is None for record in records):
                self._prove_that_it_filters()
            return [
                row_of(record, number)
                for record in records
                if record["invoice_number"] is None or key(str(record["invoice_number"])) == key(number)
            ]
        except NotUnderstood as error:
            advice = "Check it, tracker.lookup_rows and tracker.lookup_fields."
            raise down(f"tracker.lookup_url {error}. {advice}", needs_person=True) from None

    def check(self) -> str:
        self.find(_UNUSED_NUMBER)
        return "Its look-up gives a list."

    def close(self) -> None:
        self._link.close()

    def _prove_that_it_filters(self) -> None:
        """A record without a number is taken to have the one asked for, which holds only if the filter works."""
        if not self._known_to_filter and self._records(_UNUSED_NUMBER):
            raise NotUnderstood("gives records whatever number is asked for, and does not say which number each has")
        self._known_to_filter = True

    def _records(self, number: str) -> list[dict[str, object]]:
        values = {"invoice_number": number, "digits": digits_of(number)}
        response = _ask(self._link, "GET", PLACEHOLDER.sub(lambda found: quote(values[found[1]], safe=""), self._url))
        self._link.raise_if_turned_away(response, "tracker.lookup_url")
        said = f"{response.status}: {self._link.excerpt(response.text) or 'no text'}"
        if response.status != 200 or response.data is None or _reports_failure(response.data):
            raise down(f"The tracker's look-up answered {said}. Check that it is up, and check tracker.lookup_url.")

        paths = _USUAL_LISTS if self._settings.lookup_rows is None else (self._settings.lookup_rows,)
        records = next((found for path in paths if isinstance(found := at(response.data, path), list)), None)
        if records is None or not all(isinstance(record, dict) for record in records):
            raise NotUnderstood(f"gives no list of records, but {said}")
        if at(response.data, "next") or at(response.data, "links.next") or at(response.data, "has_more"):
            raise NotUnderstood("gives several pages for one number, so it does not filter by it")
        mapped = self._settings.lookup_fields
        return [fields_of(record) | {field: at(record, path) for field, path in mapped.items()} for record in records]
