"""A relay in front of Dovecot, which records commands and can make them fail."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress


class Line(socketserver.BaseRequestHandler):
    def handle(self):
        relay, folder = self.server, None
        with socket.create_connection(("127.0.0.1", relay.upstream)) as upstream, suppress(OSError):
            self.cut_at = None
            threading.Thread(target=self.answer, args=[upstream], daemon=True).start()
            while command := self.request.recv(65536):
                relay.commands += command
                if opened := re.search(rb'(?:SELECT|EXAMINE) "(.*)"', command):
                    folder = opened[1]
                if relay.pattern and re.search(relay.pattern, command) and relay.folder in (None, folder):
                    if relay.reply:
                        self.request.sendall(b"%b %b\r\n" % (command.split()[0], relay.reply))
                    continue
                if relay.cut_after and relay.cut_after in command:
                    relay.cut_after, self.cut_at = None, command.split()[0]
                upstream.sendall(command)
            upstream.shutdown(socket.SHUT_RDWR)

    def answer(self, upstream):
        with suppress(OSError):
            while (data := upstream.recv(65536)) and not (self.cut_at and self.cut_at in data):
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


class Relay(socketserver.ThreadingTCPServer):
    """After the command that holds `cut_after`, the line drops before the answer."""

    daemon_threads = True

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Line)
        self.upstream, self.port = upstream, self.server_address[1]
        self.commands, self.cut_after = b"", None
        self.intercept(None)

    def intercept(self, pattern, reply=None, folder=None):
        """Commands that match, while that folder is open, get this reply or none, and never reach the server."""
        self.pattern, self.reply, self.folder = pattern, reply, folder


@contextmanager
def relayed(site):
    with Relay(site.server.port) as relay:
        threading.Thread(target=relay.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
