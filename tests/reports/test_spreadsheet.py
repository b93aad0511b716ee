import csv
import io

import pytest

from billtray.reports.spreadsheet import to_csv


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("\t@SUM(A1)", "'@SUM(A1)"),
        ("-2+3", "'-2+3"),
        ("-12.50", "-12.50"),
        ('a "b",\r\n=c', 'a "b", =c'),
        (["PO-1", "PO-2"], "PO-1, PO-2"),
    ],
)
def test_text_from_a_mail_stays_one_cell_of_text(value, cell):
    assert list(csv.reader(io.StringIO(to_csv(["a"], [{"a": value}])))) == [["a"], [cell]]
