import gzip
import os
import sqlite3
import tracemalloc
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import event, text

from billtray.domain.errors import BilltrayError
from billtray.store import backup, documents, system_state, tables, tasks
from billtray.store.restore import restore
from billtray.store.schema import open_as_it_is, open_store
from tests.store.make_fixture import fill
from tests.support.invoices import invoice_pdf
from tests.support.stores import content, new_store_url


@pytest.fixture
def file(tmp_path):
    return tmp_path / "monday.backup"


@pytest.fixture
def saved(office, file):
    """An office on SQLite with one mail, backed up and stopped."""
    office.configure(store=None)
    office.deliver("Hello")
    office.sweep()
    backup.write(office.wiring.store, file)
    office.configure()
    return office


@pytest.mark.parametrize("target", ["sqlite", "postgres"])
def test_a_backup_from_either_database_restores_into_either(request, office, store_url, target, file, tmp_path):
    office.configure(store=store_url and {"url": store_url})
    fill(office)
    backup.write(office.wiring.store, file)
    assert file.stat().st_mode & 0o777 == 0o600
    with office.wiring.store.write() as db:
        db.execute(tables.mails.update().where(tables.mails.c.label != "PROCESSED").values(maybe_posted=True))
        system_state.record(db, system_state.StateKey.RESTORED, backup.verify(file).made_at)
    expected = content(office.wiring.store)

    url = new_store_url(request, target)
    assert restore(file, tmp_path / "new", url).replaced is None
    office.configure(state_dir=str(tmp_path / "new"), store=url and {"url": url})
    with office.wiring.store.write() as db:
        system_state.forget(db, system_state.StateKey.RESTORED_AT)
        system_state.forget(db, system_state.StateKey.LOST_UNTIL)
    assert content(office.wiring.store) == expected
    office.sweep()
    office.deliver("New", invoice_pdf("A-1002", "240.00"))  # its rows need ids after the restored ones
    office.sweep()
    assert office.mail("New")["label"] == "PROCESSED"


def test_writes_during_a_backup_are_left_out_whole(tmp_path, store_url, file):
    with closing(open_store(tmp_path / "a", store_url)) as store, closing(open_store(tmp_path / "a", store_url)) as job:
        writes = []

        @event.listens_for(store.engine, "after_cursor_execute")
        def write_meanwhile(connection, cursor, statement, *_):
            if writes or "FROM facts" in statement:
                with job.write() as db:
                    writes.append(documents.keep_original(db, os.urandom(8)))

        backup.write(store, file)
    restore(file, tmp_path / "b")
    with closing(open_store(tmp_path / "b")) as store:
        assert writes
        assert content(store)["originals"] == []


def test_originals_pass_through_without_filling_memory(tmp_path, file):
    with closing(open_store(tmp_path / "a")) as store:
        with store.write() as db:
            for number in range(120):
                documents.keep_original(db, bytes([number]) * 500_000)
        tracemalloc.start()
        backup.write(store, file)
    restore(file, tmp_path / "b")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (tmp_path / "b/billtray.db").stat().st_size > 60e6
    assert peak < 20e6


def test_an_older_format_is_restored_and_then_migrated(saved, file, tmp_path, store_url, next_release):
    next_release()
    restore(file, tmp_path / "new", store_url)
    with closing(open_store(tmp_path / "new", store_url)) as store, store.read() as db:
        assert db.execute(text("SELECT subject, migrated FROM mails")).all() == [("Hello", 1)]


def test_a_store_with_data_is_replaced_only_by_force_and_is_kept(office, store_url, file):
    office.configure(store=store_url and {"url": store_url})
    backup.write(office.wiring.store, file)
    office.deliver("Later")
    office.sweep()
    office.configure()
    with pytest.raises(BilltrayError, match="add --force"):
        restore(file, office.state_dir, store_url)
    kept = restore(file, office.state_dir, store_url, force=True).replaced
    assert office.mails() == []
    office.configure()
    restore(kept, office.state_dir, store_url, force=True)
    assert list(office.outcomes()) == ["Later"]


def test_other_tables_in_the_database_are_left_alone(saved, file, database):
    with psycopg.connect(database) as other:
        other.execute("CREATE TABLE theirs AS SELECT 7 AS value")
    restore(file, saved.state_dir, database)
    restore(file, saved.state_dir, database, force=True)
    with psycopg.connect(database) as other:
        assert other.execute("SELECT value FROM theirs").fetchall() == [(7,)]


def test_restore_refuses_while_a_job_runs(saved, file):
    with closing(open_store(saved.state_dir)), pytest.raises(BilltrayError, match="Stop it first"):
        restore(file, saved.state_dir, force=True)


def test_restore_refuses_while_another_host_is_connected(saved, file, tmp_path, database):
    with closing(open_store(tmp_path / "other-host", database)), pytest.raises(BilltrayError, match="every host"):
        restore(file, saved.state_dir, database, force=True)


def flip_a_bit(data):
    return data[:-20] + bytes([data[-20] ^ 1]) + data[-19:]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-30], "damaged or cut short"),
        (flip_a_bit, "damaged or cut short"),
        (lambda data: b"", "not a Billtray backup"),
        (lambda data: b"SQLite format 3\0", "not a Billtray backup"),
        (lambda data: gzip.compress(b"hello"), "not a Billtray backup"),
        (lambda data: gzip.compress(gzip.decompress(data).replace(b'": "0', b'": "9', 1)), "newer Billtray"),
    ],
)
def test_a_bad_file_is_refused_and_changes_nothing(saved, file, spoil, message):
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(BilltrayError, match=message):
        restore(file, saved.state_dir, force=True)
    assert list(saved.outcomes()) == ["Hello"]


def lose_the_start(path):
    path.write_bytes(b"?" * 100 + path.read_bytes()[100:])


def come_from_a_newer_release(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9000'")


@pytest.mark.parametrize("spoil", [lose_the_start, come_from_a_newer_release])
def test_a_store_that_cannot_be_read_is_set_aside_by_force(saved, file, spoil):
    spoil(saved.state_dir / "billtray.db")
    spoilt = (saved.state_dir / "billtray.db").read_bytes()
    with pytest.raises(BilltrayError, match="add --force"):
        restore(file, saved.state_dir)
    assert restore(file, saved.state_dir, force=True).replaced.read_bytes() == spoilt
    assert list(saved.outcomes()) == ["Hello"]


def test_a_backup_replaces_only_a_backup_and_only_with_a_whole_one(saved, file, tmp_path):
    for wrong in (saved.config_path, saved.state_dir, saved.state_dir / "billtray.db"):
        with pytest.raises(BilltrayError, match="is not a backup"):
            backup.write(saved.wiring.store, wrong)
    with pytest.raises(BilltrayError, match="No such file or directory"):
        backup.write(saved.wiring.store, tmp_path / "missing/file")
    before = file.read_bytes()
    with closing(open_as_it_is(tmp_path / "mistyped")) as empty, pytest.raises(BilltrayError, match="no store"):
        backup.write(empty, file)
    assert file.read_bytes() == before
    backup.write(saved.wiring.store, file)
    assert file.read_bytes() != before
    assert not list(tmp_path.glob(".*"))


def test_claims_and_empty_look_ups_from_before_do_not_count(office, file, tmp_path):
    fill(office)
    with office.wiring.store.write() as db:
        moment = db.scalar(tables.posts.select().with_only_columns(tables.posts.c.sent_at))
        db.execute(tables.posts.update().values(empty_at=moment))
        db.execute(tables.tasks.insert().values(step="post", lane="posting", rank=moment, claim="gone 1"))
    backup.write(office.wiring.store, file)
    restore(file, tmp_path / "new")
    with closing(open_store(tmp_path / "new")) as store, store.read() as db:
        assert tasks.claimed(db) == []
        assert [post.empty_at for post in db.execute(tables.posts.select())] == [None]
