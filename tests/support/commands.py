"""Running a command in this process, which is much quicker than starting one."""

import io
import logging
import sys
from typing import NamedTuple

import pytest

from billtray_cli.main import main


class Ran(NamedTuple):
    status: int
    out: str
    error: str  # what would stand on stderr in place of a traceback


class _Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def command(monkeypatch, capsys):
    """`command(config_path, *arguments)`. With `typed`, stdin is a terminal on which those lines are typed."""
    monkeypatch.setattr("getpass.getpass", lambda prompt="": input(prompt))
    monkeypatch.setattr(logging.root, "handlers", list(logging.root.handlers))

    def run(config_path, *arguments, typed=None):
        monkeypatch.setenv("BILLTRAY_CONFIG", str(config_path))
        monkeypatch.setattr(sys, "argv", ["billtray", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", _Terminal("\n".join(typed) + "\n") if typed else io.StringIO())
        with pytest.raises(SystemExit) as stop:
            main()
        code, (out, error) = stop.value.code, capsys.readouterr()
        return Ran(1, out, code) if isinstance(code, str) else Ran(code or 0, out, error)

    return run
