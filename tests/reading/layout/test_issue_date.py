from datetime import date

import pytest

from billtray.domain.invoice import Field
from billtray.domain.reasons import Reason
from tests.reading.layout.reading import read, reasons

MARCH_4, APRIL_3 = date(2026, 3, 4), date(2026, 4, 3)


def invoice(lines, address="", total="120.00 EUR"):
    return f"Acme Tools Ltd\n{address}\nInvoice number: 17\n{lines}\nTotal: {total}"


@pytest.mark.parametrize(
    "printed",
    [
        *(
            "2026-03-04",
            "2026/3/4",
            "04.03.2026",
            "4. 3. 2026",
            "04.03.26",
            "4 March 2026",
            "March 4th, 2026",
            "04-Mar-26",
        ),
        *(
            "Wednesday, March 4, 2026",
            "4. März 2026",
            "4 mars 2026",
            "4 maart 2026",
            "4 de marzo de 2026",
            "4 de março de 2026",
        ),
        *("4 marca 2026", "4. března 2026", "2026-03-04T10:15:00", "04MAR2026"),
    ],
)
def test_dates_are_read_in_every_language(printed):
    reading = read(invoice(f"Date: {printed}"))
    assert (reading.doubts, reading.invoice.issue_date) == ((), MARCH_4)


def test_an_ambiguous_date_offers_both_readings():
    reading = read(invoice("Date: 03/04/2026"))
    assert reasons(reading) == {Reason.AMBIGUOUS_DATE}
    assert {each.value for each in reading.candidates[Field.ISSUE_DATE]} == {"2026-03-04", "2026-04-03"}


@pytest.mark.parametrize(
    ("text", "settings", "issued"),
    [
        (invoice("Date: 03/04/2026"), {"date_order": "MDY"}, MARCH_4),
        (invoice("Date: 03/04/2026"), {"date_order": "DMY"}, APRIL_3),
        (invoice("Date: 03/04/2026\nDue date: 03/18/2026"), {"date_order": "DMY"}, MARCH_4),
        (invoice("Date: 03/04/2026\nDue date: 03/05/2026\nTerms: 30 days"), {}, APRIL_3),
        (invoice("Date: 03/04/2026", "Dayton, OH 45402", "$120.00"), {}, MARCH_4),
        (invoice("Date: 03/04/2026", "Leeds LS1 4AP", "£120.00"), {"date_order": "MDY"}, APRIL_3),
        (invoice("Date: 03/04/2026\nDue date: 25/04/2026", "Dayton, OH 45402", "$120.00"), {}, APRIL_3),
        ("Acme SARL\nFacture n° 17\nDate : 03/04/2026\nTotal TTC : 120,00 €", {}, APRIL_3),
    ],
)
def test_the_order_comes_from_other_dates_the_country_or_the_config(text, settings, issued):
    reading = read(text, **settings)
    assert (reading.doubts, reading.invoice.issue_date) == ((), issued)


@pytest.mark.parametrize(
    "lines",
    [
        "Due date: 2026-04-03\nOrder date: 2026-02-20\nDate: 2026-03-04",
        "Date: 2026-03-09\nInvoice date: 2026-03-04",
        "Shipment date: 2026-03-01\nDate: 2026-03-04",
        "Order no: 4512 Date: 2026-02-01\nDate: 2026-03-04",
        "Period: 2026-02-01 - 2026-02-28\nMarch 4, 2026",
        "50674 Köln\nKöln, den 04.03.2026\nLieferdatum: 01.03.2026",
    ],
)
def test_the_issue_date_is_told_from_other_dates(lines):
    reading = read(invoice(lines))
    assert (reading.doubts, reading.invoice.issue_date) == ((), MARCH_4)


@pytest.mark.parametrize(
    "lines",
    [
        "Due date: 2026-04-03",
        "Harvest date: 2026-03-04",
        "Date: 2062-03-04",
        "Date: 2026-02-30",
        "Date: 2026-03-04\nDue date: 2025-04-03",
        "Date: 2026-03-04\nDate: 2026-03-09",
    ],
)
def test_a_missing_or_implausible_date_is_in_doubt(lines):
    assert reasons(read(invoice(lines))) == {Reason.UNSURE_DATE}
