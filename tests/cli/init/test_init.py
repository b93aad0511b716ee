import os
import pwd
import re
import shutil
import subprocess
from contextlib import closing

import pytest
from werkzeug.security import check_password_hash

from billtray.config import load_config
from billtray.store import users
from billtray.wiring import store_of
from tests.support.microsoft import CLIENT_ID
from tests.support.office import COMMAND

AWKWARD = 'Müller "&" \\ Söhne\'s #1 \x7f😀\n[tracker]'
GMAIL = ("--mailbox", "gmail")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "etc/config.toml"


@pytest.fixture
def imap(tmp_path):
    (tmp_path / "password").write_bytes('\ufeff pass"word \r\n'.encode())
    return (
        "--mailbox",
        "imap",
        "--host",
        "imap.example.com",
        "--username",
        "ap",
        "--password-file",
        tmp_path / "password",
    )


def can_log_in(config, name, password):
    with closing(store_of(config)) as store, store.read() as db:
        return check_password_hash(users.find(db, name).password_hash, password)


def test_flags_give_a_private_config_that_loads_with_every_value(command, path, imap):
    ran = command(
        *(path, "init", *imap, "--timezone", "Asia/Manila", "--own-name", AWKWARD, "--own-name", "Other"),
        *("--currency", "php", "--date-order", "mdy", "--label-prefix", "LT-", "--intake", "INBOX"),
        *("--reconciler", "ana", "--reconciler-email", "ana@example.com", "--smtp-host", "smtp.example.com"),
    )
    config = load_config(path)
    assert (config.timezone.key, config.mailbox.label_prefix, config.mailbox.intake) == ("Asia/Manila", "LT-", "INBOX")
    assert config.companies["main"].names == config.reading.own_names == (AWKWARD, "Other")
    assert (config.reading.default_currency, config.reading.date_order) == ("PHP", "MDY")
    assert (config.review.owner, config.digest.to, config.tracker) == ("ana", ("ana@example.com",), None)
    assert config.mailbox.password.get_secret_value() == config.digest.smtp.password.get_secret_value() == ' pass"word '
    assert 'pass"word' not in path.read_text().replace("\\", "") + ran.out
    assert [each.stat().st_mode & 0o777 for each in (path, path.parent / "secrets/imap")] == [0o600, 0o600]
    assert can_log_in(config, "ana", re.search(r"the password (\S+)", ran.out)[1])


def test_a_terminal_is_asked_until_each_answer_is_right(command, path, monkeypatch):
    monkeypatch.setattr("tzlocal.get_localzone_name", lambda: "Europe/Berlin")
    typed = [
        "pop3",
        "IMAP",
        "ap",
        " imap.example.com ",
        "",
        "many",
        "1993",
        "secret",
        "",
        "INBOX",
        "",
        "Acme; Acme, Inc.",
        "euro",
        "eur",
    ]
    typed += ["DD/MM/YYYY", "ana", "short", "short", "long enough", "long enough", "ana", "ana@example.com", ""]
    ran = command(path, "init", typed=typed)
    config = load_config(path)
    assert "must be gmail, microsoft, imap or maildir" in ran.out and "not a currency code" in ran.out
    assert (config.timezone.key, config.mailbox.host) == ("Europe/Berlin", "imap.example.com")
    assert config.mailbox.port == 1993
    assert (config.reading.own_names, config.reading.default_currency) == (("Acme", "Acme, Inc."), "EUR")
    assert can_log_in(config, "ana", "long enough")
    assert config.digest.to == () and "digest is not mailed" in ran.out


@pytest.mark.parametrize(
    ("address", "server"),
    [("Ap@GMX.de", ("imap.gmx.net", 993, "tls")), ("ap@proton.me", ("127.0.0.1", 1143, "starttls"))],
)
def test_a_common_providers_server_follows_from_the_address(command, path, imap, address, server):
    command(path, "init", "--mailbox", "imap", "--username", address, *imap[-2:])
    mailbox = load_config(path).mailbox
    assert (mailbox.host, mailbox.port, mailbox.security) == server


def test_microsoft_365_gets_a_sign_in_for_the_mailbox_and_the_digest(command, path):
    typed = ["microsoft", "ap@office.example", "", "", "", "", CLIENT_ID, *[""] * 8, "ana@office.example", ""]
    ran = command(path, "init", typed=typed)
    config = load_config(path)
    assert (config.mailbox.host, config.mailbox.port, config.mailbox.password) == ("outlook.office365.com", 993, None)
    assert (config.microsoft.tenant, config.microsoft.client_id) == ("office.example", CLIENT_ID)
    assert (config.digest.smtp.host, config.digest.smtp.login) == ("smtp.office365.com", "microsoft")
    assert "auth microsoft" in ran.out


def test_an_apps_secret_goes_into_a_file_of_its_own(command, path, imap):
    flags = "--username", "ap@office.onmicrosoft.com", "--client-id", CLIENT_ID, "--client-secret-file", imap[-1]
    ran = command(path, "init", "--mailbox", "imap", *flags)
    assert load_config(path).microsoft.client_secret.get_secret_value() == ' pass"word '
    assert 'word "' not in path.read_text() and "auth microsoft" not in ran.out


def test_the_commented_settings_load_once_they_are_switched_on(command, path, imap):
    command(path, "init", *imap)
    path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[[\w.]+\]$)", "", path.read_text()))
    for name in ("smtp", "telegram", "tracker"):
        (path.parent / "secrets" / name).write_text("secret")
    config = load_config(path)
    assert config.telegram and config.ollama and config.tracker and config.digest.smtp and config.review.url


def test_a_config_is_replaced_only_by_force(command, path):
    command(path, "init", *GMAIL, "--currency", "EUR")
    assert "add --force" in command(path, "init", *GMAIL, "--currency", "USD").error
    assert load_config(path).reading.default_currency == "EUR"
    assert command(path, "init", *GMAIL, "--currency", "USD", "--force").status == 0
    assert load_config(path).reading.default_currency == "USD"


def test_the_login_outlasts_a_dry_run(command, path, tmp_path):
    (tmp_path / "login").write_text("long enough\n")
    command(path, "init", *GMAIL, "--dry-run", "--reconciler", "ana", "--reconciler-password-file", tmp_path / "login")
    config = load_config(path)
    assert config.dry_run and can_log_in(config, "ana", "long enough")
    assert can_log_in(config.model_copy(update={"dry_run": False}), "ana", "long enough")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--mailbox: is needed"),
        (("--mailbox", "imap", "--username", "ap@example.com"), "--host: is needed"),
        (("--mailbox", "microsoft", "--username", "ap@example.com", "--client-id", "x"), "--client-id: is not an id"),
        ((*GMAIL, "--host", "imap.example.com"), "--host has no use"),
        ((*GMAIL, "--timezone", "PST"), "--timezone: 'PST' is not a known timezone"),
        ((*GMAIL, "--reconciler-email", "ana"), "--reconciler-email: 'ana' is not a mail address"),
        ((*GMAIL, "--own-name", "M\udcfcller"), "not UTF-8"),
        (("--mailbox", "imap", "--password-file", "/no/such/file"), "Cannot read the password file"),
        (("--mailbox", "imap", "--password-file", "/dev/null"), "is empty"),
        ((*GMAIL, "--state-dir", "/dev/null/state"), "Cannot use the state directory"),
    ],
)
def test_bad_input_is_one_line_and_writes_no_config(command, path, arguments, message):
    ran = command(path, "init", *arguments)
    assert ran.status == 1 and message in ran.error and "\n" not in ran.error
    assert not path.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="is about sudo")
def test_under_sudo_the_services_get_the_config_and_root_keeps_the_secrets(path, imap, tmp_path):
    (state := tmp_path / "state").mkdir()
    shutil.chown(state, "nobody")
    subprocess.run(
        [COMMAND, "init", "--config", path, "--state-dir", state, *imap], stdin=subprocess.DEVNULL, check=True
    )
    nobody = pwd.getpwnam("nobody").pw_uid
    owners = [each.stat().st_uid for each in (path, state / "billtray.db", path.parent / "secrets/imap")]
    assert owners == [nobody, nobody, 0]
