import json
import os
import shutil
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine

from billtray.clock import now
from billtray.store import system_state, users
from tests.support.invoices import invoice_pdf, unsure_pdf
from tests.support.office import running_office
from tests.support.servers import free_port, require
from tests.support.telegram import CHAT, TOKEN

ORDERS = "po_number,supplier,currency,description,quantity,unit_price\nPO-7,Northwind,EUR,Paper,10,5.00\n"


@pytest.fixture
def doctor(command):
    """Gives the lines as `level area text`, after checking that the exit status agrees with them."""

    def run(office, *flags):
        ran = command(office.config_path, "doctor", "--json", *flags)
        lines = [f"{each['level']} {each['area']} {each['text']}" for each in json.loads(ran.out)]
        assert ran.status == any(line.startswith("fail") for line in lines)
        return lines

    return run


def has(lines, start, *words):
    return any(line.startswith(start) and all(word in line for word in words) for line in lines)


def nowhere():
    return f"http://127.0.0.1:{free_port()}"


def test_a_sound_installation_is_all_ok_and_is_left_as_it_was(
    doctor, any_office, tracker, tracker_database, fake_ollama, telegram, smtp
):
    require(shutil.which("tesseract"), "Tesseract", "sudo apt-get install tesseract-ocr")
    office = any_office
    (office.folder / "orders.csv").write_text(ORDERS)
    office.configure(
        tracker=tracker.config,
        duplicates=tracker_database.config,
        ollama={"url": fake_ollama.url},
        orders={"file": "orders.csv"},
        telegram=telegram.config,
        digest={"to": "ana@example.com", "smtp": smtp.config},
        review={"owner": "ana", "url": "https://billtray.example.com"},
    )
    office.config_path.chmod(0o600)
    with office.wiring.store.write() as db:
        users.add(db, "Ana", "long enough")
    office.deliver("Invoice", invoice_pdf("A-1001"))
    labels = office.wiring.mailbox.label_names()

    lines = doctor(office)

    assert [line for line in lines if not line.startswith(("ok", "warn disk"))] == []
    assert len({line.split()[1] for line in lines}) == 15
    assert has(lines, "ok jobs", "digest", "08:00 Asia/Manila")
    assert has(lines, "ok telegram", f"{CHAT} (On call)")
    assert (tracker.posts, telegram.sent, smtp.mails) == ([], [], [])
    assert office.site.counts() == {"FOR-PROCESSING": 1} and office.site.is_unread("Invoice")
    assert office.wiring.mailbox.label_names() == labels


def test_a_wrong_password_is_one_line_and_the_rest_is_still_tried(command, imap_site):
    with running_office(imap_site, mailbox=imap_site.config | {"password": "not-the-password"}) as office:
        ran = command(office.config_path, "doctor")
    (failure,) = [line for line in ran.out.splitlines() if line.startswith("FAIL")]
    assert failure.startswith("FAIL  mailbox") and "password" in failure
    assert ran.status == 1 and "OK    jobs" in ran.out and "not-the-password" not in ran.out


def test_a_missing_secret_file_is_one_line(command, office):
    office.configure(telegram={"token_file": "secrets/telegram", "chat_id": "1"})
    ran = command(office.config_path, "doctor")
    assert ran.status == 1 and "cannot read token_file" in ran.error and "\n" not in ran.error


def test_a_revoked_google_token_fails(doctor, gmail_site):
    with running_office(gmail_site) as office:
        gmail_site.revoke()
        assert has(doctor(office), "fail mailbox", "billtray auth gmail")


def test_labels_under_another_prefix_are_pointed_out(doctor, any_office):
    any_office.deliver("Invoice")
    any_office.configure(mailbox=any_office.site.config | {"label_prefix": ""})
    assert has(doctor(any_office), "warn mailbox", 'label_prefix = "LT-"')


def test_a_missing_intake_folder_fails(doctor, office):
    office.configure(mailbox=office.site.config | {"intake": "Invoices"})
    assert has(doctor(office), "fail mailbox", "mailbox.intake")


def test_a_state_directory_that_cannot_be_used_fails_alone(doctor, office):
    office.configure(state_dir=str(office.config_path / "state"))
    lines = doctor(office)
    assert [line.split()[1] for line in lines if line.startswith("fail")] == ["store"]
    assert has(lines, "ok mailbox")


@pytest.mark.parametrize(("free", "level"), [(50e6, "fail"), (500e6, "warn"), (5e9, "ok")])
def test_disk_space(doctor, office, monkeypatch, free, level):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=int(free)))
    assert has(doctor(office), f"{level} disk")


def test_secrets_that_others_can_read_are_named(doctor, office, tracker, telegram):
    (secret := office.folder / "auth").write_text("Bearer abc123")
    office.configure(tracker=tracker.config | {"auth_file": "auth"}, telegram=telegram.config)
    exposed = (secret, office.config_path, office.state_dir)
    for path in exposed:
        path.chmod(0o755)
    lines = doctor(office)
    assert all(has(lines, "warn files", f"chmod go= {path}") for path in exposed)


@pytest.mark.skipif(os.geteuid() != 0, reason="is about sudo")
def test_under_sudo_it_tries_files_as_the_services_user(office):
    office.folder.chmod(0o755)
    shutil.chown(office.state_dir, "nobody")
    (office.state_dir / "first-start").touch()
    lines = office.run("doctor", status=1).stdout.splitlines()
    refused = [line.split("cannot ")[1].split(". ")[0] for line in lines if line.startswith("FAIL")]
    assert refused == [f"write {office.state_dir / 'first-start'}", f"write {office.site.path}"]


def test_a_role_that_can_write_fails(doctor, office, tracker_database):
    tracker_database.execute(f"GRANT DELETE ON invoices TO {tracker_database.role}")
    office.configure(duplicates=tracker_database.config)
    assert has(doctor(office), "fail duplicates", "not read-only")


def test_a_mapping_that_cannot_tell_a_credit_note_or_a_currency_is_warned_of(doctor, office, tracker):
    office.configure(tracker=tracker.config | {"fields": {"sum": "{total}"}})
    lines = doctor(office)
    assert has(lines, "warn tracker", "credit note") and has(lines, "warn tracker", "currency")
    office.configure(tracker=tracker.config | {"fields": {"sum": "{signed_total} {currency}"}})
    assert not has(doctor(office), "warn tracker")


def test_the_odoo_or_mail_tracker_of_each_company_is_tried(doctor, office, odoo, smtp):
    mail = {"kind": "mail", "to": "bills@books.example", "sender": "ap@office.example", "smtp": smtp.config}
    north = {"names": "North Ltd", "tracker": odoo.config | {"expense_account": 4711}}
    office.configure(tracker=mail, companies={"north": north, "east": {"names": "East"}, "west": {"names": "West"}})
    lines = doctor(office)
    assert has(lines, "ok tracker north", "Example Office Inc") and has(lines, "fail tracker north", "no account 4711")
    assert has(lines, "ok tracker", "bills@books.example") and has(lines, "warn tracker", "cannot tell east from west")
    assert (smtp.mails, odoo.bills()) == ([], [])


def test_a_company_whose_key_was_changed_is_warned_of(doctor, office):
    office.configure(companies={"main": {"names": "Example Office Inc"}})
    office.receive(invoice_pdf("A-1"))
    office.configure(companies={"office": {"names": "Example Office Inc"}})
    assert has(doctor(office), "warn tracker", "[companies.main]")


def test_a_tracker_that_refuses_the_login_fails_and_a_blind_one_is_warned_of(doctor, office, tracker):
    office.configure(tracker={"url": tracker.url})
    assert has(doctor(office), "warn tracker", "lookup_url")
    tracker.auth = "Bearer other"
    assert has(doctor(office), "fail tracker", "401")


def test_missing_orders_fail(doctor, office):
    office.configure(orders={"file": "orders.csv"})
    assert has(doctor(office), "fail orders", "Cannot read the orders file")


def test_missing_tesseract_is_a_warning(doctor, office, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert has(doctor(office), "warn tesseract", "apt-get install")


def test_each_model_server_has_its_line(doctor, office, fake_ollama):
    office.configure(ollama={"url": [dead := nowhere(), fake_ollama.url]})
    lines = doctor(office)
    assert has(lines, "fail ollama", dead) and has(lines, "ok ollama", "0.33.0", "tokens a second")
    fake_ollama.has_model = False
    assert has(doctor(office), "fail ollama", "ollama pull")


def test_a_wrong_chat_fails_with_the_ids_that_would_work(doctor, office, telegram):
    office.configure(telegram=telegram.config | {"review_chat_id": "0"})
    lines = doctor(office, "--send-test")
    assert has(lines, "fail telegram", "review_chat_id", "-100456 (Accounts)")
    assert len(telegram.texts()) == 1


def test_a_wrong_token_fails_without_being_shown(doctor, office, telegram):
    office.configure(telegram=telegram.config | {"token": f"{TOKEN}-old"})
    lines = doctor(office)
    assert has(lines, "fail telegram", "refuses the token") and TOKEN not in str(lines)


def test_a_digest_that_cannot_be_mailed_fails(doctor, office):
    assert has(doctor(office), "warn email", "nobody")
    office.configure(digest={"to": "ana@example.com"})
    assert has(doctor(office), "fail email", "[digest.smtp]")
    office.configure(digest={"to": "ana@example.com", "smtp": {"host": "127.0.0.1", "port": free_port()}})
    assert has(doctor(office), "fail email", "cannot be used")


def test_cases_that_nobody_owns_or_can_reach_are_warned_of(doctor, office):
    office.deliver("Unsure", unsure_pdf("B-2002"))
    office.sweep()
    lines = doctor(office)
    for words in ("review.owner", "nobody owns: 1", "Nobody can log in", "only this machine"):
        assert has(lines, "warn review", words)
    office.configure(review={"owner": "ben"})
    assert has(doctor(office), "warn review", "billtray user add ben")


def test_a_pause_a_dry_run_and_a_daemon_that_stopped_are_warned_of(doctor, office):
    office.configure(dry_run=True)
    office.sweep()
    with office.wiring.store.write() as db:
        system_state.record(db, system_state.StateKey.POSTING_PAUSED, now())
    with time_machine.travel(now() + timedelta(hours=2)):
        lines = doctor(office)
    assert all(has(lines, "warn jobs", words) for words in ("dry run", "billtray resume", "2 h ago"))
