"""/healthz and /metrics: counts and ages only, and nothing from an invoice."""

import hmac
from collections.abc import Iterator
from datetime import datetime

from flask import Blueprint, Response, current_app, request
from flask.blueprints import BlueprintSetupState
from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector

from billtray.clock import now
from billtray.domain.errors import Service, StoreDown
from billtray.reports import queue
from billtray.reports.status import status
from billtray.store import system_state
from billtray_review.access import peer, without_login
from billtray_review.health import is_daemon_running, is_silent
from billtray_review.pool import pool

blueprint = Blueprint("monitor", __name__)

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Via")


@blueprint.record_once
def _note_start(state: BlueprintSetupState) -> None:
    state.app.config["STARTED_AT"] = now()


@blueprint.get("/healthz")
@without_login
def healthz() -> Response:
    try:
        with pool().store.read() as db:
            last_poll = system_state.moment(db, system_state.StateKey.LAST_POLL)
    except StoreDown:
        return _plain("the store is down", 503)
    if is_silent(pool().config, last_poll or current_app.config["STARTED_AT"]):
        return _plain("the mailbox is not being polled", 503)
    return _plain("ok", 200)


@blueprint.get("/metrics")
@without_login
def metrics() -> Response:
    if not _may_scrape():
        return _plain("Send review.metrics_token as a bearer token.", 403)
    registry = CollectorRegistry()
    registry.register(_Gauges())
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _plain(text: str, code: int) -> Response:
    return Response(text + "\n", code, mimetype="text/plain")


def _may_scrape() -> bool:
    if token := pool().config.review.metrics_token:
        sent = request.headers.get("Authorization", "")
        return hmac.compare_digest(sent.encode(), f"Bearer {token.get_secret_value()}".encode())
    return peer().is_loopback and not any(name in request.headers for name in _PROXY_HEADERS)


class _Gauges(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        with pool().store.read() as db:
            report, reasons, oldest_case = status(db), queue.reason_counts(db), queue.oldest_opened_at(db)
        down = {outage.service.split()[0] for outage in report.down}  # a model server's address stays out
        paused = {"intake": report.intake_paused, "posting": report.posting_paused}
        yield _by("mails", "Mails under each label.", "label", {str(label): n for label, n in report.counts.items()})
        yield _one("open_cases", "Open cases.", report.open_cases)
        yield _by("case_reasons", "Open cases with each reason.", "reason", {str(key): n for key, n in reasons.items()})
        yield _one("oldest_case_age_seconds", "Age of the oldest open case.", _age(oldest_case))
        yield _one("oldest_wait_seconds", "How long the oldest queued mail has waited.", _age(report.oldest_wait_since))
        polled = report.last_poll or current_app.config["STARTED_AT"]
        yield _one("last_poll_age_seconds", "Time since the last good poll.", _age(polled))
        yield _by(
            "service_down", "1 while a service is down.", "service", {str(each): each in down for each in Service}
        )
        yield _by("paused", "1 while paused.", "what", {what: bool(since) for what, since in paused.items()})
        yield _one("dry_run", "1 in a dry run.", pool().config.dry_run)
        yield _one("daemon_running", "1 while a daemon runs.", is_daemon_running(pool().store))


def _age(since: datetime | None) -> int:
    return max(0, int((now() - since).total_seconds())) if since else 0


def _one(name: str, meaning: str, value: int) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"billtray_{name}", meaning, value)


def _by(name: str, meaning: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"billtray_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
