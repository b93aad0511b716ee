"""Asking the user's own PostgreSQL database: in a transaction that cannot write, and within one time limit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from billtray.deadline import Deadline
from billtray.domain.errors import Declined, Service, ServiceDown

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class ReadOnlyDatabase:
    service: Service
    name: str  # in messages
    section: str  # of the config, which has its dsn and query
    dsn: str = field(repr=False)
    seconds: float

    def run(self, work: Callable[[psycopg.Connection[Any]], T]) -> T:
        """Runs the query on a new connection, so that a dead one is never reused. Any failure is ServiceDown."""
        try:
            conninfo_to_dict(self.dsn)
        except psycopg.Error:  # its message would quote the password
            raise self.down(
                f"{self.section}.dsn is not a valid PostgreSQL address. Write it like postgresql://reader@host/database."
            ) from None
        deadline = Deadline(self.seconds)
        try:
            return deadline.run(lambda: self._in_transaction(work, deadline))
        except (TimeoutError, psycopg.Error) as error:
            raise self._explain(error) from None

    def down(self, message: str, *, needs_person: bool = True) -> ServiceDown:
        return ServiceDown(self.service, message, needs_person=needs_person)

    def _in_transaction(self, work: Callable[[psycopg.Connection[Any]], T], deadline: Deadline) -> T:
        # Half the time for each address, so that a second one is tried. libpq allows no less than two seconds.
        each_address = max(2, int(self.seconds / 2))
        # No start-up options and no prepared statements, which PgBouncer would refuse.
        with psycopg.connect(self.dsn, connect_timeout=each_address, prepare_threshold=None) as connection:
            deadline.watch(connection.fileno())
            connection.read_only = True
            # The server would otherwise work on after we hung up.
            connection.execute("SELECT set_config('statement_timeout', %s, true)", [f"{self.seconds}s"])
            return work(connection)

    def _explain(self, error: Exception) -> ServiceDown:
        cause = str(error).partition("\n")[0].rstrip(".")
        if isinstance(error, TimeoutError | psycopg.errors.QueryCanceled):
            return self.down(
                f"There was no answer in {self.seconds:g} seconds from {self.name}. "
                f"Check that it is up, and that {self.section}.query can use an index.",
                needs_person=False,
            )
        if isinstance(error, psycopg.OperationalError):
            return self.down(
                f"Cannot reach {self.name}: {cause}. Check that it is up, and check {self.section}.dsn.",
                needs_person=any(word in cause for word in ("password", "does not exist", "pg_hba", "permi")),
            )
        if isinstance(error, psycopg.DataError | psycopg.errors.CardinalityViolation):  # may be one record's doing
            message = f"{self.section}.query failed: {cause}. Mend it or that record."
            return Declined(self.service, message, needs_person=True)
        return self.down(f"{self.section}.query failed: {cause}. Mend it or the role's grants.")
