"""Between table rows and the records that are named like them.

A mail takes about a hundred small statements, and building one costs several times as much as running it. So those
that pick rows by one column are built once.
"""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import Column, Connection, Delete, Insert, Select, Table, Update, bindparam, select

Record = TypeVar("Record")


def columns_of(record: Any, table: Table) -> list[Column[Any]]:
    return [table.c[field.name] for field in fields(record) if field.name in table.c]


def values_of(record: Any, table: Table) -> dict[str, Any]:
    return {column.name: getattr(record, column.name) for column in columns_of(record, table)}


def is_id(number: int) -> bool:
    """Whether the number can be an id. One that was typed may be too large for the database to compare."""
    return 0 < number < 2**31


@cache
def _select(record: Any, column: Column[Any]) -> Select[Any]:
    table = column.table
    return select(*columns_of(record, table)).where(column == bindparam("wanted")).order_by(*table.primary_key)


@cache
def _select_one(what: Column[Any], column: Column[Any]) -> Select[Any]:
    return select(what).where(column == bindparam("wanted")).limit(1)


@cache
def _insert(table: Table) -> Insert:
    return table.insert().returning(*table.primary_key)


@cache
def _update(column: Column[Any]) -> Update:
    return column.table.update().where(column == bindparam("wanted"))


@cache
def _delete(column: Column[Any]) -> Delete:
    return column.table.delete().where(column == bindparam("wanted"))


def records(db: Connection, record: Callable[..., Record], column: Column[Any], value: object) -> list[Record]:
    """The rows that have this value in this column, oldest first."""
    return [record(*row) for row in db.execute(_select(record, column), {"wanted": value})]


def value_of(db: Connection, what: Column[Any], column: Column[Any], value: object) -> Any:
    """One cell of the row that has this value in this column. None if there is no such row."""
    return db.scalar(_select_one(what, column), {"wanted": value})


def insert(db: Connection, table: Table, /, **values: Any) -> Any:
    """Add a row, and return its primary key."""
    return db.execute(_insert(table), values).scalar_one()


def change(db: Connection, column: Column[Any], value: object, /, **values: Any) -> int:
    """Updates the rows that have this value in this column, and returns how many there were."""
    return db.execute(_update(column), {"wanted": value, **values}).rowcount


def delete(db: Connection, column: Column[Any], value: object) -> int:
    return db.execute(_delete(column), {"wanted": value}).rowcount


def put(db: Connection, table: Table, /, **values: Any) -> None:
    """Add a row, or change the one that has this primary key."""
    (key,) = table.primary_key
    if not change(db, key, values[key.name], **values):
        insert(db, table, **values)
