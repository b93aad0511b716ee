import re
from datetime import timedelta
from pathlib import Path
from typing import get_args

import pytest

from billtray.config import Config, ConfigError, load_config
from billtray.config.base import Section

ROOT = Path(__file__).parents[2]
SMALLEST = 'timezone = "Asia/Manila"\n[mailbox]\nkind = "maildir"\npath = "Mail"\n'
IMAP = 'timezone = "UTC"\n[mailbox]\nkind = "imap"\nhost = "h"\nusername = "u"\n'


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "config.toml").write_text(text, encoding=encoding)
        return load_config(tmp_path / "config.toml")

    return load


def test_the_example_loads():
    config = load_config(ROOT / "config.example.toml")
    assert (config.mailbox.kind, config.tracker.settle, config.orders.file) == (
        "imap",
        timedelta(minutes=2),
        ROOT / "orders.csv",
    )


def test_mistakes_in_a_companys_tracker_are_named_by_their_keys_and_its_secrets_are_known(load):
    start = 'timezone = "UTC"\nmailbox = { kind = "gmail" }\n[companies.north]\nnames = "North"\n'
    odoo = 'tracker = { kind = "odoo", url = "http://127.0.0.1:8069/web#home", api_key = "Bearer k3y" }'
    config = load(start + odoo)
    assert (config.tracker_of("north").url, config.secrets()) == ("http://127.0.0.1:8069", ["k3y"])
    with pytest.raises(ConfigError, match=r"companies.north.tracker.apikey: unknown key; did you mean api_key"):
        load(start + odoo.replace("api_key", "apikey"))
    with pytest.raises(ConfigError, match=r'companies.north.tracker: kind must be "http", "odoo" or "mail"'):
        load(start + odoo.replace('"odoo"', '"xero"'))


def test_every_key_is_in_the_docs():
    def keys(annotation):
        if isinstance(annotation, type) and issubclass(annotation, Section):
            for name, field in annotation.model_fields.items():
                yield name
                yield from keys(field.annotation)
        for inner in get_args(annotation):
            yield from keys(inner)

    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in ROOT.glob("docs/*.md"))))
    assert set(keys(Config)) - words == set()


def test_all_mistakes_are_reported_at_once_each_with_its_key(load):
    with pytest.raises(ConfigError) as refusal:
        load('timezone = "Manila"\n[mailbox]\nkind = "imap"\nhots = "h"\n[poll]\nevery = 5\n[ollama]\nurl = "h:1"\n')
    problems = dict(line.strip().split(": ", 1) for line in str(refusal.value).splitlines()[1:])
    assert set(problems) == {"timezone", "poll.every", "ollama.url"} | {
        f"mailbox.{key}" for key in ("hots", "host", "username", "password")
    }
    assert problems["mailbox.hots"] == "unknown key; did you mean host?"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SMALLEST.partition("\n")[2], "timezone: missing"),
        (SMALLEST.replace("maildir", "pop"), "mailbox.kind: must be"),
        (SMALLEST + '[poll]\nevery = "0s"', "longer than zero"),
        (SMALLEST.replace('"Mail"', "“Mail”"), "not valid TOML"),
        (IMAP + 'password_file = "gone"', "cannot read password_file"),
        (IMAP + 'password = "a"\npassword_file = "b"', "not both"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_a_file_as_notepad_saves_it_is_read_or_refused_by_name(load):
    assert load(SMALLEST.replace("\n", "\r\n"), "utf-8-sig") == load(SMALLEST)
    with pytest.raises(ConfigError, match="not UTF-8"):
        load(SMALLEST, "utf-16")


def test_a_secret_comes_from_its_file_or_from_systemds_copy_and_is_never_shown(load, tmp_path, monkeypatch):
    (tmp_path / "secrets").mkdir()
    (tmp_path / "secrets/imap").write_text("from the file\n")
    config = load(IMAP + 'password_file = "secrets/imap"')
    assert (config.secrets(), "from the file" in repr(config)) == (["from the file"], False)

    (tmp_path / "secrets_imap").write_text("from systemd")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert load(IMAP + 'password_file = "secrets/imap"').secrets() == ["from systemd"]
