import ssl
from email.message import EmailMessage

import pytest
import trustme
from aiosmtpd.smtp import AuthResult
from pydantic import ValidationError

from billtray.config.notify import DigestSettings, SmtpSettings
from billtray.domain.errors import ServiceDown
from billtray.notify.email import Smtp
from tests.support.servers import free_port
from tests.support.smtp import running_smtp

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data")


def mail(to="ana@office.example"):
    message = EmailMessage()
    message["From"], message["To"] = "ap@office.example", to
    return message


@pytest.fixture(params=["tls", "starttls"])
def secured(request, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=(login.login, login.password) == (b"ap", b"right one"), handled=False)

    tls = {"ssl_context": context, "auth_require_tls": False} if request.param == "tls" else {"tls_context": context}
    with running_smtp(authenticator=authenticator, **tls) as server:
        login = {"security": request.param, "ca_file": tmp_path / "ca.pem", "username": "ap", "password": "right one"}
        yield server, lambda **changes: Smtp(SmtpSettings(**server.config | login | changes))


def test_mail_goes_encrypted_and_only_to_a_trusted_server_with_the_right_login(secured):
    server, client = secured
    client().send(mail())
    for change, cause in (({"password": "wrong"}, "refuses the login"), ({"ca_file": None}, "cannot be trusted")):
        with pytest.raises(ServiceDown, match=cause):
            client(**change).send(mail())
    assert len(server.mails) == 1


def test_a_server_without_starttls_is_not_used_in_the_clear(smtp):
    with pytest.raises(ServiceDown, match="STARTTLS"):
        Smtp(SmtpSettings(**smtp.config | {"security": "starttls"})).send(mail())
    assert not smtp.mails


def test_a_server_out_of_reach_is_named():
    port = free_port()
    with pytest.raises(ServiceDown, match=f"127.0.0.1:{port} cannot be used"):
        Smtp(SmtpSettings(host="127.0.0.1", port=port)).check()


def test_one_wrong_address_does_not_keep_the_mail_from_the_others(smtp, caplog):
    smtp.unknown = {"gone@office.example"}
    client = Smtp(SmtpSettings(**smtp.config))
    client.send(mail("gone@office.example, ana@office.example"))
    assert smtp.envelopes[0].rcpt_tos == ["ana@office.example"]
    assert "gone@office.example" in caplog.text
    with pytest.raises(ServiceDown, match="refuses the recipients gone@"):
        client.send(mail("gone@office.example"))


def test_settings_are_taken_as_people_type_them():
    settings = DigestSettings(to="ana@office.example; Ben Cruz <ben@office.example>", at="7:30")
    assert settings.to == ("ana@office.example", "Ben Cruz <ben@office.example>")
    assert str(settings.at) == "07:30:00"


@pytest.mark.parametrize(
    "wrong", [{"at": 8}, {"at": "24:00"}, {"at": "08:00+02:00"}, {"to": "ana"}, {"to": "a@b\nBcc: c@d"}]
)
def test_an_hour_or_an_address_that_is_not_one_is_refused(wrong):
    with pytest.raises(ValidationError, match="write it like"):
        DigestSettings(**wrong)
