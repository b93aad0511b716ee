"""In real Chromium. They share one worker, and so one browser."""

import hashlib
from datetime import timedelta

import pytest

from tests.support.browser import add_user, logged_in_tab, running_page
from tests.support.invoices import ISSUED, invoice_lines, invoice_pdf, text_pdf, unsure_pdf

pytestmark = pytest.mark.xdist_group("chromium")


@pytest.fixture
def address(office, tracker):
    office.configure(tracker=tracker.config)
    add_user(office, "ana")
    add_user(office, "ben")
    with running_page(office) as address:
        yield address


def press(tab, words):
    with tab.expect_navigation():
        tab.get_by_role("button", name=words).click()


def key(tab, name):
    with tab.expect_navigation():
        tab.keyboard.press(name)


def test_five_mails_and_four_documents_make_one_case(orders, office, tracker, chromium, address):
    versions = [("PO-1", "120.00"), ("PO-2", "108.00"), ("PO-7", "120.00"), ("PO-7", "96.00")]
    pdfs = [invoice_pdf("N-1", total, more=[f"PO number: {order}"]) for order, total in versions]
    hashes = [hashlib.sha256(pdf).hexdigest() for pdf in pdfs]

    def arrives(pdf):
        raw = office.deliver("Invoice N-1", pdf)
        office.sweep()
        return raw

    def now():
        (case,) = office.cases()
        return case["state"], hashes.index(case["selected"]) + 1, len(case["messages"]), len(case["documents"])

    with logged_in_tab(chromium, address, "ana") as ana, logged_in_tab(chromium, address, "ben") as ben:
        office.site.deliver(arrives(pdfs[0]))
        office.sweep()
        assert now() == ("waiting", 1, 1, 1)
        arrives(pdfs[0])
        assert now() == ("waiting", 1, 2, 1)
        arrives(pdfs[1])
        assert now() == ("revision_review", 1, 3, 2)

        ana.goto("/cases/1"), ben.goto("/cases/1")
        assert {"PO-1", "PO-2", "120.00", "108.00"} <= set(ana.locator("mark").all_inner_texts())
        press(ana, "Claim it")
        press(ben, "Claim it")
        assert "belongs to ana" in ben.get_by_role("alert").inner_text()

        press(ana, "Use the revision")
        assert now() == ("waiting", 2, 3, 2)
        assert "There is no order PO-2" in ana.locator(".reasons").inner_text()
        assert not ana.locator("[value=close]").count()

        arrives(pdfs[2])
        ana.reload()
        press(ana, "Use the revision")
        assert (now(), tracker.posts) == (("ready", 3, 4, 3), [])

        ana.goto("/cases/1")
        press(ana, "Close the case")
        assert "reference" in ana.get_by_role("alert").inner_text()
        ana.get_by_label("its reference").fill("T-100")
        key(ana, "Enter")
        assert now() == ("closed", 3, 4, 3)

        arrives(pdfs[3])
        assert (now(), tracker.posts) == (("revision_review", 3, 5, 4), [])
        ana.goto("/cases/1")
        assert ana.locator(".versus thead th").all_inner_texts() == ["Booked as T-100", "Revision"]


def test_cases_are_corrected_by_keyboard_alone_and_then_posted(office, tracker, chromium, address):
    office.deliver("First", unsure_pdf("M-2"))
    office.sweep()
    other_day = ISSUED - timedelta(days=9)
    lines = invoice_lines("B-7", "60.00", "Birch Metals Ltd", more=[f"Invoice date: {other_day}"])
    office.deliver("Second", text_pdf(lines))
    office.sweep()
    with logged_in_tab(chromium, address, "ana") as tab:
        key(tab, "Enter")
        assert tab.locator(".paper img").evaluate("picture => picture.naturalWidth") > 1000
        tab.keyboard.press("e")
        tab.keyboard.press("Control+a")
        tab.keyboard.type("M-2/jk")
        key(tab, "Enter")
        option = tab.locator(f".option[value='{other_day}']")
        tab.keyboard.press(option.get_attribute("data-key"))
        assert tab.locator(".mark.chosen[data-field=issue_date]").get_attribute("data-value") == str(other_day)
        key(tab, "Enter")
        office.sweep()
        tab.goto("/register")
        assert tab.locator(".lead small").all_inner_texts() == ["Invoice B-7", "Invoice M-2/jk"]
    posted = [(each["invoice_number"], each["issue_date"]) for each in tracker.invoices]
    assert posted == [("M-2/jk", str(ISSUED)), ("B-7", str(other_day))]


def test_of_two_browsers_that_accept_at_once_one_wins_and_it_is_posted_once(office, tracker, chromium, address):
    office.deliver("Please pay", unsure_pdf("M-2"))
    office.sweep()
    with logged_in_tab(chromium, address, "ana") as ana, logged_in_tab(chromium, address, "ben") as ben:
        tabs = {"ana": ana, "ben": ben}
        for name, tab in tabs.items():
            tab.goto("/cases/1")
            tab.get_by_label("Invoice number").fill(f"{name}-1")
        with ana.expect_navigation(), ben.expect_navigation():
            for tab in tabs.values():
                tab.evaluate("setTimeout(() => document.querySelector('[data-key=Enter]').click())")
        winner = office.cases()[0]["owner"]
        (loser,) = set(tabs) - {winner}
        assert f"belongs to {winner}" in tabs[loser].get_by_role("alert").inner_text()
        assert tabs[loser].get_by_label("Invoice number").input_value() == f"{loser}-1"
    office.sweep()
    assert [post.body["invoice_number"] for post in tracker.posts] == [f"{winner}-1"]


def test_no_page_is_wider_than_a_phone(orders, office, chromium, address):
    office.deliver("Invoice " + "long" * 40, ("name" * 40 + ".pdf", invoice_pdf("N-1")))
    office.sweep()
    with logged_in_tab(chromium, address, "ana", viewport={"width": 360, "height": 740}) as tab:
        for path in ("/", "/cases/1", "/mail", "/mail/1", "/register", "/suppliers", "/suppliers/1", "/report"):
            assert tab.goto(path).ok
            assert tab.evaluate("document.documentElement.scrollWidth") <= 360, path
