import json
import logging

import pytest

from billtray.config import Config
from billtray.logs import keep_secret, start_logging


@pytest.fixture
def logged(capsys, monkeypatch):
    """Gives what is printed for one error, with a traceback, under these [log] settings."""
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.delenv("JOURNAL_STREAM", raising=False)

    def logged(text, **settings):
        start_logging(Config(timezone="Asia/Manila", mailbox={"kind": "gmail"}, log=settings))
        logging.getLogger("httpx").info("GET /bot%s", text)
        logging.getLogger("billtray.test").error("%s", text, exc_info=ValueError(text))
        return capsys.readouterr().err

    return logged


def test_a_secret_is_hidden_in_the_message_and_the_traceback(logged):
    keep_secret(["123:open sesame"])
    printed = logged("tried 123:open sesame and /123%3Aopen%20sesame")
    assert (printed.count("[secret]"), "sesame" in printed, "GET" in printed) == (4, False, False)


def test_a_subject_cannot_forge_a_line(logged):
    assert logged("one\nERROR two\x1b[2J").splitlines()[0].endswith("one ERROR two [2J")


def test_json_lines_carry_the_configured_zone(logged):
    line = json.loads(logged("hello", format="json"))
    assert (line["level"], line["time"][-6:]) == ("error", "+08:00")


def test_journald_gets_a_priority_and_no_time(logged, monkeypatch):
    monkeypatch.setenv("JOURNAL_STREAM", "8:1")
    assert logged("hello").startswith("<3>hello")
