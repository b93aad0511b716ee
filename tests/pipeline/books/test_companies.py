"""Each invoice goes to the books of the company that it is made out to."""

import pytest

from billtray.domain.errors import Refused
from billtray.domain.invoice import Field
from tests.support.einvoices import ubl
from tests.support.invoices import ISSUED, invoice_lines, text_pdf

OFFICE, STUDIOS = "Example Office Inc", "Example Studios Ltd"


def billed_to(customer, number, **details):
    lines = [
        line.replace("Bill to: Example Office Inc", f"Bill to: {customer}") for line in invoice_lines(number, **details)
    ]
    return text_pdf([line for line in lines if line != "Bill to: None"])


def companies_of(office):
    return {each["invoice_number"]: each["company"] for each in office.json("export")}


@pytest.fixture
def group(office, odoo):
    """Two companies in one Odoo."""
    odoo.add_vendor()
    names = {"office": OFFICE, "studios": STUDIOS}
    tables = {key: {"names": name, "tracker": odoo.config | {"company": name}} for key, name in names.items()}
    office.configure(companies=tables)
    return office


def test_each_invoice_goes_to_its_own_company_in_odoo_and_a_person_places_the_rest(group, odoo):
    group.receive(
        billed_to(STUDIOS, "A-1"), billed_to(OFFICE, "A-2"), billed_to(None, "A-3"), billed_to("Other Corp", "A-4")
    )
    assert [reason for _, reason in group.outcomes().values()] == [
        "posted",
        "posted",
        "unsure_company",
        "not_our_invoice",
    ]
    assert group.act(3).accept().reasons == ("unsure_company",)
    with pytest.raises(Refused, match="Name one of office, studios"):
        group.act(3).accept(company="studio")
    group.act(3).accept(company="studios")
    group.act(1).void("Not ordered")
    group.sweep()
    assert [(bill["ref"], bill["company_id"][1]) for bill in odoo.bills()] == [("A-2", OFFICE), ("A-3", STUDIOS)]
    assert companies_of(group) == {"A-2": "office", "A-3": "studios"}


def test_the_odoo_of_one_company_being_down_holds_up_no_other(group, odoo):
    group.settings["companies"]["studios"]["tracker"]["api_key"] = "0" * 40
    group.configure()
    group.deliver("first", billed_to(STUDIOS, "A-1"))
    group.deliver("second", billed_to(OFFICE, "A-2"))
    group.sweep()
    assert (group.mail("first")["detail"], odoo.numbers) == ("Waiting for the tracker of studios.", ["A-2"])


@pytest.mark.parametrize("is_rejected", [False, True])
def test_a_copy_in_the_right_name_is_not_dropped_as_a_duplicate(office, is_rejected):
    office.configure(companies={"main": {"names": OFFICE}})
    office.receive(billed_to("Other Corp", "A-1"))
    if is_rejected:
        office.act(1).reject("Wrong name")
    office.receive(billed_to(OFFICE, "A-1"))
    if not is_rejected:
        office.act(1).claim()
        office.act(1).select(office.case(1)["documents"][-1])
        office.sweep()
    assert companies_of(office) == {"A-1": "main"}


def test_our_own_sales_invoice_is_never_booked(office):
    office.configure(companies={"main": {"names": [OFFICE], "tax_ids": ["GB980780684"]}})
    printed = billed_to("Meadow Bakery Ltd", "S-1", supplier=OFFICE, more=["VAT number: GB980780684"])
    office.receive(printed, ("s.xml", ubl(supplier=OFFICE, number="S-2", day=str(ISSUED))))
    assert office.site.counts() == {"REVIEW": 2}
    for case in (1, 2):
        assert "own_invoice" in office.case(case)["reasons"]
        assert "own_invoice" in office.act(case).accept({Field.SUPPLIER: OFFICE}, company="main").reasons
    office.sweep()
    assert office.register() == []
