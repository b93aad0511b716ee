"""Odoo as a bookkeeper uses it, behind a proxy that can lose messages. With BILLTRAY_TEST_ODOO=real it is real."""

import os
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from tests.support import odoo_server
from tests.support.odoo_stand_in import running_stand_in
from tests.support.servers import serving

CREATE, WRITE, CANCEL = (f"account.move/{method}" for method in ("create", "write", "button_cancel"))
LOSE_REQUEST, LOSE_REPLY = "lose the request", "lose the reply"
_COMPANIES = [1, 2]
_BILL = ("ref", "move_type", "state", "partner_id", "currency_id", "amount_total", "amount_tax", "company_id")


class Odoo:
    """Starts with no standing bill and no vendor, the euro and a 20% purchase tax."""

    def __init__(self, address, key, admin_key):
        self.address, self.key, self.url = address, key, None
        self.client = httpx.Client(base_url=f"{address}/json/2/", timeout=120)
        self._admin = {"Authorization": f"Bearer {admin_key}"}
        self.calls = []
        self.faults = {}  # by call, what happens to the next ones
        self.on_call = None  # gives a fault or None; it is asked when no fault is listed
        self.after_call = None  # called when Odoo has answered, and the reply is yet to be passed on
        earlier = self.search("account.move", [["move_type", "in", ["in_invoice", "in_refund"]]], "state")
        self._last_earlier = max((each["id"] for each in earlier), default=0)
        self.call("account.move", "button_cancel", ids=[each["id"] for each in earlier if each["state"] != "cancel"])
        self._change("res.partner", [["supplier_rank", ">", 0]], active=False)
        self.set_currency("EUR", active=True)
        self.set_currency("CHF", active=False)
        for company in _COMPANIES:
            if not self.search("account.tax", [["name", "=", "20%"], ["company_id", "=", company]], "name"):
                self.create("account.tax", name="20%", amount=20, type_tax_use="purchase", company_id=company)

    @property
    def config(self):
        return {"kind": "odoo", "url": self.url, "database": "books", "api_key": self.key, "settle": "1h"}

    def call(self, model, method, **arguments):
        arguments.setdefault("context", {"allowed_company_ids": _COMPANIES})
        reply = self.client.post(f"{model}/{method}", json=arguments, headers=self._admin)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def search(self, model, domain, *fields, **options):
        return self.call(model, "search_read", domain=domain, fields=fields, order="id", **options)

    def create(self, model, **values):
        return self.call(model, "create", vals_list=[values])[0]

    def _change(self, model, domain, **values):
        found = self.search(model, domain, "name", context={"active_test": False})
        self.call(model, "write", ids=[each["id"] for each in found], vals=values)

    def set_currency(self, code, *, active):
        self._change("res.currency", [["name", "=", code]], active=active)

    def add_vendor(self, name="Northwind Paper Ltd", **values):
        return self.create("res.partner", name=name, supplier_rank=1, is_company=True, **values)

    def enter_bill(self, vendor, number, total, day):
        """As a person would, without Billtray."""
        euro = self.search("res.currency", [["name", "=", "EUR"]], "name")[0]["id"]
        line = {"name": "Paper", "quantity": 1, "price_unit": total, "tax_ids": [[6, 0, []]]}
        values = {"partner_id": vendor, "ref": number, "invoice_date": str(day), "currency_id": euro}
        return self.create("account.move", move_type="in_invoice", invoice_line_ids=[[0, 0, line]], **values)

    def bills(self, *fields, cancelled=False):
        domain = [["id", ">", self._last_earlier], ["move_type", "in", ["in_invoice", "in_refund"]]]
        return self.search("account.move", [*domain, ["state", "=" if cancelled else "!=", "cancel"]], *_BILL, *fields)

    @property
    def numbers(self):
        return [bill["ref"] for bill in self.bills()]

    def lines(self, bill, *fields):
        return self.search(
            "account.move.line", [["move_id", "=", bill["id"]], ["display_type", "=", "product"]], *fields
        )

    def pay(self, bill, day):
        self.call("account.move", "action_post", ids=[bill["id"]])
        context = {"active_model": "account.move", "active_ids": [bill["id"]]}
        form = self.call("account.payment.register", "create", vals_list=[{"payment_date": str(day)}], context=context)
        self.call("account.payment.register", "action_create_payments", ids=form, context=context)

    def set_off(self, refund, bill):
        self.call("account.move", "action_post", ids=[bill["id"], refund["id"]])
        owed = [["move_id", "=", refund["id"]], ["display_type", "=", "payment_term"]]
        (line,) = self.search("account.move.line", owed, "name")
        self.call("account.move", "js_assign_outstanding_line", ids=[bill["id"]], line_id=line["id"])

    def take_payment_off(self, bill):
        lines = self.search("account.move.line", [["move_id", "=", bill["id"]]], "name")
        self.call("account.move.line", "remove_move_reconcile", ids=[each["id"] for each in lines])

    def fault_for(self, call):
        self.calls.append(call)
        return self.faults[call].pop(0) if self.faults.get(call) else self.on_call and self.on_call(call)


@contextmanager
def behind_a_proxy(odoo):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            call, body = self.path.removeprefix("/json/2/"), self.rfile.read(int(self.headers["Content-Length"]))
            if (fault := odoo.fault_for(call)) == LOSE_REQUEST:
                return
            reply = odoo.client.post(call, content=body, headers=dict(self.headers))
            if odoo.after_call:
                odoo.after_call(call)
            if fault != LOSE_REPLY:
                with suppress(OSError):  # the caller may have been killed
                    self.send_response(reply.status_code)
                    self.end_headers()
                    self.wfile.write(reply.content)

        def log_message(self, *_):
            pass

    with closing(odoo.client), serving(Handler) as odoo.url:
        yield odoo


def is_real():
    return os.environ.get("BILLTRAY_TEST_ODOO") == "real"


@pytest.fixture(scope="session")
def running_odoo():
    with odoo_server.running_odoo_server() if is_real() else running_stand_in() as server:
        yield server


@pytest.fixture
def odoo(running_odoo):
    with behind_a_proxy(Odoo(*running_odoo)) as odoo:
        yield odoo
