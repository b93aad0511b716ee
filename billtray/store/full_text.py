"""The store's own full-text index on the tables of words: FTS5 in SQLite, a `tsvector` in PostgreSQL.

A backup holds the words and not the index, which is built from them wherever it is missing.
"""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Table, column, func, literal_column, select, table, text

from billtray.domain.search_terms import Term
from billtray.store.database import Store
from billtray.store.tables import case_words, mail_words

_TABLES = (case_words, mail_words)
# The triggers go when their table is dropped, as by a restore, and the FTS5 table does not.
_SQLITE = (
    "DROP TABLE IF EXISTS {0}_index",
    "CREATE VIRTUAL TABLE {0}_index USING fts5(words, content={0}, content_rowid=id, tokenize=ascii, detail=none)",
    "INSERT INTO {0}_index({0}_index) VALUES ('rebuild')",
    "CREATE TRIGGER {0}_removed AFTER DELETE ON {0} BEGIN"
    " INSERT INTO {0}_index({0}_index, rowid, words) VALUES ('delete', old.id, old.words); END",
    "CREATE TRIGGER {0}_added AFTER INSERT ON {0} BEGIN"
    " INSERT INTO {0}_index(rowid, words) VALUES (new.id, new.words); END",
)
_POSTGRES = ("CREATE INDEX {0}_index ON {0} USING gin (to_tsvector('simple', words))",)


def build_if_missing(store: Store) -> None:
    for words in _TABLES:
        with store.read() as db:
            if _is_built(db, words):
                continue
        with store.write() as db:
            for statement in () if _is_built(db, words) else _SQLITE if store.is_sqlite else _POSTGRES:
                db.exec_driver_sql(statement.format(words.name))


def _is_built(db: Connection, words: Table) -> bool:
    if db.dialect.name == "sqlite":
        return bool(db.scalar(text("SELECT 1 FROM sqlite_master WHERE name = :name"), {"name": f"{words.name}_added"}))
    return bool(db.scalar(select(func.to_regclass(f"{words.name}_index"))))


def has_terms(db: Connection, key: ColumnElement[int], words: Table, terms: Sequence[Term]) -> ColumnElement[bool]:
    """Whether the row of `words` with this key has all the terms."""
    if db.dialect.name == "sqlite":
        index = table(f"{words.name}_index", column("rowid"), column(f"{words.name}_index"))
        query = " ".join(f'"{term.text}"' + "*" * term.is_prefix for term in terms)
        return key.in_(select(index.c.rowid).where(index.c[index.name].op("MATCH")(query)))
    simple: ColumnElement[str] = literal_column("'simple'")
    query = " & ".join(f"'{term.text}'" + ":*" * term.is_prefix for term in terms)
    matches = func.to_tsvector(simple, words.c.words).bool_op("@@")(func.to_tsquery(simple, query))
    return key.in_(select(words.c.id).where(matches))
