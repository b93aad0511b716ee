"""Suppliers' codes, from files as people save them."""

import io

import openpyxl
import pytest

from billtray.domain.books.codes import Codes
from billtray.domain.errors import Refused
from billtray.pipeline.books.code_import import import_codes
from billtray.store import codes, suppliers
from tests.support.invoices import invoice_pdf


def kept(office):
    with office.wiring.store.read() as db:
        return {suppliers.get(db, supplier).name: each for (supplier, _), each in codes.of_all(db).items()}


def spreadsheet(*rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        'supplier,expense_account,tax_code,vendor_id\n"Müller, GmbH",6200,19%,7\n'.encode("utf-8-sig"),
        "Our suppliers\r\nVendor ID;Supplier;Account;Tax code\r\n 7;Müller, GmbH;6200;19%\r\n;;;\r\n".encode("cp1252"),
        "Name\tExpense account\tTax code\tVendor no.\nMüller, GmbH\t6200\t19%\t7".encode("utf-16"),
        spreadsheet(["Supplier", "Expense account", "Tax code", "Vendor id"], ["Müller, GmbH", 6200, 0.19, 7]),
    ],
    ids=["CSV", "German Excel", "UTF-16", "XLSX"],
)
def test_a_file_gives_the_same_codes_however_it_was_saved(office, data):
    import_codes(office.wiring, data, None, "ana")
    assert kept(office) == {"Müller, GmbH": Codes("6200", "19%", "7")}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "has no header"),
        ("supplier,colour\nAcme,red", "has no header"),
        ("supplier,account\nAcme,1\n,2", "row 3. It names no supplier"),
        ("supplier,account\nAcme,1\nACME Inc,2", "Row 2 has other codes for Acme"),
        ("supplier,account\nAcme, Inc,1", "Row 2 has more cells"),
        ("supplier,account,company\nAcme,1,north", "no company north"),
        ("supplier,account\n" + "Acme,1\n" * 2000, "over 2,000 rows"),
    ],
    ids=lambda value: value[:20],
)
def test_one_bad_row_refuses_the_file(office, text, named):
    with pytest.raises(Refused, match=named):
        import_codes(office.wiring, text.encode(), None, "ana")
    assert kept(office) == {}


def test_an_invoice_waits_for_the_codes_that_the_body_uses(office, tracker):
    fields = {"invoice_number": "{invoice_number}", "vendor": "{vendor_id:number}", "account": "{expense_account}"}
    office.configure(tracker={"url": tracker.url, "fields": fields, "expense_account": 6200})
    office.receive(invoice_pdf("A-1"))
    assert "Northwind Paper Ltd has no vendor id" in office.mail("Mail 1")["detail"]
    filled = office.run("supplier", "list", "--csv").stdout.rstrip() + "7"
    assert import_codes(office.wiring, filled.encode(), None, "ana").going_on == 1
    office.sweep()
    assert [post.body for post in tracker.posts] == [{"invoice_number": "A-1", "vendor": 7, "account": "6200"}]
