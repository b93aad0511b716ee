from decimal import Decimal

import pytest

from billtray.domain.invoice import DocumentType, Field
from billtray.domain.reasons import Reason
from tests.reading.layout.reading import HEAD, read, reasons


@pytest.mark.parametrize(
    ("printed", "total"),
    [
        ("1,234.50 EUR", "1234.50"),
        ("1.234,50 €", "1234.50"),
        ("EUR 1 234,50", "1234.50"),
        ("CHF 1'234.50", "1234.50"),
        ("₹1,23,456.00", "123456.00"),
        ("Kč 12.100,-", "12100"),
        ("JPY 12,100", "12100"),
        ("PHP1,234.50", "1234.50"),
        ("P 1,234.50", "1234.50"),
        ("£40", "40"),
        ("1234567.5 EUR", "1234567.5"),
    ],
)
def test_any_grouping_is_read(printed, total):
    reading = read(f"{HEAD}Total: {printed}")
    assert (reading.sure, reading.invoice.total) == (True, Decimal(total))


@pytest.mark.parametrize(
    "printed",
    ["-120.00 EUR", "-€120.00", "€ -120,00", "(120.00) EUR", "(€120.00)", "EUR 120.00 CR", "120,00- EUR", "−120.00 €"],
)
def test_a_negative_total_makes_a_credit_note_with_a_positive_amount(printed):
    reading = read(f"{HEAD}Total: {printed}")
    assert reading.sure
    assert (reading.invoice.document_type, reading.invoice.total) == (DocumentType.CREDIT_NOTE, 120)


@pytest.mark.parametrize(
    "sums",
    [
        "Total - 120.00",
        "Amount: 120.00",
        "Amount due: 120.00",
        "Net: 100.00\nVAT 20%: 20.00\nTotal: 120.00",
        "Net amount: 100.00\nTax: 20.00\nTotal amount: 120.00",
        "Subtotal\t100.00\nVAT\t20.00\nTotal\t120.00\nPaid\t50.00\nBalance due\t70.00",
        "Subtotal\t100.00\nVAT\t20.00\nTotal\t120.00\nPrevious balance\t500.00\nTotal due\t620.00",
        "Total\t120.00\nAmount paid\t120.00\nAmount due\t0.00",
        "Total\t100.00\nVAT 20%\t20.00\nAmount payable\t120.00",
        "Total\t100.00\nVAT 20%\t20.00\nTotal\t120.00",
        "Subtotal\t110.00\nDiscount\t15.00\nShipping\t5.00\nTax\t20.00\nTotal\t120.00",
        "Total\t130.00\nDiscount\t-10.00\nAmount due\t120.00",
        "Subtotal\t100.00\nCGST 10%\t10.00\nSGST 10%\t10.00\nGrand total\t120.00",
        "Subtotal\t100.00\nEco levy\t3.00\nTax\t17.00\nTotal\t120.00",
        "Total\t120.00\nincl. 20% VAT\t20.00",
        "Total\t120.00\nVAT included\t20.00",
        "Total (tax included)\t120.00",
        "Subtotal\t120.00\nVAT 20%\t20.00\nTotal\t120.00",
        "Total\t120.00\nCash\t200.00\nChange\t80.00",
        "Total weight: 300.00 kg\nTotal items: 3\nTotal: 120.00",
        "\tNet\tVAT\tTotal\n\t100.00\t20.00\t120.00",
        "Total\t100.00\t20.00\t120.00",
        "Total............120.00",
        "Total\t100.00\nGST\t20.00\nNet Total\t120.00",
        "Total\t120.00\nVAT at 0% on 120.00\nBalance\t0.00",
        "Gesamtbetrag\t120,00\nZahlbetrag mit Skonto\t117,60",
        "Rate\tNet\tVAT\tGross\n20%\t50.00\t10.00\t60.00\n0%\t60.00\t0.00\t60.00\nTotal\t110.00\t10.00\t120.00",
        "Previous balance\t80.00\nPayments\t-30.00\nCurrent charges\t120.00\nTotal amount due\t170.00",
        "VATable Sales\t107.14\nVAT-Exempt Sales\t0.00\nVAT Amount\t12.86\nTotal Sales (VAT Inclusive)\t120.00\n"
        "Less: VAT\t12.86\nAmount Due\t107.14\nLess: Withholding Tax\t2.14\nTOTAL AMOUNT DUE\t117.86",
        "Subtotal\t100.00\fVAT\t20.00\nTotal\t120.00",
    ],
)
def test_the_total_is_told_from_subtotals_and_balances(sums):
    reading = read(f"{HEAD}Currency: EUR\n{sums}")
    assert (reading.doubts, reading.invoice.total) == ((), 120)


@pytest.mark.parametrize(
    "sums",
    [
        "Subtotal\t100.00\nVAT\t20.00\nTotal\t130.00",
        "Subtotal\t100.00\nVAT\t20.00\nTotal\t12.00",
        "Subtotal\t100.00\nVAT\t20.00\nTotal\t120.10",
        "Subtotal\t100.00\nVAT 20%\t20.00\nTotal\t100.00",
        "Subtotal\t100.00\nTotal\t120.00",
        "Total\t100.00\nVAT 20%\t20.00",
        "Subtotal\t100.00\nVAT\t20.00\nDeposit\t-50.00\nTotal\t70.00",
        "Item\tQty\tPrice\tAmount\nA\t1\t110.00\t110.00\nSubtotal\t\t\t100.00\nVAT\t\t\t20.00\nTotal\t\t\t130.00",
    ],
)
def test_sums_that_disagree_are_named(sums):
    reading = read(f"{HEAD}Currency: EUR\n{sums}")
    assert reasons(reading) == {Reason.SUMS_DISAGREE}
    assert not reading.is_certain(Field.TOTAL)


@pytest.mark.parametrize(
    "sums",
    [
        "Total\t100.00\nAmount due\t130.00",
        "Total\t100.00\nAmount due\t60.00",
        "Previous balance\t500.00\nTotal due\t620.00",
        "Less deposit\t50.00\nBalance due\t70.00",
        "Amount paid\t120.00\nAmount due\t0.00",
        "Total\t100.00\nALV\t25.00\nMaksettava\t125.00",
        "Total\t100.00\fTotal\t250.00",
        "Price\t12.50\nTotal\t1.250",
        "Widgets\t120.00",
        "Amount due\t0.00",
    ],
)
def test_a_total_that_may_be_something_else_is_in_doubt(sums):
    assert not read(f"{HEAD}Currency: EUR\n{sums}").is_certain(Field.TOTAL)


def test_net_and_tax_are_those_that_give_the_total():
    invoice = read(f"{HEAD}Subtotal\t110.00\nDiscount\t10.00\nVAT 7%\t3.50\nVAT 19%\t9.50\nTotal\t113.00 EUR").invoice
    assert (invoice.net, invoice.tax) == (100, 13)


@pytest.mark.parametrize(
    ("text", "settings", "currency"),
    [
        ("Total: $120.00", {"default_currency": "cad"}, "CAD"),
        ("Total: 120.00", {"default_currency": "PHP"}, "PHP"),
        ("Total: €120.00", {"default_currency": "PHP"}, "EUR"),
        ("Total: $120.00 AUD", {}, "AUD"),
        ("Total (NZD): $120.00", {}, "NZD"),
        ("Total: $120.00\nAll prices are in US Dollars", {}, "USD"),
        ("Total: $120.00", {}, None),
        ("Total: $120.00", {"default_currency": "EUR"}, None),
        ("Total: 120.00", {}, None),
        ("Total: AUS$120.00", {}, "AUD"),
        ("Customer ID 10234\nTotal: $120.00", {}, None),
        ("Currency: USD\nTotal: €120.00", {}, None),
        ("GSTIN: 36AABCU9603R1ZO\nTotal: R 120.00", {}, None),
        ("Dayton, OH 45402\nWire desk CAD\nTotal: $120.00", {}, None),
        ("Zurich, Switzerland\nTotal: 120.00\nA fee of 40 € is added if you pay later than agreed", {}, None),
        ("Toronto ON M5V 2T6\nTotal: $120.00\nEquivalent: USD 88.00", {}, None),
        ("Total: 120.00\nAccounts in EUR and USD", {}, None),
    ],
)
def test_a_currency_is_sure_only_if_printed_or_configured(text, settings, currency):
    reading = read(HEAD + text, **settings)
    assert (reading.invoice.currency if reading.is_certain(Field.CURRENCY) else None) == currency


def test_a_bare_dollar_follows_the_suppliers_address_and_not_the_customers():
    def invoice(supplier, customer):
        parties = f"Acme Inc.\n1 Elm Street\n{supplier}\n\nBill to:\nBuyer LLC\n2 Oak Road\n{customer}"
        return f"{parties}\n\nInvoice 1001\nDate: 2026-03-04\nTotal: $5.00"

    assert read(invoice("Dayton, OH 45402", "Toronto ON M5V 2T6")).invoice.currency == "USD"
    assert read(invoice("Toronto ON M5V 2T6", "Dayton, OH 45402")).invoice.currency == "CAD"
    assert reasons(read(invoice("Port Vila", "Dayton, OH 45402"))) == {Reason.UNSURE_CURRENCY}
