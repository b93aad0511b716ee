import io
import struct
import subprocess
import sys
import zlib
from contextlib import closing

import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas

from billtray.domain.errors import Refused, Unreadable
from billtray.domain.policy import ReadingPolicy
from billtray.domain.reasons import Reason
from billtray.reading.reader import Reader
from tests.support.einvoices import ubl
from tests.support.scans import CONTEXT, heic, invoice_lines, printed, saved_as, scanned

PDF = printed()
PAGE = scanned(PDF, dpi=50)[0]
TIFF = saved_as("TIFF", PAGE, PAGE, compression="tiff_lzw")


def png_claiming(width, height):
    small = saved_as("PNG", Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


REFUSED = {
    "empty": (b"", Reason.BROKEN_FILE),
    "only a header": (b"%PDF-1.7\nnothing\nstartxref\n0\n%%EOF", Reason.BROKEN_FILE),
    "pdf cut in half": (PDF[: len(PDF) // 2], Reason.BROKEN_FILE),
    "pdf cut in its trailer": (PDF[: PDF.rindex(b"startxref")], Reason.BROKEN_FILE),
    "pdf cut in a later revision": (PDF + b"7 0 obj\n<< /Length 90 >>\nstream\nBT (Total", Reason.BROKEN_FILE),
    "web pdf cut after its first part": (
        PDF.replace(b"\n", b"\n99 0 obj <</Linearized 1/L 90000>> endobj\n", 1),
        Reason.BROKEN_FILE,
    ),
    "locked": (printed(encrypt="sesame"), Reason.LOCKED_FILE),
    "201 pages": (printed(*[["x"]] * 201), Reason.OVER_LIMIT),
    "201 tiff pages": (saved_as("TIFF", *[Image.new("1", (8, 8))] * 201), Reason.OVER_LIMIT),
    "too many pixels": (png_claiming(40_000, 40_000), Reason.OVER_LIMIT),
    "cut jpeg": (saved_as("JPEG", PAGE)[:3000], Reason.BROKEN_FILE),
    "cut heic": (heic(PAGE)[:3000], Reason.BROKEN_FILE),
    "cut webp": (saved_as("WEBP", PAGE)[:1000], Reason.BROKEN_FILE),
    "cut png": (saved_as("PNG", PAGE)[:3000], Reason.BROKEN_FILE),
    "tiff without its second page": (TIFF[: len(TIFF) * 3 // 4], Reason.BROKEN_FILE),
    "cut xml": (ubl()[:-40], Reason.BROKEN_FILE),
    "other xml": (b"<feed><title>News</title></feed>", Reason.UNSUPPORTED_FILE),
    "text": (b"Invoice 17", Reason.UNSUPPORTED_FILE),
}


@pytest.mark.parametrize(("data", "reason"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_gets_its_reason_and_the_next_is_read(file_reader, data, reason):
    with pytest.raises(Unreadable) as refused:
        file_reader.read(data, CONTEXT)
    assert refused.value.reason == reason
    assert file_reader.read(PDF, CONTEXT)[1].sure


HARMLESS = {
    "a byte order mark before it": b"\xef\xbb\xbf\r\n" + PDF,
    "a web page before it": b"<html>" + b"Warning " * 400 + PDF,
    "padding after it": PDF + b"\0" * 5000,
    "a web page after it": PDF + b"<html>Thank you</html>",
    "no end mark": PDF.removesuffix(b"%%EOF\n"),
    "an empty password": printed(encrypt=StandardEncryption("", "owner", canCopy=0)),
}


@pytest.mark.parametrize("data", HARMLESS.values(), ids=HARMLESS)
def test_a_whole_pdf_reads_the_same_with(file_reader, data):
    assert file_reader.read(data, CONTEXT) == file_reader.read(PDF, CONTEXT)


def test_200_pages_are_within_the_limit(file_reader):
    assert len(file_reader.read(printed(*[["Terms of sale"]] * 200), CONTEXT)[0].pages) == 200


def test_a_configured_password_opens_a_pdf_and_is_never_quoted():
    with closing(Reader(ReadingPolicy(pdf_passwords=["wrong", "sesame"]))) as reader:
        assert reader.read(printed(encrypt="sesame"), CONTEXT)[1].sure
        with pytest.raises(Unreadable, match=r"none in reading\.pdf_passwords fits") as refused:
            reader.read(printed(encrypt="other"), CONTEXT)
    assert "sesame" not in str(refused.value)


def test_what_was_typed_into_a_form_is_read(file_reader):
    canvas = Canvas(saved := io.BytesIO())
    canvas.drawString(60, 700, "Invoice number:")
    canvas.acroForm.textfield(name="number", value="F-7731", x=200, y=695, height=20)
    canvas.save()
    assert "F-7731" in file_reader.read(saved.getvalue(), CONTEXT)[0].text


def test_cut_pages_are_an_invoice_of_their_own(file_reader):
    both = printed(invoice_lines(), invoice_lines("HT-20418"))
    assert not file_reader.read(both, CONTEXT)[1].sure
    _, second = file_reader.read(file_reader.cut(both, 2, 2), CONTEXT)
    assert (second.sure, second.invoice.invoice_number) == (True, "HT-20418")


def test_pages_of_a_tiff_are_cut_to_a_pdf(file_reader):
    part = file_reader.cut(TIFF, 2, 2)
    assert part.startswith(b"%PDF-")
    assert len(file_reader.read(part, CONTEXT)[0].pages) == 1


@pytest.mark.parametrize(("first", "last"), [(0, 1), (1, 2), (1, 0)])
def test_pages_that_are_not_there_cannot_be_cut(file_reader, first, last):
    with pytest.raises(Refused, match="page count is 1"):
        file_reader.cut(PDF, first, last)


@pytest.mark.parametrize("data", [PDF, TIFF], ids=["pdf", "tiff"])
def test_a_picture_has_the_width_and_the_turn_that_were_asked_for(file_reader, data):
    upright, sideways = (Image.open(io.BytesIO(file_reader.picture(data, 1, turn, 600))) for turn in (0, 90))
    assert (upright.format, upright.width, sideways.width) == ("PNG", 600, 600)
    assert sideways.height < 600 < upright.height


def test_the_parent_process_loads_no_document_library():
    code = "import sys, billtray.reading.reader; print({'pypdfium2', 'PIL', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
