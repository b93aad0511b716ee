"""Telling what a file is by its bytes, and what every kind of file can do."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Protocol

from billtray.domain.content import Content
from billtray.domain.errors import Refused, Unreadable
from billtray.domain.policy import ReadingPolicy
from billtray.domain.reasons import Reason
from billtray.unpack.tasks import is_mail

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PAGES = 200
_IMAGE_START = re.compile(rb"\xff\xd8\xff|\x89PNG|II\*\0|MM\0\*|RIFF.{4}WEBP|.{4}ftyp", re.DOTALL)
_OFFICE_MARKS = (b"PK", b"\xd0\xcf\x11\xe0")
_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*<")
_PDF_MARK_WITHIN = 8192  # bytes; web servers and gateways put things before it


class OpenFile(Protocol):
    """An open file. Pages are counted from 0."""

    def __len__(self) -> int: ...

    def content(self) -> tuple[Content, list[int]]:
        """Its words and XML, and the pages that only OCR can read."""

    def is_scan(self, index: int) -> bool: ...

    def render(self, index: int, short_side: int) -> Image:
        """A page in RGB, with a shorter side of about this many pixels."""

    def cut(self, indexes: range) -> bytes:
        """Those pages as a PDF."""

    def close(self) -> None: ...


def open_document(data: bytes, policy: ReadingPolicy) -> OpenFile:
    """Each kind loads only its own library."""
    if _IMAGE_START.match(data):
        from billtray.reading.photo import Photo

        return Photo(data)
    if data.startswith(_OFFICE_MARKS):
        from billtray.reading.office.file import OfficeFile

        return OfficeFile(data, policy)
    if is_mail(data):
        from billtray.reading.body.file import MailBody

        return MailBody(data)
    if (start := data.find(b"%PDF-", 0, _PDF_MARK_WITHIN)) >= 0:
        from billtray.reading.pdf import Pdf

        return Pdf(data[start:], policy.pdf_passwords)
    if _XML_START.match(data):
        from billtray.reading.einvoice.file import XmlFile

        return XmlFile(data)
    if not data.strip():
        raise Unreadable(Reason.BROKEN_FILE, "The file is empty.")
    raise Unreadable(Reason.UNSUPPORTED_FILE, "The file is no PDF, XML, picture, office document or mail.")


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
