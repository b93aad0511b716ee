"""A real SMTP server on loopback that keeps what it is sent."""

import base64
from contextlib import contextmanager
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.servers import free_port


class SmtpServer:
    def __init__(self):
        self.port = free_port()
        self.envelopes = []
        self.refusal = None  # an answer to give instead of taking the mail
        self.unknown = set()  # recipients to refuse
        self.hangs_up = False  # after taking the mail, before it says so
        self.meanwhile = None  # called while a mail is on its way
        self.accepts_token = lambda user, token: False

    @property
    def config(self):
        return {"host": "127.0.0.1", "port": self.port, "security": "none"}

    @property
    def mails(self):
        return [message_from_bytes(each.content, policy=policy.default) for each in self.envelopes]

    async def auth_XOAUTH2(self, server, arguments):
        user, bearer, *_ = base64.b64decode(arguments[1]).decode().split("\1")
        accepted = self.accepts_token(user.removeprefix("user="), bearer.removeprefix("auth=Bearer "))
        return AuthResult(success=accepted, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        if self.meanwhile:
            self.meanwhile()
        self.envelopes.append(envelope)
        if self.hangs_up:
            server.transport.abort()
        return "250 OK"


@contextmanager
def running_smtp(**options):
    server = SmtpServer()
    controller = Controller(server, "127.0.0.1", server.port, server_hostname="mail.test", ready_timeout=60, **options)
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


@pytest.fixture
def smtp():
    with running_smtp() as server:
        yield server
