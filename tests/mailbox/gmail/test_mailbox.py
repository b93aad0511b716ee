import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler

import pytest
import time_machine

from billtray.domain.errors import BilltrayError, ServiceDown
from billtray.domain.labels import Label
from billtray.domain.mail import MailRef
from billtray.mailbox.gmail.consent import ask_consent
from tests.mailbox.mails import NOON, QUEUE, mail, queued, subjects
from tests.support.servers import serving


@pytest.fixture
def box(gmail_site, connect):
    return connect(gmail_site)


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Sleeping only moves the clock."""
    slept = []
    with time_machine.travel(time.time()) as clock:
        monkeypatch.setattr(time, "sleep", lambda seconds: (slept.append(seconds), clock.shift(seconds)))
        yield slept


@pytest.fixture(params=["gmail", "gmail_over_imap"])
def either_site(request):
    return request.getfixturevalue(f"{request.param}_site")


LONG_AGO = NOON.replace(year=2020)


def idle(gmail_site, connect, **settings):
    box = connect(gmail_site, **settings)
    box.prepare()
    assert box.waiting(LONG_AGO) == ([], [])
    gmail_site.requests.clear()
    return box


@pytest.mark.parametrize("intake", [None, "INBOX", "subject:invoice"])
def test_an_idle_poll_is_one_request(gmail_site, connect, intake):
    assert idle(gmail_site, connect, intake=intake).waiting(LONG_AGO) == ([], [])
    assert gmail_site.requests == ["messages_list"]


@pytest.mark.parametrize("intake", ["INBOX", "subject:invoice"])
def test_the_next_poll_after_an_idle_one_finds_mail_in_either_place(gmail_site, connect, intake):
    box = idle(gmail_site, connect, intake=intake)
    gmail_site.deliver(mail("Invoice 1"), None)
    assert [subjects(box, each) for each in box.waiting(LONG_AGO)] == [[], ["Invoice 1"]]
    gmail_site.trash("Invoice 1")
    assert box.waiting(LONG_AGO) == ([], [])
    gmail_site.deliver(mail("Queued by hand"))
    assert [subjects(box, each) for each in box.waiting(LONG_AGO)] == [["Queued by hand"], []]


def test_a_search_that_misses_queued_mail_hides_it_for_an_hour_at_most(gmail_site, connect, monkeypatch):
    box = idle(gmail_site, connect, intake="INBOX")
    gmail_site.deliver(mail("Invoice 1"))
    monkeypatch.setattr(gmail_site, "_matches", lambda message, term: False)
    assert box.waiting(LONG_AGO) == ([], [])
    later = time.monotonic() + 3601
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert subjects(box, box.waiting(LONG_AGO)[0]) == ["Invoice 1"]


def test_a_queue_with_an_unusual_name_is_never_left_to_the_search(gmail_site, connect, monkeypatch):
    box = idle(gmail_site, connect, intake="INBOX", label_prefix="Büro & Co/")
    gmail_site.deliver(mail("Invoice 1"), None)
    box.move(MailRef("", box.intake(LONG_AGO)[0]), QUEUE)
    monkeypatch.setattr(gmail_site, "_matches", lambda message, term: False)
    assert subjects(box, box.waiting(LONG_AGO)[0]) == ["Invoice 1"]


def test_mail_that_stays_in_the_intake_is_checked_against_the_labels_once(gmail_site, connect):
    box = idle(gmail_site, connect, intake="INBOX")
    gmail_site.deliver(mail("Our own digest"), None)
    first = box.waiting(LONG_AGO)
    gmail_site.requests.clear()
    assert (box.waiting(LONG_AGO), len(first[1]), len(gmail_site.requests)) == (first, 1, 2)


def test_a_burst_of_sixty_fits_a_minute_and_each_is_downloaded_once(gmail_site, box, waits):
    for number in range(60):
        gmail_site.deliver(mail(f"Invoice {number}"))
    box.prepare()
    box.also_processed(addresses := box.under(QUEUE))
    for address in addresses:
        ref = box.fetch(address).ref
        for label in (Label.PROCESSING, Label.PROCESSED):
            box.labels_at(address)
            box.move(ref, label)
    assert gmail_site.counts() == {"PROCESSED": 60}
    assert (gmail_site.units < 4600, waits) == (True, [])
    assert gmail_site.downloads == dict.fromkeys(addresses, 1)


def test_threads_share_the_quota_and_wait_for_it(gmail_site, connect):
    gmail_site.quota = 220
    gmail_site.deliver(mail("Invoice 1"))
    address = gmail_site.message("Invoice 1").id
    boxes = [connect(gmail_site, units_per_minute=200) for _ in range(3)]
    turn = threading.Lock()  # a sleep moves the clock, which must not happen while another's request is on its way

    def ask(box):
        with turn:
            box.labels_at(address)

    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda box: [ask(box) for _ in range(8)], boxes))
    assert gmail_site.requests.count("messages_get") == 24  # none was refused and sent again


def test_every_page_is_read(gmail_site, box):
    gmail_site.page_size = 2
    for subject in "abcd":
        gmail_site.deliver(mail(subject))
    assert subjects(box, box.under(QUEUE)) == list("abcd")


@pytest.mark.parametrize(
    ("status", "reason", "needs_person"),
    [
        (429, "rateLimitExceeded", False),
        (403, "userRateLimitExceeded", False),
        (503, "backendError", False),
        (403, "domainPolicy", True),
        (403, "dailyLimitExceeded", True),
        (401, "authError", True),
        (400, "failedPrecondition", False),
    ],
)
def test_a_lasting_failure_is_an_outage(gmail_site, box, status, reason, needs_person):
    ref = queued(gmail_site, box)
    gmail_site.fail(status, reason, times=100)
    for call in (lambda: box.find(ref), lambda: box.fetch(ref.address), lambda: box.move(ref, Label.ERROR)):
        with pytest.raises(ServiceDown, match=reason) as raised:
            call()
        assert raised.value.needs_person is needs_person
    gmail_site.recover()
    assert box.labels_at(ref.address) == {QUEUE}


def test_a_short_rate_limit_and_an_expired_access_token_go_unnoticed(gmail_site, box):
    ref = queued(gmail_site, box)
    gmail_site.rate_limit(times=2)
    gmail_site.expire_access_tokens()
    assert box.under(QUEUE) == [ref.address]


def test_a_revoked_token_asks_for_a_sign_in_and_the_new_one_is_picked_up(gmail_site, box, tmp_path):
    ref = queued(gmail_site, box)
    gmail_site.revoke()
    with pytest.raises(ServiceDown, match="billtray auth gmail") as raised:
        box.under(QUEUE)
    assert raised.value.needs_person
    assert "s3cret" not in str(raised.value)
    gmail_site.install(tmp_path)
    assert box.under(QUEUE) == [ref.address]


@pytest.mark.parametrize("content", [None, "", "[]", '{"installed": {}}'])
def test_a_missing_or_damaged_token_asks_for_a_sign_in(box, tmp_path, content):
    token = tmp_path / "gmail-token.json"
    token.unlink() if content is None else token.write_text(content)
    with pytest.raises(ServiceDown, match="billtray auth gmail"):
        box.check()


@pytest.mark.parametrize("status", [200, 404, None])
def test_something_else_answering_is_an_outage_and_not_a_deleted_mail(gmail_site, box, connect, status):
    class Portal(BaseHTTPRequestHandler):
        def do_GET(self):
            if status:
                self.wfile.write(b"HTTP/1.0 %d X\r\n\r\n<html>Sign in</html>" % status)

    ref = queued(gmail_site, box)
    with serving(Portal) as url, pytest.raises(ServiceDown):
        connect(gmail_site, api_url=url).find(ref)


def test_a_passing_failed_precondition_goes_unnoticed(gmail_site, box):
    gmail_site.fail(400, "failedPrecondition", times=2, method="labels_create")
    box.prepare()
    assert "LT-PROCESSING" in box.label_names()


def test_a_clock_that_is_set_back_does_not_use_up_the_quota(gmail_site, connect, waits):
    box = connect(gmail_site, units_per_minute=100)
    box.prepare()
    with time_machine.travel(time.time() - 86400) as clock:
        waits.clear()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "sleep", lambda seconds: (waits.append(seconds), clock.shift(seconds)))
            for _ in range(25):
                box.under(QUEUE)
    assert sum(waits) < 200


def test_a_nested_prefix_gets_its_parents(gmail_site, connect):
    box = connect(gmail_site, label_prefix="Office/AP/")
    box.prepare()
    assert {"Office", "Office/AP", "Office/AP/REVIEW"} < set(box.label_names())


def test_a_mistyped_intake_label_is_not_taken_for_a_search(gmail_site, connect):
    gmail_site.new_label("Invoices")
    gmail_site.deliver(mail("Invoice party"), None)
    with pytest.raises(ServiceDown, match="no label Invoice; did you mean Invoices") as raised:
        connect(gmail_site, intake="Invoice").intake(LONG_AGO)
    assert raised.value.needs_person
    assert len(connect(gmail_site, intake="(Invoice)").intake(LONG_AGO)) == 1


def test_a_proxy_from_the_environment_is_used(gmail_site, box, monkeypatch):
    asked = []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            asked.append(self.path)
            self.send_error(403)

    with serving(Proxy) as url, pytest.raises(ServiceDown, match="proxy"):
        monkeypatch.setenv("http_proxy", url)
        monkeypatch.setenv("no_proxy", "")
        box.check()
    assert set(asked) == {gmail_site.url.removeprefix("http://")}


def test_a_client_file_without_a_secret_is_named(gmail_site, tmp_path):
    client = {key: value for key, value in gmail_site.oauth_client.items() if key != "client_secret"}
    (tmp_path / "client.json").write_text(json.dumps({"installed": client}))
    with pytest.raises(BilltrayError, match="has no client_secret"):
        ask_consent(tmp_path / "client.json", 0, str)


def test_a_label_that_was_made_again_is_still_seen_and_removed(gmail_site, box):
    ref = queued(gmail_site, box)
    gmail_site.add_label("Invoice 1", "REVIEW")
    box.move(ref, Label.PROCESSED)
    assert gmail_site.counts() == {"PROCESSED": 1}
    gmail_site.delete_label("PROCESSED")
    gmail_site.add_label("Invoice 1", "PROCESSED")
    assert box.labels_at(ref.address) == {Label.PROCESSED}


def test_a_label_in_another_spelling_is_taken_over(gmail_site, box):
    gmail_site.new_label("lt/for processing")
    box.prepare()
    ref = queued(gmail_site, box)
    assert box.labels_at(ref.address) == {QUEUE}
    assert "LT-FOR-PROCESSING" not in box.label_names()


def test_intake_takes_a_query(gmail_site, connect):
    for subject, label in [("Invoice 1", None), ("Lunch", None), ("Invoice 2", "PROCESSED")]:
        gmail_site.deliver(mail(subject), label)
    box = connect(gmail_site, intake="subject:invoice")
    assert subjects(box, box.intake(LONG_AGO)) == ["Invoice 1"]


def test_spam_and_trash_are_listed_only_when_asked_for(either_site, connect):
    box = connect(either_site)
    spam, trashed = queued(either_site, box, "Spam"), queued(either_site, box, "Trashed")
    either_site.trash("Spam", "SPAM")
    either_site.trash("Trashed")
    assert box.under(QUEUE) == box.find(trashed) == []
    assert subjects(box, box.under(QUEUE, everywhere=True)) == ["Spam", "Trashed"]
    assert (box.labels_at(spam.address), box.labels_at(trashed.address)) == ({QUEUE}, None)


def test_a_move_keeps_a_persons_own_labels(either_site, connect):
    box = connect(either_site)
    ref = queued(either_site, box)
    either_site.add_label("Invoice 1", "mine")
    either_site.add_label("Invoice 1", "REVIEW")
    assert box.move(ref, Label.PROCESSED) == ref.key == either_site.message("Invoice 1").id
    assert (either_site.counts(), either_site.subjects("mine")) == ({"PROCESSED": 1}, ["Invoice 1"])


def test_all_mail_hidden_from_imap_is_an_outage(gmail_over_imap_site, connect):
    ref = queued(gmail_over_imap_site, connect(gmail_over_imap_site))
    gmail_over_imap_site.special = {}
    with pytest.raises(ServiceDown, match="Show in IMAP"):
        connect(gmail_over_imap_site).find(ref)


def test_a_digest_is_sent_once(gmail_site, box):
    message = EmailMessage()
    message["Subject"] = "Digest für März"
    gmail_site.fail(503, "backendError")
    with pytest.raises(ServiceDown):
        box.send(message)
    box.send(message)
    assert [sent["Subject"] for sent in gmail_site.sent] == ["Digest für März"]
