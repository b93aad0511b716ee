from decimal import Decimal

from billtray.domain.invoice import Field
from tests.review.pages.test_case import NEW_ACCOUNT, OLD_ACCOUNT
from tests.support.invoices import invoice_pdf, unsure_pdf

BIRCH = "Birch Metals Ltd"


def test_after_its_only_account_is_forgotten_a_suppliers_next_one_is_held(ana, office):
    office.receive(invoice_pdf("N-1", more=[OLD_ACCOUNT]))
    ana.open("/suppliers/1").press("Forget DE89")
    office.receive(invoice_pdf("N-2", "60.00", more=[NEW_ACCOUNT]))
    assert office.case(2)["reasons"] == ["bank_account_changed"]


def test_a_forgotten_lesson_leaves_the_open_cases_at_once(orders, ana, office):
    office.receive(unsure_pdf("M-2"))
    office.act(1).accept({Field.INVOICE_NUMBER: "M-2"})
    office.receive(unsure_pdf("M-3", "60.00"))
    assert office.case(2)["reasons"] == ["missing_order"]
    ana.open("/suppliers/1").press("Forget Invoice number:")
    assert "unsure_number" in office.case(2)["reasons"]
    office.sweep()
    assert "Invoice number:" not in ana.open("/suppliers/1").texts(".items")[0]


def test_a_merge_names_what_is_booked_twice_and_posts_the_rest_under_the_kept_name(ana, office):
    office.receive(invoice_pdf("N-1"), invoice_pdf("N-1", supplier=BIRCH), unsure_pdf("M-2", "60.00", BIRCH))
    office.act(2).accept(not_duplicate=True)
    office.sweep()
    (twice,) = ana.open("/suppliers/2").press("Merge", into="1").texts(".twice")
    assert twice.startswith("N-1 is booked twice: in case 1") and "case 2" in twice
    ana.open("/cases/3").press("Accept")
    office.receive(invoice_pdf("B-9", "72.00", supplier=BIRCH))
    office.act(4).amend({Field.TOTAL: Decimal("84.00")}, "Misprint")
    office.sweep()
    names = [(each["case"], each["supplier"].split()[0]) for each in office.entries()]
    assert names == [("1", "Northwind"), ("2", "Birch"), ("3", "Northwind"), ("4", "Northwind")]
    office.act(2).void("Booked twice")
    assert not ana.open("/suppliers/1").texts(".twice")
