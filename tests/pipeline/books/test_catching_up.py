"""Entries from before a tracker was connected."""

from billtray.pipeline.books import catching_up
from tests.support.invoices import ISSUED, invoice_pdf
from tests.support.odoo import CREATE


def test_earlier_entries_are_previewed_and_then_each_is_in_odoo_once(office, odoo):
    office.receive(
        *(invoice_pdf(f"A-{n}", f"{60 * n}.00") for n in (1, 2, 3)), invoice_pdf("K-1", supplier="Kestrel AG")
    )
    there = odoo.enter_bill(odoo.add_vendor(), "A-2", 120, ISSUED)
    office.configure(tracker=odoo.config)
    office.act(3).void("Sent in error")
    register = office.register()
    assert [(each["case"], each["outlook"]) for each in office.json("send")] == [
        ("1", "send"),
        ("2", "there"),
        ("4", "hold"),
    ]
    assert CREATE not in odoo.calls

    office.run("send", "--yes", "--as", "ana")
    office.sweep()
    assert (odoo.numbers, office.register()) == (["A-2", "A-1"], register)
    references = [office.case(n)["resolutions"][-1]["reference"] for n in (1, 2, 4)]
    assert references == [str(odoo.bills()[1]["id"]), str(there), "BT-000004"]
    assert office.case(4)["reasons"] == ["unknown_vendor"]
    assert office.act(4).undo().state == "closed"
    assert [each.case.id for each in catching_up.preview(office.wiring)] == [4]

    office.act(1).void("Not ordered")
    office.sweep()
    assert (odoo.numbers, office.site.counts()) == (["A-2"], {"PROCESSED": 4})


def test_a_tracker_that_cannot_void_takes_earlier_entries_too(office, tracker):
    office.receive(invoice_pdf("A-1"))
    (office.folder / "orders.csv").write_text("po_number,supplier,currency,description,quantity,unit_price\n")
    office.configure(orders={"file": "orders.csv", "required": True})
    office.configure(tracker=tracker.config, companies={"main": {"names": "Example Office Inc"}})
    catching_up.send(office.wiring, catching_up.preview(office.wiring), "ana")
    office.sweep()
    (entry,) = office.json("export")
    assert (tracker.numbers, entry["reference"], entry["company"]) == (["A-1"], "T-1", "main")
    assert catching_up.preview(office.wiring) == []
