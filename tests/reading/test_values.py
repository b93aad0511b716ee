from datetime import date
from decimal import Decimal

import pytest

from billtray.domain.errors import Refused
from billtray.reading.values import parse_typed_amount, parse_typed_date


@pytest.mark.parametrize(
    "text",
    [
        "1234.5",
        " 1,234.50 ",
        "1.234,50",
        "1 234,50",
        "1\xa0234,50 €",
        "₱1,234.50",
        "1'234.50",
        "EUR 1234,5",
        "php 1234.50",
    ],
)
def test_amounts_are_taken_as_people_type_them(text):
    assert parse_typed_amount(text) == Decimal("1234.50")


@pytest.mark.parametrize(
    ("text", "value"),
    [("-12.50", "-12.50"), ("(12.50)", "-12.50"), ("0", "0"), ("1,234,567", "1234567"), ("0.125", "0.125")],
)
def test_signs_and_clear_groupings_are_kept(text, value):
    assert parse_typed_amount(text) == Decimal(value)


@pytest.mark.parametrize("text", ["", "abc", "12abc", "1e9", "NaN", "1.2.3", "12 34", "1,23,4", "20%", ".5", "9" * 50])
def test_rubbish_is_not_an_amount(text):
    with pytest.raises(Refused, match="is not an amount"):
        parse_typed_amount(text)


@pytest.mark.parametrize("text", ["1,234", "1.234"])
def test_an_amount_that_could_be_a_thousand_times_off_is_refused(text):
    with pytest.raises(Refused, match="thousands or decimals"):
        parse_typed_amount(text)


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("2026-03-04", None),
        (" 4 March 2026", None),
        ("Mar 4, 2026", None),
        ("4.3.2026", None),
        ("3/4/26", "MDY"),
        ("04/03/2026", "DMY"),
    ],
)
def test_dates_are_taken_as_people_type_them(text, order):
    assert parse_typed_date(text, order) == date(2026, 3, 4)


def test_an_ambiguous_date_is_refused_with_both_readings():
    with pytest.raises(Refused, match="2026-03-04 or 2026-04-03"):
        parse_typed_date("03/04/2026", None)


@pytest.mark.parametrize("text", ["", "12", "tomorrow", "2026-02-30", "March 2026", "2026-03-04 2026-03-05"])
def test_rubbish_is_not_a_date(text):
    with pytest.raises(Refused, match="is not a date"):
        parse_typed_date(text, "DMY")
