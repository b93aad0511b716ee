"""The installer and the units under a live systemd. It changes the system: only scripts/try-systemd runs it."""

import json
import shutil
import stat
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs

DAEMON = "billtray-daemon.service"
JOBS = "billtray-daemon billtray-watchdog billtray-digest billtray-review"
MAILDIR = Path("/var/vmail/Maildir")
CONFIG = Path("/etc/billtray/config.toml")
LOCAL = Path("/etc/systemd/system/billtray-.service.d/local.conf")
SETTINGS = f"""
timezone = "Asia/Manila"
poll = {{ every = "1s" }}

[mailbox]
kind = "maildir"
path = "{MAILDIR}"

[telegram]
token_file = "secrets/telegram"
chat_id = "1"
api_url = "http://127.0.0.1:8099"
"""
LOOSENED = f"[Service]\nReadWritePaths={MAILDIR}\n"
told = []


class Telegram(BaseHTTPRequestHandler):
    def do_POST(self):
        told.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["text"][0])
        self.send_response(200)
        self.end_headers()
        message = {"message_id": 1, "date": 1, "chat": {"id": 1, "type": "private"}}
        self.wfile.write(json.dumps({"ok": True, "result": message}).encode())

    def log_message(self, *arguments):
        """Quiet."""


def sh(command, check=True):
    return subprocess.run(command, shell=True, check=check, stdout=subprocess.PIPE, text=True).stdout.strip()


def shown(name):
    return sh(f"systemctl show --value -p {name} {DAEMON}")


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting; told: {told}"
        time.sleep(0.2)


def process(number):
    before = len(list(MAILDIR.glob(".PROCESSED/new/*")))
    wait_until((MAILDIR / ".FOR-PROCESSING/new").is_dir)
    sh(f"install -m 660 /srv/{number}.eml {MAILDIR}/tmp/mail && mv {MAILDIR}/tmp/mail {MAILDIR}/.FOR-PROCESSING/new/")
    wait_until(lambda: len(list(MAILDIR.glob(".PROCESSED/new/*"))) > before)


def alerts():
    return [text for text in told if f"{DAEMON} failed" in text]


def start_afresh(settings=SETTINGS, local=LOOSENED):
    sh("systemctl stop billtray.target 'billtray-*'; rm -f /var/lib/billtray/.billtray-* /run/billtray-failure/*")
    CONFIG.write_text(settings)
    LOCAL.write_text(local)
    told.clear()
    sh(f"systemctl daemon-reload; systemctl reset-failed; systemctl start {DAEMON} 2>/dev/null", check=False)


def the_installed_services_process_a_maildir_that_is_shared_through_a_group():
    sh("/srv/checkout/scripts/install")
    sh("useradd --system --user-group vmail && usermod -aG vmail billtray")
    sh(f"install -d -m 2770 -o vmail -g vmail {MAILDIR} {MAILDIR}/cur {MAILDIR}/new {MAILDIR}/tmp")
    Path("/etc/billtray/secrets/telegram").write_text("123456:token")
    CONFIG.write_text(SETTINGS)
    LOCAL.parent.mkdir()
    LOCAL.write_text(LOOSENED)
    sh("systemctl daemon-reload && systemctl enable --quiet --now billtray.target")
    process("A-1")
    assert sh(f"systemctl is-active {JOBS}").split() == ["active"] * 4
    made = MAILDIR / ".PROCESSED/new"
    assert (stat.S_IMODE(made.stat().st_mode), made.group()) == (0o2770, "vmail")


def a_killed_worker_and_an_emptied_temporary_folder_do_not_stop_the_daemon():
    daemon = shown("MainPID")
    sh(f"pkill -KILL -P {daemon} && rm -rf /tmp/systemd-private-*billtray-daemon*/tmp/*")
    process("A-2")
    assert (shown("MainPID"), shown("OOMPolicy")) == (daemon, "continue")


def an_upgrade_restarts_the_services_without_an_alert():
    daemon = shown("MainPID")
    sh("/srv/checkout/scripts/install")
    assert sh(f"systemctl is-active {JOBS}").split() == ["active"] * 4
    assert shown("MainPID") != daemon and not alerts()


def a_hang_is_told_and_restarted():
    start_afresh(local=f"{LOOSENED}WatchdogSec=6s\nTimeoutAbortSec=2s\nRestartSec=1s\n")
    sh(f"kill -STOP {shown('MainPID')}")
    wait_until(lambda: shown("NRestarts") != "0" and shown("ActiveState") == "active" and alerts())


def a_missing_folder_is_told():
    start_afresh(local="[Service]\nReadWritePaths=/var/vmail/gone\nRestartSec=100ms\n")
    wait_until(alerts)


def a_typo_in_the_config_is_told_once_with_its_place():
    start_afresh(SETTINGS.replace('"maildir"', "maildir"), f"[Unit]\nStartLimitBurst=2\n{LOOSENED}RestartSec=100ms\n")
    wait_until(lambda: shown("ActiveState") == "failed" and not sh("systemctl list-jobs --no-legend"))
    (alert,) = alerts()
    assert "line 6" in alert


if __name__ == "__main__":
    if sh("systemd-detect-virt --container", check=False) != "systemd-nspawn" or shutil.which("billtray"):
        sys.exit("This needs a new container. Run: sudo make systemd")
    threading.Thread(target=HTTPServer(("127.0.0.1", 8099), Telegram).serve_forever, daemon=True).start()
    print(sh("systemctl --version").splitlines()[0])
    for trial in (
        the_installed_services_process_a_maildir_that_is_shared_through_a_group,
        a_killed_worker_and_an_emptied_temporary_folder_do_not_stop_the_daemon,
        an_upgrade_restarts_the_services_without_an_alert,
        a_hang_is_told_and_restarted,
        a_missing_folder_is_told,
        a_typo_in_the_config_is_told_once_with_its_place,
    ):
        try:
            trial()
        except Exception:
            print(sh("journalctl --no-pager -n 60 -u 'billtray*'", check=False))
            raise
        print("ok:", trial.__name__.replace("_", " "))
    print("All passed.")
