import pytest

from tests.support.bodies import body_mail, invoice_html, link_notice
from tests.support.browser import add_user, logged_in_tab, running_page
from tests.support.invoices import invoice_pdf

pytestmark = pytest.mark.xdist_group("chromium")


def test_a_body_is_shown_and_accepted_and_a_linked_invoice_is_attached(office, chromium):
    office.site.deliver(body_mail("Your invoice", invoice_html("NW-1001")))
    office.site.deliver(body_mail("Your invoice is ready", link_notice("NW-1002")))
    office.sweep()
    body, notice = (office.mail(subject)["id"] for subject in ("Your invoice", "Your invoice is ready"))
    add_user(office, "ana")
    with running_page(office) as address, logged_in_tab(chromium, address, "ana") as tab:
        tab.goto(f"/cases/{body}")
        assert tab.locator(".paper img").evaluate("picture => picture.naturalWidth") > 500
        printed = tab.request.get(tab.get_by_role("link", name="As a PDF").get_attribute("href"))
        assert printed.body().startswith(b"%PDF-")
        with tab.expect_navigation():
            tab.keyboard.press("Enter")
        tab.goto(f"/cases/{notice}")
        assert "portal.northwindpaper.example" in tab.locator(".reasons").inner_text()
        file = {"name": "a.pdf", "mimeType": "application/pdf", "buffer": invoice_pdf("NW-1002")}
        tab.locator("input[type=file]").set_input_files(file)
        with tab.expect_navigation():
            tab.get_by_role("button", name="Attach").click()
    office.sweep()
    assert sorted(office.register()) == [("NW-1001", "120.00"), ("NW-1002", "120.00")]
    assert office.site.counts() == {"PROCESSED": 2}
