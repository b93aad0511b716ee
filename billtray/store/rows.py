"""Between table rows and the records that are named like them."""

from dataclasses import fields
from typing import Any

from sqlalchemy import Column, Connection, Table


def columns_of(record: Any, table: Table) -> list[Column[Any]]:
    return [table.c[field.name] for field in fields(record) if field.name in table.c]


def values_of(record: Any, table: Table) -> dict[str, Any]:
    return {column.name: getattr(record, column.name) for column in columns_of(record, table)}


def insert(db: Connection, table: Table, **values: Any) -> int:
    """Add a row, and return its id."""
    new_id: int = db.execute(table.insert().returning(table.c.id), values).scalar_one()
    return new_id


def put(db: Connection, table: Table, **values: Any) -> None:
    """Add a row, or change the one that has this primary key."""
    (key,) = table.primary_key
    if not db.execute(table.update().where(key == values[key.name]), values).rowcount:
        db.execute(table.insert(), values)
