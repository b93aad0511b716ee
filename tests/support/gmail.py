"""A stand-in for Gmail's API and Google's token endpoint, for the real client libraries to talk to."""

import base64
import itertools
import json
import re
import threading
import time
from collections import Counter, deque
from contextlib import contextmanager
from dataclasses import dataclass
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.mailboxes import Site, subject_of
from tests.support.servers import serving

SCOPE = "https://www.googleapis.com/auth/gmail.modify"
SYSTEM_LABELS = ("INBOX", "UNREAD", "SPAM", "TRASH", "SENT", "DRAFT")
ROUTES = [  # verb, path, method, quota units
    ("GET", "profile", "profile", 1),
    ("GET", "labels", "labels_list", 1),
    ("POST", "labels", "labels_create", 5),
    ("GET", "messages", "messages_list", 5),
    ("POST", "messages/send", "messages_send", 100),
    ("GET", r"messages/(\w+)", "messages_get", 20),
    ("POST", r"messages/(\w+)/modify", "messages_modify", 5),
]


class Failure(Exception):
    def __init__(self, status, reason, message=None):
        self.status = status
        self.body = {"error": {"code": status, "message": message or reason, "errors": [{"reason": reason}]}}


@dataclass
class Message:
    id: str
    raw: bytes
    subject: str
    labels: set
    received: float


def loosely(name):
    return re.sub("[ /]", "-", name.lower())


class GmailSite(Site):
    """Counts `requests` (method names), `downloads` (by id) and `units`, and keeps what was `sent`.

    Past `quota` units in a minute it answers 429. For thousands of mails, raise both it and mailbox.units_per_minute.
    """

    def __init__(self):
        self.url = None
        self.lock = threading.RLock()
        self.messages = {}
        self.labels = {name: name for name in SYSTEM_LABELS}  # names by id
        self.requests, self.downloads, self.units, self.sent = [], Counter(), 0, []
        self.quota, self.page_size, self.granted_scope = 6000, 500, SCOPE
        self._numbers = itertools.count(1)
        self._refresh_tokens, self._access_tokens = set(), set()
        self._failures, self._spent = [], deque()
        self._spent_this_minute = 0

    @property
    def config(self):
        return {"kind": "gmail", "api_url": self.url, "label_prefix": self.prefix}

    @property
    def oauth_client(self):
        ends = {"auth_uri": f"{self.url}/auth", "token_uri": f"{self.url}/token"}
        return {"client_id": "client", "client_secret": "client-s3cret", **ends}

    def install(self, state_dir):
        state_dir.mkdir(parents=True, exist_ok=True)
        token = self.oauth_client | {"refresh_token": self._issue("refresh", self._refresh_tokens)}
        (state_dir / "gmail-token.json").write_text(json.dumps(token))
        (state_dir / "gmail-token.json").chmod(0o600)

    # What a person does.

    def deliver(self, raw, label="FOR-PROCESSING", received_at=None):
        with self.lock:
            id_ = f"{0x18D0000000000000 + next(self._numbers):x}"
            labels = {"UNREAD", self.label_id(label)}
            received = received_at.timestamp() if received_at else time.time()
            self.messages[id_] = Message(id_, raw, subject_of(raw), labels, received)

    def subjects(self, label):
        with self.lock:
            id_ = self.id_named(self.prefix + label) if label else "INBOX"
            return [message.subject for message in self.listed([id_])]

    def relabel(self, subject, label):
        with self.lock:
            message = self.message(subject)
            message.labels = message.labels & {"UNREAD"} | {self.label_id(label)}

    def add_label(self, subject, label):
        with self.lock:
            self.message(subject).labels.add(self.label_id(label))

    def delete(self, subject):
        with self.lock:
            del self.messages[self.message(subject).id]

    def trash(self, subject, where="TRASH"):
        self.message(subject).labels.add(where)

    def is_unread(self, subject):
        return "UNREAD" in self.message(subject).labels

    def mark_read(self, subject):
        self.message(subject).labels.discard("UNREAD")

    def delete_label(self, label):
        with self.lock:
            id_ = self.label_id(label)
            del self.labels[id_]
            for message in self.messages.values():
                message.labels.discard(id_)

    # What goes wrong.

    def expire_access_tokens(self):
        self._access_tokens.clear()

    def revoke(self):
        self._refresh_tokens.clear()
        self._access_tokens.clear()

    def fail(self, status, reason, times=1, method=None, message=None):
        """The next requests, or the next of one method. The client tries a 429 or a 5xx three times."""
        self._failures += [(method, Failure(status, reason, message))] * times

    def rate_limit(self, times=1):
        self.fail(429, "rateLimitExceeded", times)

    def recover(self):
        self._failures.clear()

    # The account.

    def message(self, subject):
        with self.lock:
            return next(message for message in self.messages.values() if message.subject == subject)

    def id_named(self, name):
        return next((id_ for id_, known in self.labels.items() if loosely(known) == loosely(name)), None)

    def label_id(self, label):
        return (self.id_named(self.prefix + label) or self.new_label(self.prefix + label)) if label else "INBOX"

    def new_label(self, name):
        self.labels[id_ := f"Label_{next(self._numbers)}"] = name
        return id_

    def listed(self, label_ids, everywhere=False):
        hidden = set() if everywhere else {"SPAM", "TRASH"}
        found = [each for each in self.messages.values() if each.labels >= set(label_ids) and not each.labels & hidden]
        return sorted(found, key=lambda message: message.received)

    # The API.

    def answer(self, verb, target, authorization, body):
        address = urlsplit(target)
        if address.path == "/token":
            return self._token(parse_qs(body.decode()))
        for route_verb, path, method, units in ROUTES:
            if verb == route_verb and (found := re.fullmatch(f"/gmail/v1/users/me/{path}", address.path)):
                self.requests.append(method)
                if authorization.removeprefix("Bearer ") not in self._access_tokens:
                    raise Failure(401, "authError", "Invalid Credentials")
                self._charge(method, units)
                return 200, getattr(self, f"_{method}")(
                    json.loads(body) if body else parse_qs(address.query), *found.groups()
                )
        raise Failure(404, "notFound")

    def _charge(self, method, units):
        if self._failures and self._failures[0][0] in (None, method):
            raise self._failures.pop(0)[1]
        while self._spent and self._spent[0][0] < time.time() - 60:
            self._spent_this_minute -= self._spent.popleft()[1]
        if self._spent_this_minute + units > self.quota:
            raise Failure(429, "rateLimitExceeded", "User-rate limit exceeded")
        self._spent.append((time.time(), units))
        self._spent_this_minute += units
        self.units += units

    def _issue(self, kind, valid):
        valid.add(token := f"{kind}-s3cret-{next(self._numbers)}")
        return token

    def _token(self, form):
        if form.get("code") == ["granted"] and "code_verifier" in form:
            extra = {"refresh_token": self._issue("refresh", self._refresh_tokens), "scope": self.granted_scope}
        elif form.get("refresh_token", [""])[0] in self._refresh_tokens:
            extra = {}
        else:
            return 400, {"error": "invalid_grant", "error_description": "Token has been expired or revoked."}
        token = self._issue("access", self._access_tokens)
        return 200, {"access_token": token, "expires_in": 3599, "token_type": "Bearer", **extra}

    def _profile(self, query):
        return {"emailAddress": "ap@example.com"}

    def _labels_list(self, query):
        return {"labels": [{"id": id_, "name": name} for id_, name in self.labels.items()]}

    def _labels_create(self, body):
        if self.id_named(body["name"]):
            raise Failure(409, "aborted", "Label name exists or conflicts")
        return {"id": self.new_label(body["name"]), "name": body["name"]}

    def _messages_list(self, query):
        found = self.listed(self._known(query.get("labelIds", [])), query.get("includeSpamTrash") == ["true"])
        either = [re.findall(r"[^\s()]+", side) for side in query.get("q", [""])[0].split(" OR ")]
        found = [each for each in found if any(self._matches_all(each, terms) for terms in either)]
        start = int(query.get("pageToken", [0])[0])
        end = start + min(self.page_size, int(query.get("maxResults", [100])[0]))
        page = {"messages": [{"id": message.id} for message in found[::-1][start:end]]}
        page["nextPageToken"] = str(end) if end <= len(found) else None  # so the last page may be empty
        return {"resultSizeEstimate": 201} | {key: value for key, value in page.items() if value}

    def _matches_all(self, message, terms):
        return all(self._matches(message, term.lstrip("-")) != term.startswith("-") for term in terms)

    def _matches(self, message, term):
        match term.partition(":"):
            case "after", ":", seconds:
                return int(message.received) > int(seconds)
            case "larger", ":", size:
                return len(message.raw) > int(size)
            case "label" | "in", ":", name:
                return self.id_named("DRAFT" if name == "drafts" else name) in message.labels
            case "subject", ":", word:
                return word.lower() in message.subject.lower()
        return term.lower().encode() in message.raw.lower()

    def _messages_get(self, query, id_):
        message = self._message(id_)
        answer = self._summary(message) | {"internalDate": str(int(message.received * 1000))}
        if query["format"] == ["raw"]:
            self.downloads[id_] += 1
            answer["raw"] = base64.urlsafe_b64encode(message.raw).decode().rstrip("=")
        elif query["format"] == ["metadata"]:
            head = message_from_bytes(message.raw[:65536], policy=policy.default)
            fields = [{"name": name, "value": str(head[name])} for name in query["metadataHeaders"] if name in head]
            answer["payload"] = {"headers": fields}
        return answer

    def _messages_modify(self, body, id_):
        message = self._message(id_)
        message.labels = message.labels - self._known(body["removeLabelIds"]) | self._known(body["addLabelIds"])
        return self._summary(message)

    def _messages_send(self, body):
        self.sent.append(message_from_bytes(base64.urlsafe_b64decode(body["raw"]), policy=policy.default))
        return {"id": f"{next(self._numbers):x}"}

    def _message(self, id_):
        if id_ not in self.messages:
            raise Failure(404, "notFound", "Requested entity was not found.")
        return self.messages[id_]

    def _summary(self, message):
        return {"id": message.id} | ({"labelIds": sorted(message.labels)} if message.labels else {})

    def _known(self, label_ids):
        if unknown := set(label_ids) - self.labels.keys():
            raise Failure(400, "invalidArgument", f"Invalid label: {unknown.pop()}")
        return set(label_ids)


@contextmanager
def running_gmail():
    site = GmailSite()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                with site.lock:
                    status, answer = site.answer(self.command, self.path, self.headers.get("Authorization", ""), body)
            except Failure as failure:
                status, answer = failure.status, failure.body
            encoded = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(encoded)))
            self.end_headers()
            self.wfile.write(encoded)

        do_POST = do_GET

        def log_message(self, *arguments):
            """Quiet."""

    with serving(Handler) as site.url:
        yield site


@pytest.fixture
def gmail_site():
    with running_gmail() as site:
        yield site
