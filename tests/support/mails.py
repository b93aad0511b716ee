"""Builders for mails and for the containers that invoices come in. A file is a pair of name and bytes."""

import base64
import io
import mimetypes
import struct
import uuid
import zipfile
from datetime import UTC, datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

import pypdfium2 as pdfium
from asn1crypto import cms, core


def make_mail(subject, *files, sender="Billing <billing@supplier.example>", body="Please see the attachment."):
    """An ordinary mail. Each call gives another Message-ID, and so other bytes."""
    mail = EmailMessage(SMTP)
    mail["From"] = sender
    mail["To"] = "ap@office.example"
    mail["Subject"] = subject
    mail["Date"] = format_datetime(datetime.now(UTC))
    mail["Message-ID"] = f"<{uuid.uuid4().hex}@supplier.example>"
    mail.set_content(body)
    for name, data in files:
        guessed = mimetypes.guess_type(name)[0] or ""
        kind = guessed if guessed.startswith(("application/", "image/")) else "application/octet-stream"
        mail.add_attachment(data, *kind.split("/"), filename=name)
    return mail.as_bytes()


def part(data, content_type="application/octet-stream", *headers, encoding="base64"):
    """One MIME part exactly as given, however wrong. Only base64 is applied here."""
    lines = [f"Content-Type: {content_type}", f"Content-Transfer-Encoding: {encoding}", *headers]
    body = base64.encodebytes(data).replace(b"\n", b"\r\n") if encoding == "base64" else data
    return "\r\n".join(lines).encode(errors="surrogateescape") + b"\r\n\r\n" + body


def multipart(*parts, subtype="mixed", boundary=None):
    boundary = boundary or f"b{sum(map(len, parts))}"  # longer content, so another boundary at each level
    body = b"".join(b"--%b\r\n%b\r\n" % (boundary.encode(), one) for one in parts) + f"--{boundary}--\r\n".encode()
    return part(body, f'multipart/{subtype}; boundary="{boundary}"', encoding="7bit")


def forward(mail):
    return multipart(part(b"See below.", "text/plain"), part(mail, "message/rfc822", encoding="8bit"))


def make_zip(*files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files:
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return packed.getvalue()


def make_docx(text):
    return make_zip(("[Content_Types].xml", "<Types/>"), ("word/document.xml", f"<w:p><w:t>{text}</w:t></w:p>"))


def embedding(pdf, *files):
    document, saved = pdfium.PdfDocument(pdf), io.BytesIO()
    for name, data in files:
        document.new_attachment(name).set_data(data)
    document.save(saved)
    document.close()
    return saved.getvalue()


def make_tnef(*files, attached_mail=None):
    """Outlook's winmail.dat. `attached_mail` is another one, as Outlook encloses a forwarded mail."""

    def frame(level, attribute, value):
        return struct.pack("<BII", level, attribute, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)

    def properties(tag, value):
        return frame(2, 0x69005, struct.pack("<IIII", 1, tag, 1, len(value)) + value + bytes(-len(value) % 4))

    start = frame(2, 0x69002, bytes(14))
    tnef = b"\x78\x9f\x3e\x22\x01\x00" + frame(1, 0x89006, b"\0\0\1\0") + frame(1, 0x69007, struct.pack("<II", 1252, 0))
    for name, data in files:
        tnef += start + frame(2, 0x18010, b"SHORT~1\0") + frame(2, 0x6800F, data)
        tnef += properties(0x3707001F, f"{name}\0".encode("utf-16-le"))
    if attached_mail:
        tnef += start + properties(0x3701000D, bytes.fromhex("0703020000000000c000000000000046") + attached_mail)
    return tnef


def make_signed(content=None):
    """Opaque S/MIME around the content, or a detached signature without. Nobody signed it."""
    inner = {"content_type": "data", "content": content}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": inner, "signer_infos": []}
    return cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump()


def make_signed_in_chunks(content, size=1000):
    """Opaque S/MIME as a mailer writes it that streams: no lengths ahead, and the content in pieces."""
    start = bytes.fromhex("3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080 2480")
    chunks = (core.OctetString(content[at : at + size]).dump() for at in range(0, len(content), size))
    return start + b"".join(chunks) + bytes(6) + b"\x31\0" + bytes(6)


def make_encrypted():
    cipher = {"algorithm": "aes128_cbc", "parameters": bytes(16)}
    inner = {"content_type": "data", "content_encryption_algorithm": cipher, "encrypted_content": bytes(64)}
    enveloped = {"version": "v0", "recipient_infos": [], "encrypted_content_info": inner}
    return cms.ContentInfo({"content_type": "enveloped_data", "content": enveloped}).dump()
