"""Uses an installed Billtray from outside the checkout. scripts/check-wheel runs this, with the environment's path."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx

from tests.support.invoices import invoice_pdf
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office
from tests.support.servers import free_port, listens, wait_until

CHECKOUT = Path(__file__).parent.parent


def missing_files(environment):
    """Templates, vocabularies, migrations and units that git has and the installation lacks."""
    (libraries,) = environment.glob("lib/python*/site-packages")
    listed = ["git", "ls-tree", "-r", "--name-only", "HEAD"]
    for name in subprocess.check_output(listed, cwd=CHECKOUT, text=True).splitlines():
        folder, _, rest = name.partition("/")
        if folder == "systemd":
            installed = environment / "share/billtray" / name
        elif folder == "billtray":
            installed = libraries / name
        elif rest.startswith("billtray_"):
            installed = libraries / rest
        else:
            continue
        if (CHECKOUT / name).exists() and not installed.exists():
            yield name


def check(environment):
    command, port = str(environment / "bin/billtray"), free_port()
    missing = list(missing_files(environment))
    assert not missing, f"not installed: {missing}"
    with running_maildir() as site, running_office(site, review={"port": port}) as office:

        def run(*arguments):
            return subprocess.check_output([command, *arguments], env=office.environment, text=True)

        office.deliver("Invoice A-1001", invoice_pdf("A-1001"))
        run("sweep")
        assert site.counts() == {"PROCESSED": 1}, site.counts()
        assert len(json.loads(run("digest", "--dry-run", "--json"))["processed"]) == 1
        assert "A-1001" in run("digest", "--dry-run")
        page = office.start("run", "review", command=(command,))
        wait_until(lambda: listens(port) or page.poll() is not None, "the page")
        assert page.poll() is None, office.log_path.read_text()
        assert "<html" in httpx.get(f"http://127.0.0.1:{port}/", follow_redirects=True).raise_for_status().text
        print(f"{run('--version').strip()} ran a sweep, a digest and the page")


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    os.chdir(sys.argv[1])
    check(Path.cwd())
