"""From the picture of a page to its words, whichever way up it was scanned."""

import io
import time
from collections.abc import Iterator

from lxml import etree
from PIL import Image

from billtray.domain.content import Page, Word
from billtray.reading import pictures, tesseract

SHORT_SIDE = 2000  # pixels
_LAYOUT = 11  # sparse text: an invoice has no columns of prose
_CONFIDENT = 0.8
_LEGIBLE_SHARE = 0.5  # of the letters are in confident words when a page is the right way up


def read_page(image: Image.Image, languages: str, seconds: float) -> Page:
    deadline = time.monotonic() + seconds
    tried = []
    for turned in (90, 270, 0, 180) if image.width > image.height else (0, 180, 90, 270):
        upright = pictures.cleaned(pictures.straighten(pictures.turn(image, turned).convert("L")))
        upright.save(saved := io.BytesIO(), "PPM")
        hocr = tesseract.hocr(saved.getvalue(), languages, _LAYOUT, deadline - time.monotonic())
        width, height = pictures.size_in_points(upright)
        page = Page(width, height, _in_reading_order(list(_words(hocr, width / upright.width))), turned)
        if _legible_letters(page) >= _LEGIBLE_SHARE * sum(len(word.text) for word in page.words):
            return page
        tried.append(page)
    return max(tried, key=_legible_letters)


def _legible_letters(page: Page) -> int:
    return sum(
        len(word.text)
        for word in page.words
        if word.confidence >= _CONFIDENT and len(word.text) > 2 and word.right - word.left > word.bottom - word.top
    )


def _words(hocr: bytes, scale: float) -> Iterator[Word]:
    """Each word gets the height of its line, as in a text layer, and not that of its own ink."""
    for element in etree.fromstring(hocr, etree.XMLParser(resolve_entities=False)).iterfind(".//*[@class='ocrx_word']"):
        text, parent = "".join(map(str, element.itertext())).strip(" \n|_"), element.getparent()
        if not text or parent is None:
            continue
        word, line = _measures(element), _measures(parent)
        left, top, right, bottom = word["bbox"]
        if "baseline" in line and (size := line["x_size"][0]) < 2.5 * (bottom - top) + 30:
            slope, offset = line["baseline"]
            baseline = line["bbox"][3] + offset + slope * ((left + right) / 2 - line["bbox"][0])
            top, bottom = baseline - 0.9 * size, baseline + 0.25 * size
        yield Word(text, left * scale, top * scale, right * scale, bottom * scale, min(word["x_wconf"][0] / 100, 0.99))


def _measures(element: etree._Element) -> dict[str, list[float]]:
    """hOCR writes them as `bbox 1 2 3 4; x_wconf 96`."""
    parts = (part.split() for part in element.get("title", "").split(";"))
    return {name: [float(number) for number in numbers] for name, *numbers in parts}


def _in_reading_order(words: list[Word]) -> tuple[Word, ...]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if rows and (word.top + word.bottom) / 2 < rows[-1][0].bottom:
            rows[-1].append(word)
        else:
            rows.append([word])
    return tuple(word for row in rows for word in sorted(row, key=lambda word: word.left))
