"""As much of Odoo's JSON-2 API as Billtray and its tests use. `make test-odoo` runs the same tests on the real one."""

import json
import re
import threading
from collections import defaultdict
from contextlib import contextmanager
from decimal import ROUND_HALF_UP, Decimal
from http.server import BaseHTTPRequestHandler
from itertools import count

from tests.support.servers import serving

KEY = "0123456789abcdef0123456789abcdef01234567"
_RELATED = {
    **dict.fromkeys(("partner_id", "commercial_partner_id"), "res.partner"),
    "currency_id": "res.currency",
    "company_id": "res.company",
    "account_id": "account.account",
    "account_purchase_tax_id": "account.tax",
}
_TESTS = {
    "=": lambda value, wanted: value == wanted,
    "!=": lambda value, wanted: value != wanted,
    ">": lambda value, wanted: value > wanted,
    "in": lambda value, wanted: value in wanted,
    "not in": lambda value, wanted: value not in wanted,
    "ilike": lambda value, wanted: bool(
        value and re.search(re.escape(wanted).replace("%", ".*").replace("_", "."), value, re.IGNORECASE)
    ),
}


def _cents(amount):
    return Decimal(str(amount)).quantize(Decimal("0.01"), ROUND_HALF_UP)


def _holds(record, domain):
    results = []
    for term in reversed(domain):
        if term == "|":
            results.append(results.pop() | results.pop())
        else:
            results.append(_TESTS[term[1]](record[term[0]], term[2]))
    return all(results)


class Books:
    def __init__(self):
        self.tables, self.ids, self.lock = defaultdict(dict), count(10), threading.Lock()
        self.add("res.users", id=1, company_id=1, company_ids=[1, 2])
        for company, name in ((1, "Example Office Inc"), (2, "Example Studios Ltd")):
            self.add("res.company", id=company, name=name)
            for tax, amount in (("12%", 12), ("12% S", 12), ("0% EXEMPT", 0)):
                self.add("account.tax", name=tax, amount=amount, type_tax_use="purchase", company_id=company)
            for code, account in (("620000", "Admin Expense"), ("620001", "Marketing Expense")):
                self.add("account.account", code=code, name=account, company_id=company)
        for code in ("PHP", "USD", "EUR", "CHF"):
            self.add("res.currency", name=code, rounding=0.01, active=code == "PHP")

    def add(self, model, **values):
        record = defaultdict(bool, {"id": next(self.ids), "active": True} | values)
        self.tables[model][record["id"]] = record
        return record

    def context_get(self, model, context):
        return {"uid": 1}

    def search_read(self, model, context, domain, fields, order=None):
        companies = [False, *context.get("allowed_company_ids", [1, 2])]
        visible = (each for each in self.tables[model].values() if each["company_id"] in companies)
        found = [each for each in visible if each["active"] or not context.get("active_test", True)]
        return [{name: self._shown(each, name) for name in ("id", *fields)} for each in found if _holds(each, domain)]

    def _shown(self, record, name):
        if name in _RELATED and record[name]:
            related = self.tables[_RELATED[name]][record[name]]
            return [related["id"], related["name"]]
        return float(record[name]) if isinstance(record[name], Decimal) else record[name]

    def create(self, model, context, vals_list):
        if model == "account.move":
            return [self._bill(context["allowed_company_ids"][0], **each) for each in vals_list]
        return [self.add(model, **each)["id"] for each in vals_list]

    def _bill(self, company, invoice_line_ids, attachment_ids=(), **values):
        if values["partner_id"] not in self.tables["res.partner"]:
            raise ValueError("Record does not exist or has been deleted.")
        files = [self.add("ir.attachment", **file)["id"] for _, _, file in attachment_ids]
        bill = self.add("account.move", state="draft", payment_state="not_paid", attachment_ids=files, **values)
        bill.update(company_id=company, commercial_partner_id=bill["partner_id"], net=0, write_date="2026-01-01")
        sign, taxed = 1 if bill["move_type"] == "in_invoice" else -1, defaultdict(Decimal)
        for _, _, line in invoice_line_ids:
            amount, taxes = _cents(line["quantity"] * line["price_unit"]), line["tax_ids"][0][2]
            self.add("account.move.line", **line | {"tax_ids": taxes}, move_id=bill["id"], display_type="product")
            bill["net"] += amount
            for tax in taxes:
                taxed[tax] += amount * Decimal(str(self.tables["account.tax"][tax]["amount"])) / 100
        for amount in filter(None, taxed.values()):
            self.add("account.move.line", move_id=bill["id"], display_type="tax", amount_currency=sign * _cents(amount))
        self.add("account.move.line", move_id=bill["id"], display_type="payment_term")
        return self._add_up(bill)["id"]

    def _add_up(self, bill):
        lines = (each for each in self.tables["account.move.line"].values() if each["move_id"] == bill["id"])
        tax = abs(sum(_cents(each["amount_currency"] or 0) for each in lines))
        bill.update(amount_tax=tax, amount_total=bill["net"] + tax)
        return bill

    def write(self, model, context, ids, vals):
        for _, line, values in vals.pop("line_ids", ()):
            self.tables["account.move.line"][line].update(values)
        for record in map(self.tables[model].get, ids):
            record.update(vals)
            if model == "account.move":
                self._add_up(record)
        return True

    def unlink(self, model, context, ids):
        for each in ids:
            del self.tables[model][each]

    def action_post(self, model, context, ids):
        self.write(model, context, ids, {"state": "posted"})

    def button_cancel(self, model, context, ids):
        self.write(model, context, ids, {"state": "cancel", "payment_state": "not_paid"})

    def action_create_payments(self, model, context, ids):
        widget = {"content": [{"date": self.tables[model][ids[0]]["payment_date"]}]}
        paid = {"payment_state": "paid", "invoice_payments_widget": widget}
        self.write("account.move", context, context["active_ids"], paid)

    def js_assign_outstanding_line(self, model, context, ids, line_id):
        refund, widget = self.tables["account.move.line"][line_id]["move_id"], {"date": "2026-01-01", "move_id": ids[0]}
        self.write(model, context, ids, {"payment_state": "partial"})
        self.write(
            model, context, [refund], {"payment_state": "paid", "invoice_payments_widget": {"content": [widget]}}
        )

    def remove_move_reconcile(self, model, context, ids):
        bills = [self.tables[model][each]["move_id"] for each in ids]
        self.write("account.move", context, bills, {"payment_state": "not_paid", "invoice_payments_widget": False})


@contextmanager
def running_stand_in():
    """Gives its address, the key of a billing user, and the administrator's key."""
    books = Books()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            arguments = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, answer = self._answer(*self.path.split("/")[3:], **arguments)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def _answer(self, model, method, context=None, **arguments):
            if self.headers["X-Odoo-Database"] not in (None, "books"):
                return 404, "No database is selected"
            if self.headers["Authorization"] != f"Bearer {KEY}":
                return 401, {"name": "werkzeug.exceptions.Unauthorized", "message": "Invalid apikey"}
            try:
                with books.lock:
                    return 200, getattr(books, method)(model, context or {}, **arguments)
            except ValueError as error:
                return 422, {"name": "odoo.exceptions.ValidationError", "message": str(error)}

        def log_message(self, *_):
            pass

    with serving(Handler) as address:
        yield address, KEY, KEY
