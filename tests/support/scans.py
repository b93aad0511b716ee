"""A plain invoice on paper, and the scans and photos that people make of it."""

import io
import shutil
from contextlib import closing
from datetime import date

import pillow_heif
import pypdfium2 as pdfium
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from billtray.domain.policy import ReadingPolicy
from billtray.domain.reading import Context
from billtray.reading.reader import Reader
from tests.support.servers import require

CONTEXT = Context(today=date(2026, 4, 1))


def invoice_lines(number="HT-20417", net="1,250.00", tax="250.00", total="1,500.00", supplier="Harbour Tools Ltd"):
    """A pair is a label and its value."""
    return [
        supplier,
        "14 Quay Street, Bristol BS1 4DB, United Kingdom",
        "",
        "INVOICE",
        ("Invoice number:", number),
        ("Invoice date:", "17 March 2026"),
        "",
        "Bill to:",
        "Meadow Bakery Ltd",
        "3 Mill Lane, Bath BA1 2QT",
        "",
        ("Description", "Amount"),
        ("Oven repair and spare parts", net),
        "",
        ("Subtotal", net),
        ("VAT 20%", tax),
        ("Total GBP", total),
    ]


def reworded(labels):
    """The invoice's lines with other labels, which can make the rules unsure of a value."""
    return [line if isinstance(line, str) else (labels.get(line[0], line[0]), line[1]) for line in invoice_lines()]


def printed(*pages, **options):
    """A PDF with a text layer. Each page is a list of lines."""
    canvas = Canvas(saved := io.BytesIO(), invariant=True, **options)
    for lines in pages or [invoice_lines()]:
        for row, line in enumerate(lines):
            canvas.setFont("Helvetica", 11 if row else 16)
            for left, text in zip((60, 260), [line] if isinstance(line, str) else line, strict=False):
                canvas.drawString(left, 780 - 20 * row, text)
        canvas.showPage()
    canvas.save()
    return saved.getvalue()


def scanned(pdf, dpi=150):
    """The picture of each page."""
    with closing(pdfium.PdfDocument(pdf)) as document:
        return [page.render(dpi / 72).to_pil().convert("RGB") for page in document]


def saved_as(kind, first, *others, **options):
    """Pictures as one PNG, JPEG, TIFF or PDF file."""
    first.save(
        saved := io.BytesIO(), kind, **options, **({"save_all": True, "append_images": others} if others else {})
    )
    return saved.getvalue()


def heic(picture):
    """The product's own library only decodes, so its sibling encodes."""
    pillow_heif.from_pillow(picture).save(saved := io.BytesIO(), enc_params={"preset": "ultrafast"})
    return saved.getvalue()


def scan_of(pdf):
    """The same PDF without a text layer."""
    return saved_as("PDF", *scanned(pdf), resolution=150)


def joined(*pdfs):
    with closing(pdfium.PdfDocument.new()) as whole:
        for pdf in pdfs:
            with closing(pdfium.PdfDocument(pdf)) as part:
                whole.import_pages(part)
        whole.save(saved := io.BytesIO())
    return saved.getvalue()


def ink_in(png, box):
    """The share of dark pixels in an evidence box."""
    image = Image.open(io.BytesIO(png)).convert("L")
    part = image.crop([round(edge * side) for edge, side in zip(box, image.size * 2, strict=True)])
    return sum(part.histogram()[:160]) / (part.width * part.height)


@pytest.fixture(scope="session")
def file_reader():
    with closing(Reader(ReadingPolicy())) as reader:
        yield reader


@pytest.fixture
def tesseract():
    require(shutil.which("tesseract"), "Tesseract", "sudo apt-get install tesseract-ocr")
