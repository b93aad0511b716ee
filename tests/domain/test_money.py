from decimal import Decimal

import pytest

from billtray.domain.money import amount_of, currency_of, with_cents


@pytest.mark.parametrize(
    ("amount", "text"), [("1.5", "1.50"), ("1.500", "1.50"), ("1E+3", "1000.00"), ("0.1250", "0.125"), ("-2", "-2.00")]
)
def test_equal_amounts_are_written_alike_and_lose_no_digit(amount, text):
    assert f"{with_cents(Decimal(amount)):f}" == text


@pytest.mark.parametrize(
    ("sign", "code"),
    [("€", "EUR"), ("zł", "PLN"), ("php", "PHP"), ("US$", "USD"), ("$", None), ("¥", None), ("", None)],
)
def test_only_a_sign_with_one_meaning_names_a_currency(sign, code):
    assert currency_of(sign) == code


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,234.500", "1234.5"), ("1.234,567", "1234.567"), ("1,23,456.00", "123456"), ("0.125", "0.125")],
)
def test_a_second_kind_of_mark_or_a_leading_zero_makes_three_digits_decimals(text, value):
    assert amount_of(text) == Decimal(value)
