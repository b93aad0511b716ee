"""E-invoices in each syntax. By default they state the invoice that `scans.printed` shows."""

import base64
import io
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium


@dataclass(frozen=True)
class Terms:
    number: str = "HT-20417"
    code: str = "380"
    day: str = "2026-03-17"
    supplier: str = "Harbour Tools Ltd"
    net: str = "1250.00"
    tax: str = "250.00"
    total: str = "1500.00"
    quantity: str = "5"
    order: str = "PO-881"


def ubl(root="Invoice", pdf=None, **changes):
    terms = Terms(**changes)
    schema = "urn:oasis:names:specification:ubl:schema:xsd"
    quantity = "CreditedQuantity" if root == "CreditNote" else "InvoicedQuantity"
    attached = pdf and (
        '<a:AdditionalDocumentReference><b:ID>copy</b:ID><a:Attachment><b:EmbeddedDocumentBinaryObject mimeCode="'
        f'application/pdf">{base64.encodebytes(pdf).decode()}</b:EmbeddedDocumentBinaryObject></a:Attachment>'
        "</a:AdditionalDocumentReference>"
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<{root} xmlns="{schema}:{root}-2" xmlns:a="{schema}:CommonAggregateComponents-2"
    xmlns:b="{schema}:CommonBasicComponents-2">
  <b:ID>{terms.number}</b:ID><b:IssueDate>{terms.day}</b:IssueDate><b:DueDate>2026-04-16</b:DueDate>
  <b:{root}TypeCode>{terms.code}</b:{root}TypeCode><b:DocumentCurrencyCode>GBP</b:DocumentCurrencyCode>
  <a:OrderReference><b:ID>{terms.order}</b:ID></a:OrderReference>{attached or ""}
  <a:AccountingSupplierParty><a:Party>
    <a:PartyTaxScheme><b:CompanyID>GB 980 7806 84</b:CompanyID><a:TaxScheme><b:ID>VAT</b:ID></a:TaxScheme>
    </a:PartyTaxScheme>
    <a:PartyLegalEntity><b:RegistrationName>{terms.supplier}</b:RegistrationName></a:PartyLegalEntity>
  </a:Party></a:AccountingSupplierParty>
  <a:AccountingCustomerParty><a:Party><a:PartyName><b:Name>Meadow Bakery Ltd</b:Name></a:PartyName></a:Party>
  </a:AccountingCustomerParty>
  <a:PaymentMeans>
    <a:PayeeFinancialAccount><b:ID>GB82 WEST 1234 5698 7654 32</b:ID></a:PayeeFinancialAccount>
    <a:PaymentMandate><a:PayerFinancialAccount><b:ID>GB33BUKB20201555555555</b:ID></a:PayerFinancialAccount>
    </a:PaymentMandate>
  </a:PaymentMeans>
  <a:TaxTotal><b:TaxAmount currencyID="EUR">290.10</b:TaxAmount></a:TaxTotal>
  <a:TaxTotal><b:TaxAmount currencyID="GBP">{terms.tax}</b:TaxAmount></a:TaxTotal>
  <a:LegalMonetaryTotal>
    <b:TaxExclusiveAmount currencyID="GBP">{terms.net}</b:TaxExclusiveAmount>
    <b:TaxInclusiveAmount currencyID="GBP">{terms.total}</b:TaxInclusiveAmount>
    <b:PrepaidAmount currencyID="GBP">500.00</b:PrepaidAmount>
    <b:PayableAmount currencyID="GBP">1000.00</b:PayableAmount>
  </a:LegalMonetaryTotal>
  <a:{root}Line>
    <b:{quantity}>{terms.quantity}</b:{quantity}><b:LineExtensionAmount>{terms.net}</b:LineExtensionAmount>
    <a:Item><b:Name>Oven repair</b:Name></a:Item>
    <a:Price><b:PriceAmount>2500.00</b:PriceAmount><b:BaseQuantity>10</b:BaseQuantity></a:Price>
  </a:{root}Line>
</{root}>""".encode()


def cii(**changes):
    terms = Terms(**changes)
    standard = "urn:un:unece:uncefact:data:standard"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<r:CrossIndustryInvoice xmlns:r="{standard}:CrossIndustryInvoice:100" xmlns:u="{standard}:UnqualifiedDataType:100"
    xmlns="{standard}:ReusableAggregateBusinessInformationEntity:100">
  <r:ExchangedDocument><ID>{terms.number}</ID><TypeCode>{terms.code}</TypeCode>
    <IssueDateTime><u:DateTimeString format="102">{terms.day.replace("-", "")}</u:DateTimeString></IssueDateTime>
  </r:ExchangedDocument>
  <r:SupplyChainTradeTransaction>
    <IncludedSupplyChainTradeLineItem>
      <SpecifiedTradeProduct><Name>Oven repair</Name></SpecifiedTradeProduct>
      <SpecifiedLineTradeAgreement><NetPriceProductTradePrice><ChargeAmount>250.00</ChargeAmount>
      </NetPriceProductTradePrice></SpecifiedLineTradeAgreement>
      <SpecifiedLineTradeDelivery><BilledQuantity>{terms.quantity}</BilledQuantity></SpecifiedLineTradeDelivery>
      <SpecifiedLineTradeSettlement><SpecifiedTradeSettlementLineMonetarySummation>
        <LineTotalAmount>{terms.net}</LineTotalAmount>
      </SpecifiedTradeSettlementLineMonetarySummation></SpecifiedLineTradeSettlement>
    </IncludedSupplyChainTradeLineItem>
    <ApplicableHeaderTradeAgreement>
      <SellerTradeParty><Name>{terms.supplier}</Name>
        <SpecifiedTaxRegistration><ID schemeID="FC">12/345</ID></SpecifiedTaxRegistration>
        <SpecifiedTaxRegistration><ID schemeID="VA">GB980780684</ID></SpecifiedTaxRegistration>
      </SellerTradeParty>
      <BuyerTradeParty><Name>Meadow Bakery Ltd</Name></BuyerTradeParty>
      <BuyerOrderReferencedDocument><IssuerAssignedID>{terms.order}</IssuerAssignedID></BuyerOrderReferencedDocument>
    </ApplicableHeaderTradeAgreement>
    <ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>GBP</InvoiceCurrencyCode>
      <SpecifiedTradeSettlementPaymentMeans>
        <PayerPartyDebtorFinancialAccount><IBANID>GB33BUKB20201555555555</IBANID></PayerPartyDebtorFinancialAccount>
        <PayeePartyCreditorFinancialAccount><IBANID>GB82WEST12345698765432</IBANID></PayeePartyCreditorFinancialAccount>
      </SpecifiedTradeSettlementPaymentMeans>
      <SpecifiedTradePaymentTerms><DueDateDateTime><u:DateTimeString>20260416</u:DateTimeString></DueDateDateTime>
      </SpecifiedTradePaymentTerms>
      <SpecifiedTradeSettlementHeaderMonetarySummation>
        <TaxBasisTotalAmount>{terms.net}</TaxBasisTotalAmount>
        <TaxTotalAmount currencyID="GBP">{terms.tax}</TaxTotalAmount>
        <GrandTotalAmount>{terms.total}</GrandTotalAmount>
      </SpecifiedTradeSettlementHeaderMonetarySummation>
    </ApplicableHeaderTradeSettlement>
  </r:SupplyChainTradeTransaction>
</r:CrossIndustryInvoice>""".encode()


def zugferd1(**changes):
    xml = cii(**changes)
    for new, old in {
        b"CrossIndustryInvoice": b"CrossIndustryDocument",
        b"r:Exchanged": b"r:HeaderExchanged",
        b"r:SupplyChain": b"r:SpecifiedSupplyChain",
        b"ApplicableHeader": b"ApplicableSupplyChain",
        b"SpecifiedLine": b"SpecifiedSupplyChain",
        b"HeaderMonetary": b"Monetary",
        b"LineMonetary": b"Monetary",
        b"IssuerAssignedID": b"ID",
    }.items():
        xml = xml.replace(new, old)
    return xml


def embedded(pdf, *files):
    """The PDF with these files attached, as in Factur-X."""
    with closing(pdfium.PdfDocument(pdf)) as document:
        for index, data in enumerate(files):
            document.new_attachment(f"file-{index}.xml").set_data(data)
        document.save(saved := io.BytesIO())
    return saved.getvalue()
