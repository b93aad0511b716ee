"""A real Odoo 19 on loopback, as scripts/install-test-odoo leaves it. Its books are made once, and kept as a dump."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.postgres import running_postgres
from tests.support.servers import free_port, listens, require, wait_until

HOME = Path(os.environ.get("BILLTRAY_TOOLS", Path.home() / ".cache/billtray-tools")) / "odoo"
_DUMP, _KEYS = HOME / "books.sql", "keys.txt"

_BOOKS = """
env["ir.config_parameter"].set_param("ir_attachment.location", "db")
env.company.write({"name": "Example Office Inc", "country_id": env.ref("base.ph").id})
env["account.chart.template"].try_loading("ph", env.company)
second = env["res.company"].create({"name": "Example Studios Ltd", "country_id": env.ref("base.ph").id})
env["account.chart.template"].try_loading("ph", second)
groups = ["base.group_user", "account.group_account_invoice", "base.group_partner_manager"]
companies = [(6, 0, [env.company.id, second.id])]
rights = [(4, env.ref(group).id) for group in groups]
env["res.users"].create({"name": "Billtray", "login": "billtray", "company_ids": companies, "group_ids": rights})
env.ref("base.user_admin").write({"company_ids": companies})
env.cr.commit()
"""
_NEW_KEYS = """
import datetime
users = env["res.users"].search([("login", "=", "billtray")]) + env.ref("base.user_admin")
until = datetime.datetime.now() + datetime.timedelta(days=1)
keys = [env["res.users.apikeys"].with_user(user).sudo()._generate("rpc", "test", until) for user in users]
env.cr.commit()
open("keys.txt", "w").write(" ".join(keys))
"""


@contextmanager
def running_odoo_server():
    """Gives its address, the key of a billing user, and the administrator's key."""
    require((HOME / "installed").exists(), "Odoo", "scripts/install-test-odoo")
    with running_postgres() as postgres, tempfile.TemporaryDirectory(prefix="billtray-odoo-") as folder:
        port = free_port()
        options = [
            *("-d", "books", "--db_host=127.0.0.1", f"--db_port={postgres.port}", "--db_user=odoo"),
            *(f"--data-dir={folder}", "--http-interface=127.0.0.1", f"--http-port={port}", "--max-cron-threads=0"),
            "--log-level=warn",
        ]
        python = [HOME / "venv/bin/python", "-m", "odoo"]
        place = {"cwd": folder, "env": {"PYTHONPATH": HOME / "usr/lib/python3/dist-packages", "HOME": folder}}

        def odoo(command, *arguments, script=""):
            subprocess.run([*python, command, *options, *arguments], input=script.encode(), check=True, **place)

        def client(program, database, *arguments):
            subprocess.run([postgres.bin / program, database, *arguments], check=True, stdout=subprocess.DEVNULL)

        client(
            "psql", postgres.dsn(), "-c", "CREATE ROLE odoo LOGIN SUPERUSER", "-c", "CREATE DATABASE books OWNER odoo"
        )
        if _DUMP.exists():
            client("psql", postgres.dsn("books", "odoo"), "-f", _DUMP)
        else:
            odoo("server", "-i", "account,l10n_ph,rpc", "--skip-auto-install", "--stop-after-init", "--no-http")
            odoo("shell", "--no-http", script=_BOOKS)
            client("pg_dump", postgres.dsn("books", "odoo"), "-f", _DUMP.with_suffix(".part"))
            _DUMP.with_suffix(".part").rename(_DUMP)
        odoo("shell", "--no-http", script=_NEW_KEYS)
        with subprocess.Popen([*python, "server", *options], **place) as server:
            try:
                wait_until(lambda: listens(port), "Odoo", seconds=300)
                yield f"http://127.0.0.1:{port}", *Path(folder, _KEYS).read_text().split()
            finally:
                server.kill()
