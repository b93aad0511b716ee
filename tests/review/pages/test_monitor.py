from datetime import timedelta

import pytest
import time_machine
from prometheus_client.parser import text_string_to_metric_families

from billtray.clock import now
from billtray.store import outages, system_state
from billtray.store.database import DAEMON_LOCK
from tests.support.browser import Visitor
from tests.support.invoices import invoice_pdf, unsure_pdf
from tests.support.servers import wait_until


def test_metrics_are_counts_and_ages_and_nothing_from_an_invoice(app, office, mail_in):
    mail_in(invoice_pdf("N-1"), unsure_pdf("M-2", "360.00"))
    with office.wiring.store.write() as db:
        outages.failed(db, "model http://models.example", "No answer.", timedelta(minutes=1))
    with time_machine.travel(now() + timedelta(hours=1)):
        text = app.test_client().get("/metrics").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    values = {(sample.name.removeprefix("billtray_"), *sample.labels.values()): sample.value for sample in samples}
    assert values["mails", "PROCESSED"] == values["mails", "REVIEW"] == values["case_reasons", "unsure_number"] == 1
    assert (values["service_down", "model"], values["service_down", "tracker"]) == (1, 0)
    assert min(values[("oldest_case_age_seconds",)], values[("last_poll_age_seconds",)]) >= 3600
    assert not any(word in text for word in ("Northwind", "M-2", "models.example"))


def test_without_a_token_metrics_answer_this_machine_but_not_through_a_proxy(app):
    assert Visitor(app).open("/metrics").status == 200
    assert Visitor(app).open("/metrics", headers={"X-Forwarded-For": "192.0.2.7"}).status == 403


@pytest.mark.parametrize("settings", [{"review": {"metrics_token": "s3cret-token"}}])
def test_with_a_token_metrics_answer_whoever_has_it_and_it_opens_nothing_else(app):
    bearer = {"Authorization": "Bearer s3cret-token"}
    assert Visitor(app, "192.0.2.7").open("/metrics", headers=bearer).status == 200
    assert Visitor(app).open("/metrics", headers={"Authorization": "Bearer sécret"}).status == 403
    assert Visitor(app).open("/", headers=bearer).path == "/login"


def test_healthz_and_the_queue_say_when_polling_has_stopped(ana, office):
    office.sweep()
    with office.wiring.store.lock(DAEMON_LOCK):
        assert (ana.open("/healthz").status, ana.open("/").texts(".dot, .banner")) == (200, ["Running"])
        with time_machine.travel(now() + timedelta(minutes=11)):
            assert (ana.open("/healthz").status, ana.open("/").texts(".dot")) == (503, ["Mail is not being fetched"])


def test_every_page_says_at_once_that_the_daemon_has_died_and_how_to_start_it(ana, office):
    daemon = office.start("run", "daemon")
    wait_until(lambda: ana.open("/").texts(".dot") == ["Running"])
    daemon.kill()
    daemon.wait()
    for path in ("/", "/mail", "/register", "/search", "/suppliers", "/report"):
        assert "systemctl start billtray-daemon" in ana.open(path).texts(".banner")[0]
    assert "billtray_daemon_running 0" in ana.client.get("/metrics").text


def test_a_store_that_is_down_fails_healthz_and_tells_a_stranger_no_details(app, office):
    if not office.wiring.store.is_sqlite:
        pytest.skip("damages a SQLite file")
    office.wiring.store.close()
    (office.state_dir / "billtray.db").write_bytes(b"damaged" * 1000)
    assert Visitor(app).open("/healthz").status == 503
    stranger = Visitor(app).open("/login")
    assert stranger.status == 503 and str(office.state_dir) not in stranger.response.text


@pytest.mark.parametrize("settings", [{"dry_run": True}])
def test_a_dry_run_a_pause_and_an_outage_show_on_the_page(ana, office):
    with office.wiring.store.write() as db:
        system_state.record(db, system_state.StateKey.POSTING_PAUSED, now())
        outages.failed(db, "tracker", "It answers 503.", timedelta(minutes=1))
    assert ana.open("/register").texts(".banner b") == [
        "The daemon is not running.",
        "The tracker is down.",
        "Dry run.",
        "Posting is paused",
    ]
    assert "It answers 503." in ana.open("/").texts(".health")[0]
