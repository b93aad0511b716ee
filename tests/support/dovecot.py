"""A real Dovecot on loopback, and an account on it."""

import grp
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import trustme
from imapclient import SEEN, IMAPClient

from tests.support.mailboxes import LABELS, Site, subject_of
from tests.support.servers import free_port, listens, require, wait_until

PASSWORD = "imap-s3cret"

CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
first_valid_uid = 1
default_internal_user = {internal_user}
default_internal_group = {internal_group}
default_login_user = {login_user}
auth_failure_delay = 0
mail_fsync = never
mail_max_userip_connections = 100
ssl = yes
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
disable_plaintext_auth = no
mail_location = maildir:~/Maildir
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={folder}/mail/%n
}}
"""


class Dovecot:
    """`settings` are further lines of config, such as an imap_capability without MOVE."""

    def __init__(self, folder, settings="", password=PASSWORD):
        found = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        version = subprocess.check_output([found, "--version"], text=True) if found else ""
        self.program = require(version.startswith("2.3") and found, "Dovecot 2.3", "sudo apt-get install dovecot-imapd")
        self.folder = folder
        self.password = password
        self.port, self.tls_port = free_port(), free_port()
        self.ca_file = folder / "ca.pem"
        self._process = None

        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca_file)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        root = os.geteuid() == 0  # it keeps no mail as root
        owner = pwd.getpwnam("nobody") if root else pwd.getpwuid(os.geteuid())
        folder.chmod(0o755)
        (folder / "mail").mkdir()
        os.chown(folder / "mail", owner.pw_uid, owner.pw_gid)
        config = CONFIG.format(
            **vars(self),
            uid=owner.pw_uid,
            gid=owner.pw_gid,
            internal_user="dovecot" if root else owner.pw_name,
            internal_group="dovecot" if root else grp.getgrgid(owner.pw_gid).gr_name,
            login_user="dovenull" if root else owner.pw_name,
        )
        (folder / "dovecot.conf").write_text(config + settings + "\n", encoding="utf-8")

    def start(self):
        if self._process is None:
            command = [self.program, "-F", "-c", self.folder / "dovecot.conf"]
            self._process = subprocess.Popen(command)
            wait_until(lambda: self._process.poll() is not None or listens(self.port), "Dovecot")
            assert self._process.poll() is None, "Dovecot did not start"

    def stop(self):
        """Open connections break too, as in a crash."""
        if self._process is not None:
            with suppress(psutil.NoSuchProcess):
                for process in [master := psutil.Process(self._process.pid), *master.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            self._process.wait()
            self._process = None
            wait_until(lambda: not listens(self.port), "Dovecot to stop")
            (self.folder / "run" / "master.pid").unlink(missing_ok=True)


class ImapSite(Site):
    """A new, empty account."""

    def __init__(self, server):
        self.server = server
        self.username = f"ap-{uuid.uuid4().hex[:12]}"
        self.path = server.folder / "mail" / self.username / "Maildir"
        self._client = None
        self._lock = threading.RLock()

    @property
    def config(self):
        return {
            "kind": "imap",
            "host": "127.0.0.1",
            "port": self.server.port,
            "security": "none",
            "username": self.username,
            "password": self.server.password,
            "label_prefix": self.prefix,
        }

    def start(self):
        self.server.start()

    def stop(self):
        self.close()
        self.server.stop()

    def close(self):
        if self._client:
            with suppress(OSError):
                self._client.shutdown()
            self._client = None

    @contextmanager
    def client(self):
        with self._lock:
            if self._client is None:
                self._client = IMAPClient("127.0.0.1", self.server.port, ssl=False, timeout=60)
                self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._client.plain_login(self.username, self.server.password)
            yield self._client

    def folder(self, label):
        return self.prefix + label if label else "INBOX"

    def deliver(self, raw, label="FOR-PROCESSING", received_at=None):
        with self.client() as client:
            client.append(self._created(label), raw, msg_time=received_at)

    def subjects(self, label):
        return list(self._subjects_by_uid(label).values())

    def relabel(self, subject, label):
        target = self._created(label)
        with self._selected(subject) as (client, uid):
            client._imap.uid("MOVE", str(uid), f'"{target}"')  # Dovecot can, even when told not to announce it

    def add_label(self, subject, label):
        target = self._created(label)
        with self._selected(subject) as (client, uid):
            client.copy([uid], target)

    def delete(self, subject):
        with self._selected(subject) as (client, uid):
            client.delete_messages([uid])
            client._imap.uid("EXPUNGE", str(uid))

    def is_unread(self, subject):
        with self._selected(subject) as (client, uid):
            return SEEN not in client.get_flags([uid])[uid]

    def mark_read(self, subject):
        with self._selected(subject) as (client, uid):
            client.add_flags([uid], [SEEN])

    def delete_label(self, label):
        with self.client() as client:
            client.select_folder("INBOX", readonly=True)
            client.delete_folder(self.folder(label))

    def renumber(self, label):
        """Give a folder a new UIDVALIDITY and its mails other UIDs, as a migration does."""
        with self.client() as client:
            client.create_folder("renumbered")
            client.select_folder(self.folder(label))
            for uid in reversed(client.search()):
                client.copy([uid], "renumbered")
            self.delete_label(label)
            client.rename_folder("renumbered", self.folder(label))

    def _created(self, label):
        with self.client() as client:
            if not client.folder_exists(self.folder(label)):
                client.create_folder(self.folder(label))
        return self.folder(label)

    def _subjects_by_uid(self, label):
        with self.client() as client:
            if not client.folder_exists(self.folder(label)):
                return {}
            client.select_folder(self.folder(label), readonly=True)
            heads = client.fetch(client.search("UNDELETED"), ["BODY.PEEK[HEADER.FIELDS (SUBJECT)]"])
        return {uid: subject_of(items.get(b"BODY[HEADER.FIELDS (SUBJECT)]") or b"") for uid, items in heads.items()}

    @contextmanager
    def _selected(self, subject):
        with self.client() as client:
            mails = ((label, *mail) for label in (*LABELS, None) for mail in self._subjects_by_uid(label).items())
            label, uid = next((label, uid) for label, uid, found in mails if found == subject)
            client.select_folder(self.folder(label))
            yield client, uid


@contextmanager
def running_dovecot(settings="", password=PASSWORD):
    with tempfile.TemporaryDirectory(prefix="billtray-imap-") as folder:
        server = Dovecot(Path(folder), settings, password)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@contextmanager
def running_imap(settings="", password=PASSWORD):
    """An account on a Dovecot of its own."""
    with running_dovecot(settings, password) as server, closing(ImapSite(server)) as site:
        yield site


@pytest.fixture(scope="session")
def dovecot():
    with running_dovecot() as server:
        yield server


@pytest.fixture
def imap_site(dovecot):
    dovecot.start()  # an earlier test may have left it stopped
    with closing(ImapSite(dovecot)) as site:
        yield site
