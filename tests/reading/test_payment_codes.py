import base64
import json
from datetime import date
from decimal import Decimal

import pytest

from billtray.reading.payment_codes import PaymentCode, parse_codes

IBAN = "CH4431999123000889012"
AMOUNT = Decimal("1949.75")
DAY = date(2026, 3, 4)
SWISS = ["SPC", "0200", "1", IBAN, "S", "Acme AG", "Weg", "1", "2501", "Biel", "CH", *[""] * 7, "1949.75", "CHF"]


def signed(**data):
    return "eyJhbGciOiJub25lIn0." + base64.urlsafe_b64encode(json.dumps({"data": json.dumps(data)}).encode()).decode()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"BCD\n002\n1\nSCT\n\nAcme AG\n{IBAN}\nEUR1949.75", PaymentCode("Acme AG", AMOUNT, "EUR", IBAN)),
        (f"BCD\r\n002\r\n1\r\nSCT\r\n\r\nAcme AG\r\n{IBAN}", PaymentCode("Acme AG", account=IBAN)),
        ("\r\n".join(SWISS), PaymentCode("Acme AG", AMOUNT, "CHF", IBAN)),
        (f"SPD*1.0*ACC:{IBAN}+RAIFCH22*AM:1949.75*CC:CZK*RN:Acme AG", PaymentCode("Acme AG", AMOUNT, "CZK", IBAN)),
        ("upi://pay?pa=acme@bank&pn=Acme%20Ltd&am=1949.75", PaymentCode("Acme Ltd", AMOUNT, "INR")),
        (signed(DocNo="A/7", DocDt="04/03/2026", TotInvVal=1949.75), PaymentCode(None, AMOUNT, None, None, "A/7", DAY)),
        ("A:123456789*B:999999990*F:20260304*G:FT A/7*O:1949.75", PaymentCode(None, AMOUNT, None, None, "FT A/7", DAY)),
    ],
)
def test_each_kind_of_code_is_read(text, code):
    assert parse_codes([text]) == [code]


@pytest.mark.parametrize("text", ["https://acme.example/pay", "BCD\n002", "SPD*1.0", "eyJx.%%%", signed(DocNo="1")])
def test_links_and_damaged_codes_are_left_out(text):
    assert parse_codes([text]) == []
