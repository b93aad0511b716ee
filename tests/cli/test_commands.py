"""The commands that show things, as their users meet them."""

import csv
import io
import subprocess

from tests.support.invoices import ISSUED, invoice_pdf
from tests.support.office import COMMAND


def test_a_processed_mail_shows_in_every_view_and_its_text_stays_text(office, tracker_database):
    office.configure(duplicates=tracker_database.config)
    record = tracker_database.insert("A-77", "Kestrel Freight GmbH", "9.00")
    office.deliver("[bold]Invoice A-11\x1b[2J", invoice_pdf("A-11"))
    assert office.run("sweep").stdout == "1 PROCESSED\n"

    assert "[bold]Invoice A-1" in (listed := office.run("mail", "list").stdout)
    assert "\x1b" not in listed
    assert "saved as BT-000001" in office.run("mail", "show", 1).stdout
    assert "Asia/Manila" in office.run("status").stdout
    (entry,) = csv.DictReader(io.StringIO(office.run("export").stdout))
    assert (entry["reference"], entry["issue_date"], entry["total"]) == ("BT-000001", str(ISSUED), "120.00")
    found = office.json("lookup", "Fwd: Invoices A-77, A-11 and A-22 of 2026-03-04")
    assert {each["number"]: [row["reference"] for row in each["rows"]] for each in found} == {
        "A-77": [record],
        "A-11": ["BT-000001"],
        "A-22": [],
    }


def test_the_config_may_be_named_before_or_after_the_command(office):
    for arguments in (["--config", office.config_path, "status"], ["status", "--config", office.config_path]):
        assert "Last good poll" in subprocess.run([COMMAND, *arguments], capture_output=True, text=True).stdout


def demo(*arguments):
    return subprocess.run([COMMAND, "demo", *arguments], capture_output=True, text=True)


def test_the_demo_shows_each_outcome_and_ends_with_the_digest(tmp_path):
    done = demo("--folder", tmp_path / "demo")
    assert done.returncode == 0, done.stderr
    assert "In all: 4 PROCESSED, 2 REVIEW, 1 DUPLICATE, 1 ERROR, 1 NO-PDF" in done.stdout
    assert "Case 4 is the receipt of case 3" in done.stdout
    assert done.stdout.index("run review") < done.stdout.index("NEEDS REVIEW (2)")


def test_the_demo_takes_a_folder_of_invoices_and_empties_no_folder_but_its_own(tmp_path):
    (tmp_path / "März 1.PDF").write_bytes(invoice_pdf("A-1"))
    assert "In all: 1 PROCESSED" in demo("--files", tmp_path, "--folder", tmp_path / "demo").stdout
    assert "did not make" in demo("--folder", tmp_path).stderr
    assert (tmp_path / "März 1.PDF").exists()
