"""Calls to the Gmail API: within its quota, and with each failure told apart."""

import re
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Any

import httplib2
from google.auth.exceptions import GoogleAuthError, RefreshError
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter
from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_random_exponential

from billtray.clock import now
from billtray.config.mailbox import GmailSettings
from billtray.domain.certificates import explain_refusal
from billtray.domain.errors import Service, ServiceDown
from billtray.mailbox.failures import down
from billtray.mailbox.gmail.token import SIGN_IN_AGAIN, TokenFile

Json = dict[str, Any]

_UNITS = {
    "getProfile": 1,
    "labels.list": 1,
    "labels.create": 5,
    "messages.list": 5,
    "messages.modify": 5,
    "messages.get": 20,
    "messages.send": 100,
}
_TIMEOUT = 60
_TRIES = 3  # of a failure that may pass, within six seconds. Anything longer is the pipeline's to wait out


class Rejected(ServiceDown):
    """Gmail objects to this one request. An outage, unless the caller knows what the status means here."""

    status: int


def _may_pass(error: BaseException) -> bool:
    """Whether the failure may be gone within seconds. A wait that Gmail names is kept, or it would grow."""
    return type(error) is ServiceDown and not error.needs_person and error.retry_after is None


class GmailApi:
    def __init__(self, settings: GmailSettings, token_path: Path) -> None:
        self._url = settings.api_url
        self._quota = RateLimitItemPerMinute(settings.units_per_minute)
        self._account = str(token_path)
        self._token = TokenFile(token_path)
        self._http = httplib2.Http(timeout=_TIMEOUT)

    def call(self, method: str, **arguments: object) -> Json:
        retrying = Retrying(
            retry=retry_if_exception(_may_pass),
            # A second try of a send that timed out could deliver it twice.
            stop=stop_after_attempt(1 if method == "messages.send" else _TRIES),
            wait=wait_random_exponential(multiplier=2),
            reraise=True,
        )
        return retrying(self._call_once, method, arguments)

    def _call_once(self, method: str, arguments: dict[str, object]) -> Json:
        http = AuthorizedHttp(self._token.credentials(), self._http)
        self._wait_for_quota(_UNITS[method])
        request = _methods(self._url)[method](userId="me", **arguments)
        try:
            answer = request.execute(http=http)
        except HttpError as error:
            raise _explain(error) from None
        except (GoogleAuthError, OSError, HTTPException, httplib2.HttpLib2Error, ValueError, TypeError) as error:
            # The last two are how the libraries fail on an answer that is not the JSON they expect.
            self.close()
            raise _explain_no_answer(error, self._url) from None
        if not isinstance(answer, dict):
            raise down(f"{self._url} does not answer like Gmail. Check for a proxy or a sign-in page on the way.")
        return answer

    def close(self) -> None:
        self._http.close()

    def _wait_for_quota(self, units: int) -> None:
        while not _limiter.hit(self._quota, self._account, cost=units):
            if _limiter.get_window_stats(self._quota, self._account).reset_time > time.time() + 61:
                _limiter.clear(self._quota, self._account)  # the clock was set back
            time.sleep(0.25)


_limiter = MovingWindowRateLimiter(MemoryStorage())  # one for all threads, as the quota is the account's


@cache
def _methods(url: str) -> dict[str, Any]:
    """Gmail's request builders, made once. Each thread sends the requests over its own connection."""
    users = build("gmail", "v1", http=httplib2.Http(), client_options={"api_endpoint": url}).users()
    resources = {"": users, "labels": users.labels(), "messages": users.messages()}
    return {method: getattr(resources[method.rpartition(".")[0]], method.rpartition(".")[2]) for method in _UNITS}


def _explain(error: HttpError) -> ServiceDown:
    status, said = error.status_code, " ".join(str(error.reason).split())[:300].rstrip(".")
    if status == 429 or (status == 403 and b"ratelimitexceeded" in error.content.lower()):
        return down(
            f"Gmail is limiting requests: {said}. If this lasts, lower mailbox.units_per_minute.",
            retry_after=_wait_named(error),
        )
    if status == 401:
        return down(f"Gmail refuses the token: {said}. {SIGN_IN_AGAIN}", needs_person=True)
    if status == 403:
        return down(
            f"Gmail denies access: {said}. Check in the Cloud console that the Gmail API is on and has quota left. "
            f"If a permission is missing: {SIGN_IN_AGAIN}",
            needs_person=True,
        )
    failure = f"Gmail answered {status}: {said}."
    if status >= 500 or b"failedprecondition" in error.content.lower().replace(b"_", b""):
        return down(f"{failure} This usually passes; if not, see Google's status page.")
    rejected = Rejected(Service.MAILBOX, f"{failure} Check mailbox.intake and mailbox.label_prefix.")
    rejected.status = status
    return rejected


def _wait_named(error: HttpError) -> timedelta | None:
    """The wait that Gmail asks for, in a header or as "Retry after 2026-03-09T08:15:00.000Z" in its message."""
    if (seconds := error.resp.get("retry-after", "")).isdecimal():
        return timedelta(seconds=min(int(seconds), 86400))
    if named := re.search(r"(?i)retry after (\d{4}-\d\d-\d\dT[\d:.]+)Z", error.content.decode(errors="replace")):
        with suppress(ValueError):
            return max(datetime.fromisoformat(named[1]).replace(tzinfo=UTC) - now(), timedelta())
    return None


def _explain_no_answer(error: Exception, url: str) -> ServiceDown:
    if isinstance(error, RefreshError) and not error.retryable and isinstance(error.args[-1], dict):
        return down(
            f"Google no longer accepts the Gmail token ({error.args[-1].get('error')}): it was revoked or has expired, "
            f"as it does after seven days while the app's status is Testing. {SIGN_IN_AGAIN}",
            needs_person=True,
        )
    if isinstance(error, ssl.SSLCertVerificationError):
        why = explain_refusal(error.verify_message)
        return down(
            f"The certificate of {url} cannot be trusted: {why}. Check the clock and any proxy.", needs_person=True
        )
    # The libraries' own texts may quote a request or an answer, with a token in it.
    cause = getattr(error, "strerror", None) or type(error).__name__
    return down(f"Cannot reach Gmail at {url}: {cause}. Check the network and any proxy.")
