"""Telegram's Bot API on loopback, with its limits and its ways of failing, for the real client to talk to."""

import json
import threading
from contextlib import contextmanager, suppress
from datetime import timedelta
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

import pytest

from tests.support.servers import serving

TOKEN = "123456:test-token-that-must-stay-secret"
CHAT, REVIEW_CHAT = "-100123", "-100456"
HANG = "hang"


class TelegramServer:
    def __init__(self):
        self.url = None
        self.sent = []  # the fields of each message that was accepted
        self.requests = 0
        self.faults = []  # for the next requests: a status, HANG, or a pair of status and raw body
        self.down = None  # the same, for every request
        self.chats = {CHAT: "On call", REVIEW_CHAT: "Accounts"}
        self.migrated = {}
        self.stopping = threading.Event()

    @property
    def config(self):
        return {"token": TOKEN, "chat_id": CHAT, "api_url": self.url}

    def texts(self, chat=CHAT):
        return [each["text"] for each in self.sent if each["chat_id"] == chat]

    def take(self, chat=CHAT):
        """The texts that came since the last call."""
        texts = self.texts(chat)
        self.sent = [each for each in self.sent if each["chat_id"] != chat]
        return texts

    def answer(self, path, fields):
        self.requests += 1
        fault = self.faults.pop(0) if self.faults else self.down
        if fault == HANG:
            self.stopping.wait()
            return _refusal(504, "Gateway Timeout")
        if fault == 429:
            return _refusal(429, "Too Many Requests: retry after 40", retry_after=40)
        if fault:
            return fault if isinstance(fault, tuple) else (fault, f"<html>Cannot serve {path}</html>")
        _, bot, method = path.split("/")
        if bot != f"bot{TOKEN}":
            return _refusal(401, "Unauthorized")
        if method == "getMe":
            return _result({"id": 123456, "is_bot": True, "first_name": "Billtray", "username": "billtray_bot"})
        if method == "getUpdates":
            heard = [*self.chats, *self.chats]
            return _result([{"update_id": n, "message": self._message(chat)} for n, chat in enumerate(heard)])
        chat = fields["chat_id"]
        if chat in self.migrated:
            return _refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=int(self.migrated[chat]))
        if chat not in self.chats:
            return _refusal(400, "Bad Request: chat not found")
        if len(fields["text"].encode("utf-16-le")) > 2 * 4096:
            return _refusal(400, "Bad Request: message is too long")
        self.sent.append(fields)
        return _result(self._message(chat))

    def _message(self, chat):
        return {"message_id": 1, "date": 1, "chat": {"id": int(chat), "type": "group", "title": self.chats[chat]}}


def _result(value):
    return 200, json.dumps({"ok": True, "result": value})


def _refusal(status, description, **parameters):
    more = {"parameters": parameters} if parameters else {}
    return status, json.dumps({"ok": False, "error_code": status, "description": description, **more})


@contextmanager
def running_telegram():
    server = TelegramServer()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, body = server.answer(self.path, dict(parse_qsl(form)))
            with suppress(ConnectionError):  # the client gave up on one that hung
                self.send_response(status)
                self.send_header("Content-Length", str(len(body.encode())))
                self.end_headers()
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with serving(Handler) as server.url:
        try:
            yield server
        finally:
            server.stopping.set()


@pytest.fixture
def telegram(monkeypatch):
    """A client in this process tries again without its pause."""
    monkeypatch.setattr("billtray.notify.telegram.PAUSE", timedelta())
    with running_telegram() as server:
        yield server
