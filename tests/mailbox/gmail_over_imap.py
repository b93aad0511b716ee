"""The Gmail stand-in's account, served over as much of IMAP and Gmail's extensions as Billtray uses."""

import re
import socketserver
import threading
from contextlib import contextmanager
from datetime import UTC, datetime

from imapclient import imap_utf7
from imapclient.response_parser import parse_response

from tests.support.gmail import SYSTEM_LABELS, GmailSite

SPECIAL = {"[Gmail]/Alle Nachrichten": r"\All", "[Gmail]/Spam": r"\Junk", "[Gmail]/Papierkorb": r"\Trash"}
ROLE_LABELS = {r"\All": [], r"\Junk": ["SPAM"], r"\Trash": ["TRASH"]}


class GmailOverImapSite(GmailSite):
    port = None
    special = SPECIAL

    @property
    def config(self):
        login = {"username": "ap@example.com", "password": "app-s3cret", "label_prefix": self.prefix}
        return {"kind": "imap", "host": "127.0.0.1", "port": self.port, "security": "none", **login}

    def install(self, state_dir):
        """An app password needs no token."""


def _text(atom):
    return imap_utf7.decode(atom)


def _quoted(name):
    return '"{}"'.format(imap_utf7.encode(name).decode().replace("\\", "\\\\"))


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.site = self.server.site
        self.say("* OK Gimap ready")
        for line in self.rfile:
            tag, command, rest = re.fullmatch(rb"(\S+) (?:UID )?(\w+) ?(.*)\r\n", line).groups()
            with self.site.lock:
                refusal = getattr(self, f"do_{command.decode()}")(*parse_response([rest]) if rest else ())
            self.say(f"{tag.decode()} {refusal or 'OK Success'}")

    def say(self, line):
        self.wfile.write((line if isinstance(line, bytes) else line.encode()) + b"\r\n")

    def do_CAPABILITY(self):
        self.say("* CAPABILITY IMAP4rev1 X-GM-EXT-1 UIDPLUS MOVE")

    def do_LOGIN(self, *arguments):
        """Anyone may."""

    do_SUBSCRIBE = do_LOGIN

    def do_LIST(self, *arguments):
        own = [name for name in self.site.labels.values() if name not in SYSTEM_LABELS]
        for name, flag in (dict.fromkeys(["INBOX", *own], "") | {"[Gmail]": r"\Noselect"} | self.site.special).items():
            self.say(f'* LIST ({flag}) "/" {_quoted(name)}')

    def do_CREATE(self, name):
        if self.site.id_named(_text(name)):
            return "NO [ALREADYEXISTS] Duplicate folder name"
        self.site.new_label(_text(name))
        return None

    def do_SELECT(self, name):
        role = self.site.special.get(_text(name))
        self.open_labels = ROLE_LABELS[role] if role else [self.site.id_named(_text(name))]
        if None in self.open_labels:
            return "NO [NONEXISTENT] Unknown Mailbox"
        self.say("* OK [UIDVALIDITY 11]")
        return None

    do_EXAMINE = do_SELECT

    def mails(self):
        found = self.site.listed(self.open_labels, everywhere=self.open_labels in (["SPAM"], ["TRASH"]))
        return {int(message.id[-6:], 16): message for message in found}

    def do_SEARCH(self, *criteria):
        ids = [term[1] for term in criteria if isinstance(term, tuple) and term[0] == b"X-GM-MSGID"]
        mails = {uid: mail for uid, mail in self.mails().items() if not ids or int(mail.id, 16) in ids}
        uids = [uid for uid, mail in mails.items() if b"UNSEEN" not in criteria or "UNREAD" in mail.labels]
        self.say(" ".join(["* SEARCH", *map(str, uids)]))

    def chosen(self, uids):
        wanted = re.findall(r"\d+", str(uids))
        return {uid: mail for uid, mail in self.mails().items() if str(uid) in wanted}

    def do_FETCH(self, uids, items):
        asked = b" ".join(items)
        for uid, mail in self.chosen(uids).items():
            # Gmail leaves out the label whose folder is open.
            shown = mail.labels - {"UNREAD", "SPAM", "TRASH", *self.open_labels}
            labels = " ".join(_quoted(r"\Inbox" if id_ == "INBOX" else self.site.labels[id_]) for id_ in shown)
            flags = "" if "UNREAD" in mail.labels else r"\Seen"
            received = datetime.fromtimestamp(mail.received, UTC)
            line = (
                f'* {uid} FETCH (UID {uid} FLAGS ({flags}) INTERNALDATE "{received:%d-%b-%Y %H:%M:%S %z}" '
                f"RFC822.SIZE {len(mail.raw)} X-GM-MSGID {int(mail.id, 16)} X-GM-LABELS ({labels})"
            ).encode()
            if b"BODY.PEEK[]" in asked:
                line += b" BODY[] {%d}\r\n%b" % (len(mail.raw), mail.raw)
            elif b"BODY.PEEK[HEADER" in asked:
                head = mail.raw.partition(b"\r\n\r\n")[0] + b"\r\n\r\n"
                line += b" BODY[HEADER] {%d}\r\n%b" % (len(head), head)
            self.say(line + b")")

    def do_STORE(self, uids, action, values):
        for mail in self.chosen(uids).values():
            if (action, values) == (b"-FLAGS.SILENT", (rb"\Seen",)):
                mail.labels.add("UNREAD")
            else:
                ids = {self.site.id_named(_text(value).lstrip("\\")) for value in values}
                mail.labels = mail.labels | ids if action.startswith(b"+") else mail.labels - ids


@contextmanager
def running_gmail_over_imap():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads = True
        server.site = GmailOverImapSite()
        server.site.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()
