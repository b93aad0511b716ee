"""Bringing a store to today's format."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from billtray.domain.errors import BilltrayError
from billtray.store.database import Store

MIGRATIONS = Path(__file__).with_name("migrations")
# Known from the file names, so that opening a current store does not import Alembic.
FORMATS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def open_store(folder: Path, url: str | None = None) -> Store:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / "locks").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise BilltrayError(
            f"Cannot use the state directory {folder}: {error.strerror}. Give it to this user, or change state_dir."
        ) from None
    store = Store(folder, url)
    with store.read() as db:
        current = format_of(db) == FORMATS[-1]
    if not current:
        with store.lock("migrate"):
            _migrate(store)
    return store


def format_of(db: Connection) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    found: str | None = db.scalar(text("SELECT version_num FROM alembic_version"))
    if found is not None and found not in FORMATS:
        raise BilltrayError(
            f"The store has format {found}, from a newer Billtray; this one reads up to {FORMATS[-1]}. "
            "Upgrade Billtray, or restore a backup that this release made."
        )
    return found


def _migrate(store: Store) -> None:
    from alembic import command, config

    with store.read() as db:
        if format_of(db) == FORMATS[-1]:  # another process was first
            return
        if store.is_sqlite:
            db.exec_driver_sql("PRAGMA journal_mode = WAL")
    with store.write() as db:
        settings = config.Config(attributes={"connection": db})
        settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")
