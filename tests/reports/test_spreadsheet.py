import csv
import io
import shutil
import subprocess
from datetime import date, datetime, time

import pytest
from openpyxl import load_workbook

from billtray.reports.spreadsheet import to_csv, to_xlsx
from tests.support.servers import require

SEPARATORS = ";,\t |:"


@pytest.fixture
def opened(tmp_path):
    """The cells that LibreOffice makes of a file."""
    program = require(shutil.which("soffice"), "LibreOffice", "apt install libreoffice-calc-nogui")

    def opened(name, data, *options):
        (tmp_path / name).write_bytes(data)
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = [program, profile, "--headless", *options, "--convert-to", "xlsx", "--outdir", "out", name]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        return list(load_workbook((tmp_path / "out" / name).with_suffix(".xlsx")).active.iter_rows(min_row=2))

    return opened


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("-12.50", "-12.50"),
        ("Acme;=6*7;+1;-1", "Acme;'=6*7;'+1;'-1"),
        ('a; "@b', "a; \"'@b"),
        ("a +SUM(A1)", "a '+SUM(A1)"),
        ('a "b",\r\n=c', 'a "b", \'=c'),
        (["PO-1", "PO-2"], "PO-1, PO-2"),
        *((text, text) for text in ("Paper - North (UK) + Co", "Ana <ana@x.example>", "https://x.example/?q=a-b")),
    ],
)
def test_text_from_a_mail_stays_one_cell_of_text(value, cell):
    assert list(csv.reader(io.StringIO(to_csv(["a"], [{"a": value}])))) == [["a"], [cell]]


def test_libreoffice_finds_no_formula_whichever_separator_splits_the_csv(opened):
    text = to_csv(["a", "b"], [{"a": "1", "b": f"Acme{each}=6*7{each}Ltd"} for each in SEPARATORS])
    text += "unguarded;=1+1\r\n"
    # With no quote character, since quotes protect nothing once the separator is another than ours.
    split = f"--infilter=CSV:{'/'.join(str(ord(each)) for each in SEPARATORS)},0,76"
    cells = [cell for row in opened("register.csv", text.encode(), split) for cell in row]
    assert [cell.value for cell in cells if cell.data_type == "f"] == ["=1+1"]


def test_libreoffice_opens_the_xlsx_with_typed_cells(opened):
    row = {
        "invoice_number": "000123",
        "supplier": "=6*7",
        "signed_total": "-1234.50",
        "issue_date": "2026-03-04",
        "due_date": date(206, 3, 4),
        "booked_at": "2026-03-05T08:30:00+08:00",
        "tax": None,
        "po_numbers": ["1E5", "2"],
    }
    (cells,) = opened("register.xlsx", to_xlsx(list(row), [row]))
    issued, booked = datetime.combine(date(2026, 3, 4), time()), datetime.combine(date(2026, 3, 5), time(8, 30))
    assert [cell.value for cell in cells] == ["000123", "=6*7", -1234.5, issued, "0206-03-04", booked, None, "1E5, 2"]
    assert cells[1].data_type == "s"
