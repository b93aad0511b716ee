import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import traceback
from contextlib import closing
from datetime import timedelta

import psutil
import pytest

from billtray import workers
from billtray.domain.errors import Bug, Crashed, ServiceDown
from billtray.workers import Worker
from tests.support.servers import wait_until


@pytest.fixture
def worker():
    with closing(Worker(timedelta(seconds=60), 1000)) as worker:
        yield worker


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
def test_what_befalls_an_idle_worker_costs_the_next_document_nothing(worker, monkeypatch, mishap):
    monkeypatch.setattr(workers, "_WAKES_WITHIN", 0.5)
    first = worker.run(os.getpid)
    os.kill(first, mishap)
    assert worker.run(len, bytes(5_000_000)) == 5_000_000
    wait_until(lambda: not psutil.pid_exists(first), "the first worker's end")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ((time.sleep, 600), "longer than 1 seconds"),
        ((signal.raise_signal, signal.SIGSTOP), "longer than 1 seconds"),
        ((signal.raise_signal, signal.SIGKILL), "died with code -9"),
        ((bytearray, 2 << 30), "more than 1000 MB"),
    ],
)
def test_a_call_that_hangs_or_kills_its_worker_fails_alone(call, message):
    with closing(Worker(timedelta(seconds=1), 1000)) as worker:
        with pytest.raises(Crashed, match=message):
            worker.run(*call)
        assert worker.run(len, "ab") == 2


def test_an_exception_in_a_worker_is_a_bug_with_its_traceback(worker):
    with pytest.raises(Bug, match=r"internal error \(ValueError\)") as raised:
        worker.run(int, "many")
    assert "invalid literal" in "".join(traceback.format_exception(raised.value))


def test_a_reader_that_cannot_start_is_an_outage(worker, monkeypatch):
    with pytest.raises(ServiceDown, match="no_such_library"):
        worker.run(importlib.import_module, "no_such_library")
    worker.close()

    def start(process):
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr(multiprocessing.process.BaseProcess, "start", start)
    with pytest.raises(ServiceDown, match="cannot start: Cannot allocate"):
        worker.run(len, "ab")


def test_workers_need_no_temporary_folder(tmp_path):
    program = (
        "import datetime, os, shutil; from billtray.workers import Worker;"
        "worker = Worker(datetime.timedelta(seconds=60), 1000); worker.run(os.getpid); worker.close();"
        "shutil.rmtree(os.environ['TMPDIR']); worker.run(os.getpid)"
    )
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)
