"""Who may log in to the review page."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection, select

from billtray.domain.errors import Refused
from billtray.store.rows import put
from billtray.store.tables import users

SHORTEST_PASSWORD = 8
LONGEST_NAME = 100


@dataclass(frozen=True, slots=True)
class User:
    name: str
    password_hash: str

    @property
    def stamp(self) -> str:
        """What a session holds. It changes with the password, and so ends every older session."""
        return hashlib.sha256(self.password_hash.encode()).hexdigest()


def everyone(db: Connection) -> list[User]:
    return [User(*row) for row in db.execute(select(users).order_by(users.c.name))]


def names(db: Connection) -> list[str]:
    return [user.name for user in everyone(db)]


def find(db: Connection, name: str) -> User | None:
    """The user with this name in any case of letters, since phones capitalise."""
    return next((user for user in everyone(db) if user.name.casefold() == name.strip().casefold()), None)


def add(db: Connection, name: str, password: str) -> None:
    """Adds the user, or gives an existing one this password."""
    from werkzeug.security import generate_password_hash  # slow to load, and most commands never need it

    name = name.strip()
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise Refused(f"A user's name needs 1 to {LONGEST_NAME} printable characters, like ana.")
    if len(password) < SHORTEST_PASSWORD:
        raise Refused(f"The password for {name} is too short. Use {SHORTEST_PASSWORD} characters or more.")
    known = find(db, name)
    put(db, users, name=known.name if known else name, password_hash=generate_password_hash(password))


def remove(db: Connection, name: str) -> None:
    if not (user := find(db, name)):
        raise Refused(f"There is no user {name}. See billtray user list.")
    db.execute(users.delete().where(users.c.name == user.name))
