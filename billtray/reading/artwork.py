"""Reads what a text PDF shows only in pictures: QR codes, and the words of a logo or a letterhead."""

from dataclasses import replace
from typing import TYPE_CHECKING

from billtray.domain.content import Content, Page
from billtray.domain.policy import ReadingPolicy
from billtray.reading.engines import Engines
from billtray.reading.files import OpenFile

if TYPE_CHECKING:
    from PIL.Image import Image

_CODE_SIDE = 1600  # pixels; India's signed code has over a hundred modules a side
_LOGO_SIDE = 1200
_HEAD = 0.22  # of the first page's height
_MOST_CODES = 4
_LEGIBLE = 0.9  # emblems come out as letters below this


def with_codes(file: OpenFile, content: Content) -> Content:
    """Adds the texts of the QR codes on the first and the last page."""
    pages = [index for index in sorted({0, len(file) - 1}) if file.has_artwork(index, 1)]
    if not pages:
        return content
    import zxingcpp

    pictures = (file.render(index, _CODE_SIDE).convert("L") for index in pages)
    formats = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)
    found = (code.text for picture in pictures for code in zxingcpp.read_barcodes(picture, formats))
    return replace(content, codes=tuple(dict.fromkeys(found))[:_MOST_CODES])


def with_logo(file: OpenFile, content: Content, policy: ReadingPolicy, seconds: float) -> Content:
    """Adds the words that OCR finds at the head of the first page, where the text layer has none."""
    first, *others = content.pages
    if first.turned or not file.has_artwork(0, _HEAD) or not (engines := Engines.usable(policy)):
        return content
    from billtray.reading import ocr

    picture = file.render(0, _LOGO_SIDE)
    scale = first.width / picture.width
    words = ocr.read_strip(_head_without_text(picture, first, scale), scale, engines, seconds)
    kept = tuple(word for word in words if word.confidence >= _LEGIBLE and sum(map(str.isalnum, word.text)))
    return replace(content, pages=(replace(first, words=kept + first.words), *others))


def _head_without_text(picture: "Image", page: Page, scale: float) -> "Image":
    head = picture.crop((0, 0, picture.width, max(1, round(picture.height * _HEAD))))
    for word in page.words:
        left, top, right, bottom = (round(edge / scale) for edge in word[1:5])
        if top < head.height:
            head.paste("white", (left - 2, top - 1, right + 3, bottom + 1))
    return head
