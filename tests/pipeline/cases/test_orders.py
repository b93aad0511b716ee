from decimal import Decimal

import pytest

from billtray.domain.errors import Refused
from billtray.domain.invoice import Field, LineItem
from tests.support.invoices import ISSUED
from tests.support.layouts import make_invoice, make_style

STYLE = make_style(5, "en_GB")
POSTED = ("PROCESSED", "posted")
USED_UP = ("REVIEW", "order_used_up")


def order(number="PO-4512", quantity=10, supplier=STYLE.name, currency="GBP"):
    return f"{number},{supplier},{currency},Toner,{quantity},75.00"


def write_orders(office, *rows):
    text = "\n".join(["po_number,supplier,currency,description,quantity,unit_price", *rows])
    (office.folder / "orders.csv").write_text(text + "\n")


def toner(quantity, price="75.00"):
    return LineItem("Toner", Decimal(quantity), Decimal(price), quantity * Decimal(price))


def bill(office, serial, quantity, *, orders=("PO-4512",), price="75.00", credit=False):
    """The mail's subject is the serial."""
    office.deliver(
        str(serial), make_invoice(STYLE, 1000 + serial, ISSUED, orders, [toner(quantity, price)], credit).pdf
    )


def swept(office):
    office.sweep()
    return list(office.outcomes().values())


@pytest.fixture(autouse=True)
def ten_toners_ordered(office):
    write_orders(office, order())
    office.configure(orders={"file": "orders.csv", "required": True})


def test_each_mismatch_has_its_own_reason(office):
    write_orders(office, order(), order("PO-7001", supplier="Birchwood Tools Ltd"), order("PO-7002", currency="USD"))
    bill(office, 1, 1, orders=())
    bill(office, 2, 2, orders=["PO-9999"])
    bill(office, 3, 3, orders=["PO-7001"])
    bill(office, 4, 4, orders=["PO-7002"])
    bill(office, 5, 5, price="80.00")
    bill(office, 6, 10)
    bill(office, 7, 7)
    reasons = ["missing_order", "unknown_order", "wrong_supplier", "currency_mismatch", "amount_disagreement"]
    assert swept(office) == [*(("REVIEW", reason) for reason in reasons), POSTED, USED_UP]


def test_partial_deliveries_cannot_bill_more_than_was_ordered_even_in_one_burst(office, tracker):
    office.configure(tracker=tracker.config)
    for serial, quantity in enumerate((4, 4, 4, 2, 1)):
        bill(office, serial, quantity)
    assert swept(office) == [POSTED, POSTED, USED_UP, POSTED, USED_UP]
    assert sum(Decimal(each["net"]) for each in tracker.invoices) == 750


def test_an_invoice_that_waits_for_the_tracker_holds_its_share_of_the_order(office, tracker):
    office.configure(tracker=tracker.config)
    tracker.stop()
    bill(office, 1, 6)
    bill(office, 2, 6)
    assert swept(office) == [("FOR-PROCESSING", "service_down"), USED_UP]


def test_one_invoice_over_two_orders_uses_up_both(office):
    write_orders(office, order(), order("PO-4513", 5))
    lines = [toner(10), toner(5)]
    office.deliver("both", make_invoice(STYLE, 1001, ISSUED, ["PO-4512", "PO-4513"], lines).pdf)
    bill(office, 2, 1, orders=["PO-4513"])
    assert swept(office) == [POSTED, USED_UP]


def test_a_credit_note_gives_quantity_back_to_an_invoice_that_waits_for_it(office):
    bill(office, 1, 10)
    bill(office, 2, 3)
    bill(office, 3, 1)
    assert swept(office) == [POSTED, USED_UP, USED_UP]
    bill(office, 4, 3, credit=True)
    office.sweep()
    assert swept(office) == [POSTED, POSTED, USED_UP, POSTED]


def test_a_waiting_case_is_checked_again_when_the_orders_change(office):
    bill(office, 1, 4, orders=["PO-4600"])
    assert swept(office) == [("REVIEW", "unknown_order")]
    write_orders(office, order(), order("PO-4600"))
    assert swept(office) == [POSTED]


@pytest.mark.parametrize("respelled", ["4512", "po 04512"])
def test_respelling_an_orders_number_forgets_nothing_that_it_had_billed(office, respelled):
    bill(office, 1, 10)
    office.sweep()
    write_orders(office, order(respelled))
    bill(office, 2, 9)
    assert swept(office) == [POSTED, USED_UP]


def test_orders_with_the_same_digits_are_billed_apart(office):
    write_orders(office, order(), order("SO-4512"))
    bill(office, 1, 10)
    bill(office, 2, 9, orders=["SO-4512"])
    assert swept(office) == [POSTED, POSTED]


def test_an_unreadable_orders_file_makes_invoices_wait_until_it_is_mended(office):
    write_orders(office, order(quantity="ten"))
    bill(office, 1, 4)
    assert swept(office) == [("FOR-PROCESSING", "service_down")]
    write_orders(office, order())
    assert swept(office) == [POSTED]


def test_accepting_a_difference_needs_its_flag_and_a_note_and_counts_against_the_order(office):
    bill(office, 1, 10, price="80.00")
    office.sweep()
    assert office.act(1).accept().reasons == ("amount_disagreement",)
    with pytest.raises(Refused, match="needs a note"):
        office.act(1).accept(difference=True, note=" ")
    office.act(1).accept(difference=True, note="The new price was agreed.")
    bill(office, 2, 1)
    assert swept(office) == [POSTED, USED_UP]


def test_picking_an_order_settles_an_invoice_that_names_none(office):
    bill(office, 1, 4, orders=())
    office.sweep()
    office.act(1).correct({Field.PO_NUMBERS: ("PO-4512",)})
    assert swept(office) == [POSTED]
    assert office.cases()[0]["po_numbers"] == ["PO-4512"]
