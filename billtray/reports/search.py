"""Finding rows by what a person types, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, and_, or_, true, type_coerce

from billtray.store.columns import Words

PAGE_SIZE = 50
_MOST_WORDS = 6
_LONGEST = 200
_LAST_PAGE = 1_000_000


@dataclass(frozen=True, slots=True)
class Listing:
    rows: Sequence[Row[Any]]
    page: int  # from 1
    has_more: bool


def listing(db: Connection, query: Select[Any], page: int) -> Listing:
    page = min(max(page, 1), _LAST_PAGE)
    rows = db.execute(query.limit(PAGE_SIZE + 1).offset((page - 1) * PAGE_SIZE)).all()
    return Listing(rows[:PAGE_SIZE], page, len(rows) > PAGE_SIZE)


def containing(text: str, *columns: ColumnElement[Any]) -> ColumnElement[bool]:
    """Each word stands in one of the columns."""
    texts = [type_coerce(column, Words()) for column in columns]
    return and_(
        true(),
        *(
            or_(*(each.icontains(form, autoescape=True) for each in texts for form in _forms(word)))
            for word in text[:_LONGEST].split()[:_MOST_WORDS]
        ),
    )


def _forms(word: str) -> list[str]:
    """SQLite ignores case in ASCII only. An amount may be typed as it is shown, or with a decimal comma."""
    forms = [word] if word.isascii() else [word.lower(), word.upper(), word.title()]
    if word[0].isdigit():
        forms += [word.replace(",", ""), word.replace(".", "").replace(",", ".") if "," in word else word]
    return list(dict.fromkeys(forms))
