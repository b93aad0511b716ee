import tempfile
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import event

from billtray.config import load_config
from billtray.config.salvage import load_for_alert
from billtray.domain.errors import ServiceDown, StoreDown
from billtray.pipeline.mail.polling import Poller
from billtray_watchdog.check import check
from billtray_watchdog.failures import tell_of_unit
from tests.support.mails import make_mail
from tests.support.servers import wait_until

UNIT = "billtray-daemon.service"


@pytest.fixture
def office(office, telegram, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    office.configure(poll={"every": "1m"}, telegram=telegram.config, store=None)
    return office


def test_a_store_that_cannot_be_written_gets_one_alert_out(office, telegram, alerts):
    engine = office.wiring.store.engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute("PRAGMA query_only = ON"))
    for _ in range(2):
        with pytest.raises(StoreDown):
            check(office.wiring)
    (alert,) = telegram.take()
    assert "free space" in alert
    assert alerts(office) == ["The store works again."]
    assert alerts(office) == []


def test_the_command_tells_of_a_store_that_cannot_be_opened(office, telegram):
    (office.state_dir / "billtray.db").write_text("not a database, and long enough to show it " * 9)
    assert "cannot be used" in office.run("watchdog", status=1).stderr
    assert "Told." in office.run("alert-failure", UNIT).stdout
    store, unit = telegram.take()
    assert "cannot be used" in store
    assert f"journalctl -u {UNIT}" in unit


def test_the_watchdog_runs_as_a_process_of_its_own(office, telegram):
    office.configure(watchdog={"every": "1s", "waiting_after": "1s"})
    office.site.deliver(make_mail("Invoice A-1"))
    process = office.start("run", "watchdog")
    wait_until(telegram.texts, "the alert")
    process.terminate()
    assert process.wait() == 0
    assert "waiting (1)" in office.run("watchdog").stdout
    assert len(telegram.texts()) == 1


def test_a_restart_loop_is_told_once_a_day_even_if_each_start_polls(office, telegram, clock):
    told = []
    for _ in range(3):
        Poller().poll(office.wiring)
        told.append(tell_of_unit(office.wiring.config, UNIT))
        clock.shift(timedelta(minutes=5))
    assert told == [True, False, False]
    assert tell_of_unit(office.wiring.config, "billtray-review.service")
    clock.shift(timedelta(days=1))
    assert tell_of_unit(office.wiring.config, UNIT)
    assert len(telegram.sent) == 3


def test_a_unit_that_was_healthy_in_between_is_told_again(office, clock):
    assert tell_of_unit(office.wiring.config, UNIT)
    clock.shift(timedelta(minutes=15))
    Poller().poll(office.wiring)
    assert tell_of_unit(office.wiring.config, UNIT)


def test_a_failure_is_told_once_even_without_a_state_directory(office, telegram):
    office.configure(state_dir=str(office.config_path / "not a folder"))
    config = load_config(office.config_path)
    telegram.down = 502
    with pytest.raises(ServiceDown):
        tell_of_unit(config, UNIT)
    telegram.down = None
    assert [tell_of_unit(config, UNIT) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "fault", ["ALTER DATABASE {} SET default_transaction_read_only = on", "REVOKE UPDATE, INSERT ON facts FROM {}"]
)
def test_a_postgresql_store_that_turns_read_only_is_told_and_recovers(office, telegram, postgres, database, fault):
    name = database.rpartition("/")[2]
    with psycopg.connect(database, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {name} LOGIN; ALTER DATABASE {name} OWNER TO {name}")
        office.configure(store={"url": postgres.dsn(name, name)})
        check(office.wiring)
        admin.execute(fault.format(name))
        office.wiring.store.engine.dispose()
        for _ in range(2):
            with pytest.raises(StoreDown):
                check(office.wiring)
        admin.execute(f"ALTER DATABASE {name} RESET ALL; GRANT ALL ON facts TO {name}")
    check(office.wiring)
    assert [text[:15] for text in telegram.take()] == ["No invoice can ", "The store works"]


@pytest.mark.parametrize(
    "typo", ['timezone = "Manila"', "dry_run = yes", 'x = "open', "x = [1,", "[polll]\nevery = 1", "[log"]
)
def test_a_config_that_stops_the_unit_does_not_stop_its_alert(office, telegram, monkeypatch, typo):
    settings = "".join(f'{key} = "{value}"\n' for key, value in telegram.config.items())
    office.config_path.write_text(f'state_dir = "state"\n{typo}\n[telegram]\nchatid = 1\n{settings}')
    monkeypatch.setenv("BILLTRAY_CONFIG", str(office.config_path))
    config, error = load_for_alert()
    assert [tell_of_unit(config, UNIT, error) for _ in range(2)] == [True, False]
    assert str(office.config_path) in telegram.take()[0]
