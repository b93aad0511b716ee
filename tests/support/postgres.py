"""A real PostgreSQL on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.servers import free_port, listens, require, wait_until


class Postgres:
    def __init__(self, folder):
        on_path = [Path(found)] if (found := shutil.which("initdb")) else []
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or on_path
        self.bin = require(installed, "PostgreSQL", "sudo apt-get install postgresql")[-1].parent
        self.folder = folder
        self.port = free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    def _run(self, program, *arguments):
        command = [self.bin / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "-o", options, "-l", self.folder / "log", "-w", "start")

    def stop(self):
        self._run("pg_ctl", "-m", "immediate", "-w", "stop")

    def dsn(self, database="postgres", user="postgres"):
        return f"postgresql://{user}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The superuser's address of a new, empty database."""
        name = f"db_{uuid.uuid4().hex}"
        with psycopg.connect(self.dsn(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.dsn(name)

    @contextmanager
    def pooled(self, dsn):
        """That address through a PgBouncer with its default settings."""
        found = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        program, port = require(found, "PgBouncer", "sudo apt-get install pgbouncer"), free_port()
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={self.port} user=postgres\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        )
        with subprocess.Popen([program, "-q", "pgbouncer.ini"], user=self.user, cwd=self.folder) as process:
            try:
                wait_until(lambda: listens(port), "PgBouncer")
                yield dsn.replace(f":{self.port}/", f":{port}/")
            finally:
                process.kill()


@contextmanager
def running_postgres():
    with tempfile.TemporaryDirectory(prefix="billtray-pg-") as folder:
        server = Postgres(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    return postgres.new_database()
