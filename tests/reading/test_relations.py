"""What a document says of other documents, in each built-in language."""

from decimal import Decimal

import pytest

from billtray.domain.content import Content, Method, Page, Word
from billtray.domain.invoice import DocumentType, Invoice, Mention, Reference, Role
from billtray.domain.reading import Reading
from billtray.reading.relations import with_relations

# A receipt's title, a sentence that replaces F-104, and a line that takes its deposit off.
PHRASES = {
    "en": ("Payment receipt", "This invoice supersedes F-104", "Less down payment invoice F-104"),
    "de": ("Zahlungsbeleg", "Diese Rechnung ersetzt F-104", "Abzüglich Anzahlungsrechnung F-104"),
    "fr": ("Reçu", "Annule et remplace la facture F-104", "Facture d'acompte F-104"),
    "es": ("Recibo de pago", "Sustituye a la factura F-104", "Anticipo factura F-104"),
    "it": ("Ricevuta", "Sostituisce la fattura F-104", "Acconto fattura F-104"),
    "nl": ("Betaalbewijs", "Deze factuur vervangt F-104", "Aanbetaling factuur F-104"),
    "pt": ("Recibo", "Substitui a fatura F-104", "Adiantamento fatura F-104"),
    "pl": ("Potwierdzenie zapłaty", "Zastępuje fakturę F-104", "Faktura zaliczkowa F-104"),
    "cs": ("Potvrzení o platbě", "Nahrazuje fakturu F-104", "Zálohová faktura F-104"),
    "sv": ("Kvitto", "Ersätter faktura F-104", "Avgår förskott faktura F-104"),
    "no": ("Kvittering", "Erstatter faktura F-104", "Forskudd faktura F-104"),
    "da": ("Betalingskvittering", "Erstatter faktura F-104", "Forudbetaling faktura F-104"),
    "hu": ("Nyugta", "Az F-104 számlát helyettesíti", "Előlegszámla F-104"),
    "tr": ("Tahsilat makbuzu", "F-104 numaralı fatura yerine", "Avans faturası F-104"),
    "id": ("Kwitansi", "Menggantikan faktur F-104", "Dikurangi uang muka faktur F-104"),
}


def read(*lines):
    words = [
        Word(text, 50 + 60 * column, 20 * row, 108 + 60 * column, 20 * row + 10)
        for row, line in enumerate(lines)
        for column, text in enumerate(line.split())
    ]
    invoice = Invoice(DocumentType.INVOICE, invoice_number="F-150", total=Decimal("600.00"))
    content = Content(pages=(Page(600, 800, tuple(words)),))
    return with_relations(Reading(invoice, Method.TEXT), content).invoice


@pytest.mark.parametrize(("receipt", "replaces", "deposit"), PHRASES.values(), ids=PHRASES)
def test_receipts_replacements_and_deposits_are_recognised(receipt, replaces, deposit):
    paid = read(receipt, "F-104", "600.00")
    assert (paid.role, Reference("F-104") in paid.refers_to) == (Role.RECEIPT, True)
    assert read(replaces, "600.00").refers_to == (Reference("F-104", Mention.REPLACED),)
    final = read("Total 600.00", f"{deposit} -120.00", "= 480.00")
    assert (final.prepaid, final.refers_to) == (Decimal("120.00"), (Reference("F-104", Mention.DEPOSIT_INVOICE),))


def test_an_invoice_that_merely_speaks_of_a_receipt_or_quotes_another_is_related_to_none():
    plain = read("Invoice F-150", "Payable upon receipt of this invoice", "Your last invoice was F-104", "600.00")
    assert (plain.role, plain.refers_to, plain.prepaid) == (None, (), None)
