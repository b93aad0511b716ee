from decimal import Decimal

from billtray.domain.invoice import LineItem
from tests.reading.layout.reading import HEAD, read

TABLE = f"{HEAD}\nDescription\tQty\tUnit price\tAmount\n"
PAPER, TONER = "Paper A4 80 g\t10\t4.00\t40.00\n", "Toner\t2 pcs\t30.00\t60.00\n"
SUMS = "Subtotal\t\t\t100.00\nVAT 20%\t\t\t20.00\nTotal\t\t\t120.00 EUR"


def line(description, quantity, price, order=None):
    return LineItem(description, Decimal(quantity), Decimal(price), Decimal(quantity * price), order)


def test_lines_that_add_up_are_kept_across_pages():
    text = f"{TABLE}{PAPER}Carried forward\t\t\t40.00\fDescription\tQty\tUnit price\tAmount\n{TONER}{SUMS}"
    assert read(text).invoice.lines == (line("Paper A4 80 g", 10, 4), line("Toner", 2, 30))


def test_lines_that_do_not_add_up_are_dropped():
    assert read(TABLE + PAPER + SUMS).invoice.lines == ()


def test_a_discount_under_the_subtotal_is_a_negative_line():
    sums = "Subtotal\t\t\t100.00\nDiscount\t\t\t10.00\nVAT 20%\t\t\t18.00\nTotal\t\t\t108.00 EUR"
    assert read(TABLE + PAPER + TONER + sums).invoice.lines[-1] == LineItem("Discount", None, None, Decimal(-10))


def test_lines_belong_to_the_order_that_heads_them():
    invoice = read(f"{TABLE}Your order 4512\n{PAPER}Your order 4513\n{TONER}{SUMS}").invoice
    assert invoice.po_numbers == ("4512", "4513")
    assert invoice.lines == (line("Paper A4 80 g", 10, 4, "4512"), line("Toner", 2, 30, "4513"))


def test_lines_belong_to_the_order_in_their_column():
    invoice = read(
        f"{HEAD}\nDescription\tPO no\tQty\tAmount\nPaper\t4512\t10\t40.00\nToner\t4513\t2\t60.00\n{SUMS}"
    ).invoice
    assert [(each.description, each.po_number) for each in invoice.lines] == [("Paper", "4512"), ("Toner", "4513")]
