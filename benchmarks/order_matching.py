"""Matching a ten-line invoice against a book of 20,000 order lines."""

import statistics
import time
from decimal import Decimal

from benchmarks.figures import Figure
from billtray.domain.invoice import DocumentType, Invoice, LineItem
from billtray.domain.orders import OrderBook, OrderLine, OrderRules, match_orders, orders_named

ORDERS, LINES_EACH, SUPPLIERS = 2000, 10, 60


def _order(number: int) -> list[OrderLine]:
    supplier = f"Supplier {number % SUPPLIERS} Ltd"
    return [
        OrderLine(f"PO-{number}", supplier, "EUR", f"Steel bracket {size} mm", Decimal(20), Decimal(size) / 4)
        for size in range(10, 10 + LINES_EACH)
    ]


def _invoice(order: list[OrderLine]) -> Invoice:
    """Worded unlike its order, so that each line takes the slower comparison by likeness."""
    lines = tuple(LineItem(f"{line.description}, zinc", line.quantity, line.unit_price, line.amount) for line in order)
    net = sum((line.amount for line in lines), Decimal(0))
    number = order[0].po_number.removeprefix("PO-")
    return Invoice(DocumentType.INVOICE, order[0].supplier, currency="EUR", net=net, po_numbers=(number,), lines=lines)


def measure() -> list[Figure]:
    """The median over 200 invoices, each for an order that was not matched before."""
    orders = [_order(number) for number in range(1, ORDERS + 1)]
    book = OrderBook(line for order in orders for line in order)
    seconds = []
    for order in orders[::10]:
        invoice = _invoice(order)
        start = time.perf_counter()
        named = orders_named(invoice, book)
        match = match_orders(invoice, book, (), supplier_names=(), rules=OrderRules(required=True))
        seconds.append(time.perf_counter() - start)
        assert named == [order[0].po_number] and not match.doubts and len(match.billed) == LINES_EACH
    return [Figure("Matching an invoice against 20,000 order lines", statistics.median(seconds) * 1000, "ms", 20)]
