import base64
from datetime import date
from decimal import Decimal

import pytest

from billtray.domain.invoice import DocumentType, Invoice, LineItem
from billtray.domain.policy import ReadingPolicy
from billtray.domain.reasons import Reason
from billtray.reading import tasks
from billtray.unpack.mail import unpack
from tests.support.mails import make_mail, make_signed
from tests.support.scans import CONTEXT

IBAN = "IT60X0542811101000000123456"


def body(number="FT/12", code="TD01", total="<ImportoTotaleDocumento>122.00</ImportoTotaleDocumento>", means="MP05"):
    return f"""<FatturaElettronicaBody><DatiGenerali><DatiGeneraliDocumento>
        <TipoDocumento>{code}</TipoDocumento><Divisa>EUR</Divisa><Data>2026-03-17</Data><Numero>{number}</Numero>
        {total}</DatiGeneraliDocumento></DatiGenerali>
        <DatiBeniServizi><DettaglioLinee><Descrizione>Farina</Descrizione><Quantita>4.00</Quantita>
        <PrezzoUnitario>25.00</PrezzoUnitario><PrezzoTotale>100.00</PrezzoTotale></DettaglioLinee>
        <DatiRiepilogo><ImponibileImporto>100.00</ImponibileImporto><Imposta>22.00</Imposta></DatiRiepilogo>
        </DatiBeniServizi><DatiPagamento><DettaglioPagamento><ModalitaPagamento>{means}</ModalitaPagamento>
        <DataScadenzaPagamento>2026-04-16</DataScadenzaPagamento><ImportoPagamento>122.00</ImportoPagamento>
        <IBAN>{IBAN}</IBAN></DettaglioPagamento></DatiPagamento></FatturaElettronicaBody>"""


def fattura(*bodies):
    return f"""<?xml version="1.0"?><p:FatturaElettronica xmlns:p="urn:fatture:v1.2"><FatturaElettronicaHeader>
        <CedentePrestatore><DatiAnagrafici><IdFiscaleIVA><IdPaese>IT</IdPaese><IdCodice>12345670017</IdCodice>
        </IdFiscaleIVA><Anagrafica><Denominazione>Mulino Verdi S.r.l.</Denominazione></Anagrafica></DatiAnagrafici>
        </CedentePrestatore></FatturaElettronicaHeader>{"".join(bodies)}</p:FatturaElettronica>""".encode()


def readings(data):
    files = unpack(make_mail("Fattura", ("IT1_001.xml.p7m", data))).attachments
    return [tasks.read(file.data, CONTEXT, ReadingPolicy(), ())[1] for file in files]


@pytest.mark.parametrize("wrap", [bytes, make_signed, lambda xml: base64.encodebytes(make_signed(xml))])
def test_a_fattura_gives_every_value_bare_or_signed(wrap):
    (reading,) = readings(wrap(fattura(body())))
    assert reading.sure
    assert reading.invoice == Invoice(
        *(DocumentType.INVOICE, "Mulino Verdi S.r.l.", "FT/12", date(2026, 3, 17), date(2026, 4, 16), "EUR"),
        *(Decimal(100), Decimal(22), Decimal(122)),
        tax_id="IT12345670017",
        bank_accounts=(IBAN,),
        lines=(LineItem("Farina", Decimal(4), Decimal(25), Decimal(100)),),
    )


def test_each_invoice_of_a_lot_is_a_document_of_its_own():
    lot = fattura(body("1", total=""), body("2", code="TD04"), body("3", code="TD17"), body("4", means="MP19"))
    untotalled, credit, self_billed, debited = readings(lot)
    assert (untotalled.sure, untotalled.invoice.total) == (True, 122)
    assert (credit.sure, credit.invoice.document_type) == (True, DocumentType.CREDIT_NOTE)
    assert not self_billed.sure
    assert (debited.sure, debited.invoice.bank_accounts) == (True, ())


def test_sums_that_disagree_are_held():
    (reading,) = readings(fattura(body(total="<ImportoTotaleDocumento>150.00</ImportoTotaleDocumento>")))
    assert Reason.SUMS_DISAGREE in [doubt.reason for doubt in reading.doubts]
