"""What is known of each supplier."""

from dataclasses import replace
from functools import lru_cache

from sqlalchemy import Connection, Text, exists, select, type_coerce

from billtray.clock import now
from billtray.domain.errors import Refused
from billtray.domain.reading import Supplier
from billtray.domain.suppliers import name_key
from billtray.store.columns import from_json
from billtray.store.rows import insert
from billtray.store.tables import cases, suppliers

_PROFILES = select(type_coerce(suppliers.c.profile, Text)).order_by(suppliers.c.id)


@lru_cache(maxsize=4096)
def _parsed(profile: str) -> Supplier:
    """Every document is read against all suppliers, and they seldom change."""
    supplier: Supplier = from_json(Supplier, profile)
    return supplier


def known(db: Connection) -> tuple[Supplier, ...]:
    return tuple(map(_parsed, db.scalars(_PROFILES)))


def get(db: Connection, supplier_id: int) -> Supplier:
    for profile in db.scalars(_PROFILES.where(suppliers.c.id == supplier_id)) if 0 < supplier_id < 2**31 else ():
        return _parsed(profile)
    raise Refused(f"There is no supplier {supplier_id}. It may have been merged into another.")


def key_of(db: Connection, supplier_id: int) -> str:
    key: str = db.execute(select(suppliers.c.key).where(suppliers.c.id == supplier_id)).scalar_one()
    return key


def add(db: Connection, name: str) -> Supplier:
    draft = Supplier(0, name)
    supplier = replace(draft, id=insert(db, suppliers, key=name_key(name) or name, profile=draft, created_at=now()))
    save(db, supplier)
    return supplier


def save(db: Connection, supplier: Supplier) -> None:
    db.execute(suppliers.update().where(suppliers.c.id == supplier.id), {"profile": supplier})


def replace_with(db: Connection, supplier_id: int, successor_id: int) -> None:
    """Its cases go to the successor. Their idempotency keys stay as they were."""
    db.execute(cases.update().where(cases.c.supplier_id == supplier_id), {"supplier_id": successor_id})
    db.execute(suppliers.delete().where(suppliers.c.id == supplier_id))


def drop_if_unused(db: Connection, supplier_id: int) -> None:
    """A misread name that a person corrected must not linger as a supplier that the right one resembles."""
    in_use = db.scalar(select(exists().where(cases.c.supplier_id == supplier_id)))
    if not in_use and not get(db, supplier_id).trusted:
        db.execute(suppliers.delete().where(suppliers.c.id == supplier_id))
