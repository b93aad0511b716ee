"""The ledger of requests to the tracker. Its primary key is the idempotency key."""

from collections.abc import Collection

from sqlalchemy import Connection, exists, select

from billtray.domain.books.posts import Post, PostState
from billtray.store.rows import change, delete, insert, records, values_of
from billtray.store.tables import posts


def of_case(db: Connection, case_id: int, *states: PostState) -> list[Post]:
    return [post for post in records(db, Post, posts.c.case_id, case_id) if post.state in states]


def by_key(db: Connection, key: str) -> Post | None:
    return next(iter(records(db, Post, posts.c.key, key)), None)


def add(db: Connection, post: Post) -> Post:
    """The table refuses a second post with this key."""
    insert(db, posts, **values_of(post, posts))
    return post


def save(db: Connection, post: Post) -> Post:
    change(db, posts.c.key, post.key, **values_of(post, posts))
    return post


def forget(db: Connection, post: Post) -> None:
    """Only for a request that the tracker certainly did not save."""
    delete(db, posts.c.key, post.key)


def mark(db: Connection, case_id: int, state: PostState, *, instead_of: Collection[PostState]) -> None:
    db.execute(posts.update().where(posts.c.case_id == case_id, posts.c.state.in_(instead_of)), {"state": state})


def others_went_through(db: Connection, post: Post) -> bool:
    return bool(db.scalar(select(exists().where(posts.c.confirmed_at.between(post.first_sent_at, post.sent_at)))))
