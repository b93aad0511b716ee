"""One mail that the mailbox fails on does not stop the others, and a mailbox that fails blames no mail."""

from contextlib import suppress
from datetime import timedelta

import pytest

from billtray.clock import now
from billtray.domain.errors import ServiceDown
from billtray.mailbox.failures import down
from billtray.pipeline.mail.polling import Poller
from billtray.store import outages
from tests.support.dovecot import running_imap
from tests.support.invoices import invoice_pdf, unsure_pdf
from tests.support.office import running_office
from tests.support.relay import relayed

ASIDE, POSTED = ("ERROR", "not_downloaded"), ("PROCESSED", "posted")


def services_down(office):
    with office.wiring.store.read() as db:
        return {name: outage.message for name, outage in outages.current(db).items()}


def deliver(office, *subjects):
    for subject in subjects:
        office.deliver(subject, invoice_pdf(f"A-{sum(subject.encode())}"))


def withhold(office, monkeypatch, subjects):
    kind = type(office.wiring.mailbox)
    fetch = kind.fetch

    def fetch_unless_withheld(box, address):
        if (fetched := fetch(box, address)) and fetched.envelope.subject in subjects:
            raise down("It is on a disk that is offline.")
        return fetched

    monkeypatch.setattr(kind, "fetch", fetch_unless_withheld)


def test_mail_that_cannot_be_downloaded_is_set_aside_until_it_is_queued_again(any_office, monkeypatch):
    office, withheld = any_office, {"bad 1", "bad 2"}
    withhold(office, monkeypatch, withheld)
    deliver(office, "bad 1", "bad 2")
    office.sweep()
    assert (office.site.counts(), list(services_down(office))) == ({"FOR-PROCESSING": 2}, ["mail download"])

    deliver(office, "good")
    office.sweep()
    assert office.outcomes() == {"good": POSTED, "bad 1": ASIDE, "bad 2": ASIDE}
    assert (office.site.counts(), services_down(office)) == ({"ERROR": 2, "PROCESSED": 1}, {})

    withheld.clear()
    office.site.relabel("bad 1", "FOR-PROCESSING")
    office.sweep()
    assert (office.outcomes(), len(office.mails())) == ({"good": POSTED, "bad 1": POSTED, "bad 2": ASIDE}, 3)


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        (rb"UID FETCH 1 .*BODY.PEEK\[\]", b"NO [UNAVAILABLE] Try later"),
        (rb"UID FETCH 1[ ,].*BODY", b"NO [UNAVAILABLE] Try later"),
        (rb"UID FETCH 1 .*BODY.PEEK\[\]", None),
    ],
    ids=["its body is refused", "its headers too", "no answer"],
)
def test_a_fetch_that_fails_on_one_mail_stops_no_other(imap_site, command, answer):
    with relayed(imap_site) as relay, running_office(imap_site) as office:
        office.configure(mailbox=imap_site.config | {"port": relay.port, "timeout": "60s" if answer else "1s"})
        relay.intercept(command, answer, folder=b"LT-FOR-PROCESSING")
        deliver(office, "bad", "good")
        office.sweep()
        assert (imap_site.subjects("ERROR"), imap_site.subjects("PROCESSED")) == (["bad"], ["good"])


@pytest.mark.parametrize("refusal", ["disconnect-immediately", "no-after"])
def test_a_mail_that_dovecot_cannot_open_stops_no_other(refusal):
    with running_imap(f"imap_fetch_failure = {refusal}") as site, running_office(site) as office:
        deliver(office, "bad", "good")
        next(file for file in site.path.glob(".LT-FOR-PROCESSING/*/*") if b"Subject: bad" in file.read_bytes()).chmod(0)
        office.sweep()
        assert sorted(office.outcomes().values()) == [ASIDE, POSTED]
        assert site.subjects("PROCESSED") == ["good"]


def test_a_folder_that_refuses_mail_holds_up_only_its_own(imap_site):
    with relayed(imap_site) as relay, running_office(imap_site) as office:
        office.configure(mailbox=imap_site.config | {"port": relay.port})
        relay.intercept(rb"MOVE.*REVIEW", b"NO [NOPERM] Permission denied")
        office.deliver("unsure", unsure_pdf("B-2"))
        deliver(office, "good")
        office.sweep()
        assert (imap_site.subjects("PROCESSED"), imap_site.subjects("REVIEW")) == (["good"], [])
        assert "move a mail to REVIEW" in services_down(office)["relabelling"]
        relay.intercept(None)
        office.sweep()
        assert (imap_site.counts(), services_down(office)) == ({"PROCESSED": 1, "REVIEW": 1}, {})


def poll_each_minute(office, clock, minutes):
    office.configure(poll={"every": "1m"})
    poller, good = Poller(), []
    for minute in range(minutes):
        with suppress(ServiceDown):
            poller.poll(office.wiring)
            good.append(minute)
        clock.shift(timedelta(minutes=1))
    return good


def test_a_wrong_password_is_tried_a_few_times_an_hour(imap_site, clock):
    with relayed(imap_site) as relay, running_office(imap_site) as office:
        office.configure(mailbox=imap_site.config | {"port": relay.port})
        relay.intercept(rb"LOGIN", b"NO [AUTHENTICATIONFAILED] Authentication failed.")
        assert poll_each_minute(office, clock, 59) == []
        assert relay.commands.count(b"LOGIN") == 5
        relay.intercept(None)
        assert poll_each_minute(office, clock, 1) == [0]  # after a restart


def test_gmail_is_left_alone_until_the_time_that_it_names(gmail_site, clock):
    with running_office(gmail_site) as office:
        until = now() + timedelta(minutes=14, seconds=30)
        message = f"User-rate limit exceeded.  Retry after {until:%Y-%m-%dT%H:%M:%S}.000Z"
        gmail_site.fail(429, "rateLimitExceeded", message=message)
        assert poll_each_minute(office, clock, 17) == [15, 16]
