"""The accountant's pack of a large office's month, as a whole command."""

import os
import time
from zipfile import ZipFile

from benchmarks.figures import Figure
from benchmarks.stock import stock
from billtray.store import tables
from tests.support.invoices import ISSUED
from tests.support.mailboxes import running_maildir
from tests.support.office import running_office

INVOICES, BYTES_EACH = 4000, 100_000


def measure():
    with running_maildir() as site, running_office(site) as office:
        stock(office, INVOICES)
        with office.wiring.store.write() as db:
            db.execute(tables.originals.update().values(data=os.urandom(BYTES_EACH)))
        pack, start = office.folder / "pack.zip", time.perf_counter()
        _, status, used = os.wait4(office.start("month", f"{ISSUED:%Y-%m}", "--zip", pack).pid, 0)
        seconds = time.perf_counter() - start
        with ZipFile(pack) as zipped:
            assert (status, len(zipped.namelist())) == (0, INVOICES + 3)
    yield Figure("The pack of 4,000 invoices of 100 kB each: time", seconds, "s", at_most=30)
    yield Figure("The same: peak memory", used.ru_maxrss / 1024, "MB", at_most=200)
