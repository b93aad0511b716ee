"""Originals go to a product's mail-in address, through a real SMTP server."""

import pytest

from tests.support.invoices import invoice_pdf

BILLS = "bills.x7@products.example"


@pytest.fixture
def mailing(office, smtp):
    office.configure(tracker={"kind": "mail", "to": BILLS, "sender": "AP <ap@office.example>", "smtp": smtp.config})
    return office


def test_each_checked_original_is_mailed_once_and_whole(mailing, smtp):
    pdf, credit = invoice_pdf("A-1", supplier="Müller Papier GmbH"), invoice_pdf("C-1", title="Credit note")
    mailing.receive(("Rechnung ä.pdf", pdf), pdf, credit)
    files = [(each.get_filename(), each.get_content()) for mail in smtp.mails for each in mail.iter_attachments()]
    assert (files, smtp.envelopes[0].rcpt_tos) == ([("Rechnung ä.pdf", pdf), ("file-1.pdf", credit)], [BILLS])
    subjects = ["Invoice A-1 from Müller Papier GmbH", "Credit note C-1 from Northwind Paper Ltd"]
    assert [mail["Subject"] for mail in smtp.mails] == subjects
    assert f"<{mailing.case(1)['resolutions'][0]['reference']}>" == smtp.mails[0]["Message-ID"]
    assert mailing.site.counts() == {"PROCESSED": 2, "DUPLICATE": 1}
    assert mailing.act(1).void("Sent in error").by_hand


def test_a_lost_reply_goes_to_a_person_and_nothing_is_sent_again(mailing, smtp):
    smtp.hangs_up = True
    mailing.receive(invoice_pdf("A-1"))
    smtp.hangs_up = False
    mailing.sweep()
    assert (mailing.outcomes()["Mail 1"], len(smtp.mails)) == (("REVIEW", "post_unconfirmed"), 1)


@pytest.mark.parametrize(
    ("fault", "outcome", "named"),
    [
        ({"refusal": "451 Try later"}, ("FOR-PROCESSING", "service_down"), "451 Try later"),
        ({"unknown": {BILLS}}, ("FOR-PROCESSING", "service_down"), "Check tracker.to"),
        ({"refusal": "552 Too large"}, ("ERROR", "tracker_refused"), "552 Too large"),
    ],
)
def test_a_mail_that_the_server_did_not_take_says_why_and_can_be_sent_later(mailing, smtp, fault, outcome, named):
    vars(smtp).update(fault)
    mailing.receive(invoice_pdf("A-1"))
    assert (mailing.outcomes()["Mail 1"], named in str(mailing.json("mail", "show", 1))) == (outcome, True)
    smtp.refusal, smtp.unknown = None, set()
    mailing.site.relabel("Mail 1", "FOR-PROCESSING")
    mailing.sweep()
    assert (mailing.site.counts(), len(smtp.mails)) == ({"PROCESSED": 1}, 1)
