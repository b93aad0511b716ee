import pytest
from hypothesis import given
from hypothesis import strategies as st

from billtray.mailbox.headers import MAX_TEXT, envelope_of, head_of
from tests.mailbox.mails import NOON


@pytest.mark.parametrize(
    ("raw", "subject"),
    [
        (b"Subject: Invoice\r\n\t42\r\n\r\nSubject: body", "Invoice 42"),
        (b"From a@b Mon Mar 9\nbroken line\nsubject : Invoice 42\n\n", "Invoice 42"),
        (b"From: a@b\n\nSubject: body", ""),
        (b"\r\nSubject: body", ""),
        (b"Subject: =?iso-8859-1?q?M=E4rz?= =?utf-8?b?IDQy?=", "März 42"),
        (b"Subject: =?no-such-charset?q?Invoice_42?=", "Invoice 42"),
        (b"Subject: =?utf-8?q?a=0D=0ABcc:_b=00?=", "a Bcc: b"),
        (b"Subject: =?utf-7?q?+2AA-?= 42", "=?utf-7?q?+2AA-?= 42"),
        (b"Subject: M\xe4rz\x0042", "M\ufffdrz 42"),
        pytest.param(b"Subject: " + b"=?utf-8?q?xxxx?= " * 100_000, "x" * MAX_TEXT, id="huge"),
    ],
)
def test_a_subject_is_read_from_any_header(raw, subject):
    assert envelope_of("1", head_of(raw), NOON).subject == subject


@pytest.mark.parametrize("date", ["", "soon", "31 Feb 2026 08:00 +0000", "1 Jan 2026 08:00 +9999", "31 Dec 9999 23:59"])
def test_an_impossible_date_is_unknown(date):
    assert envelope_of("1", f"Date: {date}".encode(), NOON).sent_at is None


PIECES = st.sampled_from(
    b'=?|?=|?q?|?b?|utf-8|utf-7|utf-16|idna|hex|\\ud800|+2AA-|=FF|\0|\xff|\xed\xa0\x80|<|>|"|(|,|:|@| |\r\n |9 Mar |'
    b"2026 |99999999999999999999|08:00 |+0800|=?utf-16?b?|=?unicode_escape?q?".split(b"|")
)


@given(st.lists(PIECES | st.binary(max_size=3), max_size=20).map(b"".join))
def test_an_envelope_can_always_be_stored(value):
    envelope = envelope_of("1", b"Subject: %b\nFrom: %b\nDate: %b" % (value, value, value), NOON)
    for text in (envelope.subject, envelope.sender):
        assert not set(text.encode()) & set(b"\0\r\n")
    assert envelope.sent_at is None or envelope.sent_at.tzinfo
