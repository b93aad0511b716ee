import io
from zipfile import ZipFile

from tests.support.invoices import ISSUED, invoice_pdf, unsure_pdf


def test_paid_takes_an_invoice_off_the_list_and_undo_brings_it_back(ana, office):
    office.receive(invoice_pdf("A-1"))
    assert "Nothing is unpaid" in ana.open("/due").press("Paid").texts("h2")
    ana.press("Undo")
    assert ana.open("/due").texts("td.corner") == ["120.00 EUR"]


def test_a_month_is_shown_downloaded_and_locked(ana, office):
    office.receive(invoice_pdf("A-1"), unsure_pdf("B-1", "60.00"))
    ana.open(f"/month?month={ISSUED:%Y-%m}")
    assert (ana.texts(".big"), "is still open" in ana.texts(".items li")[0]) == (["120.00 EUR"], True)
    assert len(ZipFile(io.BytesIO(ana.client.get(f"/month.zip?month={ISSUED:%Y-%m}").data)).namelist()) == 4
    assert "cannot be unlocked" in ana.press("Lock").refusal
    assert ana.press("Lock", for_good="on").texts("h1 .tag") == ["Locked"]
