"""How long the review page takes to answer, over HTTP, with a store that has been in use for a year."""

import re

import httpx

from benchmarks.figures import Figure, median_seconds
from benchmarks.stock import stock
from billtray.store import search_index
from tests.support.browser import PASSWORD, add_user, running_page
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office

TARGET_MS = 200


def measure(invoices: int = 50_000, open_cases: int = 2000) -> list[Figure]:
    """The HTML of each page. A document's picture is a request of its own, made while the case before is open."""
    case = f"/cases/{invoices + open_cases // 2}"
    pages = {
        "the queue": ("/", TARGET_MS),
        "the queue, searched and filtered": (f"/?q=S-{invoices + 2}&reason=unsure_number", TARGET_MS),
        "a case": (case, TARGET_MS),
        "a search for a number": (f"/search?q=S{invoices // 2}", TARGET_MS),
        "a search for a word that every invoice has": ("/search?q=northwind", TARGET_MS),
        "the register": ("/register", None),
        "the mail list": ("/mail", None),
        "the register, searched": ("/register?q=BT-000003", TARGET_MS),
        "the report": ("/report", None),
    }
    with running_maildir() as site, running_office(site) as office:
        stock(office, invoices, open_cases)
        while search_index.catch_up(office.wiring.store):
            pass
        add_user(office, "ana")
        with running_page(office) as address, httpx.Client(base_url=address, timeout=60, trust_env=False) as client:
            token = re.search(r'name="csrf_token" value="(.+?)"', client.get("/login").text)[1]
            client.post("/login", data={"csrf_token": token, "name": "ana", "password": PASSWORD})
            assert f"{open_cases} open cases" in client.get("/").text
            picture = re.search(r'<img src="(/documents/.+?)"', client.get(case).text)[1]
            pages["a page's picture"] = (picture, None)

            def milliseconds(path):
                return 1000 * median_seconds(lambda: client.get(path).raise_for_status())

            basis = f"{invoices:,} invoices, {open_cases:,} open cases"
            return [
                Figure(f"Review page: {name}", milliseconds(path), "ms", at_most=target, basis=basis)
                for name, (path, target) in pages.items()
            ]
