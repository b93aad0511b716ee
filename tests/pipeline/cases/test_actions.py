"""What people do with cases."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from billtray.domain.cases.case import WaitsOn
from billtray.domain.errors import Refused
from billtray.domain.invoice import Field
from billtray.pipeline.monitoring.upkeep import close_booked_cases
from tests.support.invoices import ISSUED, invoice_lines, invoice_pdf, sha, text_pdf, unsure_pdf

SUPPLIER = "Northwind Paper Ltd"


@pytest.fixture
def waiting(office, tracker):
    office.configure(tracker=tracker.config)
    office.deliver("it", unsure_pdf("B-2041"))
    office.sweep()
    return office


@pytest.fixture
def revised(office, tracker):
    office.configure(tracker=tracker.config)
    office.deliver("original", invoice_pdf("A-1"))
    office.deliver("revision", invoice_pdf("A-1", "180.00"))
    office.sweep()
    return office


def test_five_messages_and_four_documents_are_one_case(office, tracker):
    orders = office.folder / "orders.csv"
    orders.write_text(
        f"po_number,supplier,currency,description,quantity,unit_price\nPO-700,{SUPPLIER},EUR,Paper,1,100\n"
    )
    office.configure(tracker=tracker.config, orders={"file": "orders.csv", "required": True})
    one = invoice_pdf("A-1")
    two, three = (invoice_pdf("A-1", more=[f"PO number: {order}"]) for order in ("PO-999", "PO-700"))
    four = invoice_pdf("A-1", "132.00", more=["PO number: PO-700"])

    def case():
        (only,) = office.cases()
        return only

    def arrives(subject, pdf):
        raw = office.deliver(subject, pdf)
        office.sweep()
        return raw

    raw = arrives("mail 1", one)
    assert (case()["state"], case()["reasons"]) == ("waiting", ["missing_order"])
    before = case()
    office.site.deliver(raw)
    office.sweep()
    assert case() == before
    arrives("mail 2", one)
    assert (len(case()["messages"]), len(case()["documents"])) == (2, 1)
    arrives("mail 3", two)
    assert (case()["state"], case()["selected"]) == ("revision_review", sha(one))

    assert "Claim it first" in office.run("case", "select", 1, sha(two), "--as", "ana", status=1).stderr
    office.run("case", "claim", 1, "--as", "ana")
    assert "belongs to ana" in office.run("case", "claim", 1, "--as", "ben", status=1).stderr
    office.run("case", "select", 1, sha(two), "--as", "ana")
    assert (case()["state"], case()["reasons"]) == ("waiting", ["unknown_order"])
    close = ("case", "close", 1, "--as", "ana", "--document")
    assert "is waiting" in office.run(*close, sha(two), "--reference", "R-1", status=1).stderr

    arrives("mail 4", three)
    office.act(1).select(sha(three))
    assert case()["state"] == "ready"
    assert "selected" in office.run(*close, sha(two), "--reference", "R-1", status=1).stderr
    assert "reference" in office.run(*close, sha(three), status=1).stderr
    office.run(*close, sha(three), "--reference", "R-1")
    assert case()["state"] == "closed"

    arrives("mail 5", four)
    shown = office.json("case", "show", 1)
    assert (shown["state"], len(shown["messages"]), len(shown["documents"])) == ("revision_review", 5, 4)
    assert [(each["actor"], each["document"], each["reference"]) for each in shown["resolutions"]] == [
        ("ana", sha(three), "R-1")
    ]
    assert tracker.posts == []
    assert [label for label, _ in office.outcomes().values()] == [
        "PROCESSED",
        "DUPLICATE",
        "PROCESSED",
        "PROCESSED",
        "REVIEW",
    ]


def test_of_several_processes_that_claim_at_once_one_wins(waiting):
    with ThreadPoolExecutor() as pool:
        runs = pool.map(lambda name: waiting.run("case", "claim", 1, "--as", name, status=None), ("ana", "ben", "cy"))
    assert sorted(run.returncode for run in runs) == [0, 1, 1]


def test_taking_over_is_deliberate_and_recorded(waiting):
    waiting.act(1).claim()
    for refused in (
        waiting.act(1, "ben").accept,
        waiting.act(1, "ben").release,
        lambda: waiting.act(1, "ben").assign("cy"),
    ):
        with pytest.raises(Refused, match="belongs to ana"):
            refused()
    waiting.act(1, "ben").claim(take_over=True)
    waiting.act(1, "ben").assign("cy")
    waiting.act(1, "cy").release()
    history = [(each["actor"], each["action"], each["detail"]) for each in waiting.json("case", "show", 1)["history"]]
    assert history[-3:] == [("ben", "took over", "from ana"), ("ben", "assigned", "to cy"), ("cy", "released", "")]


def test_an_action_on_a_case_that_changed_since_it_was_shown_is_refused(waiting):
    shown = waiting.cases()[0]["version"]
    waiting.act(1).wait(WaitsOn.SUPPLIER, "Asked for a clean copy.")
    with pytest.raises(Refused, match="changed since"):
        waiting.act(1, version=shown).accept()
    assert (waiting.cases()[0]["state"], waiting.cases()[0]["waits_on"]) == ("waiting", "supplier")


def test_a_correction_is_posted_as_typed_without_the_sums_that_it_contradicts(waiting, tracker):
    waiting.run("case", "correct", 1, "invoice_number=B-9", "total=1.200,50", "--as", "ana")
    assert (waiting.cases()[0]["state"], tracker.posts) == ("ready", [])
    waiting.sweep()
    (saved,) = tracker.invoices
    assert (saved["invoice_number"], saved["total"], saved["net"], saved["tax"]) == ("B-9", "1200.50", None, None)
    assert waiting.site.counts() == {"PROCESSED": 1}


def test_a_case_cannot_be_accepted_without_a_value_that_posting_needs(waiting):
    with pytest.raises(Refused, match="without its total"):
        waiting.act(1).accept({Field.TOTAL: None})


def test_a_correction_into_an_invoice_that_was_posted_is_held_beside_it(waiting, tracker):
    waiting.deliver("posted", invoice_pdf("A-1"))
    waiting.sweep()
    waiting.act(1).accept({Field.INVOICE_NUMBER: "a 1"})
    assert waiting.cases()[0]["reasons"] == ["possible_duplicate"]
    waiting.act(1).accept()
    waiting.sweep()
    assert (tracker.numbers, waiting.outcomes()["it"]) == (["A-1"], ("REVIEW", "possible_duplicate"))


def test_a_rejected_file_that_comes_again_goes_back_to_a_person(waiting, tracker):
    waiting.act(1).reject("Not ours.")
    waiting.deliver("again", unsure_pdf("B-2041"))
    waiting.sweep()
    assert waiting.outcomes() == {"it": ("PROCESSED", "rejected"), "again": ("REVIEW", "sent_again")}
    waiting.act(1).accept()
    waiting.sweep()
    assert tracker.numbers == ["B-2041"]


def test_a_dismissed_revision_leaves_the_case_as_it_was(revised, tracker):
    with pytest.raises(Refused, match="Dismiss its revision"):
        revised.act(1).reject()
    revised.act(1).dismiss()
    revised.sweep()
    assert (revised.cases()[0]["state"], revised.cases()[0]["total"], len(tracker.posts)) == ("closed", "120.00", 1)
    assert revised.outcomes()["revision"] == ("PROCESSED", "dismissed")


def test_a_selected_revision_never_posts_by_itself(revised, tracker):
    revision = sha(invoice_pdf("A-1", "180.00"))
    revised.act(1).claim()
    revised.act(1).select(revision)
    revised.sweep()
    assert (len(tracker.posts), revised.site.subjects("REVIEW")) == (1, ["revision"])
    revised.act(1).close(revision[:12], "T-1")
    revised.sweep()
    assert revised.site.counts() == {"PROCESSED": 2}
    assert [entry["total"] for entry in revised.json("export")] == ["180.00"]


def test_a_revision_of_a_row_that_we_never_posted_is_settled_by_hand_too(office, tracker):
    office.configure(tracker=tracker.config)
    tracker.preload("A-1", SUPPLIER, "60.00")
    office.deliver("it", invoice_pdf("A-1"))
    office.sweep()
    office.act(1).claim()
    office.act(1).select(sha(invoice_pdf("A-1")))
    office.sweep()
    assert (office.outcomes()["it"], tracker.posts) == (("REVIEW", "revision_review"), [])


def test_not_a_duplicate_holds_for_the_row_that_was_shown(office, tracker):
    office.configure(tracker=tracker.config)
    tracker.preload("A-1")
    office.deliver("it", invoice_pdf("A-1"))
    office.sweep()
    office.act(1).accept()
    assert office.cases()[0]["reasons"] == ["possible_duplicate"]
    office.act(1).accept(not_duplicate=True)
    office.sweep()
    assert (office.outcomes()["it"], len(tracker.posts)) == (("PROCESSED", "posted"), 1)


def test_an_invoice_booked_straight_into_the_tracker_ends_its_case(waiting, tracker):
    waiting.deliver("found", unsure_pdf("B-2042"))
    waiting.deliver("other total", unsure_pdf("B-2043"))
    waiting.sweep()
    waiting.run("case", "booked", 1, "--reference", "R-7", "--as", "ana")
    tracker.preload("B-2042", SUPPLIER, "120.00", issue_date=ISSUED)
    tracker.preload("B-2043", SUPPLIER, "12.00")
    assert close_booked_cases(waiting.wiring) == [2]
    waiting.sweep()
    assert (waiting.site.counts(), tracker.posts) == ({"PROCESSED": 2, "REVIEW": 1}, [])


def test_merged_cases_are_one_and_all_their_mails_follow_it(waiting, tracker):
    clean = invoice_pdf("B-2041", "180.00")
    waiting.deliver("clean copy", clean)
    waiting.sweep()
    assert waiting.outcomes()["clean copy"] == ("REVIEW", "possible_duplicate")
    waiting.run("case", "merge", 2, "--into", 1, "--as", "ana")
    assert waiting.site.counts() == {"REVIEW": 2}
    waiting.act(1).select(sha(clean))
    waiting.sweep()
    assert (waiting.site.counts(), [Decimal(each["total"]) for each in tracker.invoices]) == ({"PROCESSED": 2}, [180])


def test_a_pdf_with_two_invoices_is_split_by_page_range(office, tracker):
    office.configure(tracker=tracker.config)
    office.deliver("two", text_pdf(invoice_lines("A-1"), invoice_lines("A-2", "60.00")))
    office.sweep()
    with pytest.raises(Refused, match="do not overlap"):
        office.act(1).split([(1, 2), (2, 2)])
    office.run("case", "split", 1, "1", "2", "--as", "ana")
    office.sweep()
    assert (office.site.counts(), tracker.numbers) == ({"PROCESSED": 1}, ["A-1", "A-2"])


def test_new_suppliers_can_be_held_and_new_cases_go_to_the_owner(office):
    office.configure(review={"new_suppliers": True, "owner": "ana"})
    office.deliver("first", invoice_pdf("A-1"))
    office.deliver("second", invoice_pdf("A-2"))
    office.sweep()
    assert [(case["reasons"], case["owner"]) for case in office.cases()] == [(["new_supplier"], "ana")] * 2
    office.act(1).accept()
    office.sweep()
    assert office.site.counts() == {"PROCESSED": 2}
