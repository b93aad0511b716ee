"""The ledger of requests to the tracker. Its primary key is the idempotency key."""

from sqlalchemy import ColumnElement, Connection, exists, select

from billtray.domain.posting import Post
from billtray.store.rows import columns_of, values_of
from billtray.store.tables import posts


def _one(db: Connection, condition: ColumnElement[bool]) -> Post | None:
    row = db.execute(select(*columns_of(Post, posts)).where(condition)).first()
    return Post(*row) if row else None


def of_case(db: Connection, case_id: int) -> Post | None:
    return _one(db, posts.c.case_id == case_id)


def by_key(db: Connection, key: str) -> Post | None:
    return _one(db, posts.c.key == key)


def add(db: Connection, post: Post) -> Post:
    """The table refuses a second post with this key, or for this case."""
    db.execute(posts.insert(), values_of(post, posts))
    return post


def save(db: Connection, post: Post) -> Post:
    db.execute(posts.update().where(posts.c.key == post.key), values_of(post, posts))
    return post


def forget(db: Connection, case_id: int) -> None:
    """Only for a request that the tracker certainly did not save."""
    db.execute(posts.delete().where(posts.c.case_id == case_id))


def others_went_through(db: Connection, post: Post) -> bool:
    return bool(db.scalar(select(exists().where(posts.c.confirmed_at.between(post.first_sent_at, post.sent_at)))))
