"""Reads the rows of an SQL query, in a transaction that cannot write."""

from datetime import timedelta

import psycopg

from billtray.domain.errors import Service, ServiceDown
from billtray.orders.table import Row


def query_rows(dsn: str, query: str, timeout: timedelta) -> list[Row]:
    """The column names, then the rows."""
    milliseconds = max(1, int(timeout.total_seconds() * 1000))
    try:
        connection = psycopg.connect(
            dsn, connect_timeout=max(2, milliseconds // 1000), tcp_user_timeout=milliseconds, prepare_threshold=None
        )
    except psycopg.ProgrammingError:  # its text would quote the password
        message = "orders.dsn is not a PostgreSQL address. Write it like postgresql://reader@host/database."
        raise ServiceDown(Service.ORDERS, message, needs_person=True) from None
    except psycopg.Error as error:
        message = f"Cannot reach the orders database: {_cause(error)}. Check that it is running, and orders.dsn."
        refused = any(words in str(error) for words in ("password", "does not exist", "pg_hba"))
        raise ServiceDown(Service.ORDERS, message, needs_person=refused) from None
    try:
        connection.read_only = True
        connection.execute("SELECT set_config('statement_timeout', %s, true)", [str(milliseconds)])
        with connection.pipeline():  # takes one statement only, so a COMMIT cannot end the transaction and go on
            cursor = connection.execute(query.encode())
        return [[column.name for column in cursor.description or ()], *cursor.fetchall()]
    except psycopg.Error as error:
        passing = isinstance(error, psycopg.OperationalError)
        message = f"orders.query failed: {_cause(error)}. Try it in psql as the same user."
        raise ServiceDown(Service.ORDERS, message, needs_person=not passing) from None
    finally:
        connection.close()


def _cause(error: psycopg.Error) -> str:
    return str(error).partition("\n")[0]
