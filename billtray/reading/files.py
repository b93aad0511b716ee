"""What every kind of open file can do, and the limits that they share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from billtray.domain.content import Content
from billtray.domain.errors import Refused, Unreadable
from billtray.domain.reasons import Reason

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 200


class OpenFile(Protocol):
    """An open file. Pages are counted from 0."""

    def __len__(self) -> int: ...

    def content(self) -> tuple[Content, list[int]]:
        """Its words and XML, and the pages that only OCR can read."""

    def is_scan(self, index: int) -> bool: ...

    def has_artwork(self, index: int, depth: float) -> bool:
        """Whether a picture or a drawing reaches into this share of the page, from its top."""

    def render(self, index: int, short_side: int) -> Image:
        """A page in RGB, with a shorter side of about this many pixels."""

    def cut(self, indexes: range) -> bytes:
        """Those pages as a PDF."""

    def close(self) -> None: ...


def check_page_count(count: int) -> None:
    if count > MAX_PAGES:
        raise Unreadable(Reason.OVER_LIMIT, f"The file has more than {MAX_PAGES} pages.")


def check_range(file: OpenFile, first: int, last: int) -> None:
    if not 1 <= first <= last <= len(file):
        wanted = f"page {first}" if first == last else f"pages {first} to {last}"
        raise Refused(f"The file has no {wanted}. Its page count is {len(file)}.")


def scale_for(width: float, height: float, short_side: int) -> float:
    """The factor that gives a page this shorter side. A till roll gets less, to keep its area within bounds."""
    return min(short_side / min(width, height), short_side * 1.25 / float((width * height) ** 0.5))
