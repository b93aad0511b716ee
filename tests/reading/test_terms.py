from decimal import Decimal

import pytest

from billtray.domain.invoice import Terms
from billtray.reading.terms import terms_in

EARLY = Terms(30, discount_percent=Decimal(2), discount_days=10)


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("Terms: Net 30", Terms(30)),
        ("Net 45 EOM", Terms(45, end_of_month=True)),
        ("Payment is due within thirty (30) days. Returns within 14 days.", Terms(30)),
        ("Returns are paid for within 14 days. Payable within 60 days", Terms(60)),
        ("Payment terms: 30 days Incoterm: DAP delivered at place", Terms(30)),
        ("Due upon receipt", Terms(0)),
        ("Zahlbar innerhalb 14 Tagen ohne Abzug", Terms(14)),
        ("Conditions de règlement : 30 jours fin de mois", Terms(30, end_of_month=True)),
        ("Pagamento: bonifico 60 gg fine mese", Terms(60, end_of_month=True)),
        ("Gelieve binnen 14 dagen te betalen", Terms(14)),
        ("Betalningsvillkor 30 dagar", Terms(30)),
        ("2/10 net 30", EARLY),
        ("2% Skonto bei Zahlung innerhalb von 10 Tagen, 30 Tage netto", EARLY),
        ("Payable within 30 days; 2% discount if paid within 10 days", EARLY),
        ("Paid by card ending 4242", Terms(is_settled=True)),
        ("The amount will be collected by direct debit on 3 May", Terms(is_settled=True)),
        ("Der Betrag wird von Ihrem Konto abgebucht.", Terms(is_settled=True)),
        ("Le montant sera prélevé le 5 mai", Terms(is_settled=True)),
    ],
)
def test_terms_are_read(text, terms):
    assert terms_in(text) == terms


@pytest.mark.parametrize(
    "text",
    [
        "Net 30.00 VAT 6.00",
        "Net 120 EUR",
        "Consulting, 3 days",
        "Interest is due on payments that are 30 days late",
        "This invoice can be paid by card",
        "Goods remain ours until paid in full",
        "Already paid: 0.00",
        "Bills paid by credit card carry a 3% fee",
        "Bereits bezahlt 50,00",
        "Do not pay to any other account",
    ],
)
def test_what_only_looks_like_terms_is_not(text):
    assert terms_in(text) is None
