"""Opening an IMAP connection, and saying what to do when that fails."""

import re
import socket
import ssl
from contextlib import ExitStack, suppress
from datetime import timedelta

from imapclient import IMAPClient
from imapclient.exceptions import CapabilityError, IMAPClientAbortError, IMAPClientError, LoginError

from billtray.config.mailbox import ImapSettings
from billtray.config.microsoft import IMAP_HOSTS
from billtray.domain.certificates import explain_refusal
from billtray.domain.errors import ServiceDown
from billtray.mailbox.failures import down

# ValueError is what the client raises on an answer that it cannot parse.
FAILURES = (IMAPClientError, OSError, ValueError)
# How servers say that a refusal will pass.
TEMPORARY = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|OVERQUOTA)\]|throttl|too many|try again|temporar", re.IGNORECASE)
_BACK_OFF = re.compile(r"Suggested Backoff Time: (\d{1,8}) milliseconds")
_NO_RIGHTS = "authenticated but not connected"


def log_in(settings: ImapSettings) -> IMAPClient:
    if not settings.microsoft:
        return _connect(settings, token=None)
    from billtray.microsoft import Microsoft

    microsoft = Microsoft(settings.microsoft)
    try:
        return _connect(settings, microsoft.token())
    except LoginError as refusal:
        if TEMPORARY.search(str(refusal)):
            raise
    return _connect(settings, microsoft.token(fresh=True))  # asking anew shows whether the sign-in was revoked


def _connect(settings: ImapSettings, token: str | None) -> IMAPClient:
    context = None if settings.security == "none" else _tls_context(settings)
    client = IMAPClient(
        settings.host,
        settings.port,
        ssl=settings.security == "tls",
        ssl_context=context,
        timeout=settings.timeout.total_seconds(),
    )
    with ExitStack() as on_failure:
        on_failure.callback(hang_up, client)
        client.normalise_times = False
        # The client writes a SEARCH in two parts, and the second would wait 40 ms for the first to be acknowledged.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if settings.security == "starttls":
            client.starttls(context)
        if token:
            client.oauth2_login(settings.username, token)
        elif settings.password is not None:
            password = settings.password.get_secret_value()
            # LOGIN carries only ASCII, and the client sends the name unquoted.
            simple = password.isascii() and re.fullmatch(r"[\w.@+-]+", settings.username, re.ASCII)
            (client.login if simple else client.plain_login)(settings.username, password)
        on_failure.pop_all()
    return client


def hang_up(client: IMAPClient) -> None:
    """Closes the connection without LOGOUT, which would wait out the time-out on a dead line."""
    with suppress(OSError):
        client.shutdown()


def explain(error: Exception, settings: ImapSettings) -> ServiceDown:
    server = f"{settings.host}:{settings.port}" if settings.port else settings.host
    said = str(error) or type(error).__name__
    if settings.password and (password := settings.password.get_secret_value()):
        said = said.replace(password, "***")
    said = " ".join(said.split())[:300].rstrip(".")
    if back_off := _BACK_OFF.search(said):
        wait = timedelta(milliseconds=int(back_off[1]))
        return down(f"The IMAP server {server} is throttling. If it recurs, raise poll.every.", retry_after=wait)
    if _NO_RIGHTS in said:
        return down(
            f"The IMAP server {server} took the login and will not open {settings.username}: {said}. "
            "It is overloaded, or IMAP is off for that mailbox, or whoever signed in lacks Full Access to it."
        )
    match error:
        case ssl.SSLCertVerificationError():
            problem = (
                f"has a certificate that cannot be trusted: {explain_refusal(error.verify_message)}. "
                "Check mailbox.host, or name its authority in mailbox.ca_file."
            )
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            problem = 'does not speak TLS on this port. Correct mailbox.port, or set mailbox.security = "starttls".'
        case CapabilityError():
            problem = f"lacks a feature: {said}. Check mailbox.port and mailbox.security."
        case LoginError() if not isinstance(error.__context__, IMAPClientAbortError) and not TEMPORARY.search(said):
            problem = f"refused the login of {settings.username}: {said}. {_login_advice(settings)}"
        case OSError() | IMAPClientAbortError():
            return down(
                f"No connection to the IMAP server {server}: {said}. "
                "Check that it runs, and mailbox.host, mailbox.port and mailbox.security."
            )
        case _:
            return down(f"The IMAP server {server} failed: {said}. If this lasts, check its log and the quota.")
    return down(f"The IMAP server {server} {problem}", needs_person=True)


def _login_advice(settings: ImapSettings) -> str:
    if settings.microsoft and settings.microsoft.client_secret:
        return (
            "The app needs IMAP.AccessAsApp, a service principal and Full Access to the mailbox: see docs/microsoft.md."
        )
    if settings.microsoft:
        return "Check that IMAP is on for it, and sign in as someone with Full Access to it: billtray auth microsoft"
    if settings.host.lower() in IMAP_HOSTS:
        return "Microsoft 365 takes no password. Replace it with [mailbox.microsoft]: see docs/microsoft.md."
    return "Correct mailbox.username and mailbox.password; many providers want an app password."


def _tls_context(settings: ImapSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        message = f"Cannot load mailbox.ca_file {settings.ca_file}: {error.strerror}. Name a readable PEM file."
        raise down(message, needs_person=True) from None
