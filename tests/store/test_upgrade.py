"""A store that release f762614 used for all that it could do, opened by this one.

`0001-used.json` is what that release printed for it.
"""

import json
import os
import signal
from contextlib import closing
from multiprocessing import get_context

import pytest
from sqlalchemy import event
from sqlalchemy.engine import Engine

from billtray.domain.errors import Refused
from billtray.store import backup, formats
from billtray.store.restore import restore
from billtray.store.schema import open_as_it_is, open_store
from tests.store.make_fixture import FOLDER
from tests.support.invoices import invoice_pdf, unsure_pdf

BACKUP = FOLDER / "0001-used.backup"
PRINTED = json.loads((FOLDER / "0001-used.json").read_text(encoding="utf-8"))
FOUND_AGAIN = "14"  # that release gave it a second register row, under the reference of case 1


@pytest.fixture
def released(office, store_url):
    """An office whose store is still in format 0001."""
    office.configure(store=store_url and {"url": store_url})
    with closing(open_as_it_is(office.state_dir, store_url)) as store, formats.reshaping(store) as db:
        formats.upgrade(db, "0001")
        backup.load(db, BACKUP)
    return office


def assert_whole(office):
    def as_released(rows, like):
        return [{key: row[key] for key in like[0]} for row in rows]

    cases = [each | {"resolutions": []} if each["id"] == FOUND_AGAIN else each for each in PRINTED["case list"]]
    assert as_released(office.cases(), cases) == cases
    entries = [each for each in PRINTED["export"] if each["case"] != FOUND_AGAIN]
    first_booked = {"2": "2026-12-27T15:18:20+08:00"}  # an amendment no longer moves it
    entries = [each | {"booked_at": first_booked.get(each["case"], each["booked_at"])} for each in entries]
    assert as_released(office.json("export"), entries) == entries


def test_it_opens_whole(released):
    assert_whole(released)
    assert released.mails() == PRINTED["mail list"]


def test_its_backup_is_restored_whole(office, store_url):
    office.configure(store=store_url and {"url": store_url})
    restore(BACKUP, office.state_dir, store_url, force=True)
    assert_whole(office)


def die_in_the_migration(folder, url):
    @event.listens_for(Engine, "after_cursor_execute")
    def die(_connection, _cursor, statement, *_):
        if statement.startswith("INSERT INTO decisions"):
            os.kill(os.getpid(), signal.SIGKILL)

    open_store(folder, url)


def test_a_kill_halfway_through_loses_nothing(released, store_url):
    process = get_context("spawn").Process(target=die_in_the_migration, args=(released.state_dir, store_url))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert_whole(released)


@pytest.mark.parametrize("store_url", [None])
def test_work_goes_on_where_that_release_left_it(released):
    released.act(1).void("Not ours.")
    released.act(4).reopen()
    with pytest.raises(Refused, match="its pages are in other cases"):
        released.act(7).reopen()
    released.receive(unsure_pdf("K-777", "72.00", "Kestrel Freight GmbH"), invoice_pdf("A-2", "360.00"))
    numbers = [number for number, _ in released.register()]
    assert ("A-1" in numbers, numbers.count("A-2"), "K-777" in numbers) == (False, 1, True)
    assert (released.case(4)["state"], released.case(5)["waits_on"]) == ("waiting", "supplier")
